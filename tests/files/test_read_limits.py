"""Small files that would take too much memory are refused."""

import bz2
import gzip
import lzma
import tracemalloc
import zipfile

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from labelings.errors import InputError, TooLarge
from labelings.files import read
from labelings.files.reading import content, workbook


def huge_index(path):
    path.write_text(f"1 1:1 {10**9}:1\n")


def many_lines(path):
    path.write_text("1\n" * 10_000_001)


def many_columns(path):
    path.write_text("1," * 1_000_001)


def many_cells(path):
    path.write_text(("1," * 20_000 + "\n") * 20 + "1,1\n" * 5_000)


def sparse_arff(path):
    attributes = "".join(f"@attribute a{i} real\n" for i in range(10_000))
    path.write_text(f"@relation r\n{attributes}@data\n" + "{}\n" * 10_001)


def declared_npy(path):
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**5)}
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)


def constant_parquet(path):
    pq.write_table(pa.table({str(j): pa.nulls(10**6) for j in range(101)}), path)


def repeated_text_in_parquet(path):
    column = pa.DictionaryArray.from_arrays(np.zeros(10**5, np.int32), ["x" * 10**5])
    pq.write_table(pa.table({"a": column}), path, store_schema=False)


def far_cell_in_workbook(path):
    book = openpyxl.Workbook()
    for row in range(1, 1_000):
        book.active.cell(row, 1, row)
    book.active["XFD1"] = 1
    book.save(path)


def identifiers(path):
    path.write_text("id,a\n" + "".join(f"p{i},1\n" for i in range(2_000)))


@pytest.mark.parametrize(
    "write",
    [
        huge_index,
        many_lines,
        many_columns,
        many_cells,
        sparse_arff,
        declared_npy,
        constant_parquet,
        repeated_text_in_parquet,
        far_cell_in_workbook,
        identifiers,
    ],
)
def test_input_past_a_limit(tmp_path, write):
    write(tmp_path / "table")
    with pytest.raises(TooLarge, match="over the limit") as caught:
        read(tmp_path / "table", one_hot=True)
    assert isinstance(caught.value, InputError)


def test_a_workbook_is_measured_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "MAX_WORKBOOK_BYTES", 10**5)
    with zipfile.ZipFile(tmp_path / "table", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 10**6)
    with pytest.raises(TooLarge, match="Unpacked"):
        read(tmp_path / "table")


@pytest.mark.parametrize("codec", [gzip, bz2, lzma])
def test_a_packed_file_is_measured_before_it_is_held(tmp_path, monkeypatch, codec):
    monkeypatch.setattr(content, "MAX_BYTES", 2**25)
    (tmp_path / "table").write_bytes(codec.compress(b"1" * 2**20) * 64)
    tracemalloc.start()
    try:
        with pytest.raises(TooLarge, match="Unpacked"):
            read(tmp_path / "table")
        assert tracemalloc.get_traced_memory()[1] < 2**24
    finally:
        tracemalloc.stop()


def test_a_short_column_of_identifiers_is_no_category(tmp_path):
    (tmp_path / "table").write_text("id,a\n" + "".join(f"p{i},1\n" for i in range(30)))
    with pytest.raises(InputError, match="--drop id"):
        read(tmp_path / "table", one_hot=True)
