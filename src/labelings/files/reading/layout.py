"""From the rows of a text file or a sheet to a grid: titles, the header and blank rows."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice, pairwise

import numpy as np

from labelings.errors import InputError, warn
from labelings.files.formulas import is_formula
from labelings.files.reading.grid import TEXT, Grid, listed, positions
from labelings.files.reading.limits import check_shape
from labelings.files.reading.numerals import TRUTH, is_missing, is_numeral, to_float

Row = list[str]
Numbered = tuple[int, Row]

_HEAD_ROWS = 200
_TITLE_ROWS = 5
_HEAD_CELLS = 100_000
_SKIP = "If the table starts further down, use skip=N (--skip N) to pass over the first N lines."


def to_grid(
    rows: Iterable[Numbered],
    most: int,
    place: Callable[[int], str],
    header: bool | None,
    find_title: bool,
) -> Grid:
    """Lay out at most `most` rows, each with the number that `place` turns into words."""
    blanks: list[int] = []
    filled = _without_blanks(rows, blanks)
    head = _head(filled)
    if not head:
        raise InputError("The file has no rows.")
    if find_title and header is not False:
        head = head[_set_off_rows(head) :]
        head = head[_short_rows([row for _, row in head]) :]
    top, first = head[0]
    if header is None:
        header = _is_header(first, [row for _, row in head[1:]])
    if header is None:
        raise InputError(
            f"Cannot tell whether {place(top)} holds names or data: {listed(first)}. "
            "Say which with header=True (--header) or header=False (--no-header)."
        )

    width, needed = len(first), _extent(first)
    check_shape(most - header, width)
    cells, numbers = np.empty((most, width), TEXT), np.empty(most, np.int64)
    count = 0
    for number, row in chain(head[header:], filled):
        if len(row) != width:
            if len(row) < needed or _extent(row) > width:
                raise InputError(
                    f"The rows differ in length: {place(top)} has {width} cell(s), but "
                    f"{place(number)} has {len(row)}: {listed(row)}. {_SKIP} If the cells are "
                    "split wrongly, give separator= (--separator)."
                )
            row = (row + [""] * width)[:width]
        cells[count], numbers[count] = row, number
        count += 1
    if count == 0:
        raise InputError(
            f"The file has no rows of data, only names in {place(top)}: {listed(first)}. "
            "If those are data, use header=False (--no-header)."
        )
    if inner := [number for number in blanks if numbers[0] < number < numbers[count - 1]]:
        warn(f"Passed over {len(inner):,} row(s) of empty cells, first in {place(inner[0])}.")

    def is_used(column: int) -> bool:
        return bool(first[column] or np.strings.strip(cells[:count, column]).any())

    left = next(filter(is_used, range(width)))
    right = next(filter(is_used, reversed(range(width)))) + 1
    return Grid(
        first[left:right] if header else positions(right - left),
        count,
        lambda column: cells[:count, left + column],
        lambda row: place(int(numbers[row])),
        has_layout=True,
    )


def _without_blanks(rows: Iterable[Numbered], blanks: list[int]) -> Iterator[Numbered]:
    for number, row in rows:
        if any(map(str.strip, row)):
            yield number, row
        elif row:
            blanks.append(number)


def _head(rows: Iterator[Numbered]) -> list[Numbered]:
    head, size = [], 0
    for number, row in islice(rows, _HEAD_ROWS):
        head.append((number, [cell.strip() for cell in row]))
        size += len(row)
        if size > _HEAD_CELLS and len(head) >= 10:
            break
    return head


def _extent(row: Row) -> int:
    return next((i + 1 for i in reversed(range(len(row))) if row[i].strip()), 0)


def _set_off_rows(head: list[Numbered]) -> int:
    """How many rows without numbers a blank line sets off from a header below."""
    for i, ((above, text), (number, row)) in enumerate(pairwise(head[:_TITLE_ROWS]), 1):
        if any(map(_is_number, text)):
            break
        rest = [cells for _, cells in head[i + 1 :]]
        if number > above + 1 and rest and any(map(_is_number, rest[0])) and _is_header(row, rest):
            return i
    return 0


def _short_rows(rows: list[Row]) -> int:
    """How many rows stand above a header and are too short to be the table's own."""
    filled = [sum(map(bool, row)) for row in rows]
    usual = max(Counter(filled).items(), key=lambda item: item[::-1])[0]
    for i, row in enumerate(rows):
        # A header may leave the first column, of row names, without a name.
        if filled[i] >= usual or (filled[i] == usual - 1 > 1 and not row[0] and all(row[1:])):
            return i if i and _is_header(row, rows[i + 1 :]) else 0
        if is_numeral(next(filter(None, row))):
            break
    return 0


def _is_header(first: Row, rest: list[Row]) -> bool | None:
    """Whether the first row holds names; None if it could be either."""
    if not rest:
        return not any(map(_is_number, first))
    below = [[row[j] for row in rest if j < len(row) and row[j]] for j in range(len(first))]
    numeric = [j for j, cells in enumerate(below) if _are_mostly_numbers(cells)]
    if not numeric:
        recurs = [top in cells for top, cells in zip(first, below, strict=True) if cells]
        if 2 * sum(recurs) > len(recurs):
            return False
        has_categories = any(2 * len(set(cells)) <= len(cells) for cells in below if cells)
        return True if has_categories and not any(recurs) else None
    tops = [first[j] for j in numeric]
    if any(top and not _is_number(top) and not is_missing(top) for top in tops):
        return None if any(map(_is_number, tops)) else True
    # Years, or the 0, 1, 2 that pandas writes, are names that look like data.
    counts_up = len(tops) > 1 and all(top.isdecimal() for top in tops)
    if counts_up and all(to_float(b) == to_float(a) + 1 for a, b in pairwise(tops)):
        fractions = sum(not cell.lstrip("+-").isdecimal() for j in numeric for cell in below[j])
        if len(tops) >= 5 or fractions >= 10 or (tops[0] == "0" and len(tops) >= 3):
            return None
    return False


def _are_mostly_numbers(cells: Row) -> bool:
    found = [_is_number(cell) for cell in cells if not is_missing(cell)]
    return 2 * sum(found) > len(found)


def _is_number(cell: str) -> bool:
    is_word = cell.lower().lstrip("+-") in (*TRUTH, "inf", "infinity")
    return is_numeral(cell) or is_word or is_formula(cell)
