"""Columns with types: NPY, Parquet, Stata, MATLAB and data frames."""

import io
import math
import re
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from labelings.errors import InputError, import_extra
from labelings.files.npz import npy_header
from labelings.files.reading.grid import TEXT, Grid, listed, positions, quoted
from labelings.files.reading.limits import MAX_BYTES, check_limit, check_shape
from labelings.files.reading.options import Finder, Options

_MATLAB_NUMBERS = re.compile(r"double|single|u?int\d+|logical|sparse")


def read_frame(frame: Any) -> Grid:
    if not (hasattr(frame, "columns") and hasattr(frame, "to_numpy")):
        raise InputError(
            f"read takes a path, '-', or a pandas or Polars DataFrame, not {type(frame).__name__}."
        )
    check_shape(*frame.shape)

    def column(position: int) -> np.ndarray:
        series = getattr(frame, "iloc", frame)[:, position]
        if "Int128" in str(series.dtype):  # NumPy has no such type
            return _as_text(series.to_list())
        values = series.to_numpy()
        # Integers with gaps come out as float64, which would round long ones.
        holds_floats = re.search("float|double", str(series.dtype).lower())
        is_rounded = values.dtype == np.float64 and not holds_floats
        if values.ndim == 1 and values.dtype.kind in "biuf" and not is_rounded:
            return values
        return _as_text(series.to_list())

    return Grid([str(name) for name in frame.columns], len(frame), column)


def read_npy(data: bytes) -> Grid:
    shape, dtype = npy_header(io.BytesIO(data))
    if dtype.hasobject:
        raise InputError("The array holds pickled objects, which could run code. Save numbers.")
    if len(shape) not in ((1,) if dtype.names else (1, 2)):
        raise InputError(f"The array has shape {shape}, but a table has rows and columns.")
    width = len(dtype.names) if dtype.names else math.prod(shape[1:])
    check_shape(shape[0], width)
    check_limit("The array", math.prod(shape) * dtype.itemsize, "bytes", MAX_BYTES)
    array = np.load(io.BytesIO(data), allow_pickle=False)
    columns = [array[name] for name in dtype.names] if dtype.names else array.reshape(-1, width).T
    if dtype.names and any(column.ndim > 1 for column in columns):
        raise InputError("The array's fields hold arrays, but a cell holds one value.")
    names = dtype.names or positions(width)
    return Grid(names, len(array), lambda j: _numbers_or_text(columns[j]), may_have_index=True)


def read_parquet(data: bytes) -> Grid:
    arrow = import_extra("pyarrow", "formats")
    parquet = import_extra("pyarrow.parquet", "formats")
    file = parquet.ParquetFile(arrow.BufferReader(data))
    groups = [file.metadata.row_group(i) for i in range(file.num_row_groups)]
    chunks = [group.column(j) for group in groups for j in range(group.num_columns)]
    check_shape(file.metadata.num_rows, len(file.schema_arrow))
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

    names = [table.column_names[j] for j in kept]
    recorded = (file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
    index = [j for j, name in enumerate(names) if name in recorded]
    return Grid(names, table.num_rows, column, index=index)


def read_stata(data: bytes) -> Grid:
    # pandas' own conversion refuses labels that repeat, and loses the stored numbers.
    reader = import_extra("pandas.io.stata", "formats").StataReader
    with reader(io.BytesIO(data), convert_dates=False, convert_categoricals=False) as file:
        frame, label_sets = file.read(), file.value_labels()
        # Nothing public tells which set of labels a column has.
        labels = {j: label_sets[name] for j, name in enumerate(file._lbllist) if name in label_sets}
    stored = read_frame(frame)
    used = {j: frame.iloc[:, j].dropna().unique() for j in labels}
    codes = {j: stored.column(j) for j in labels if not all(x in labels[j] for x in used[j])}

    def column(j: int) -> np.ndarray:
        if j not in labels:
            return stored.column(j)
        texts = {code: labels[j].get(code, str(code)) for code in used[j]}
        counts = Counter(texts.values())
        texts |= {code: f"{x} ({int(code)})" for code, x in texts.items() if counts[x] > 1}
        return _as_text([texts.get(code) for code in stored.column(j)])

    return replace(stored, column=column, codes=codes, may_have_index=True)


def read_matlab(data: bytes, options: Options) -> Grid:
    """One matrix, with the vectors of numbers or text of its height; or the variables named."""
    from scipy.io import loadmat, whosmat
    from scipy.sparse import issparse

    found = whosmat(io.BytesIO(data))
    shapes = {name: shape for name, shape, kind in found if _MATLAB_NUMBERS.fullmatch(kind)}
    shapes = {name: shape for name, shape in shapes.items() if len(shape) == 2 and all(shape)}
    if not shapes:
        raise InputError("The file has no matrix of numbers. Save tables and cells as CSV.")
    names = [name for name in shapes if shapes[name] != (1, 1)] or list(shapes)
    texts = {name: shape for name, shape, kind in found if kind in ("cell", "char")}
    if options.sheet is not None:
        chosen = Finder(list(shapes), "variable").many(options.sheet, "sheet")
        names = [list(shapes)[i] for i in chosen]
        names += [name for name in shapes if name == options.label and name not in names]
        texts = {name: shape for name, shape in texts.items() if name == options.label}
    vectors = {name for name in names if 1 in shapes[name]}
    heights = {max(shapes[name]) if name in vectors else shapes[name][0] for name in names}
    if len(heights) > 1 or len(names) > len(vectors) + 1:
        sizes = ", ".join(" × ".join(map(str, shapes[name])) for name in names[:12])
        raise InputError(
            f"The variables {listed(names)} are {sizes}, which is not one table. Choose a matrix "
            "with sheet= (--sheet), and a vector with an entry for each row with label= (--label)."
        )
    height = heights.pop()
    check_shape(height, sum(math.prod(shapes[name]) // height for name in names))
    words = [name for name, shape in texts.items() if 1 < height == max(shape) == math.prod(shape)]
    arrays, columns = loadmat(io.BytesIO(data), variable_names=names + words), {}
    for name in sorted(names, key=vectors.__contains__):
        array = arrays[name].toarray() if issparse(arrays[name]) else arrays[name]
        for j, values in enumerate(array.reshape(height, -1).T):
            columns[name if name in vectors else str(j)] = _numbers_or_text(values)
    for name in words:
        cells = [np.ravel(cell) for cell in arrays[name].flat]
        if all(cell.size <= 1 and cell.dtype.kind in "Ubiuf" for cell in cells):
            columns[name] = _as_text([cell[0] if cell.size else None for cell in cells])
    return Grid(list(columns), height, list(columns.values()).__getitem__)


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


def _as_text(values: list[Any]) -> np.ndarray:
    words = (x.decode(errors="backslashreplace") if isinstance(x, bytes) else x for x in values)
    return np.array(["" if word is None else str(word) for word in words], TEXT)
