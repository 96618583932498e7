"""Build the matrix of features, or say which cell stands in the way."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from labelings.errors import InputError, warn
from labelings.files.reading import numerals
from labelings.files.reading.columns import Column, Parsed, as_integers, decimal_mark
from labelings.files.reading.grid import TEXT, Grid, listed, quoted, spelled
from labelings.files.reading.limits import (
    MAX_CATEGORIES,
    MAX_EXACT_CELLS,
    check_limit,
    check_shape,
)

# A column with its numbers, or with None if it holds categories.
Feature = tuple[Column, Parsed | None]


def interpret(column: Column, mark: str | None, one_hot: bool | set[int]) -> Feature:
    if not isinstance(one_hot, bool) and column.position in one_hot:
        return column, None
    parsed = column.parse(mark)
    if len(parsed.text):
        if one_hot is True and parsed.is_mostly_text() and not column.looks_numeric():
            if column.looks_measured():
                warn(
                    f"Each value in {column.title}, such as {quoted(column.shown(0))}, became a "
                    "category, though they look like numbers. To say which columns hold "
                    "categories, list them in one_hot=[...] (--one-hot-columns)."
                )
            return column, None
        parsed = column.parse(mark, quantities=True)
        if len(parsed.text) and column.position in column.grid.codes:
            return interpret(_with_codes(column, parsed.text), ".", one_hot)
        if len(parsed.text):
            raise column.error(int(parsed.text[0]), _about_text(column, parsed, mark, one_hot))
        if column.mixes_percentages(parsed.values):
            warn(f"Only some numbers in {column.title} have a % sign, which divides them by 100.")
    if len(beyond := parsed.out_of_range()):
        row = int(beyond[0])
        raise column.error(
            row,
            f"{quoted(column.shown(row))} is infinite, or outside the range of floats. Mend the "
            f"cell, or leave the column out with {spelled('drop', column.key)}.",
        )
    return column, parsed


def as_numbers(name: str, cells: np.ndarray) -> np.ndarray:
    """Labels that were kept as text, read as a feature would be."""
    column = Column(Grid([name], len(cells), lambda _: cells.astype(TEXT)), 0)
    mark = decimal_mark([column], quantities=True)
    parsed = column.parse(mark, quantities=True)
    if len(gaps := np.flatnonzero(~np.isfinite(parsed.values))):
        raise column.error(int(gaps[0]), f"{quoted(cells[gaps[0]])} is not a finite number.")
    return parsed.numbers(slice(None))


def complete_rows(features: Sequence[Feature], label: Column | None, missing: str) -> Any:
    """An index of the rows to keep. Only `missing="drop"` leaves any out, and it says so."""
    grid = features[0][0].grid
    incomplete = np.zeros(grid.rows, bool)
    for column, parsed in features:
        if parsed is None and missing == "category":
            continue
        gaps = column.missing() if parsed is None else np.isnan(parsed.values)
        if gaps.any() and (missing != "drop" or gaps.all()):
            raise column.error(int(gaps.argmax()), _about_gaps(column, gaps, parsed is None))
        incomplete |= gaps
    if label is not None and missing == "drop":
        incomplete |= label.missing()
    if not incomplete.any():
        return slice(None)
    if incomplete.all():
        raise InputError(
            "No rows are left: each has a missing value. Leave out columns with drop= (--drop)."
        )
    warn(
        f"Dropped {incomplete.sum():,} of {grid.rows:,} rows for missing values, first in "
        f"{grid.place(int(incomplete.argmax()))}. Row numbers in results count the rows kept."
    )
    return ~incomplete


def assemble(
    features: Sequence[Feature], rows: Any, mark: str | None
) -> tuple[np.ndarray, list[str]]:
    """The matrix and the name of each of its columns."""
    names: list[str] = []
    numbers: dict[int, np.ndarray] = {}
    codes: dict[int, np.ndarray] = {}
    too_long = None
    for column, parsed in features:
        if parsed is None:
            values, codes[len(names)] = column.categories(rows, mark)
            height = len(codes[len(names)])
            _check_categories(column, len(values), height)
            names += [f"{column.name}={value}" for value in values]
        else:
            numbers[len(names)] = cells = parsed.numbers(rows)
            height = len(cells)
            too_long = too_long or (column if cells.dtype == object else None)
            names.append(column.name)
        check_shape(height, len(names), "The table of features", "Use drop= (--drop).")
    if too_long is not None:
        check_limit(
            f"The numbers in {too_long.title} are too long for floats, and the table",
            height * len(names),
            "cells to keep exactly",
            MAX_EXACT_CELLS,
            f"Leave the column out with {spelled('drop', too_long.key)}.",
        )
    is_single = {cells.dtype for cells in numbers.values()} == {np.dtype(np.float32)}
    X = np.zeros((height, len(names)), object if too_long else np.float32 if is_single else float)
    for j, cells in numbers.items():
        cells = cells if is_single else numerals.widen(cells)
        X[:, j] = cells if cells.dtype == X.dtype else numerals.to_exact(cells.tolist())
    for j, offsets in codes.items():
        X[np.arange(height), j + offsets] = 1
    return X if too_long is None else as_integers(X), names


def group_names(columns: Sequence[Column], rows: Any, mark: str | None) -> np.ndarray:
    """Each row's group, such as `sex=F, site=2`. Of a one-hot set, only the 1 is named."""
    values, codes = zip(*(column.categories(rows, mark) for column in columns), strict=True)
    are_indicators = len(columns) > 1 and all(own == ["0", "1"] for own in values)
    groups, group_of = np.unique(np.column_stack(codes), axis=0, return_inverse=True)
    is_one_hot = are_indicators and groups.sum(axis=1).max() == 1
    names = []
    for group in groups:
        pairs = [(c.name, own[k]) for c, own, k in zip(columns, values, group, strict=True)]
        named = [f"{name}={value}" for name, value in pairs if value == "1" or not is_one_hot]
        names.append(", ".join(named) or "none of these")
    return np.array(names, object)[group_of.ravel()]


