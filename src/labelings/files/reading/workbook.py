"""Workbooks: XLSX, XLS and ODS."""

import io
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import islice
from typing import Any

from labelings.errors import InputError, import_extra
from labelings.files.reading.grid import Grid, listed, quoted
from labelings.files.reading.layout import Numbered, to_grid
from labelings.files.reading.limits import MAX_WORKBOOK_BYTES, MAX_WORKBOOK_CELLS, check_limit
from labelings.files.reading.numerals import is_numeral
from labelings.files.reading.options import Finder, Options

Values = Iterable[Sequence[Any]]

_SHEET_ROWS = 2**20
_STRICT_OPEN_XML = b"purl.oclc.org/ooxml"  # a namespace in which openpyxl finds no sheets
_ADVICE = "Save the sheet as CSV."


def read_zipped(data: bytes, options: Options) -> Grid:
    archive = zipfile.ZipFile(io.BytesIO(data))
    unpacked = sum(part.file_size for part in archive.infolist())
    check_limit("Unpacked, the workbook", unpacked, "bytes", MAX_WORKBOOK_BYTES, _ADVICE)
    parts = archive.namelist()
    links = (archive.read(part) for part in parts if part.endswith(".rels"))
    if "content.xml" in parts or any(_STRICT_OPEN_XML in xml for xml in links):
        return read_with_calamine(data, options)
    if "[Content_Types].xml" not in parts:
        raise InputError(f"The file is a ZIP archive of {listed(parts)}. Unpack it first.")
    # Calamine holds a whole sheet at once, and one far cell of an XLSX sheet would fill the memory.
    openpyxl = import_extra("openpyxl", "formats")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)

        def values(title: str) -> Values:
            book[title].reset_dimensions()  # the size that a sheet declares is often wrong
            return book[title].iter_rows(values_only=True)

        with closing(book):
            visible = {sheet.title: sheet.sheet_state == "visible" for sheet in book.worksheets}
            return _read_sheet(visible, values, options)


def read_with_calamine(data: bytes, options: Options) -> Grid:
    calamine = import_extra("python_calamine", "formats")
    book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))

    def values(title: str) -> Values:
        with warnings.catch_warnings():  # older versions lack the option that would silence it
            warnings.filterwarnings("ignore", ".*load_merged_cells", DeprecationWarning)
            sheet = book.get_sheet_by_name(title)
        size = (sheet.total_height + 1) * (sheet.total_width + 1)
        check_limit("The sheet", size, "cells", MAX_WORKBOOK_CELLS, _ADVICE)
        return sheet.to_python(skip_empty_area=False)

    shown = calamine.SheetVisibleEnum.Visible
    visible = {sheet.name: sheet.visible == shown for sheet in book.sheets_metadata}
    return _read_sheet(visible, values, options)


def _read_sheet(
    visible: dict[str, bool], values: Callable[[str], Values], options: Options
) -> Grid:
    titles = list(visible)
    if options.sheet is not None:
        tables = [titles[Finder(titles, "sheet").one(options.sheet, "sheet")]]
    elif len(tables := [title for title in titles if visible[title]]) > 1:
        tables = [title for title in tables if _has_table(values(title))]
    if len(tables) != 1:
        raise InputError(f"Choose one of the sheets {listed(titles)} with sheet= (--sheet).")
    numbered = _rows(values(tables[0]), options.decimal)
    rows = [(number, row) for number, row in numbered if number > (options.skip or 0)]
    width = max((len(row) for _, row in rows), default=0)
    check_limit("The sheet", len(rows) * width, "cells", MAX_WORKBOOK_CELLS, _ADVICE)
    padded = ((number, row + [""] * (width - len(row))) for number, row in rows)
    return to_grid(padded, len(rows), lambda n: f"row {n} of sheet {quoted(tables[0])}", options)


def _has_table(sheet: Values) -> bool:
    """Whether a sheet holds more than notes: two rows with a number or with several cells."""
    rows = (list(filter(None, row)) for _, row in islice(_rows(sheet, None), 50))
    return sum(len(row) > 1 or any(map(is_numeral, row)) for row in rows) >= 2


def _rows(sheet: Values, mark: str | None) -> Iterator[Numbered]:
    size = characters = 0
    for number, values in enumerate(sheet, 1):
        size += len(values)
        check_limit("The sheet", number, "rows or more", _SHEET_ROWS)
        check_limit("The sheet", size, "cells or more", MAX_WORKBOOK_CELLS, _ADVICE)
        if values.count(None) + values.count("") < len(values):
            row = [_text(value, mark) for value in values]
            characters += sum(map(len, row))  # the file holds a repeated text only once
            check_limit("The sheet", characters, "characters or more", MAX_WORKBOOK_BYTES)
            yield number, row


def _text(value: Any, mark: str | None) -> str:
    if isinstance(value, float):
        # A stored number has no decimal mark, so it takes the one that the text cells have.
        return repr(value).removesuffix(".0").replace(".", mark or ".")
    return "" if value is None else str(value)
