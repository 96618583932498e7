"""Sums of binomials, and the classical bounds that are made of them."""

from itertools import accumulate


def binomials(n: int, most: int) -> list[int]:
    """C(n, 0) to C(n, most), as far as they are not zero."""
    return list(accumulate(range(min(n, most)), lambda c, k: c * (n - k) // (k + 1), initial=1))


def binomial_sum(n: int, most: int) -> int:
    """The number of subsets of `n` things with at most `most` members: Sauer's bound."""
    return sum(binomials(n, most))


def cover_bound(points: int, rank: int) -> int:
    """The most labelings that a neuron can give `points` rows of this rank."""
    return 2 * binomial_sum(points - 1, rank - 1) if rank else 1
