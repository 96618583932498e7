"""From a path to its bytes, unpacked, and from bytes to text."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import webencodings

from labelings.errors import InputError, MissingExtra
from labelings.files.reading.limits import MAX_BYTES, MAX_LINES, check_limit

_PACKED: dict[bytes, Any] = {rb"\x1f\x8b": gzip, rb"BZh\d1AY&SY": bz2, rb"\xfd7zXZ\0": lzma}


def read_bytes(source: str | os.PathLike[str], name: str) -> bytes:
    content = io.BytesIO()
    try:
        if source != "-":
            check_limit(name, os.path.getsize(source), "bytes", MAX_BYTES)
        with nullcontext(sys.stdin.buffer) if source == "-" else open(source, "rb") as file:
            content.writelines(_blocks(file, "The input"))  # a pipe tells no size beforehand
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}.") from error
    data = content.getvalue()
    for start, codec in _PACKED.items():
        if re.match(start, data):
            with parsing(name, "a compressed file"), codec.open(io.BytesIO(data)) as file:
                # Measured first, so that a file past the limit takes no memory.
                size = sum(map(len, _blocks(file, f"Unpacked, {name}")))
                file.seek(0)
                return file.read(size)
    return data


def _blocks(file: Any, what: str) -> Iterator[bytes]:
    size = 0
    while block := file.read(2**20):
        size += len(block)
        check_limit(what, size, "bytes or more", MAX_BYTES)
        yield block


def to_text(data: bytes, encoding: str | None, name: str) -> str:
    try:
        codec = _codec(encoding or "utf-8")
        if codec.name.startswith("utf-32"):  # its byte-order mark starts like that of UTF-16
            text = data.decode(codec.name).removeprefix("\ufeff")
        else:
            text = webencodings.decode(data, codec, errors="strict")[0]
    except (LookupError, ValueError) as error:
        raise InputError(
            f"Cannot read {name} as text: {error}. Save it as UTF-8, or name its encoding, as in "
            "encoding='cp1252' (--encoding cp1252)."
        ) from error
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    check_limit(name, text.count("\n"), "lines", MAX_LINES)
    return text


def _codec(name: str) -> webencodings.Encoding:
    """What browsers mean by a name, or else what Python does."""
    codec = webencodings.lookup(name)
    if codec is not None and codec.name != "replacement":  # their word for one that they refuse
        return codec
    "".encode(name)  # refuses codecs that are not for text, such as zlib
    return webencodings.Encoding(codecs.lookup(name).name, codecs.lookup(name))


@contextmanager
def parsing(name: str, form: str) -> Iterator[None]:
    """Parsers raise errors of many types on a damaged file; each one means bad input."""
    try:
        yield
    except (InputError, MissingExtra, Warning, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in a Rust library is no Exception
        raise InputError(f"Cannot read {name} as {form}: {error}") from error
