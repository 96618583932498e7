"""`read` and its result."""

import os
import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from labelings.checks import true_or_false
from labelings.errors import InputError, warn
from labelings.files.reading.columns import Column, decimal_mark
from labelings.files.reading.features import assemble, complete_rows, group_names, interpret
from labelings.files.reading.formats import load
from labelings.files.reading.grid import Grid, listed, spelled
from labelings.files.reading.oddities import counts_rows, warn_of_row_numbers, warn_of_totals
from labelings.files.reading.options import Finder, Key, Keys, Options, check_choice
from labelings.results import Displayed

# What pandas calls an index that it has saved and read again, the second by way of Stata.
_NAMES_OF_INDEX = ("Unnamed: 0", "Unnamed__0", "__index_level_")


class Layout(NamedTuple):
    """What a table keeps of its `Grid`, for the command to report."""

    header: bool | None = None
    top: str = ""
    has_hyperplanes: bool = False


@dataclass(frozen=True, kw_only=True, eq=False)
class Table(Displayed):
    """Features and labels, in the order of the file's rows.

    Attributes:
        X: The features, as float64, or as float32 if the file holds them so. If floats would
            round a number in the file, it is int64, or an object array of `int`, `Decimal`
            and `Fraction`. A formula such as `sqrt(2)` stays text there, which `Neuron` and
            `Arrangement` take.
        y: The labels, or None: ints if all are whole numbers, else floats, else strings.
        columns: The name of each column of `X`.
        label: The name of the label column, or None.
        groups: For each row the name of its group, such as `"sex=F"`, if `groups` was given.

    Example:
        >>> table = lb.read("examples/iris.csv", label="species")
        >>> table.X[0].tolist(), str(table.y[0])
        ([5.1, 3.5, 1.4, 0.2], 'setosa')
    """

    X: np.ndarray
    y: np.ndarray | None
    columns: list[str]
    label: str | None
    groups: np.ndarray | None = None
    _layout: Layout = field(default=Layout(), repr=False)

    def __str__(self) -> str:
        label = "no label" if self.label is None else f"label {self.label!r}"
        rows, width = self.X.shape
        return f"{rows:,} rows × {width:,} features ({listed(self.columns)}), {label}"


def layout_of(table: Table) -> Layout:
    return table._layout


