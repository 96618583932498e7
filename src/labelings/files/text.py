"""Writing CSV: any small table, and labelings by the million."""

import csv
import io
import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from labelings.errors import escaped

# Where a semicolon or a tab separates cells, our quotes mean nothing, and a cell may start there.
_FORMULA_START = re.compile(r"""(?:^|(?<=[;\t\n]))(?=[ "]*[-=+@])""")


def csv_table(rows: Iterable[Iterable[Any]]) -> bytes:
    """None becomes an empty cell, and text is such that no spreadsheet or terminal will run it."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_inert, row) for row in rows)
    return text.getvalue().encode()


def _inert(cell: Any) -> Any:
    return _FORMULA_START.sub("'", escaped(cell)) if isinstance(cell, str) else cell


def csv_rows(
    labels: np.ndarray, numbers: np.ndarray | None = None, *, signs: bool = False
) -> bytes:
    """Labels as 0 and 1, or as -1 and 1, then any `numbers` in digits that give them back."""
    cells = np.full((len(labels), max(2 * labels.shape[1], 1)), ord(","), np.uint8)
    cells[:, 0 : 2 * labels.shape[1] : 2] = labels.view(np.uint8) + ord("0")
    cells[:, -1] = ord("\n")
    text = cells.tobytes().replace(b"0", b"-1") if signs else cells.tobytes()
    if numbers is None:
        return text
    rows = zip(text.decode().splitlines(), numbers.tolist(), strict=True)
    return "".join(",".join([row, *map(repr, extra)]) + "\n" for row, extra in rows).encode()
