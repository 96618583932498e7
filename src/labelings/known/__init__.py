"""The labelings of a model that agree with known labels.

`Agreeing` holds them. Exact answers come from a `Superset`, which can be listed or drawn from, and
the rest from Markov chains. A `Solver` finds their ambiguous rows and their best fits.
"""
