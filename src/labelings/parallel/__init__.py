"""Running long work: seeded chunks, threads or an executor, one deadline, progress and Ctrl-C."""

from labelings.parallel.runner import Runner
from labelings.parallel.seeds import Rng, Seed, seeded_chunks
from labelings.parallel.stopping import OutOfTime, interruptibly, row_blocks, stop_if_asked

__all__ = [
    "OutOfTime",
    "Rng",
    "Runner",
    "Seed",
    "interruptibly",
    "row_blocks",
    "seeded_chunks",
    "stop_if_asked",
]
