"""Seeded chunks of work, run on threads or on the caller's executor."""

from labelings.parallel.runner import Runner, stop_if_cancelled
from labelings.parallel.seeds import Rng, Seed

__all__ = ["Rng", "Runner", "Seed", "stop_if_cancelled"]
