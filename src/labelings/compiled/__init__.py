"""What the Numba kernels share: decorators, vector lanes and random numbers.

Kernels are serial and release the GIL; `labelings.parallel` spreads them over threads.
"""

from collections.abc import Callable
from typing import Any

from numba import njit, types

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "no_rewrites": True}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that allocates nothing.

    It then needs no reference counts, whose atomic updates make threads contend for shared arrays.
    """
    return _compiled(function, cache=True)


def step(function: Callable[..., Any]) -> Any:
    """Compile a small function that allocates nothing, inline. Calling it from Python crashes."""
    return _compiled(function, forceinline=True, no_cpython_wrapper=True)


def _compiled(function: Callable[..., Any], **options: bool) -> Any:
    dispatcher = njit(_nrt=False, **_OPTIONS, **options)(function)
    template_for = dispatcher.get_call_template
    # Numba would compile the function anew for each constant that a kernel passes to it.
    dispatcher.get_call_template = lambda given, named: template_for(
        [types.unliteral(argument) for argument in given], named
    )
    return dispatcher
