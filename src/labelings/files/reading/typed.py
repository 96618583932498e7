"""Formats that declare their columns: NPY, Parquet, ARFF, LIBSVM and data frames."""

import io
import math
import re
from bisect import bisect_left
from typing import Any

import numpy as np

from labelings.errors import InputError, import_extra
from labelings.files.reading.grid import TEXT, Grid, positions, quoted
from labelings.files.reading.limits import MAX_BYTES, MAX_COLUMNS, check_limit, check_shape

_ARFF_NUMBER_OR_DATE = re.compile(
    r"""^([ \t]*@attribute[ \t]+(?:'[^'\n]*'|"[^"\n]*"|\S+))"""
    r"[ \t]+(?:numeric|real|integer|date)\b.*",
    re.IGNORECASE | re.MULTILINE,
)


def read_frame(frame: Any) -> Grid:
    if not (hasattr(frame, "columns") and hasattr(frame, "to_numpy")):
        raise InputError(
            f"read takes a path, '-', or a pandas or Polars DataFrame, not {type(frame).__name__}."
        )
    _check_size(*frame.shape)

    def column(position: int) -> np.ndarray:
        series = getattr(frame, "iloc", frame)[:, position]
        values = series.to_numpy()
        # Integers with gaps come out as float64, which would round long ones.
        holds_floats = re.search("float|double", str(series.dtype).lower())
        is_rounded = values.dtype == np.float64 and not holds_floats
        if values.ndim == 1 and values.dtype.kind in "biuf" and not is_rounded:
            return values
        return _as_text(series.to_list())

    return Grid([str(name) for name in frame.columns], len(frame), column)


def read_npy(data: bytes) -> Grid:
    file = io.BytesIO(data)
    old = np.lib.format.read_magic(file) == (1, 0)
    read_header = (
        np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
    )
    shape, _, dtype = read_header(file)
    if dtype.hasobject:
        raise InputError("The array holds pickled objects, which could run code. Save numbers.")
    if len(shape) not in ((1,) if dtype.names else (1, 2)):
        raise InputError(f"The array has shape {shape}, but a table has rows and columns.")
    width = len(dtype.names) if dtype.names else math.prod(shape[1:])
    _check_size(shape[0], width)
    check_limit("The array", math.prod(shape) * dtype.itemsize, "bytes", MAX_BYTES)
    array = np.load(io.BytesIO(data), allow_pickle=False)
    columns = [array[name] for name in dtype.names] if dtype.names else array.reshape(-1, width).T
    if dtype.names and any(column.ndim > 1 for column in columns):
        raise InputError("The array's fields hold arrays, but a cell holds one value.")
    names = dtype.names or positions(width)
    return Grid(names, len(array), lambda position: _numbers_or_text(columns[position]))


def read_parquet(data: bytes) -> Grid:
    arrow = import_extra("pyarrow", "formats")
    parquet = import_extra("pyarrow.parquet", "formats")
    file = parquet.ParquetFile(arrow.BufferReader(data))
    groups = [file.metadata.row_group(i) for i in range(file.num_row_groups)]
    chunks = [group.column(j) for group in groups for j in range(group.num_columns)]
    _check_size(file.metadata.num_rows, len(file.schema_arrow))
    check_shape(sum(chunk.num_values for chunk in chunks), 1)
    unpacked = sum(chunk.total_uncompressed_size for chunk in chunks)
    unpacked += file.metadata.num_rows * sum(max(column.length, 0) for column in file.schema)
    check_limit("Unpacked, the file", unpacked, "bytes", MAX_BYTES)
    # As dictionaries, strings that repeat are held once until their total size is known.
    paths = [column.path for column in file.schema]
    table = parquet.ParquetFile(arrow.BufferReader(data), read_dictionary=paths).read()
    unpacked = sum(_text_bytes(arrow, chunk) for values in table.columns for chunk in values.chunks)
    check_limit("Unpacked, the file", unpacked, "bytes", MAX_BYTES)
    # pandas stores an index without a name under this one.
    kept = [j for j, name in enumerate(table.column_names) if not name.startswith("__index_level_")]

    def column(position: int) -> np.ndarray:
        values = table.column(kept[position])
        is_exact = arrow.types.is_integer(values.type) or arrow.types.is_boolean(values.type)
        if arrow.types.is_floating(values.type) or (is_exact and not values.null_count):
            return values.to_numpy()
        if arrow.types.is_nested(values.type):
            raise InputError(
                f"Column {quoted(table.column_names[kept[position]])} holds lists or records. "
                "Leave it out with drop= (--drop)."
            )
        return _as_text(values.to_pylist())

    return Grid([table.column_names[j] for j in kept], table.num_rows, column)


def read_arff(text: str) -> Grid:
    # SciPy's reader has no sparse rows or strings, so this is the one behind `fetch_openml`.
    arff = import_extra("sklearn.externals._arff", "formats")
    width = len(re.findall(r"^[ \t]*@attribute\b", text, re.IGNORECASE | re.MULTILINE))
    numbers = [i for i, line in enumerate(text.split("\n"), 1) if line.strip()[:1] not in "@%"]
    _check_size(len(numbers), width)
    # Read as strings, numbers keep every digit; the parser would cut 1.5 to 1 as an integer.
    text = _ARFF_NUMBER_OR_DATE.sub(r"\1 string", text)
    content = arff.loads(re.sub(r"(?im)^([ \t]*@(?:attribute|relation))\t", r"\1 ", text))
    rows = content["data"]
    names = [name for name, _ in content["attributes"]]

    def column(position: int) -> np.ndarray:
        return _as_text([row[position] for row in rows], gap="?")

    return Grid(names, len(rows), column, lambda row: f"line {numbers[row - len(rows)]}")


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


def _check_size(rows: int, columns: int) -> None:
    if not (rows and columns):
        raise InputError(f"The table has no {'columns' if rows else 'rows'}.")
    check_shape(rows, columns)


def _numbers_or_text(values: np.ndarray) -> np.ndarray:
    if values.dtype.kind == "S":
        return _as_text(values.tolist())
    return values if values.dtype.kind in "biuf" else values.astype(str).astype(TEXT)


def _text_bytes(arrow: Any, chunk: Any) -> int:
    """The size of a dictionary-encoded chunk once each repeat is written out."""
    if not arrow.types.is_dictionary(chunk.type):
        return 0
    lengths = np.array([len(str(word)) for word in chunk.dictionary.to_pylist()], np.int64)
    return int(lengths[chunk.indices.drop_null().to_numpy()].sum())


def _as_text(values: list[Any], gap: str = "") -> np.ndarray:
    words = (x.decode(errors="backslashreplace") if isinstance(x, bytes) else x for x in values)
    return np.array([gap if word is None else str(word) for word in words], TEXT)
