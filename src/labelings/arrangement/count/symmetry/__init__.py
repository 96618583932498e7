"""Counting one flat of each orbit. A *symmetry* is a permutation of the distinct rows that some
linear map performs, up to a factor for each row. Any group of them gives the right count."""
