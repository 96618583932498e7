"""Text formats with a grammar of their own: ARFF, LIBSVM and cddlib's."""

import io
import re
from bisect import bisect_left
from typing import Any

import numpy as np

from labelings.errors import InputError, import_extra
from labelings.files.reading.grid import TEXT, Grid, listed, positions, quoted
from labelings.files.reading.limits import MAX_COLUMNS, check_shape

# ARFF allows both kinds of quotation mark in one row, which the csv module does not.
_QUOTED = r"""'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s++({_QUOTED}|[^\s{{]++)\s*+(?:\{{(.*)\}}|(\w++).*)", re.I)
_ITEM = re.compile(rf"\s*+((?:\d++\s++)?(?:{_QUOTED})|[^,]*+)\s*+,")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


def read_arff(text: str) -> Grid:
    stripped = enumerate(map(str.strip, text.split("\n")), 1)
    lines = [(number, line) for number, line in stripped if line[:1] not in "%"]
    start = next((i for i, (_, line) in enumerate(lines) if line[:5].lower() == "@data"), 0)
    if not start:
        raise InputError("The ARFF file has no line @data.")
    names, allowed = [], []
    for number, line in lines[1:start]:
        found = _ATTRIBUTE.fullmatch(line)
        if found is None or (found[3] or "").lower() == "relational":
            raise InputError(f"Cannot read line {number} as an ARFF attribute: {quoted(line)}.")
        names.append(_unquoted(found[1]))
        allowed.append([] if found[2] is None else list(map(_unquoted, _items(found[2]))))
    lines = lines[start + 1 :]
    check_shape(len(lines), len(names))
    cells = np.empty((len(lines), len(names)), TEXT)
    cells[:] = [values[0] if values else "0" for values in allowed]  # what a sparse row omits
    for row, (number, line) in zip(cells, lines, strict=True):
        try:
            if line.startswith("{") and line.endswith("}"):
                for index, value in (item.split(None, 1) for item in _items(line[1:-1]) if item):
                    row[int(np.uint32(int(index)))] = _unquoted(value)
            else:
                row[:] = np.reshape([_unquoted(item) for item in _items(line)], len(names))
        except (ValueError, IndexError, OverflowError):
            raise InputError(
                f"Cannot read line {number} as values of {len(names)} attributes: {quoted(line)}."
            ) from None
    for name, values, column in zip(names, allowed, cells.T, strict=True):
        if values and (unknown := set(column.tolist()) - {*values, "?"}):
            number, value = next(
                (n, x) for (n, _), x in zip(lines, column, strict=True) if x in unknown
            )
            raise InputError(
                f"In line {number}, {quoted(value)} is not among the values that {quoted(name)} "
                f"declares: {listed(values)}."
            )
    return Grid(names, len(lines), lambda j: cells[:, j], lambda row: f"line {lines[row][0]}")


def _items(line: str) -> list[str]:
    return [item.strip() for item in _ITEM.findall(line + ",")]


def _unquoted(item: str) -> str:
    if len(item) > 1 and item[0] == item[-1] and item[0] in "'\"":
        return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), item[1:-1])
    return item or "?"


def read_libsvm(text: str) -> Grid:
    datasets = import_extra("sklearn.datasets", "sklearn")
    lines = text.encode().split(b"\n")

    def parse(count: int) -> Any:
        try:
            return datasets.load_svmlight_file(io.BytesIO(b"\n".join(lines[:count])))
        except (ValueError, OverflowError) as error:
            return error

    parsed = parse(len(lines))
    if isinstance(parsed, Exception):
        line = bisect_left(range(len(lines)), True, key=lambda n: isinstance(parse(n), Exception))
        raise InputError(
            f"Cannot read line {line} as LIBSVM: {parsed}. A line holds a label, then index:value "
            f"pairs with rising indices, up to {MAX_COLUMNS:,}. If the file is a plain table, "
            "give separator= (--separator)."
        )
    X, y = parsed
    check_shape(len(y), X.shape[1], "With its largest index as the last column, the table")
    cells = np.column_stack([y, X.toarray()])
    numbers = [i for i, line in enumerate(lines, 1) if line.partition(b"#")[0].strip()]
    names = ["label", *positions(cells.shape[1])[1:]]
    return Grid(names, len(y), lambda j: cells[:, j], lambda row: f"line {numbers[row]}", label=0)


def read_ine(text: str) -> Grid:
    """A row `b a` means b + a·x ≥ 0, so its hyperplane has the normal a and the offset -b."""
    before, body = re.split(r"(?m)^ *begin\b", text, maxsplit=1)
    if re.search(r"(?m)^\s*V-representation", before):
        raise InputError(
            "The file is a V-representation, but hyperplanes need an H-representation."
        )
    height, width, _, *words = re.sub(r"(?m)^ *\*(?!\*+ +\d).*", "", body).split()
    if "end" not in words:
        raise InputError("The H-representation has no line 'end'.")
    words = words[: words.index("end")]
    columns = int(width[:18])
    # lrs writes stars in place of the number of rows.
    rows = int(height[:18]) if height.isdecimal() else len(words) // max(columns, 1)
    check_shape(rows, columns)
    if len(words) != rows * columns:
        raise InputError(
            f"The H-representation declares {rows:,} × {columns:,} numbers, but has {len(words):,}."
        )
    words[::columns] = [b[1:] if b[0] == "-" else "-" + b.lstrip("+") for b in words[::columns]]
    cells = np.array(words, TEXT).reshape(rows, columns)
    names = ["offset", *positions(columns)[1:]]
    return Grid(names, rows, lambda j: cells[:, j], label=0, has_hyperplanes=True)
