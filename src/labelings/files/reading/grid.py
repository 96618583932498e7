"""What every format gives: named columns of cells, and the place of each row."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

TEXT = np.dtypes.StringDType()


def row_by_index(row: int) -> str:
    return f"row {row} (counting from 0)"


@dataclass(frozen=True)
class Grid:
    """Cells as the file holds them.

    Attributes:
        names: One for each column. Where the file has none, they are the positions.
        rows: The number of rows of data.
        column: Gives the column at a position, as an array of numbers or of `TEXT`.
        place: Says where a row is, in the terms that find it in the file.
        label: The position of the label, in a format that fixes it.
        has_layout: Whether `header=` and `skip=` apply.
    """

    names: Sequence[str]
    rows: int
    column: Callable[[int], np.ndarray]
    place: Callable[[int], str] = row_by_index
    label: int | None = None
    has_layout: bool = False


def positions(width: int) -> list[str]:
    return [str(column) for column in range(width)]


def quoted(cell: object) -> str:
    text = str(cell)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(cells: Sequence[object], most: int = 12) -> str:
    return ", ".join(map(quoted, cells[:most])) + (", ..." if len(cells) > most else "")
