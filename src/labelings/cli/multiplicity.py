"""The verb `multiplicity`."""

from pathlib import Path
from typing import Annotated, Any, BinaryIO

from typer import Option

from labelings.cli.fit import fit_facts, score_card
from labelings.cli.models import Architecture, NoBias, Signs
from labelings.cli.options import Json, Plot, Positive, SeedOption, TimeLimit, Workers, verb
from labelings.cli.output import LIMITS, Facts, fields, output_file, plotting, show
from labelings.cli.source import Source
from labelings.errors import InputError


@verb
def multiplicity(
    source: Source,
    positive: Positive = None,
    tolerance: Annotated[
        float,
        Option(
            metavar="SHARE",
            help="A fit is nearly as good as the best if it errs on at most this share more of "
            "the labelled rows.",
        ),
    ] = 0.01,
    groups: Annotated[
        list[str] | None,
        Option(
            metavar="A,B",
            help="Columns whose values make groups to compare. They stay features, unless you "
            "also --drop them.",
        ),
    ] = None,
    no_bias: NoBias = False,
    signs: Signs = None,
    time_limit: TimeLimit = 60,
    output: Annotated[
        Path | None, Option(metavar="FILE", help="Write a line for each row to a .csv file.")
    ] = None,
    plot: Plot = None,
    seed: SeedOption = None,
    workers: Workers = None,
    as_json: Json = False,
) -> None:
    """Prove how far the nearly best linear classifiers disagree. Rows with no label count too."""
    from labelings import plots

    if not 0 <= tolerance < 1:
        raise InputError(
            f"--tolerance is a share from 0 to under 1, such as 0.01 for 1%, not {tolerance:g}."
        )
    with output_file("--output", output, (".csv",), source) as file, plotting(plot, source) as draw:
        architecture = Architecture(no_bias=no_bias, signs=signs)
        loaded = architecture.load(source, partly_labelled=True, groups=groups)
        rows, columns = loaded.labelled_rows(), loaded.facts["columns"]
        if not rows.any():
            raise InputError("No row has a label, so there is nothing to fit. Check --label.")
        labels = loaded.labels(positive, rows)
        found = loaded.model.multiplicity(
            labels,
            tolerance=tolerance,
            rows=rows,
            groups=loaded.table.groups,
            time_limit=time_limit,
            rng=seed,
            workers=workers,
            progress=True,
        )
        classes = loaded.classes(labels, rows)
        draw(plots.multiplicity, found, columns=loaded.titles, classes=classes)
        if file is not None:
            _write_rows(file, found, loaded.table.groups)
    lines = [*loaded.lines, "", found.summary(loaded.titles), ""]
    lines += score_card(found.fit, loaded, classes[1])
    lines += [f"Wrote {path}." for path in (output, plot) if path]
    facts = {"tolerance": tolerance, **_facts(found, columns), "output": output, "plot": plot}
    show(as_json, loaded.facts | facts, lines)


def _facts(found: Any, columns: list[str]) -> Facts:
    keys = columns if len(set(columns)) == len(columns) else range(len(columns))
    wrong = found.labelled_rows[found.fit.labels[found.labelled_rows] != found.y]
    return {
        "known_rows": len(found.y),
        "fit": fit_facts(found.fit, wrong.tolist()),
        **fields(found, "max_errors", "ambiguous_rows", "open_rows", "timed_out"),
        "discrepancy": fields(found.discrepancy, *LIMITS),
        "rates": {
            group: fields(rate, *LIMITS) | {"reached": not rate.note}
            for group, rate in found.rates.items()
        },
        "errors_without": {
            keys[j]: fields(own, *LIMITS) for j, own in found.errors_without.items()
        },
    }


def _write_rows(file: BinaryIO, found: Any, groups: Any) -> None:
    import numpy as np

    from labelings.files.text import csv_table

    n = len(found.fit.labels)
    labels, status = np.full(n, None), np.full(n, "stable", object)
    labels[found.labelled_rows] = found.y.astype(int)
    status[found.ambiguous_rows], status[found.open_rows] = "ambiguous", "open"
    table = {"row": range(n), "label": labels, "prediction": found.fit.labels.astype(int)}
    table |= {"status": status} | ({} if groups is None else {"group": groups})
    file.write(csv_table([table, *zip(*table.values(), strict=True)]))
