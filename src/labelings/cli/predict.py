"""The verb `predict`."""

from typing import Annotated, Any

from typer import Option

from labelings.cli.models import Architecture, KnownLabels, MaxErrors
from labelings.cli.options import (
    Json,
    Positive,
    Scheduler,
    SeedOption,
    Workers,
    connected,
    seed_or_new,
    verb,
)
from labelings.cli.output import fields, show
from labelings.cli.source import Source
from labelings.errors import InputError


@verb
def predict(
    source: Source,
    architecture: Architecture,
    max_errors: MaxErrors = None,
    positive: Positive = None,
    size: Annotated[int, Option(min=2, help="The draws, if there are too many to list.")] = 1000,
    confidence: Annotated[float, Option(help="The confidence of each row's interval.")] = 0.95,
    seed: SeedOption = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Give each row with no label the share of agreeing labelings that call it 1."""
    from labelings.checks import proportion
    from labelings.intervals import exactly
    from labelings.parallel import Runner
    from labelings.results import show_fixed

    proportion("--confidence", confidence)
    loaded = KnownLabels(True, max_errors, positive).load(architecture, source)
    rows = (~loaded.labelled_rows()).nonzero()[0]
    if not len(rows):
        raise InputError("Every row has a label. Leave the label empty in the rows to predict.")
    seed = seed_or_new(seed)
    with connected(scheduler) as executor:
        runner = Runner(workers, executor, progress=True)
        if (listing := loaded.core.quick_listing(runner)) is not None:
            ones, count = _tally(listing, rows)
            share = exactly(ones / count, f"The shares of all {count:,} labelings that agree.")
        else:
            options = {"size": size, "confidence": confidence, "rng": seed, **runner.options}
            share = loaded.model.expect(lambda labels: labels[:, rows], **options)
    level = "" if share.confidence is None else f", {100 * share.confidence:.14g}%, seed {seed}"
    lines = [*loaded.lines, share.note, f"     Row  Share of 1s  Interval ({share.kind}{level})"]
    for row, value, low, high in zip(rows, share.value, share.low, share.high, strict=True):
        lines.append(f"{row:8}  {value:11.4f}  {' to '.join(show_fixed(low, high, 4))}")
    facts = {"rows_predicted": rows, "share_of_ones": share.value, "seed": seed}
    facts |= fields(share, "low", "high", "kind", "confidence")
    show(as_json, {**loaded.facts, **facts}, lines)


def _tally(listing: Any, rows: Any) -> tuple[Any, int]:
    ones = count = 0
    for batch in listing:
        ones, count = ones + batch.labels[:, rows].sum(axis=0), count + len(batch)
    return ones, count
