"""Calling Python from a kernel, for what only Python can do."""

import ctypes
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.extending import intrinsic

Callback = ctypes.CFUNCTYPE(None)


def address_of(callback: Any) -> int:
    return int(ctypes.cast(callback, ctypes.c_void_p).value or 0)


@intrinsic
def _compiled(context: Any, address: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.call(builder.inttoptr(args[0], ir.FunctionType(ir.VoidType(), []).as_pointer()), [])

    return types.void(types.int64), build


def _plain(address: int) -> None:
    Callback(int(address))()


# Calls the `Callback` at an address, which takes the GIL for as long as it runs.
call_back: Any = _plain if config.DISABLE_JIT else _compiled
