"""Short vectors of floats for kernels, and the other machine instructions that Numba lacks.

LLVM maps the vectors to whatever registers the machine has. Every operation is the IEEE one in each
lane, with no reassociation, so error bounds derived for scalars hold. `+ - * /` apply to lanes, and
a scalar operand is broadcast. `plain_lanes` defines each operation, and `llvm_lanes` compiles it.
"""

import math
from typing import Any

import numpy as np
from numba import config

from labelings.compiled import llvm_lanes, plain_lanes

WIDTH = 8

_forms: Any = plain_lanes if config.DISABLE_JIT else llvm_lanes
loader, filler, store, total = _forms.loader, _forms.filler, _forms.store, _forms.total
fma, magnitude, root = _forms.fma, _forms.magnitude, _forms.root
nearest_integer, with_sign_of = _forms.nearest_integer, _forms.with_sign_of
nonzero_or, where_above = _forms.nonzero_or, _forms.where_above
above, equal = _forms.above, _forms.equal
bit_count, high_product = _forms.bit_count, _forms.high_product
load, fill = loader(WIDTH), filler(np.float64, WIDTH)


def padded(length: int, multiple: int = WIDTH) -> int:
    return -(-length // multiple) * multiple


def aligned_zeros(shape: tuple[int, ...], dtype: Any = np.float64) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector load straddles two."""
    size = int(math.prod(shape)) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(dtype).reshape(shape)
