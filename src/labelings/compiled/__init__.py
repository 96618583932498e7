"""What the Numba kernels share: decorators, vector lanes, bit sets and random numbers.

Kernels are serial and release the GIL; `labelings.parallel` spreads them over threads. With
`NUMBA_DISABLE_JIT=1` they run as plain Python, with the same results.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any

import numpy as np
from numba import config, njit
from numba.extending import register_jitable

from labelings.compiled.cache import StampedCache
from labelings.compiled.linking import CalleeCompiler

_OPTIONS = {
    "error_model": "numpy",
    # Numba does not document these. The first two shorten compiling.
    "no_cfunc_wrapper": True,
    "no_rewrites": True,
    # A function that allocates nothing needs no reference counts, whose atomic updates make threads
    # contend for shared arrays.
    "_nrt": False,
}
_CALLEE_OPTIONS = _OPTIONS | {"pipeline_class": CalleeCompiler}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that allocates nothing, for Python and other kernels to call."""
    if config.DISABLE_JIT:
        return _interpreted(function)
    compiled = njit(nogil=True, **_OPTIONS)(function)
    with suppress(RuntimeError, OSError):  # With no folder for a cache, each process compiles.
        compiled._cache = StampedCache(function)
    return compiled


def inlined(function: Callable[..., Any], **options: Any) -> Any:
    """Compile a small function that allocates nothing, to be copied into each of its callers."""
    return register_jitable(forceinline=True, **(_CALLEE_OPTIONS | options))(function)


def inlined_by_type(function: Callable[..., Any]) -> Any:
    """As `inlined`, for one that asks if an argument `is None`. Only one branch is compiled."""
    return inlined(function, no_rewrites=False)


def inlined_reordering_sums(function: Callable[..., Any]) -> Any:
    """As `inlined`, but float sums may be reordered, so that they can use vector lanes."""
    return inlined(function, fastmath={"reassoc", "nsz"})


def inlined_before_typing(function: Callable[..., Any]) -> Any:
    """For a function with one caller: its text is compiled as a part of the caller's."""
    return njit(inline="always")(function)


def not_inlined(function: Callable[..., Any]) -> Any:
    """For a function that only kernels call, and that is too large to copy into each caller.

    It is compiled again for each constant that is passed to it, so pass those as `np.int64`.
    """
    # Unless it is set, `forceinline` is inherited from whichever caller is compiled first.
    return njit(no_cpython_wrapper=True, forceinline=False, **_CALLEE_OPTIONS)(function)


def _interpreted(function: Callable[..., Any]) -> Callable[..., Any]:
    """Behave as compiled code does: wrap and overflow in silence, and return Python's numbers."""

    def plain(result: Any) -> Any:
        if type(result) is tuple:
            return tuple(map(plain, result))
        return result.item() if isinstance(result, np.generic) else result

    @wraps(function)
    def call(*arguments: Any, **named: Any) -> Any:
        with np.errstate(all="ignore"):
            return plain(function(*arguments, **named))

    return call
