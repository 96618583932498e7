"""Limits on the size of input, checked before the memory is taken."""

from labelings.errors import InputError, TooLarge

MAX_CELLS = 100_000_000
MAX_COLUMNS = 1_000_000
MAX_LINES = 10_000_000
MAX_BYTES = 2 * 2**30
MAX_WORKBOOK_BYTES = 2**29
MAX_WORKBOOK_CELLS = 10_000_000
MAX_EXACT_CELLS = 10_000_000
MAX_CATEGORIES = 1_000


class InputTooLarge(InputError, TooLarge):
    """The input is past a stated limit."""


def check_limit(what: str, amount: int, unit: str, limit: int, advice: str = "") -> None:
    if amount > limit:
        raise InputTooLarge(
            f"{what} has {amount:,} {unit}, over the limit of {limit:,}. {advice}".strip()
        )


def check_shape(rows: int, columns: int, what: str = "The table", advice: str = "") -> None:
    if not (rows and columns):
        raise InputError(f"{what} has no {'columns' if rows else 'rows'}.")
    check_limit(what, columns, "columns", MAX_COLUMNS, advice)
    check_limit(f"{what}, at {rows:,} × {columns:,},", rows * columns, "cells", MAX_CELLS, advice)
