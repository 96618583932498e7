"""Numba's cache of compiled kernels, stamped with every source file that a kernel can use.

Numba's own stamp is the kernel's file alone. After an upgrade that changed only a helper or a
constant in another file, it would go on running the old code.
"""

import hashlib
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from numba import config
from numba.core.caching import CompileResultCacheImpl, FunctionCache, IndexDataCacheFile

_PACKAGE = Path(__file__).parent.parent
_IMPORT = re.compile(rb"^ *from labelings([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_InNamedFolder, _BesideSource = CompileResultCacheImpl._locator_classes[:2]


class _EvenIfReadOnly(_BesideSource):  # type: ignore[misc, valid-type]
    def ensure_cache_path(self) -> None:
        pass


class _AlwaysPlaced(CompileResultCacheImpl):
    """With no folder to write to, Numba would not read a cache either."""

    _locator_classes = (*CompileResultCacheImpl._locator_classes, _EvenIfReadOnly)


class _Files(IndexDataCacheFile):
    """Those in one folder. What it lacks may be in the folder that was Numba's first choice.

    The two differ for a user who cannot write there, as in an image that another user built.
    """

    def __init__(self, folder: str, first_choice: str, name: str, stamp: str) -> None:
        super().__init__(folder, name, stamp)
        self.shared = IndexDataCacheFile(first_choice, name, stamp)

    def load(self, key: Any) -> Any:
        return super().load(key) or self.shared.load(key)


class StampedCache(FunctionCache):
    """The stamp is in each file's name, so no write that fails midway can revive old code."""

    _impl_class = _AlwaysPlaced

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # The stamp is read now, while the files are still those that Python has imported.
        self.stamp = stamp_of(Path(function.__code__.co_filename))
        self.kernel_name = self._impl.filename_base.rpartition("-")[0]
        name = f"{self._impl.filename_base}.{self.stamp}"
        locator = _InNamedFolder if config.CACHE_DIR else _BesideSource
        first_choice = locator(function, function.__code__.co_filename).get_cache_path()
        self._cache_file = _Files(self.cache_path, first_choice, name, self.stamp)

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(Exception):  # A damaged file costs only the time to compile again.
            return super().load_overload(signature, context)
        with suppress(OSError):
            self.flush()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):  # So does a full disk, or a damaged index that cannot be reset.
            for path in Path(self.cache_path).glob(f"{self.kernel_name}-*.nb[ic]"):
                if self.stamp not in path.name:
                    path.unlink(missing_ok=True)
            super().save_overload(signature, compiled)


@cache
def stamp_of(source: Path) -> str:
    digests = sorted(_read(path).digest for path in sources_of(source))
    return hashlib.sha256(b"".join(digests)).hexdigest()[:16]


def sources_of(source: Path) -> set[Path]:
    """A file, and those of the package that it imports, directly or through others."""
    found, waiting = {source}, [source]
    while waiting:
        new = _read(waiting.pop()).imports - found
        found |= new
        waiting += new
    return found


class _Source:
    def __init__(self, path: Path) -> None:
        self.text = path.read_bytes()
        self.digest = hashlib.sha256(self.text).digest()

    @cached_property
    def imports(self) -> set[Path]:
        """Parsing would slow every start. A test holds the pattern against Python's parser."""
        found = set()
        for module, names in _IMPORT.findall(self.text):
            path = _PACKAGE.joinpath(*module.decode().split("."))
            if not path.is_dir():
                found.add(path.with_suffix(".py"))
                continue
            inner = (path / f"{name.decode()}.py" for name in re.findall(rb"\w+", names))
            found |= {path / "__init__.py", *filter(Path.exists, inner)}
        return found


_read = cache(_Source)
