"""NPZ files: writing arrays that arrive in pieces, and reading them back unchanged."""

import math
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, BinaryIO

import numpy as np

from labelings.files.atomic import PathLike, replacing


class _Archive:
    def __init__(self, zipped: zipfile.ZipFile, folder: Path, stack: ExitStack) -> None:
        self.zipped, self.folder, self.stack = zipped, folder, stack
        self.growing: dict[str, tuple[Any, dict[str, Any]]] = {}

    def add(self, **arrays: np.ndarray) -> None:
        for name, array in arrays.items():
            with self._member(name) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)

    def append(self, **pieces: np.ndarray) -> None:
        """Extend arrays along their first axis. A header needs the length, so they wait on disk."""
        for name, piece in pieces.items():
            if name not in self.growing:
                spool = self.stack.enter_context(tempfile.TemporaryFile(dir=self.folder))  # noqa: SIM115
                empty = np.ascontiguousarray(piece[:0])
                self.growing[name] = spool, np.lib.format.header_data_from_array_1_0(empty)
            spool, header = self.growing[name]
            spool.write(piece.tobytes())
            header["shape"] = (header["shape"][0] + len(piece), *piece.shape[1:])

    def finish(self) -> None:
        for name, (spool, header) in self.growing.items():
            with self._member(name) as member:
                np.lib.format.write_array_header_1_0(member, header)
                spool.seek(0)
                shutil.copyfileobj(spool, member)

    def _member(self, name: str) -> Any:
        return self.zipped.open(f"{name}.npy", "w", force_zip64=True)


@contextmanager
def growing_npz(path: PathLike) -> Iterator[_Archive]:
    with replacing(path) as file, zipfile.ZipFile(file, "w") as zipped, ExitStack() as stack:
        archive = _Archive(zipped, Path(path).resolve().parent, stack)
        yield archive
        archive.finish()


def npy_header(file: IO[bytes]) -> tuple[tuple[int, ...], np.dtype]:
    """The shape and type that an NPY file declares, before any memory is taken for them."""
    npy = np.lib.format
    is_old = npy.read_magic(file) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if is_old else npy.read_array_header_2_0)(file)
    return shape, dtype


def read_npz(file: BinaryIO) -> dict[str, np.ndarray]:
    """All the arrays. A damaged file may raise any error, but asks for no memory in vain."""
    arrays = {}
    with zipfile.ZipFile(file) as zipped:
        for entry in zipped.infolist():
            with zipped.open(entry) as member:
                shape, dtype = npy_header(member)
                # Only reading a member to its end tests its checksum. A comment is what a wrong
                # length makes of the entries after it.
                declared = math.prod(shape) * max(dtype.itemsize, 1)
                if declared != entry.file_size - member.tell() or entry.comment:
                    raise ValueError(f"{entry.filename} is not as declared")
                member.seek(0)
                arrays[entry.filename.removesuffix(".npy")] = np.lib.format.read_array(member)
    return arrays
