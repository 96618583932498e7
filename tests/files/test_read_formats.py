"""Workbooks, Parquet, NPY, ARFF, LIBSVM and data frames."""

import pickle
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from labelings.errors import InputError, LabelingsWarning
from labelings.files import read

ROWS = [["a", "b", "y"], [0.1, 2, "x"], [1.234, 4, "z"]]
X = [[0.1, 2], [1.234, 4]]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "table"


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize(
    "sheets",
    [
        {"data": ROWS},
        {"data": [["A title"], [], *ROWS]},
        {"data": [[], *([None, *row] for row in ROWS)]},
        {"data": [[str(cell) for cell in row] for row in ROWS]},
        {"notes": [["About"], ["The data follow."]], "data": ROWS},
    ],
)
def test_workbooks(path, sheets):
    table = read(workbook(path, **sheets), label="y")
    assert (table.X.tolist(), table.y.tolist(), table.columns) == (X, ["x", "z"], ["a", "b"])


def test_two_sheets_with_tables_need_a_choice(path):
    workbook(path, old=[[1, 2], [3, 4]], new=ROWS)
    with pytest.raises(InputError, match=r"'old', 'new'.*--sheet"):
        read(path)
    assert read(path, sheet="new", label=-1).X.tolist() == X
    assert read(path, sheet=0).X.tolist() == [[1, 2], [3, 4]]
    with pytest.raises(InputError, match="no sheet 'other'"):
        read(path, sheet="other")


def test_a_stored_number_is_not_read_as_thousands(path):
    workbook(path, data=[["a"], ["0,5"], [1.234]])
    assert read(path, decimal=",").X.tolist() == [[0.5], [1.234]]


@pytest.mark.parametrize("cell", ["#DIV/0!", None, "=1+1"])
def test_a_bad_cell_in_a_workbook(path, cell):
    with pytest.raises(InputError, match="row 4 of sheet 'data', column 'b'"):
        read(workbook(path, data=[*ROWS, [5, cell, "x"]]), label="y")


def test_npy(tmp_path):
    path = tmp_path / "table.npy"
    np.save(path, np.asfortranarray(X))
    assert read(path).X.tolist() == X
    np.save(path, np.array([2**62 + 1, 3]))
    assert read(path).X.tolist() == [[2**62 + 1], [3]]
    np.save(path, np.array(X, np.float32))
    assert read(path).X.astype(str).tolist() == [["0.1", "2.0"], ["1.234", "4.0"]]
    np.save(path, np.array([(0.1, 0.1, b"x")], [("a", "f2"), ("b", "f4"), ("y", "S1")]))
    table = read(path, label="y")
    assert (table.X.tolist(), table.y.tolist()) == ([[0.1, 0.1]], ["x"])


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.array([[1, 2], [3, np.nan]]), r"row 1 \(counting from 0\), column 1.*NaN"),
        (np.zeros((0, 3)), "no rows"),
        (np.zeros((2, 2, 2)), "shape"),
        (np.array([[1j]]), "not a number"),
        (np.array([[1, None]]), "pickled"),
    ],
)
def test_bad_arrays(tmp_path, array, message):
    np.save(tmp_path / "table.npy", array)
    with pytest.raises(InputError, match=message):
        read(tmp_path / "table.npy")


def test_parquet(path):
    columns = {
        "single": pa.array([0.1, 1.234], pa.float32()),
        "decimal": [Decimal("2.00"), Decimal("4.00")],
        "nested": [[1], [2, 3]],
        "y": ["x", "z"],
    }
    pq.write_table(pa.table(columns), path, row_group_size=1)
    table = read(path, label="y", drop="nested")
    assert (table.X.tolist(), table.y.tolist()) == (X, ["x", "z"])
    with pytest.raises(InputError, match=r"'nested'.*--drop"):
        read(path, label="y")


def test_a_pandas_index_in_parquet_is_no_feature(path):
    pd.DataFrame(X, columns=["a", "b"], index=["p", "q"]).to_parquet(path)
    assert read(path).X.tolist() == X


@pytest.mark.parametrize("kind", ["pandas", "polars", "parquet"])
def test_frames_with_gaps_keep_long_integers(path, kind):
    columns = {"n": [2**60 + 1, None, 3], "c": ["u", "v", "v"], "y": [True, False, False]}
    source = pl.DataFrame(columns)
    if kind == "pandas":
        source = pd.DataFrame(columns | {"n": pd.array(columns["n"], "Int64")})
    elif kind == "parquet":
        source.write_parquet(path)
        source = path
    with pytest.raises(InputError, match=r"row 1 .*'n'.*missing"):
        read(source, label="y", one_hot=True)
    with pytest.warns(LabelingsWarning, match="1 of 3"):
        table = read(source, label="y", one_hot=True, missing="drop")
    assert table.X.tolist() == [[2**60 + 1, 1, 0], [3, 0, 1]]
    assert (table.columns, table.y.tolist()) == (["n", "c=u", "c=v"], [True, False])


def test_single_precision_in_a_frame_means_its_shortest_decimal():
    single = np.float32([0.1, 1.234])
    frame = pd.DataFrame({"a": single, "b": pd.Categorical(single), "c": [2, 4]})
    assert read(frame).X.tolist() == [[0.1, 0.1, 2], [1.234, 1.234, 4]]


ARFF = """% A comment
@RELATION trial
@attribute 'first a' INTEGER
@attribute\tb\t{ 2, 4 }
@attribute y {'x', 'z'}
@data
0.1,2,'x'

% Another
"""


@pytest.mark.parametrize("last", ["1.234, 4, z", "{0 1.234, 1 4, 2 z}"])
def test_arff(path, last):
    path.write_text(ARFF + last)
    table = read(path, label="y")
    assert (table.X.tolist(), table.y.tolist(), table.columns) == (X, ["x", "z"], ["first a", "b"])


@pytest.mark.parametrize("last", ["?,4,z", "1,4", "1,5,z"])
def test_bad_arff(path, last):
    path.write_text(ARFF + last)
    with pytest.raises(InputError, match="line 10"):
        read(path, label="y")


def test_libsvm(path):
    path.write_text("# A comment\n+1 1:0.1 3:2 \n-1\n-1 2:4\n")
    for table in (read(path), read(path, label=0)):
        assert table.X.tolist() == [[0.1, 0, 2], [0, 0, 0], [0, 4, 0]]
        assert (table.y.tolist(), table.columns) == ([1, -1, -1], ["1", "2", "3"])
    with pytest.warns(UserWarning, match="own label"):
        assert read(path, label=-1).columns == ["label", "1", "2"]


@pytest.mark.parametrize("line", ["1 2:1 1:1", "1 1:x", "1 1:nan", f"1 {10**20}:1"])
def test_bad_libsvm(path, line):
    path.write_text(f"1 1:1\n\n{line}\n0 1:2\n")
    with pytest.raises(InputError, match="line 3"):
        read(path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"PK\x03\x04 cut short", "XLSX"),
        (b"PAR1\0 cut short", "Parquet"),
        (b"\x93NUMPY\x01\0", "NPY"),
        (pickle.dumps(X), "pickle"),
    ],
)
def test_damaged_and_unsafe_files(path, content, message):
    path.write_bytes(content)
    with pytest.raises(InputError, match=message):
        read(path)
