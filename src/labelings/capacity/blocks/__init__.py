"""The most uneven block of a 0/1 table, whose excess `d` gives the mixing complexity.

Finding it is NP-hard, so `search` closes in on `d` from both sides. `annealing` finds good blocks,
which bound it from below, and `relaxation` proves bounds from above. On a narrow table,
`exhaustive` settles it.
"""
