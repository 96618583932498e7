"""Noticing that rounding has broken the data's ties.

Standardising turns rows that lay on one plane into rows that miss it by a rounding error. The
thin chambers between them are real ones of the rounded data, but no float weights can reach them.
They show up as coefficients that are not zero, yet too small for a float filter to sign.
"""

import numpy as np

from labelings.arrangement.decode.decoder import Decoder
from labelings.arrangement.geometry import Geometry
from labelings.arrangement.samplers.uniform import ChamberTrials
from labelings.errors import warn
from labelings.work import Work

_ROUNDED_DIGITS = 10**14
_PROBE_DRAWS = 2000
_PROBE: Work = 0.01
# Slower draws have so high a rank that floats fail to sign rows even far from a tie.
_SLOWEST_DRAW: Work = 0.5
# In general position, about one draw in 10⁴ or fewer needs big integers.
_SUSPICIOUS_SHARE = 0.002


def warn_of_near_ties(geometry: Geometry) -> None:
    """Warn if the entries look rounded, and a probe on a fixed seed keeps meeting near-ties."""
    if "near ties" not in geometry.memo:
        geometry.memo["near ties"] = _looks_rounded(geometry) and _sees_near_ties(geometry)
    if geometry.memo["near ties"]:
        warn(
            "Some rows miss a tie only by a rounding error, as happens when data is standardised. "
            "That adds labelings which no float64 weights can give. Pass the raw values: with a "
            "bias, shifting and scaling the columns does not change the labelings. Give irrational "
            "numbers exactly, as formulas such as '(1+sqrt(5))/2' or from SymPy."
        )


def _looks_rounded(geometry: Geometry) -> bool:
    if not geometry.matrix.is_rational:
        return False
    mantissa = geometry.matrix.digits(slice(None, None, 1 + geometry.n_given // 4096))[0]
    has_fractions = any(unit < 1 for unit in geometry.matrix.units)
    return has_fractions and geometry.n > geometry.rank and np.abs(mantissa).max() > _ROUNDED_DIGITS


def _sees_near_ties(geometry: Geometry) -> bool:
    if Decoder.of(geometry).work > _SLOWEST_DRAW:
        return False
    sampler, rng = ChamberTrials.of(geometry), np.random.default_rng(1)
    most = max(min(_PROBE_DRAWS, _PROBE / sampler.decoder.work), 8)
    near_ties, trials = 0, 0
    while trials < most:
        amount = max(trials, 8)
        near_ties += sampler.attempt(amount, rng)[0].near_ties
        trials += amount
        if near_ties >= max(2, _SUSPICIOUS_SHARE * trials):
            return True
    return False
