"""Passes over a matrix in blocks of rows, which bound the memory and the time between stops."""

from collections.abc import Iterator

from labelings.parallel import stop_if_asked

_BLOCK_CELLS = 2**17


def row_blocks(rows: int, cells_each: float) -> Iterator[slice]:
    size = max(int(_BLOCK_CELLS / max(cells_each, 1)), 1)
    for start in range(0, rows, size):
        if start:
            stop_if_asked()
        yield slice(start, min(start + size, rows))
