"""The state of a long job in a file, so that it can resume after a kill.

The file is a JSON object. If the state holds arrays, a zero byte and their raw bytes follow it.
They are written from where they lie, and read in blocks, so that neither needs a second copy.
"""

import hashlib
import json
import math
import mmap
import operator
import os
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from labelings.checks import file_path
from labelings.errors import InputError
from labelings.files.atomic import PathLike, remove_partials, replacing
from labelings.parallel import stop_if_asked

_FORMAT, _VERSION = "labelings checkpoint", 3
_SECONDS_BETWEEN_SAVES = 1.0
_WORK_PER_SAVE = 20  # a large state is saved less often
_BLOCK_BYTES = 2**24


@dataclass(frozen=True)
class StoredArray:
    """An array that is still in the file. A slice reads those rows."""

    path: Path
    offset: int
    dtype: np.dtype
    shape: tuple[int, ...]

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice) -> np.ndarray:
        (start, stop, _), width = rows.indices(len(self)), math.prod(self.shape[1:])
        offset = self.offset + start * width * self.dtype.itemsize
        values = np.fromfile(self.path, self.dtype, (stop - start) * width, offset=offset)
        return values.astype(self.dtype.newbyteorder("=")).reshape(stop - start, *self.shape[1:])


class Checkpoint:
    """Holds `state`: the one saved at `path` for the same job, or else `fresh`.

    The state is a list, whose items are replaced and never changed in place. An item with arrays
    must be saved before they change, and one with a `StoredArray` be read before the next save.
    As a context manager it saves on entry, which finds a bad path early, and on any exit.
    """

    def __init__(self, path: PathLike | None, job: Callable[[], str], fresh: list[Any]) -> None:
        self.path = None if path is None else file_path("checkpoint", path)
        self.state, self.due, has_arrays = fresh, 0.0, False
        if self.path is not None:
            self.job = job()
            if os.path.isfile(self.path):
                self.state, has_arrays = _read(self.path, self.job)
            remove_partials(self.path)
        # Stored arrays count as written, or the save on entry would replace them while unread.
        self.written = list(self.state) if has_arrays else [None] * len(self.state)

    @property
    def is_due(self) -> bool:
        return self.path is not None and time.monotonic() >= self.due

    def save_if_due(self) -> None:
        is_new = any(map(operator.is_not, self.state, self.written))
        if self.path is not None and self.is_due and is_new:
            # Noted first, so that Ctrl-C in a long save does not begin it again.
            started, self.written = time.monotonic(), list(self.state)
            _write(self.path, self.job, self.state)
            ended = time.monotonic()
            self.due = ended + max(_SECONDS_BETWEEN_SAVES, _WORK_PER_SAVE * (ended - started))

    def __enter__(self) -> Self:
        self.save_if_due()
        return self

    def __exit__(self, *exception: object) -> None:
        self.due = 0.0
        self.save_if_due()


def _digest(state: Any, blocks: Iterable[Any]) -> str:
    """A changed digit would otherwise give a wrong count that is called exact."""
    digest = hashlib.sha256(json.dumps(state, sort_keys=True).encode())
    for block in blocks:
        stop_if_asked()
        digest.update(block)
    return digest.hexdigest()


def _write(path: PathLike, job: str, state: list[Any]) -> None:
    arrays: list[np.ndarray] = []

    def described(array: np.ndarray) -> dict[str, Any]:
        offset = sum(earlier.nbytes for earlier in arrays)
        arrays.append(np.ascontiguousarray(array))
        return {"offset": offset, "dtype": array.dtype.str, "shape": array.shape}

    def blocks() -> Iterator[np.ndarray]:
        for data in (array.reshape(-1).view(np.uint8) for array in arrays):
            yield from np.array_split(data, 1 + len(data) // _BLOCK_BYTES)

    plain = json.loads(json.dumps(state, default=described))
    header = {"format": _FORMAT, "version": _VERSION, "job": job, "state": plain}
    header["digest"] = _digest(plain, blocks())
    with replacing(path) as file:
        file.write(json.dumps(header).encode() + b"\0" * bool(arrays))
        file.writelines(block.data for block in blocks())
        if arrays:  # hours of work should outlast a power cut too
            file.flush()
            os.fsync(file.fileno())


def _read(path: Path, job: str) -> tuple[list[Any], bool]:
    """The state, and whether it has arrays."""
    try:
        with path.open("rb") as file:
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as whole:
                end = whole.find(b"\0")
            header = json.loads(file.read(end))
            keys = ("format", "version", "job", "state")
            name, version, saved_job, state = (header[key] for key in keys)
            file.read(1)
            digest = _digest(state, iter(lambda: file.read(_BLOCK_BYTES), b""))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, KeyError, TypeError, RecursionError):
        name = None
    if name != _FORMAT:
        raise InputError(f"{path} exists and is not a checkpoint. Name another file.")
    if version not in range(1, _VERSION + 1):
        raise InputError(f"{path} has format version {version}. Upgrade labelings to use it.")
    if saved_job != job:
        raise InputError(f"{path} is the checkpoint of other data. Name another file.")
    if header.get("digest") != digest:
        raise InputError(f"{path} was changed or damaged. Delete it to start again.")

    def with_arrays(item: dict[str, Any]) -> Any:
        if "offset" not in item:
            return item
        return StoredArray(path, end + 1 + item["offset"], np.dtype(item["dtype"]), item["shape"])

    return json.loads(json.dumps(state), object_hook=with_arrays), end >= 0
