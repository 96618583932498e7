"""Telling a cell such as `(1+sqrt(5))/2` from text. `exact.expressions` gives it its meaning.

Arithmetic alone does not make a formula, or the date 2024-05-01 would be one.
"""

import re

_NAME = re.compile(r"(?:sqrt|cbrt|cos|sin|tan|cot|sec|csc|CRootOf)\s*\(|GoldenRatio")
_FRACTIONAL_POWER = re.compile(r"(?:\^|\*\*)\s*(?:\(|[0-9]*\.)")
_ARITHMETIC = re.compile(r"(?:pi|[-+−*/^().0-9eE\s])*+")
_POLYNOMIAL = re.compile(r"CRootOf\s*\([-+*/^()x0-9\s]*+,")


def is_formula(cell: str) -> bool:
    """Whether a cell takes a root or a cosine or the like, and holds only arithmetic besides."""
    if not (_NAME.search(cell) or _FRACTIONAL_POWER.search(cell)):
        return False
    return _ARITHMETIC.fullmatch(_NAME.sub("", _POLYNOMIAL.sub("", cell))) is not None
