"""What the Numba kernels share: decorators, vector lanes and random numbers.

Kernels are serial and release the GIL; `labelings.parallel` spreads them over threads.
"""

from collections.abc import Callable
from typing import Any

from numba import njit

_OPTIONS: dict[str, Any] = {"nogil": True, "cache": True, "error_model": "numpy"}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that allocates nothing.

    It then needs no reference counts, whose atomic updates make threads contend for shared arrays.
    """
    return njit(_nrt=False, no_cfunc_wrapper=True, **_OPTIONS)(function)


def step(function: Callable[..., Any]) -> Any:
    """Compile a small function that allocates nothing, inline. Calling it from Python crashes."""
    options = {**_OPTIONS, "cache": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return njit(_nrt=False, forceinline=True, **options)(function)


def allocating_kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that may create arrays."""
    return njit(_nrt=True, no_cfunc_wrapper=True, **_OPTIONS)(function)
