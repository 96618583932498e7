"""Open a source and hand it to the reader of its format, which its content tells."""

import codecs
import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import webencodings

from labelings.checks import file_path
from labelings.errors import InputError, MissingExtra
from labelings.files.reading import typed
from labelings.files.reading.delimited import read_delimited
from labelings.files.reading.grid import Grid
from labelings.files.reading.limits import MAX_BYTES, MAX_LINES, check_limit
from labelings.files.reading.selection import Key
from labelings.files.reading.workbook import read_workbook

_ARFF = re.compile(r"(?:\s*+%.*+)*+\s*+@relation\b", re.IGNORECASE)
_LIBSVM = re.compile(r"(?:\s*+#.*+|\s*+[-+.\deE]++[ \t]*+\n)*+\s*+[-+.\deE]++[ \t]++(qid|\d++):")
_UNSUPPORTED = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel workbook. Save it as XLSX or CSV",
    b"\x1f\x8b": "compressed with gzip. Unpack it first, or pipe it in with - as the file",
    b"\x80": "a pickle, which could run code. Save the table as CSV, Parquet or NPY",
}


def load(
    source: Any,
    *,
    header: bool | None,
    skip: int | None,
    separator: str | None,
    decimal: str | None,
    encoding: str | None,
    sheet: Key | None,
) -> Grid:
    if not isinstance(source, str | os.PathLike):
        return typed.read_frame(source)
    file_path("source", source)
    name = "standard input" if source == "-" else os.fspath(source)
    data = _read_bytes(source, name)
    if data.startswith(b"PK\x03\x04"):
        with _parsing(name, "an XLSX workbook"):
            return read_workbook(io.BytesIO(data), sheet, header, skip, decimal)
    if data.startswith(b"\x93NUMPY"):
        with _parsing(name, "NPY"):
            return typed.read_npy(data)
    if data.startswith(b"PAR1") and b"\0" in data[:1000]:
        with _parsing(name, "Parquet"):
            return typed.read_parquet(data)
    for start, what in _UNSUPPORTED.items():
        if data.startswith(start) and encoding is None:
            raise InputError(f"Cannot read {name}: it is {what}.")
    text = _decode(data, encoding, name).replace("\r\n", "\n").replace("\r", "\n")
    del data
    check_limit(name, text.count("\n"), "lines", MAX_LINES)
    if separator is None and _ARFF.match(text):
        with _parsing(name, "ARFF"):
            return typed.read_arff(text)
    if separator is None and _LIBSVM.match(text):
        return typed.read_libsvm(text)
    return read_delimited(text, separator, header, skip, decimal)


def _read_bytes(source: str | os.PathLike[str], name: str) -> bytes:
    data = io.BytesIO()
    try:
        if source != "-":
            check_limit(name, os.path.getsize(source), "bytes", MAX_BYTES)
        with nullcontext(sys.stdin.buffer) if source == "-" else open(source, "rb") as file:
            while data.write(file.read(2**20)):  # a pipe tells no size beforehand
                check_limit("The input", data.tell(), "bytes or more", MAX_BYTES)
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}.") from error
    return data.getvalue()


def _decode(data: bytes, encoding: str | None, name: str) -> str:
    try:
        codec = _codec(encoding or "utf-8")
        if codec.name.startswith("utf-32"):  # its byte-order mark starts like that of UTF-16
            return data.decode(codec.name).removeprefix("\ufeff")
        return webencodings.decode(data, codec, errors="strict")[0]
    except (LookupError, ValueError) as error:
        raise InputError(
            f"Cannot read {name} as text: {error}. Save it as UTF-8, or name its encoding, as in "
            "encoding='cp1252' (--encoding cp1252)."
        ) from error


def _codec(name: str) -> webencodings.Encoding:
    """What browsers mean by a name, or else what Python does."""
    codec = webencodings.lookup(name)
    if codec is not None and codec.name != "replacement":  # their word for one that they refuse
        return codec
    "".encode(name)  # refuses codecs that are not for text, such as zlib
    return webencodings.Encoding(codecs.lookup(name).name, codecs.lookup(name))


@contextmanager
def _parsing(name: str, form: str) -> Iterator[None]:
    """Parsers raise errors of many types on a damaged file; each one means bad input."""
    try:
        yield
    except (InputError, MissingExtra, Warning):
        raise
    except Exception as error:
        raise InputError(f"Cannot read {name} as {form}: {error}") from error
