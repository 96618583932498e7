"""Named arrangements and classes."""

from labelings.families.arrangements import (
    braid,
    cube,
    cube_points,
    graphic,
    linial,
    resonance,
    shi,
    type_b,
    type_d,
    type_e,
    type_f,
    type_h,
)
from labelings.families.finite import groupings, intervals, parities, random_class, thresholds

__all__ = [
    "braid",
    "cube",
    "cube_points",
    "graphic",
    "groupings",
    "intervals",
    "linial",
    "parities",
    "random_class",
    "resonance",
    "shi",
    "thresholds",
    "type_b",
    "type_d",
    "type_e",
    "type_f",
    "type_h",
]
