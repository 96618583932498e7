"""The verb `compile`."""

import os
import sys
import time
import warnings
from typing import Any

from labelings.cli.options import Json
from labelings.cli.output import show
from labelings.errors import InputError, LabelingsWarning


def compile_all(as_json: Json = False) -> None:
    """Compile everything now, so that no later run waits for the compiler.

    It takes about two minutes, once for each installation and kind of processor. The code is kept
    beside the package, or in the folder that the variable NUMBA_CACHE_DIR names.
    """
    started = time.monotonic()
    from numba import config

    from labelings.cli.warm_up import STEPS
    from labelings.parallel import interruptibly
    from labelings.results import plural
    from labelings.work import AFFORDABLE

    if config.DISABLE_JIT:
        raise InputError("NUMBA_DISABLE_JIT is set, so nothing can be compiled. Unset it.")
    with warnings.catch_warnings(action="ignore", category=LabelingsWarning):
        for number, (subject, step) in enumerate(STEPS.items(), 1):
            print(f"Compiling {number} of {len(STEPS)}: {subject}", file=sys.stderr, flush=True)
            interruptibly(AFFORDABLE, step)  # the compiler itself cannot be stopped midway
            _check_kept(used_kernels())
    kernels, seconds = used_kernels(), time.monotonic() - started
    compiled = sum(bool(kernel.stats.cache_misses) for kernel in kernels)
    folder = os.path.commonpath([kernel.stats.cache_path for kernel in kernels])
    lines = [
        f"Compiled {plural(compiled, 'kernel')} in {seconds:,.0f} s."
        if compiled
        else f"Every kernel was compiled already. Checking took {seconds:,.0f} s.",
        f"The cache is under {folder}.",
    ]
    show(as_json, {"cache": folder, "compiled": compiled, "seconds": seconds}, lines)


def used_kernels() -> set[Any]:
    """Those that this process has compiled, or loaded from the cache."""
    from numba.extending import is_jitted

    modules = [
        module for name, module in sys.modules.copy().items() if name.startswith("labelings.")
    ]
    values = (value for module in modules for value in vars(module).values())
    # What only kernels call is compiled as a part of them, and has no cache of its own.
    kernels = (value for value in values if is_jitted(value) and value.targetoptions.get("nogil"))
    return {kernel for kernel in kernels if kernel.signatures}


def _check_kept(kernels: set[Any]) -> None:
    """Any other call takes a cache that fails in silence, as it only costs time."""
    for kernel in kernels:
        for signature in kernel.stats.cache_misses:
            if kernel._cache.load_overload(signature, kernel.targetctx) is None:
                raise InputError(
                    f"Cannot keep compiled code in {kernel.stats.cache_path or 'any folder'}: it "
                    "is read-only, or the disk is full. Set NUMBA_CACHE_DIR to a folder that you "
                    "can write to, both now and for later runs."
                )
