"""The verb `audit`."""

import dataclasses
import re
from typing import Annotated, Any

from typer import Option

from labelings.cli.models import Architecture
from labelings.cli.options import Json, SeedOption, Workers, verb
from labelings.cli.output import show
from labelings.cli.source import Source


@verb
def audit(
    source: Source,
    architecture: Architecture,
    labelings: Annotated[
        str | None,
        Option(metavar="FILE", help="Your own labelings: a table with a row for each, or an .npz."),
    ] = None,
    gates: Annotated[
        str | None,
        Option(metavar="FILE", help="Your own gates: a column for each, any biases in a last row."),
    ] = None,
    method: Annotated[
        list[str] | None, Option(metavar="A,B", help="The methods.  [default: all affordable ones]")
    ] = None,
    size: Annotated[int | None, Option(min=2, help="Draws for each method.")] = None,
    seed: SeedOption = None,
    workers: Workers = None,
    as_json: Json = False,
) -> None:
    """Measure how far each sampler, or your own draws, are from uniform on this data."""
    import labelings as lb

    loaded, own = architecture.load(source), None
    if labelings is not None:
        own = lb.load(labelings) if labelings.lower().endswith(".npz") else _labelings(labelings)
    found = lb.audit(
        loaded.model,
        own,
        gates=None if gates is None else lb.read(gates).X,
        methods=[name.strip() for part in method for name in part.split(",")] if method else None,
        size=size,
        rng=seed,
        workers=workers,
        progress=True,
    )
    show(as_json, loaded.facts | dataclasses.asdict(found), [*loaded.lines, str(found)])


def _labelings(path: str) -> Any:
    """A table's rows. In one that `sample` wrote, the names tell labels from weights."""
    import labelings as lb

    table = lb.read(path)
    named = [re.fullmatch(r"(?:row|example)_(\d+)", name) for name in table.columns]
    places = sorted((int(match[1]), j) for j, match in enumerate(named) if match)
    return table.X[:, [j for _, j in places]] if places else table.X
