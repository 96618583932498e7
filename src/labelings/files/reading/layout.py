"""From the rows of a text file or a sheet to a grid: titles, the header and blank rows."""

import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice, pairwise

import numpy as np

from labelings.errors import InputError, warn
from labelings.files.formulas import is_formula
from labelings.files.reading.grid import TEXT, Grid, listed, positions
from labelings.files.reading.limits import check_shape
from labelings.files.reading.numerals import (
    TRUTH,
    is_missing,
    is_numeral,
    is_quantity,
    quantity,
    to_float,
)
from labelings.files.reading.oddities import counts_rows, why_apart
from labelings.files.reading.options import Options

Row = list[str]
Numbered = tuple[int, Row]

_HEAD_ROWS = 200
_TITLE_ROWS = 5
_HEAD_CELLS = 100_000
_LIKE_A_NAME = re.compile(r"%|^(19|20)\d\d/|/(19|20)\d\d$")


def to_grid(
    rows: Iterable[Numbered], most: int, place: Callable[[int], str], options: Options
) -> Grid:
    """Lay out at most `most` rows, each with the number that `place` turns into words."""
    blanks: list[int] = []
    filled = _without_blanks(rows, blanks)
    if options.skip_footer:
        filled = _without_last(filled, options.skip_footer)
    head, header = _head(filled), options.header
    if not head:
        raise InputError(f"The file has no rows{' above its footer' * bool(options.skip_footer)}.")
    if options.skip is None and header is not False:
        head = head[_set_off_rows(head) :]
        head = head[_short_rows([row for _, row in head]) :]
    top, first = head[0]
    below = [row for _, row in head[1:]]
    if header is not False and _lacks_name_of_index(first, below, header):
        first, header = ["", *first], True
    if header is None:
        header = _is_header(first, below)
    if header is None:
        raise InputError(
            f"Cannot tell whether {place(top)} holds names or data: {listed(first)}. "
            "Say which with header=True (--header) or header=False (--no-header)."
        )
    if header and _holds_units(below):
        number, units = head.pop(1)
        warn(
            f"Passed over {place(number)}, which has text above numbers, such as units: "
            f"{listed(units)}. If it holds the names, use skip={number - 1} (--skip {number - 1})."
        )

    width, needed = len(first), _extent(first)
    check_shape(max(most - header, 1), width)
    cells, numbers = np.empty((most, width), TEXT), np.empty(most, np.int64)
    count = 0
    for number, row in chain(head[header:], filled):
        if len(row) != width:
            if len(row) < needed or _extent(row) > width:
                raise InputError(
                    f"The rows differ in length: {place(top)} has {width} cell(s), but "
                    f"{place(number)} has {len(row)}: {listed(row)}. {_remedy(first, row, count)} "
                    "If the cells are split wrongly, give separator= (--separator)."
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
    if options.header is None and not header:
        sample = _finite_columns(cells[: len(head), left:right])
        with np.errstate(all="ignore"):
            reason = why_apart(sample, count, right - left)
        if len(below) >= 5 and _has_fraction(first) and not any(map(_has_fraction, below)):
            reason = "alone holds fractions, which may be dates"
        if reason is not None:
            warn(
                f"The first row, {place(top)}, was read as data, but {reason}: {listed(first)}. If "
                f"it holds names, use header=True (--header); to pass over it, skip={top} "
                f"(--skip {top}); if it is data, header=False (--no-header)."
            )
    return Grid(
        first[left:right] if header else positions(right - left),
        count,
        lambda column: cells[:count, left + column],
        lambda row: place(int(numbers[row])),
        header=header,
        top=place(top),
    )


def _remedy(first: Row, row: Row, count: int) -> str:
    """For a row that differs from the first in length, after `count` that do not."""
    text = "To pass over N lines of titles or sizes, use skip=N (--skip N)."
    if count:
        text += " For notes below the table, use skip_footer=N (--skip-footer N)."
    elif len(row) == len(first) + 1:
        text += " If each row starts with its own name, as R writes, use header=True (--header)."
    return text


def _without_blanks(rows: Iterable[Numbered], blanks: list[int]) -> Iterator[Numbered]:
    for number, row in rows:
        if any(map(str.strip, row)):
            yield number, row
        elif row:
            blanks.append(number)


def _without_last(rows: Iterator[Numbered], count: int) -> Iterator[Numbered]:
    waiting: deque[Numbered] = deque()
    for row in rows:
        waiting.append(row)
        if len(waiting) > count:
            yield waiting.popleft()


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


def _lacks_name_of_index(first: Row, rest: list[Row], header: bool | None) -> bool:
    """Whether the layout is R's: each row starts with its own name, and the header has none."""
    if not rest or any(len(row) != len(first) + 1 for row in rest):
        return False
    names = [row[0] for row in rest]
    if len(set(names)) < len(names) or not any(row[-1] for row in rest):
        return False
    if header:
        return True
    # One cell may as well be a title, and numbers above numbers may be a short row.
    if len(first) == 1 or (any(map(is_numeral, first)) and first != positions(len(first))):
        return False
    if all(name.isdecimal() for name in names):
        return len(names) >= 10 or counts_rows(np.array(list(map(to_float, names))))
    return len(names) > 1 and not any(map(_is_number, names))


def _holds_units(rows: list[Row]) -> bool:
    """Whether the first row has a word or nothing above each column of numbers, and no data."""
    if len(rows) < 3 or any(len(row) != len(rows[0]) for row in rows):
        return False
    top, *rest = rows
    if any(map(_is_number, top)):
        return False
    words = 0
    for cell, below in zip(top, zip(*rest, strict=True), strict=True):
        if not _is_gap(cell):
            if cell in below:
                return False
            words += any(map(_is_number, below)) and all(_is_number(x) or _is_gap(x) for x in below)
    return words >= 2 or (words == 1 and top.count("") == len(top) - 1 > 0)


def _finite_columns(cells: np.ndarray) -> np.ndarray:
    """The columns that start with a number, under either decimal mark, less rows with gaps."""
    numbers = np.empty(cells.shape)
    for i, row in enumerate(cells.tolist()):
        numbers[i] = [to_float(quantity(x.strip(), "," if "," in x else None)) for x in row]
    numbers = numbers[:, np.isfinite(numbers[0])]
    return numbers[np.isfinite(numbers).all(axis=1)]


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
    if numeric[0] == 0 and not first[0] and all(first[1:]):  # as pandas writes its index
        index = np.array([to_float(cell) for cell in below[0]])
        if len(index) > 1 and (counts_rows(index) or first[1:] == positions(len(first) - 1)):
            return True
    tops = [first[j] for j in numeric]
    # Names such as 25% and 2019/20 stand above numbers that are written otherwise.
    has_notation = any(_has_fraction(below[j]) or "%" in "".join(below[j]) for j in numeric)
    is_name = [
        not (_is_number(top) or _is_gap(top)) or (_LIKE_A_NAME.search(top) and not has_notation)
        for top in tops
    ]
    if has_notation:  # a word among levels such as 5% and 10% is no name if it comes again
        is_name = [x and first[j] not in below[j] for x, j in zip(is_name, numeric, strict=True)]
    if any(is_name):
        return None if any(map(_is_plain_number, tops)) else True
    # Years, or the 0, 1, 2 that pandas writes, are names that look like data.
    counts_up = len(tops) > 1 and all(top.isdecimal() for top in tops)
    if counts_up and all(to_float(b) == to_float(a) + 1 for a, b in pairwise(tops)):
        fractions = sum(not cell.lstrip("+-").isdecimal() for j in numeric for cell in below[j])
        if len(tops) >= 5 or fractions >= 10 or (tops[0] == "0" and len(tops) >= 3):
            return None
    return False


def _are_mostly_numbers(cells: Row) -> bool:
    found = [_is_number(cell) for cell in cells if not _is_gap(cell)]
    return 2 * sum(found) > len(found)


def _is_number(cell: str) -> bool:
    return _is_plain_number(cell) or is_quantity(cell) or is_formula(cell)


def _is_plain_number(cell: str) -> bool:
    return is_numeral(cell) or cell.lower().lstrip("+-") in (*TRUTH, "inf", "infinity")


def _has_fraction(row: Row) -> bool:
    return any("/" in cell and is_quantity(cell) for cell in row)


def _is_gap(cell: str) -> bool:
    return cell == "." or is_missing(cell)