def read(
    source: str | os.PathLike[str] | Any,
    *,
    label: Key | None = None,
    columns: Keys | None = None,
    drop: Keys | None = None,
    groups: Keys | None = None,
    one_hot: bool | Keys = False,
    missing: str = "error",
    partly_labelled: bool = False,
    header: bool | None = None,
    skip: int | None = None,
    skip_footer: int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: Key | None = None,
) -> Table:
    """Read a table from a file or a data frame.

    The formats are CSV and other text, XLSX, XLS, ODS, Parquet, NPY, Stata, MATLAB, ARFF, LIBSVM
    and cddlib's `.ine`, each also packed with gzip, bzip2 or xz.

    A column is given by its name, or by its position in the file: 0 is the first, -1 the last.

    Args:
        source: A path, `"-"` for standard input, or a pandas or Polars frame.
        label: The column of labels. Without it, every column is a feature.
        columns: The features, in the order wanted; by default, all but the label. A name beats a
            position that is spelled the same.
        drop: Columns to leave out.
        groups: Columns whose values put the rows in groups. They may be features as well.
        one_hot: The columns of categories, or True for every column of text. Each value
            becomes a 0/1 column.
        missing: For a missing value, `"error"` stops, `"drop"` leaves out its row with a warning,
            and `"category"` makes it one more value of a column of categories.
        partly_labelled: A missing label is unknown: it stays NaN or None, and its row is kept,
            whatever `missing` says.
        header: Whether the first row holds names; by default, judged from its cells.
        skip: The number of lines above the table; by default, a title is passed over.
        skip_footer: The number of rows to leave out at the end; by default none, with a warning
            if the last one holds totals.
        separator: One character, `"tab"` or `"space"`; by default, detected.
        decimal: The decimal mark, `"."` or `","`. The other one may then group thousands.
        encoding: For text without a byte-order mark: any name that Python or a browser knows.
            UTF-8 by default.
        sheet: The name or position of a workbook's sheet or a MATLAB variable; by default, the
            only one with a table. `label` may then name another MATLAB variable.

    Raises:
        InputError: The input is bad, ambiguous or too large. The message names the place, and
            the option that settles the matter.

    Example:
        >>> table = lb.read("examples/iris.csv", label="species", columns=[0, 1])
        >>> table.X.shape, table.columns
        ((150, 2), ['sepal_length', 'sepal_width'])
    """
    check_choice("missing", missing, ("error", "drop", "category"))
    options = Options(header, skip, skip_footer, separator, decimal, encoding, sheet, label)
    grid = load(source, options)
    find = Finder(grid.names)
    # "--label 0" means the label of a LIBSVM file, even where a feature has the index 0.
    is_default = label is None or (str(label), grid.label) == ("0", 0)
    target = grid.label if is_default else find.one(label, "label")
    named = set() if one_hot is None or isinstance(one_hot, bool) else find.many(one_hot, "one_hot")
    chosen = [Column(grid, j) for j in _choose(grid, find, target, columns, drop, {*named})]
    if target in grid.index and re.fullmatch(r"-\d+", str(label)):
        warn("The label is the frame's index, which Parquet stores last. Give the label's name.")
    if columns is None and any(column.position == grid.label for column in chosen):
        warn("The file's own label, column 0, is now a feature, because another was named.")
    categorical = one_hot if isinstance(one_hot, bool) else set(named)

    mark = decimal or decimal_mark([c for c in chosen if c.position not in named], quantities=True)
    features = [interpret(column, mark, categorical) for column in chosen]
    labels = None if target is None else Column(grid, target)
    if labels is not None and not labels.has_categories:
        labels.blank_dots()
    has_gaps = true_or_false("partly_labelled", partly_labelled)
    rows = complete_rows(features, None if has_gaps else labels, missing)
    X, names = assemble(features, rows, mark)
    numeric = [(column, parsed) for column, parsed in features if parsed is not None]
    with np.errstate(all="ignore"):
        if columns is None:
            warn_of_row_numbers(numeric)
        if skip_footer is None and (isinstance(rows, slice) or rows[-1]):
            warn_of_totals(grid, numeric)
    layout = Layout(grid.header, grid.top, grid.has_hyperplanes)
    grouping = [] if groups is None else [Column(grid, j) for j in find.many(groups, "groups")]
    group_of = group_names(grouping, rows, mark) if grouping else None
    y = name = None
    if labels is not None:
        gap_is_a_label, name = missing == "category" and not has_gaps, labels.name
        y = labels.labels(rows, decimal or decimal_mark([labels]), gap_is_a_label)
    return Table(X=X, y=y, columns=names, label=name, groups=group_of, _layout=layout)


def _choose(
    grid: Grid, find: Finder, target: int | None, columns: Any, drop: Any, named: set[int]
) -> list[int]:
    """The positions of the features."""
    dropped = {target, *([] if drop is None else find.many(drop, "drop"))}
    if columns is not None:
        wanted = find.many(columns, "columns")
    else:
        index = _index(grid, dropped | named)
        wanted = [j for j in range(len(grid.names)) if j not in index]
    if chosen := [j for j in wanted if j not in dropped]:
        return chosen
    raise InputError(
        f"No column is left as a feature, of {listed(grid.names)}. Check label= (--label), "
        "columns= (--columns), drop= (--drop) and separator= (--separator)."
    )


def _index(grid: Grid, settled: set[int | None]) -> set[int]:
    """The columns in which pandas or R names the rows, less those that an option has `settled`."""
    index: set[int] = set()
    for j, name in enumerate(grid.names):
        is_level = grid.may_have_index and (name == f"level_{j}" or (j, name) == (0, "index"))
        is_leading = j == len(index) and (is_level or not name or name.startswith("Unnamed: "))
        if not (is_leading or name.startswith(_NAMES_OF_INDEX)):
            continue
        index.add(j)
        if j not in settled and not counts_rows(Column(grid, j).parse(None).values):
            warn(
                f"Column {j}, {name!r}, was taken for the row numbers or row names that pandas and "
                f"R write, not as a feature. Leave it out with {spelled('drop', j)}, or keep it by "
                "listing it in columns= (--columns)."
            )
    return {*index, *grid.index} - settled
