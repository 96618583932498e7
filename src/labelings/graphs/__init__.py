"""The graphs that the walks run on, as SciPy sparse adjacency matrices, and their measures."""

from labelings.graphs.chambers import chamber_graph, lazy_chamber_graph, vertex_graph
from labelings.graphs.spectra import (
    conductance,
    degrees,
    diameter,
    distance_by_step,
    spectral_gap,
)

__all__ = [
    "chamber_graph",
    "conductance",
    "degrees",
    "diameter",
    "distance_by_step",
    "lazy_chamber_graph",
    "spectral_gap",
    "vertex_graph",
]
