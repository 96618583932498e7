"""The verbs `sample` and `enumerate`, which stream labelings."""

import dataclasses
import sys
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, BinaryIO

from typer import Option
from typer.core import TyperCommand

from labelings.cli.models import Architecture, KnownLabels, Loaded
from labelings.cli.options import Json, Scheduler, SeedOption, Workers, connected, seed_or_new, verb
from labelings.cli.output import check_output, show
from labelings.cli.source import Source
from labelings.errors import InputError, TooLarge, escaped

if TYPE_CHECKING:
    from labelings.models.draws import Draws
    from labelings.results import Guarantee

Output = Annotated[Path | None, Option(metavar="FILE", help="Write them to a .csv or .npz file.")]
Weights = Annotated[bool, Option("--weights", help="Write their weights, or points, as well.")]

_MOST_LISTED = 10**9
_PREVIEW_DRAWS, _PREVIEW_ROWS = 3, 72
_CSV_BLOCK_CELLS = 2**22


class WithMethods(TyperCommand):
    """A command whose help ends with each model's table of samplers."""

    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        from labelings.arrangement.samplers.table import CHAMBER_SAMPLERS
        from labelings.known.samplers import GIVEN_NETWORK_SAMPLERS, GIVEN_SAMPLERS
        from labelings.models.neuron.signed import FOLDED_SAMPLERS
        from labelings.models.table import TableSampler
        from labelings.networks.samplers.table import NETWORK_SAMPLERS

        tables: dict[str, Any] = {
            "Neuron and Arrangement": CHAMBER_SAMPLERS,
            "--signs": [*GIVEN_SAMPLERS, *FOLDED_SAMPLERS],
            "Network": NETWORK_SAMPLERS,
            "FiniteClass": [TableSampler],
            "--given": GIVEN_SAMPLERS,
            "a network with --given": GIVEN_NETWORK_SAMPLERS,
        }
        for name, samplers in tables.items():
            with formatter.section(f"Methods for {name}"):
                formatter.write_dl([(sampler.name, sampler.summary) for sampler in samplers])


