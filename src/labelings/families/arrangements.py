"""Arrangements with known numbers of regions."""

from collections.abc import Iterable
from itertools import combinations, pairwise, permutations, product
from typing import Any

import numpy as np

from labelings.checks import shown, whole_number
from labelings.errors import InputError, TooLarge
from labelings.exact.conversion import MAX_CELLS
from labelings.models.arrangement import Arrangement


def cube_points(bits: int) -> np.ndarray:
    """The 2^bits points of the Boolean cube, in counting order, for `Neuron` or `Network`.

    Example:
        >>> lb.families.cube_points(2).tolist()
        [[0, 0], [0, 1], [1, 0], [1, 1]]
    """
    bits = whole_number("bits", bits)
    _dimension(bits, 2 ** min(bits, 64))
    return (np.arange(2**bits)[:, None] >> np.arange(bits)[::-1]) & 1


def cube(bits: int) -> Arrangement:
    """The normals `(1, x)` for `x` in the cube. Its regions are the threshold functions.

    Example:
        >>> lb.families.cube(3).count()
        104
    """
    return Arrangement(np.insert(cube_points(bits), 0, 1, axis=1))


def resonance(k: int) -> Arrangement:
    """All non-zero 0/1 normals in dimension `k`.

    Example:
        >>> lb.families.resonance(3).count()
        32
    """
    return Arrangement(cube_points(whole_number("k", k))[1:])


def braid(k: int) -> Arrangement:
    """`x_i = x_j`, for `i < j`: k! regions.

    Example:
        >>> lb.families.braid(4).count()
        24
    """
    return Arrangement(_pairs(k, -1))


def type_b(k: int) -> Arrangement:
    """`x_i = ±x_j` and `x_i = 0`: 2^k k! regions.

    Example:
        >>> lb.families.type_b(3).count()
        48
    """
    return Arrangement(np.vstack([_pairs(k, -1), _pairs(k, 1), np.eye(k, dtype=int)]))


def type_d(k: int) -> Arrangement:
    """`x_i = ±x_j`: 2^(k−1) k! regions.

    Example:
        >>> lb.families.type_d(4).count()
        192
    """
    return Arrangement(np.vstack([_pairs(k, -1), _pairs(k, 1)]))


def type_e(k: int) -> Arrangement:
    """The mirrors of E6, E7 or E8, in dimension `k`: 51,840, 2,903,040 or 696,729,600 regions.

    The normals are the positive roots, as combinations of the simple ones.

    Example:
        >>> lb.families.type_e(6).count()
        51840
    """
    if (k := whole_number("k", k)) not in (6, 7, 8):
        raise InputError(f"k must be 6, 7 or 8 for type E, not {shown(k)}.")
    cartan = 2 * np.eye(k, dtype=int)
    for i, j in [(0, 2), (1, 3), *pairwise(range(2, k))]:
        cartan[i, j] = cartan[j, i] = -1
    return Arrangement(_positive_roots(cartan))


def type_f(k: int = 4) -> Arrangement:
    """The mirrors of F4: those of type B, and `x_1 ± x_2 ± x_3 ± x_4 = 0`. It has 1,152 regions.

    Example:
        >>> lb.families.type_f(4).count()
        1152
    """
    if whole_number("k", k) != 4:
        raise InputError(f"k must be 4 for type F, not {shown(k)}.")
    diagonals = 1 - 2 * cube_points(4)[:8]
    return Arrangement(np.vstack([_pairs(4, -1), _pairs(4, 1), np.eye(4, dtype=int), diagonals]))


def type_h(k: int) -> Arrangement:
    """The mirrors of the icosahedron (H3) or of the 600-cell (H4): 120 or 14,400 regions.

    Example:
        >>> lb.families.type_h(3).count()
        120
    """
    if (k := whole_number("k", k)) not in (3, 4):
        raise InputError(f"k must be 3 or 4 for type H, not {shown(k)}.")
    return Arrangement([root[:k] for root in _icosahedral_roots() if k == 4 or root[3] == "0"])


def shi(k: int) -> Arrangement:
    """`x_i − x_j = 0` and `1`, for `i < j`: (k + 1)^(k − 1) regions.

    Example:
        >>> lb.families.shi(3).count()
        16
    """
    differences = _pairs(k, -1)
    return Arrangement(np.vstack([differences, differences]), np.repeat([0, 1], len(differences)))


def linial(k: int) -> Arrangement:
    """`x_i − x_j = 1`, for `i < j`.

    Example:
        >>> lb.families.linial(3).count()
        7
    """
    differences = _pairs(k, -1)
    return Arrangement(differences, np.ones(len(differences), int))


def graphic(edges: Iterable[Any]) -> Arrangement:
    """`x_u = x_v` for each edge `(u, v)`. Its regions are the graph's acyclic orientations.

    Vertices numbered from 0 keep their numbers as coordinates; any others are numbered as met.

    Example:
        >>> lb.families.graphic([(0, 1), (1, 2), (2, 3), (3, 0)]).count()
        14
    """
    try:
        pairs = [tuple(edge) for edge in edges]
        names = list(dict.fromkeys(vertex for pair in pairs for vertex in pair))
    except TypeError as error:
        raise InputError(f"edges must be pairs of vertices, such as [(0, 1)]: {error}.") from error
    for pair in pairs:
        if len(pair) != 2 or pair[0] == pair[1]:
            raise InputError(f"An edge must join two different vertices, unlike {shown(pair)}.")
    numbered = all(isinstance(name, int | np.integer) and name >= 0 for name in names)
    place = {name: int(name) if numbered else k for k, name in enumerate(names)}
    ends = [(place[u], place[v]) for u, v in pairs]
    return Arrangement(_incidence(ends, max(place.values(), default=-1) + 1, -1))


def _positive_roots(cartan: np.ndarray) -> np.ndarray:
    """Where all roots have one length, a root plus a simple one at 120° to it is a root."""
    simple = np.eye(len(cartan), dtype=int)
    by_height = [simple]
    while len(highest := by_height[-1]):
        root, added = np.nonzero(highest @ cartan < 0)
        by_height.append(np.unique(highest[root] + simple[added], axis=0))
    return np.vstack(by_height)


def _icosahedral_roots() -> list[list[str]]:
    """One of each opposite pair of the 600-cell's vertices, at length 2."""
    golden, inverse = "(1+sqrt(5))/2", "(sqrt(5)-1)/2"
    roots = [["2" if j == i else "0" for j in range(4)] for i in range(4)]
    roots += [["1", *rest] for rest in product(("1", "-1"), repeat=3)]
    for order in permutations(range(4)):
        if sum(a > b for a, b in combinations(order, 2)) % 2 == 0:
            for one, small in product(("1", "-1"), (inverse, f"-{inverse}")):
                roots.append([(golden, one, small, "0")[k] for k in order])
    return roots


def _pairs(k: int, second: int) -> np.ndarray:
    k = _dimension(k, whole_number("k", k) ** 2)
    return _incidence(list(combinations(range(k), 2)), k, second)


def _incidence(ends: list[tuple[int, int]], k: int, second: int) -> np.ndarray:
    normals = np.zeros((len(ends), _dimension(k, len(ends))), int)
    np.put_along_axis(normals, np.array(ends, int).reshape(-1, 2), [1, second], axis=1)
    return normals


def _dimension(k: int, rows: int) -> int:
    if rows * k > MAX_CELLS:
        raise TooLarge(
            f"In dimension {shown(k)} this family is over the limit of {MAX_CELLS:,} cells."
        )
    return int(k)
