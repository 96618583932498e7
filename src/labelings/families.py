"""Named arrangements and classes."""

from labelings.classes.named import groupings, intervals, parities, random_class, thresholds
from labelings.classes.named_arrangements import (
    braid,
    cube,
    cube_points,
    graphic,
    linial,
    resonance,
    shi,
    type_b,
    type_d,
)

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
]
