"""The verb `capacity`."""

import dataclasses
from typing import Annotated, Any

from typer import Option

from labelings.cli.models import Architecture, Loaded
from labelings.cli.options import Json, Positive, SeedOption, TimeLimit, Workers, verb
from labelings.cli.output import Facts, fields, interval_facts, show
from labelings.cli.source import Source
from labelings.errors import InputError, warn


@verb
def capacity(
    source: Source,
    architecture: Architecture,
    baseline: Annotated[
        str,
        Option(
            metavar="half|density",
            help="The share of 1s that the mixing complexity expects: a half, or the model's own.",
        ),
    ] = "half",
    positive: Positive = None,
    time_limit: TimeLimit = 60,
    seed: SeedOption = None,
    workers: Workers = None,
    as_json: Json = False,
) -> None:
    """Mixing complexity, VC dimension, growth and Rademacher complexity.

    With two-valued labels, also the shells: how many labelings make each number of errors.
    """
    import labelings as lb
    from labelings.parallel import Seed
    from labelings.parallel.deadline import Deadline

    loaded = architecture.load(source)
    model, target = loaded.model, _target(loaded, positive)
    deadline, generator = Deadline.after(time_limit), Seed.of(seed).generator()

    def taking(part: float) -> dict[str, Any]:
        return {"time_limit": deadline.share(part), "rng": generator, "workers": workers}

    mixing = lb.mixing_complexity(model, baseline=baseline, **taking(0.45))
    yardstick = mixing.yardstick(**taking(0.2))
    vc = lb.vc_dimension(model, **taking(0.2))
    shells = None if target is None else lb.shell_decomposition(model, target, **taking(0.15))
    growth = lb.growth_curve(model, **taking(0.35))
    rademacher = lb.rademacher_complexity(model, **taking(1))

    bounds = vc.sample_bounds()
    implied_facts, implied_rows = _implied_by_mixing(loaded, mixing)
    facts = {
        **loaded.facts,
        "mixing_complexity": _facts(
            mixing, "exact", "d_low", "d_high", "hypotheses", "examples", "baseline", "draws"
        ),
        "yardstick": _facts(yardstick),
        **implied_facts,
        "vc_dimension": _facts(vc, "examples"),
        "sample_bounds": dataclasses.asdict(bounds),
        "growth_curve": _facts(growth, "sizes"),
        "rademacher_complexity": _facts(rademacher),
        "shells": shells and _facts(shells, "counts", "tallies"),
    }
    rows = [
        ("Mixing complexity", mixing),
        ("", mixing.note),
        ("Random class", yardstick),
        ("", mixing.draws is not None and yardstick.note),
        *implied_rows,
        ("VC dimension", vc),
        ("Sample size", bounds),
        ("Growth", growth),
        ("Rademacher", rademacher),
        ("", rademacher.note),
        ("Shells", shells),
    ]
    show(as_json, facts, [*loaded.lines, *(f"{title:<19}{text}" for title, text in rows if text)])


def _target(loaded: Loaded, positive: list[str] | None) -> Any:
    """The labels as bools, if the file has them and says which means 1."""
    if loaded.labels_if_any(positive) is None:
        return None
    try:
        return loaded.labels(positive)
    except InputError as error:
        if positive:
            raise
        warn(f"The shells are left out. {error}")
        return None


def _implied_by_mixing(loaded: Loaded, mixing: Any) -> tuple[Facts, list[tuple[str, Any]]]:
    """Those of Moshkovitz and Tishby's results that apply, as JSON and as rows of the summary."""
    facts: Facts = {}
    rows: list[tuple[str, Any]] = []
    if mixing.baseline == 0.5 and loaded.facts["input"] == "class":
        partition = loaded.model.sufficient_partition()
        facts["sufficient_partition"] = fields(partition, "size", "mixing_bound")
        rows.append(("Claim 9", str(partition)))
    if mixing.baseline == 0.5 and mixing.d_low is not None and (mixing.n_hypotheses or 0) > 1:
        exponents, bound = mixing.memory_exponents(), mixing.vc_bound()
        facts |= {"memory_exponents": dataclasses.asdict(exponents), "vc_bound": bound}
        rows.append(("Theorem 8", exponents))
        rows.append(("Corollary 11", bound and f"The VC dimension is at least {bound}."))
    return facts, [*rows, ("", rows and "Numbered results are Moshkovitz and Tishby's.")]


def _facts(interval: Any, *more: str) -> Facts:
    return interval_facts(interval, "timed_out", *more)
