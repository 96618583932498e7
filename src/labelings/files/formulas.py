"""Telling a cell such as `(1+sqrt(5))/2` from text. `exact.algebraic` gives it its meaning.

Arithmetic alone does not make a formula, or the date 2024-05-01 would be one.
"""

import re

_NAME = re.compile(r"(?:sqrt|cbrt|cos|sin|tan|cot|sec|csc|CRootOf)\s*\(|GoldenRatio")
_FRACTIONAL_POWER = re.compile(r"(?:\^|\*\*)[-+−\s]*+(?:\(|[0-9]*+(?:\.|[eE][-−]))")
_ARITHMETIC = re.compile(r"(?:pi|[-+−*/^().0-9eE\s])*+")
_POLYNOMIAL = re.compile(r"CRootOf\s*\([-+*/^()x0-9\s]*+,")
_FRACTION = re.compile(r"[-+−]?(?:0|[1-9][0-9]{0,3999}) ?/ ?[1-9][0-9]{0,3999}")
_MONTH = re.compile(r"(?:[1-9]|1[0-2])/(?:19|20)[0-9]{2}|(?:19|20)[0-9]{2}/(?:[1-9]|1[0-2])")


def is_fraction(cell: str) -> bool:
    """Whether a cell is such as `-1/2`, and not a date such as `01/02` or `5/2024`."""
    return bool(_FRACTION.fullmatch(cell.strip())) and not _MONTH.fullmatch(cell.strip())


def is_formula(cell: str) -> bool:
    """Whether a cell takes a root or a cosine or the like, and holds only arithmetic besides."""
    if not (_NAME.search(cell) or _FRACTIONAL_POWER.search(cell)):
        return False
    return _ARITHMETIC.fullmatch(_NAME.sub("", _POLYNOMIAL.sub("", cell))) is not None
