"""Labelings as CSV, one row for each."""

import csv
import io
from collections.abc import Sequence

import numpy as np


def csv_header(names: Sequence[str]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerow(names)
    return text.getvalue().encode()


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
