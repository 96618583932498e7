"""The graphs that the walks run on, as SciPy sparse adjacency matrices, and their measures."""

from labelings.arrangement.markov.spectra import (
    conductance,
    degrees,
    diameter,
    distance_by_step,
    spectral_gap,
)
from labelings.classes.graphs import chamber_graph, lazy_chamber_graph, vertex_graph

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
