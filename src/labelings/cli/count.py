"""The verb `count`."""

import math
from contextlib import nullcontext, suppress
from decimal import ROUND_CEILING
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from labelings.cli.models import Architecture, KnownLabels
from labelings.cli.options import Json, Scheduler, SeedOption, Workers, connected, verb
from labelings.cli.output import Facts, fields, show
from labelings.cli.source import Source
from labelings.errors import InputError, TooLarge


@verb
def count(
    source: Source,
    architecture: Architecture,
    known: KnownLabels,
    force: Annotated[bool, Option("--force", help="Count exactly, however long it takes.")] = False,
    estimate: Annotated[
        bool, Option("--estimate", help="Estimate, even if counting would do.")
    ] = False,
    rtol: Annotated[float, Option(help="How near an estimate must be: 0.05 is within 5%.")] = 0.05,
    confidence: Annotated[float, Option(help="An estimate's confidence.")] = 0.95,
    checkpoint: Annotated[
        Path | None, Option(metavar="FILE", help="Keep progress here, and resume from it.")
    ] = None,
    memory: Annotated[
        float | None,
        Option(metavar="BYTES", help="For the tables of a count by symmetry, such as 8e9."),
    ] = None,
    seed: SeedOption = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Count the labelings exactly, or estimate their number if that is out of reach."""
    from labelings.checks import memory_limit, proportion
    from labelings.intervals import exactly
    from labelings.results import Bounds, show_number

    proportion("--rtol", rtol), proportion("--confidence", confidence)
    memory_limit(memory)  # here, so that its refusal is not taken for a count out of reach
    if estimate and (force or checkpoint or memory):
        raise InputError("--estimate goes with neither --force nor --checkpoint nor --memory.")
    if checkpoint and (architecture.kind == "class" or architecture.hidden is not None):
        raise InputError("--checkpoint is for a neuron or for hyperplanes.")
    loaded = known.load(architecture, source)
    model, has_regions = loaded.model, architecture.kind == "hyperplanes"
    limits: dict[str, Any] = {"max_work": None} if force else {}
    limits |= {"checkpoint": checkpoint} if checkpoint else {}
    limits |= {"memory": memory} if memory else {}
    found, facts, lines = None, loaded.facts, loaded.lines
    with connected(scheduler) as executor:
        running = {"workers": workers, "executor": executor, "progress": True}
        # With --force, a refusal is the user's to see. Otherwise an estimate takes over.
        with nullcontext() if force else suppress(TooLarge):
            if has_regions and not estimate:
                numbers = model.whitney_numbers(**limits, **running)
                found, bounded = exactly(sum(numbers)), abs(sum(numbers[::2]) - sum(numbers[1::2]))
                facts |= {"whitney_numbers": numbers, "bounded": bounded}
                lines.append(f"Whitney numbers: {', '.join(map(str, numbers))}")
                lines.append(f"Bounded regions: {show_number(bounded)}")
            elif not estimate:
                found = exactly(model.count(**limits, **running))
        if found is None:
            found = model.estimate_count(rtol=rtol, confidence=confidence, rng=seed, **running)
    if not estimate and found.kind != "exact":
        what = "these are only bounds" if isinstance(found, Bounds) else "this is an estimate"
        lines.append(f"An exact count is out of reach, so {what} (see --force).")
    lines += [f"{'Regions' if has_regions else 'Labelings'}: {found}", *filter(None, [found.note])]
    if known.given and found.high == 0:
        lines.append("None agrees. Raise --max-errors to the errors that labelings fit finds.")
    if (bounds := loaded.core.classical_bounds()) is not None:
        facts["cover_bound"], facts["sauer_bound"] = bounds
        if lines[-1].endswith("(exact)"):
            cover, sauer = (show_number(x, rounding=ROUND_CEILING) for x in bounds)
            lines.append(f"Cover's bound is {cover}, and Sauer's is {sauer}.")
    show(as_json, _count_facts(found) | facts, lines)


def _count_facts(found: Any) -> Facts:
    from labelings.results import Bounds

    is_exact, estimate = found.kind == "exact", None if isinstance(found, Bounds) else found.value
    return {
        "exact": is_exact,
        "count": estimate if is_exact else None,
        "estimate": estimate,
        "log10": math.log10(estimate) if estimate else None,
        **fields(found, "low", "high", "kind", "confidence"),
    }
