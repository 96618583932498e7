"""The verb `report`."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from labelings.cli.models import Architecture, Loaded
from labelings.cli.options import Json, SeedOption, TimeLimit, Workers, seed_or_new, verb
from labelings.cli.output import Facts, check_output, fields, interval_facts, show
from labelings.cli.source import Source
from labelings.errors import InputError, LabelingsWarning, escaped, import_extra


@verb
def report(
    source: Source,
    architecture: Architecture,
    output: Annotated[
        Path | None, Option(metavar="FILE", help="The page.  [default: NAME-report.html, here]")
    ] = None,
    positive: Annotated[
        list[str] | None,
        Option(metavar="A,B", help="The labels to fit against the rest.  [default: each in turn]"),
    ] = None,
    time_limit: TimeLimit = 30,
    seed: SeedOption = None,
    workers: Workers = None,
    as_json: Json = False,
) -> None:
    """Write one HTML page on what this model can do with this data."""
    import_extra("matplotlib.figure", "plots")
    from labelings.files.atomic import replacing
    from labelings.report.contents import DataSet
    from labelings.report.measure import measure
    from labelings.report.page import render

    if architecture.kind == "hyperplanes":
        raise InputError("A report is for --input points or class. For hyperplanes, use count.")
    given, is_piped = Path(source.file), source.file == "-"
    path = output or Path("report.html" if is_piped else f"{given.stem}-report.html")
    name = "standard input" if is_piped else given.name
    check_output("--output", path, (".html", ".htm"), source)
    with replacing(path) as file:
        with _kept_warnings(source.file, name) as messages:
            loaded = architecture.load(source)
            data = DataSet(
                name=name,
                description=loaded.lines[0],
                columns=loaded.facts["columns"],
                label=loaded.table.label,
                y=loaded.labels_if_any(positive),
            )
            contents = measure(
                loaded.model,
                data,
                _targets(loaded, data.y, positive),
                time_limit=time_limit,
                seed=seed_or_new(seed),
                workers=workers,
                announce=_announce,
            )
        _announce("Drawing the figures")
        file.write(render(contents, messages).encode())
    facts = {**loaded.facts, "output": path, **facts_of(contents), "warnings": messages}
    show(as_json, facts, [*loaded.lines, *summary_of(contents), f"Wrote {path}"])


def _targets(loaded: Loaded, y: Any, positive: list[str] | None) -> dict[Any, Any]:
    from labelings.report.measure import targets_of

    if not positive:
        return {} if y is None else targets_of(y)
    target = loaded.labels(positive)
    names = list(dict.fromkeys(y[target].tolist()))
    return {names[0] if len(names) == 1 else ", ".join(map(str, names)): target}


def facts_of(report: Any) -> Facts:
    """What was out of reach is `{"out_of_reach": reason}`."""
    from labelings.plots.draws import chance_of_one_label, distinct
    from labelings.report.contents import OutOfReach

    def of(result: Any, describe: Any = interval_facts) -> Any:
        if isinstance(result, OutOfReach):
            return {"out_of_reach": result.reason}
        return None if result is None else describe(result)

    def draws(own: Any) -> Facts:
        return {
            "size": len(own),
            "method": own.guarantee.method,
            "guarantee": own.guarantee.kind,
            "distinct": distinct(own),
            "all_one_label": interval_facts(chance_of_one_label(own)),
        }

    def fit(own: Any) -> Facts:
        return fields(own, "errors", "lower_bound") | {"proved": own.errors == own.lower_bound}

    def near(sets: Any) -> Facts:
        return {"sets": list(map(asdict, sets))}

    return {
        **fields(report, "seed", "timed_out"),
        "count": of(report.count),
        "tightest_bound": min(report.bounds.values()),
        "growth_curve": of(report.growth, lambda curve: interval_facts(curve, "sizes")),
        "draws": of(report.draws, draws),
        "scaled_gaussian": of(report.scaled_gaussian, draws),
        "gaussian": of(report.gaussian, draws),
        "vc_dimension": of(report.vc),
        "rademacher_complexity": of(report.rademacher),
        "mixing_complexity": of(report.mixing),
        "yardstick": of(report.yardstick),
        "fits": [{"positive": own.positive} | of(own.fit, fit) for own in report.fits],
        "near_best": [{"positive": own.positive} | of(own.near, near) for own in report.fits],
    }


def summary_of(report: Any) -> list[str]:
    from labelings.plots.text import printable, span, sureness
    from labelings.report.contents import CUT_SHORT, OutOfReach

    measures = {
        "Labelings": report.count,
        "VC dimension": report.vc,
        "Rademacher complexity": report.rademacher,
        report.mixing_title: report.mixing,
    }
    lines = [
        f"{title}: out of reach"
        if isinstance(result, OutOfReach)
        else f"{title}: {span(result.low, result.high)} ({sureness(result)})"
        for title, result in measures.items()
    ]
    for own in report.fits:
        fit = "Out of reach." if isinstance(own.fit, OutOfReach) else own.fit
        lines.append(f"Best fit of {printable(own.positive, 40)} against the rest. {fit}")
    return lines + [CUT_SHORT] * report.timed_out


def _announce(step: str) -> None:
    print(f"{step}...", file=sys.stderr, flush=True)


@contextmanager
def _kept_warnings(path: str, name: str) -> Iterator[list[str]]:
    """Print each warning once. Keep those about the results, which name no folder."""
    printed: set[str] = set()
    kept: list[str] = []

    def keep(message: Any, category: type, *args: Any, **kwargs: Any) -> None:
        text = str(message)
        if text not in printed:
            printed.add(text)
            print(f"Warning: {text}", file=sys.stderr)
            if issubclass(category, LabelingsWarning | RuntimeWarning):
                kept.append(text if path == "-" else text.replace(escaped(path), name))

    with warnings.catch_warnings():
        warnings.simplefilter("always", LabelingsWarning)
        warnings.showwarning = keep
        yield kept