@verb
def sample(
    source: Source,
    architecture: Architecture,
    known: KnownLabels,
    size: Annotated[int, Option(min=0, help="How many to draw.")] = 1000,
    method: Annotated[
        str,
        Option(help="One of those below. auto takes the most uniform that is quick enough."),
    ] = "auto",
    distinct: Annotated[bool, Option("--distinct", help="Draw without replacement.")] = False,
    steps: Annotated[int | None, Option(min=1, help="Steps between a chain's draws.")] = None,
    output: Output = None,
    weights: Weights = False,
    seed: SeedOption = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Draw labelings at random, exactly uniformly where possible."""
    from labelings.models.drawing import stream
    from labelings.parallel import Runner, Seed
    from labelings.results import plural

    _check_output(output, source, weights and output is None)
    loaded = known.load(architecture, source)
    _check_weights(weights, loaded, output)
    seed = seed_or_new(seed)
    with connected(scheduler) as executor:
        runner = Runner(workers, executor, progress=True)
        summary = _Summary(
            stream(loaded.core, size, method, Seed.of(seed), runner, distinct=distinct, steps=steps)
        )
        _write(summary, loaded, output, weights)
    law = summary.guarantee
    drawn = plural(size, "region" if architecture.kind == "hyperplanes" else "labeling")
    lines = [*loaded.lines, f"Drew {drawn} by method {law.method}, with seed {seed}."]
    lines += [f"Guarantee ({law.kind}): {law}", *summary.preview]
    lines.append(f"Wrote {output}." if output else "To keep them, add --output FILE.csv or .npz.")
    facts = {"size": size, "method": law.method, "guarantee": dataclasses.asdict(law), "seed": seed}
    show(as_json, {**loaded.facts, **facts, "output": output}, lines)


@verb
def enumerate_all(
    source: Source,
    architecture: Architecture,
    known: KnownLabels,
    output: Output = None,
    weights: Weights = False,
    force: Annotated[bool, Option("--force", help="List even a billion or more.")] = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """List every labeling, to a file or as CSV on standard output."""
    from labelings.results import show_number

    _check_output(output, source, weights and as_json and output is None)
    loaded = known.load(architecture, source)
    _check_weights(weights, loaded, output)
    if not force and loaded.is_linear:
        estimate = loaded.model.estimate_count(rtol=0.3, rng=0, workers=workers).value
        if estimate > _MOST_LISTED:
            raise TooLarge(
                f"There are about {show_number(estimate, digits=6)}, too many to list. Use "
                "labelings sample, or pass --force."
            )
    with connected(scheduler) as executor:
        summary = _Summary(
            loaded.model.enumerate(workers=workers, executor=executor, progress=True)
        )
        if output is None and not as_json:
            _write_csv(summary, loaded, sys.stdout.buffer, weights)
            lines = map(escaped, [*loaded.lines, f"Listed all {summary.count:,}."])
            print(*lines, sep="\n", file=sys.stderr)
            return
        _write(summary, loaded, output, weights)
    facts = {**loaded.facts, "count": summary.count, "output": output}
    show(as_json, facts, [*loaded.lines, f"Wrote all {summary.count:,} to {output}."])


class _Summary:
    """Batches on their way to a file, and what the summary needs of them."""

    def __init__(self, batches: Iterable["Draws"]) -> None:
        self.batches, self.count = batches, 0
        self.preview: list[str] = []
        self.guarantee: Guarantee

    def __iter__(self) -> Iterator["Draws"]:
        for batch in self.batches:
            self.count, self.guarantee = self.count + len(batch), batch.guarantee
            for labels in batch[: _PREVIEW_DRAWS - len(self.preview)].labels:
                bits = "".join("01"[bit] for bit in labels[:_PREVIEW_ROWS].tolist())
                self.preview.append(f"  {bits}{'...' if len(labels) > _PREVIEW_ROWS else ''}")
            yield batch


def _check_output(output: Path | None, source: Source, weights_have_no_place: bool) -> None:
    if weights_have_no_place:
        raise InputError("--weights needs --output.")
    if output is not None:
        check_output("--output", output, (".csv", ".npz"), source)


def _check_weights(weights: bool, loaded: Loaded, output: Path | None) -> None:
    is_csv = output is None or output.suffix.lower() == ".csv"
    if weights and is_csv and not loaded.is_linear:
        raise InputError("CSV holds the weights of one neuron only. Use --output FILE.npz.")


def _write(summary: _Summary, loaded: Loaded, output: Path | None, weights: bool) -> None:
    from labelings.files.atomic import replacing
    from labelings.models.draws import save

    if output is None:
        for _ in summary:
            pass
    elif output.suffix.lower() == ".npz":
        batches = iter(summary)
        if (first := next(batches, None)) is None:
            raise InputError("No labeling agrees with the known labels, so there is none to save.")
        save(output, chain([first], batches), weights=weights)
    else:
        with replacing(output) as file:
            _write_csv(summary, loaded, file, weights)


def _write_csv(summary: _Summary, loaded: Loaded, file: BinaryIO, weights: bool) -> None:
    import numpy as np

    from labelings.files.text import csv_rows, csv_table

    planes, n = loaded.facts["input"] == "hyperplanes", loaded.model.n_examples
    names = [f"{'example' if loaded.facts['input'] == 'class' else 'row'}_{i}" for i in range(n)]
    if weights:
        names += [f"{'point' if planes else 'weight'}_{c}" for c in loaded.facts["columns"]]
        names += [] if planes else ["bias"]
    file.write(csv_table([names]))
    block = max(_CSV_BLOCK_CELLS // n, 1)
    for batch in summary:
        for start in range(0, len(batch), block):
            part: Any = batch[start : start + block]  # of a neuron or hyperplanes, if `weights`
            numbers = None
            if weights:
                numbers = part.points if planes else np.column_stack([part.weights, part.bias])
            file.write(csv_rows(part.labels, numbers, signs=planes))