def _with_codes(column: Column, rows: np.ndarray) -> Column:
    """The column with the stored numbers in place of the value labels in these rows."""
    cells, codes = column.cells.copy(), column.grid.codes[column.position]
    cells[rows] = [str(code).removesuffix(".0") for code in codes[rows]]
    for label, code in dict(zip(column.cells[rows], cells[rows], strict=True)).items():
        # "90 and over" and "90+" say that they stand for 90, but "refused" is no measurement.
        if not re.search(rf"\b{code}\b.*(\+|\b(and|or)\b)", label):
            warn(
                f"In {column.title}, {quoted(label)} was read as its stored number, {code}. If the "
                "column holds categories, name it in one_hot=[...] (--one-hot-columns)."
            )
            break
    return Column(column.grid, column.position, cells)


def _check_categories(column: Column, count: int, rows: int) -> None:
    advice = f"If it is an identifier, leave it out with {spelled('drop', column.key)}."
    check_limit(f"As categories, {column.title}", count, "values", MAX_CATEGORIES, advice)
    if count == rows > 20:
        raise InputError(
            f"As categories, {column.title} has a different value in each of its {rows:,} rows, "
            f"which would make every labeling possible. Leave it out with "
            f"{spelled('drop', column.key)}."
        )


def _about_text(column: Column, parsed: Parsed, mark: str | None, one_hot: bool | set[int]) -> str:
    cell = column.shown(int(parsed.text[0]))
    is_text = parsed.is_mostly_text() and not column.looks_numeric(quantities=True)
    if numerals.is_quantity(cell) and not is_text:
        if mark is not None:
            return f"{quoted(cell)} is not a number with {mark!r} as decimal= (--decimal)."
        return (
            f"{quoted(cell)} is ambiguous. Give the decimal mark, with decimal=',' (--decimal ,) "
            "or decimal='.' (--decimal .); the other mark then groups thousands."
        )
    by_name = "name it in one_hot=[...] (--one-hot-columns) with any others that do"
    how = "use one_hot=True (--one-hot)" if one_hot is False else by_name
    remedies = (
        f"If the column is the label, use {spelled('label', column.key)}. If it holds categories, "
        f"{how}. To leave it out, use {spelled('drop', column.key)}."
    )
    if column.has_categories and numerals.is_quantity(cell):
        values = listed(sorted(set(column.cells.tolist())))
        return f"the values {values} are text, since not all are different numbers. {remedies}"
    if "sqrt" in cell.lower() or "√" in cell:
        return (
            f"{quoted(cell)} is not a number. If it is a root, write it as in sqrt(5). {remedies}"
        )
    if is_text and numerals.has_unit(cell):
        return f"{quoted(cell)} is text. If it is a number with a unit, remove the unit. {remedies}"
    if not is_text and numerals.is_numeral(bare := cell.strip("()").removesuffix("-")):
        return f"{quoted(cell)} is ambiguous. If it is negative, write -{bare}."
    if is_text:
        return f"{quoted(cell)} is text, not a number. {remedies}"
    return (
        f"{quoted(cell)} is not a number, though most of the column is. Mend the cell, or leave "
        f"the column out with {spelled('drop', column.key)}. If it holds categories, {by_name}."
    )


def _about_gaps(column: Column, gaps: np.ndarray, has_categories: bool) -> str:
    leave_out = f"the column out with {spelled('drop', column.key)}."
    if gaps.all():
        return (
            f"the value is missing (empty or NaN), as it is in every row. Leave {leave_out} If it "
            "holds a workbook's formulas, recalculate and save the workbook first."
        )
    cell = column.shown(int(gaps.argmax()))
    shown = "NaN" if cell.lower() == "nan" else quoted(cell) if cell else "empty"
    as_category = "make it a category with missing='category' (--missing category), "
    return (
        f"the value is missing ({shown}); the column has {gaps.sum():,} such. You can "
        f"{as_category * has_categories}drop those rows with missing='drop' (--missing drop), "
        f"or leave {leave_out}"
    )
