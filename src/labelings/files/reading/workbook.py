"""XLSX workbooks."""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from typing import Any, BinaryIO

from labelings.errors import InputError, import_extra
from labelings.files.reading.grid import Grid, listed, quoted
from labelings.files.reading.layout import Numbered, to_grid
from labelings.files.reading.limits import MAX_WORKBOOK_BYTES, MAX_WORKBOOK_CELLS, check_limit
from labelings.files.reading.numerals import is_numeral
from labelings.files.reading.selection import Finder, Key

_SHEET_ROWS = 2**20
_ADVICE = "Save the sheet as CSV."


def read_workbook(
    file: BinaryIO, sheet: Key | None, header: bool | None, skip: int | None, mark: str | None
) -> Grid:
    unpacked = sum(part.file_size for part in zipfile.ZipFile(file).infolist())
    check_limit("Unpacked, the workbook", unpacked, "bytes", MAX_WORKBOOK_BYTES, _ADVICE)
    openpyxl = import_extra("openpyxl", "formats")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions
        with closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book:
            chosen = _choose(book.worksheets, sheet)
            rows = [(number, row) for number, row in _rows(chosen, mark) if number > (skip or 0)]
    width = max((len(row) for _, row in rows), default=0)
    check_limit("The sheet", len(rows) * width, "cells", MAX_WORKBOOK_CELLS, _ADVICE)
    padded = ((number, row + [""] * (width - len(row))) for number, row in rows)
    title = quoted(chosen.title)
    return to_grid(padded, len(rows), lambda n: f"row {n} of sheet {title}", header, skip is None)


def _choose(sheets: list[Any], key: Key | None) -> Any:
    titles = [sheet.title for sheet in sheets]
    if key is None:
        visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
        tables = visible if len(visible) == 1 else list(filter(_has_table, visible))
        if len(tables) == 1:
            return tables[0]
        raise InputError(f"Choose one of the sheets {listed(titles)} with sheet= (--sheet).")
    return sheets[Finder(titles, "sheet").one(key, "sheet")]


def _has_table(sheet: Any) -> bool:
    """Whether a sheet holds more than notes: two rows with a number or with several cells."""
    rows = (list(filter(None, row)) for _, row in islice(_rows(sheet, None), 50))
    return sum(len(row) > 1 or any(map(is_numeral, row)) for row in rows) >= 2


def _rows(sheet: Any, mark: str | None) -> Iterator[Numbered]:
    sheet.reset_dimensions()  # the size that a sheet declares is often wrong
    size = characters = 0
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        size += len(values)
        check_limit("The sheet", number, "rows or more", _SHEET_ROWS)
        check_limit("The sheet", size, "cells or more", MAX_WORKBOOK_CELLS, _ADVICE)
        if values.count(None) < len(values):
            row = [_text(value, mark) for value in values]
            characters += sum(map(len, row))  # the file holds a repeated text only once
            check_limit("The sheet", characters, "characters or more", MAX_WORKBOOK_BYTES)
            yield number, row


def _text(value: Any, mark: str | None) -> str:
    if isinstance(value, float):
        # A stored number has no decimal mark, so it takes the one that the text cells have.
        return repr(value).removesuffix(".0").replace(".", mark or ".")
    return "" if value is None else str(value)
