"""CSV, TSV and other text with separators."""

import csv
from collections.abc import Iterator

from labelings.errors import InputError
from labelings.files.reading.grid import Grid
from labelings.files.reading.layout import Numbered, to_grid
from labelings.files.reading.limits import MAX_COLUMNS, check_limit, check_shape

_SEPARATORS = [",", ";", "\t", "|", " "]
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
_SAMPLE_LINES = 50
_SAMPLE_CHARACTERS = 20_000


def read_delimited(text: str, separator: str | None, header: bool | None, skip: int | None) -> Grid:
    check_shape(text.count("\n"), 1)
    lines = text.split("\n")
    lines[: skip or 0] = [""] * len(lines[: skip or 0])
    separator = _sniff(lines) if separator is None else _SEPARATOR_NAMES.get(separator, separator)
    if len(separator) != 1 or separator in '"\r\n':
        raise InputError(
            f"separator= (--separator) must be one character, tab or space, not {separator!r}."
        )
    most = sum(1 for line in lines if line)
    return to_grid(_rows(lines, separator), most, "line {}".format, header, skip is None)


def _sniff(lines: list[str]) -> str:
    from clevercsv import Detector

    sample, size = [], 0
    for line in filter(str.strip, lines):
        sample.append(line[:_SAMPLE_CHARACTERS].replace("\0", ""))
        size += len(line)
        if len(sample) == _SAMPLE_LINES or size > _SAMPLE_CHARACTERS:
            break
    dialect = Detector().detect("\n".join(sample), delimiters=_SEPARATORS) if sample else None
    return (dialect and dialect.delimiter) or ","


def _rows(lines: list[str], separator: str) -> Iterator[Numbered]:
    def prepared() -> Iterator[str]:
        for i, line in enumerate(lines):
            lines[i] = ""  # a large file need not be in memory as lines and as cells at once
            if len(line) > MAX_COLUMNS and separator != " ":
                check_limit(f"Line {i + 1}", line.count(separator) + 1, "columns", MAX_COLUMNS)
            if separator == " ":
                line = line.strip().removeprefix("# ")  # the header that np.savetxt writes
            yield line.strip(" ") + "\n"

    reader = csv.reader(prepared(), delimiter=separator, skipinitialspace=True, strict=True)
    start = 1
    try:
        for row in reader:
            yield start, row
            start = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"Cannot split line {start} into cells: {error}. Look for a stray quotation mark, or "
            "give separator= (--separator)."
        ) from error
