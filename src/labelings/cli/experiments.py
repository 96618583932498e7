"""The verb `experiment`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from labelings.cli.options import Json, SeedOption, Workers, verb
from labelings.cli.output import Facts, show
from labelings.errors import InputError, import_extra

Folder = Annotated[Path, Option("--output", help="The folder for the table and the plot.")]


@verb
def conductance(
    output: Folder = Path("."),
    max_dimension: Annotated[int, Option(min=2, max=8, help="Dimensions run from 2 to this.")] = 4,
    max_chambers: Annotated[
        int, Option(min=32, max=50_000, help="The most regions of one arrangement.")
    ] = 3000,
    seed: SeedOption = None,
    as_json: Json = False,
) -> None:
    """How fast walks between regions mix, beside what Wu and Santhanam claim."""
    from labelings.plots.experiments import conductance_panels
    from labelings.studies.conductance import conductance_experiment, verdicts

    _prepare_folder(output)
    rows = conductance_experiment(range(2, max_dimension + 1), max_chambers, seed)
    paths = write_experiment(
        output, "conductance", rows, partial(conductance_panels, rows), panels=4
    )
    _finish(as_json, rows, list(verdicts(rows)), paths)


@verb
def memory(
    output: Folder = Path("."),
    bits: Annotated[
        int, Option(min=2, max=13, help="The largest domain has 2 to this power of points.")
    ] = 12,
    trials: Annotated[int, Option(min=1, help="Targets for each class and learner.")] = 15,
    error: Annotated[float, Option(help="The test error that counts as learned.")] = 0.05,
    max_examples: Annotated[int, Option(min=1, help="Give up on a trial after these.")] = 20_000,
    seed: SeedOption = None,
    as_json: Json = False,
) -> None:
    """Examples needed against class size and memory, on thresholds and on parities."""
    from labelings.checks import proportion
    from labelings.plots.experiments import memory_panels
    from labelings.studies.memory import memory_experiment

    proportion("--error", error)
    _prepare_folder(output)
    rows = memory_experiment(
        bits=sorted({*range(4, bits, 2), bits}),
        trials=trials,
        target_error=error,
        max_examples=max_examples,
        rng=seed,
    )
    lines = [f"Median examples to reach error {error:g}, over {trials} targets:"]
    lines.append(f"{'class':<11}{'size':>6}{'MC':>8}  {'learner':<17}{'bits':>6}{'examples':>10}")
    for row in rows:
        needed = f">{max_examples:,}" if row["examples"] is None else f"{row['examples']:,}"
        lines.append(
            f"{row['class']:<11}{row['hypotheses']:>6,}{row['mixing_complexity']:>8.2f}  "
            f"{row['learner']:<17}{row['memory_bits']:>6,}{needed:>10}"
        )
    paths = write_experiment(output, "memory", rows, partial(memory_panels, rows), panels=3)
    _finish(as_json, rows, lines, paths)


@verb
def corruption(
    output: Folder = Path("."),
    levels: Annotated[int, Option(min=2, help="Levels of corruption, from none to all.")] = 6,
    images: Annotated[
        int | None, Option(min=10, help="Use only the first so many.  [default: all 1,797]")
    ] = None,
    trials: Annotated[int, Option(min=2, help="Networks trained at each level.")] = 3,
    epochs: Annotated[int, Option(min=1, help="The most passes over the training set.")] = 400,
    time_limit: Annotated[
        float, Option(min=0, metavar="SECONDS", help="For each mixing complexity.")
    ] = 15,
    seed: SeedOption = None,
    workers: Workers = None,
    as_json: Json = False,
) -> None:
    """Mixing complexity beside a network's errors, as the digits' labels or pixels are spoilt."""
    from labelings.plots.experiments import corruption_panels
    from labelings.results import show_fixed
    from labelings.studies.corruption import corruption_experiment

    _prepare_folder(output)
    rows = corruption_experiment(
        levels=[step / (levels - 1) for step in range(levels)],
        images=images,
        trials=trials,
        epochs=epochs,
        time_limit=time_limit,
        rng=seed,
        workers=workers,
    )
    lines = [f"{'corrupted':<10}{'level':>6}{'mixing complexity':>20}{'train':>8}{'test':>8}"]
    for row in rows:
        span = " to ".join(dict.fromkeys(show_fixed(row["mixing_low"], row["mixing_high"], 2)))
        lines.append(
            f"{row['corrupted']:<10}{row['level']:>6.2f}{span:>20}"
            f"{row['train_error']:>8.3f}{row['test_error']:>8.3f}"
        )
    lines.append(f"Errors are means over {trials} networks; the table has their intervals.")
    paths = write_experiment(output, "corruption", rows, partial(corruption_panels, rows), panels=2)
    _finish(as_json, rows, lines, paths)


def _prepare_folder(folder: Path) -> None:
    """Make the folder and load Matplotlib, so that either can fail before the long work."""
    import_extra("matplotlib.figure", "plots")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {folder}: {error.strerror}.") from error


def write_experiment(
    folder: Path, name: str, rows: list[Facts], draw: Callable[..., Any], *, panels: int = 1
) -> tuple[Path, Path]:
    """Write `name.csv` and `name.png`, both or neither. `draw` gets the axes of each panel."""
    from labelings.files.atomic import replacing
    from labelings.files.text import csv_table
    from labelings.plots.axes import new_figure

    table, plot = folder / f"{name}.csv", folder / f"{name}.png"
    down, across = (2, 2) if panels == 4 else (1, panels)
    figure = new_figure(5.8 * across, 4.4 * down)
    draw(*figure.subplots(down, across, squeeze=False).ravel())
    with replacing(table) as table_file:
        table_file.write(csv_table([rows[0].keys(), *(row.values() for row in rows)]))
        table_file.flush()  # so that it fails, if it must, before the plot is in place
        with replacing(plot) as plot_file:
            figure.savefig(plot_file, format="png", dpi=130)
    return table, plot


def _finish(as_json: bool, rows: list[Facts], lines: list[str], paths: tuple[Path, Path]) -> None:
    table, plot = paths
    facts = {"rows": rows, "table": table, "plot": plot}
    show(as_json, facts, [*lines, f"Wrote {table} and {plot}."])
