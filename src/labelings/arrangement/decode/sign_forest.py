"""A chamber as a forest: each row's sign is another row's sign times a coefficient's sign.

That other row is its *anchor*, and the anchor with the coefficient's sign is its *link*. A root has
no link, and a sign of its own.

The forest's shape depends only on which coefficients are zero, which compiled code always knows.
So when floats cannot give a sign, big integers need to supply just that one link.
"""

from typing import NamedTuple

import numpy as np

from labelings.arrangement.big_integers import coefficient_signs
from labelings.arrangement.geometry import Geometry
from labelings.compiled import inlined, kernel
from labelings.exact.tableau import UNKNOWN

ROOT = -1


class Links(NamedTuple):
    anchor: np.ndarray  # the row that each row's sign depends on, or ROOT
    factor: np.ndarray  # ±1, or ±UNKNOWN for ± the coefficient's sign; a root's own sign
    signs: np.ndarray  # the result, with a last entry of 1 for zero rows
    row_of: np.ndarray
    orientation: np.ndarray


def empty_links(geometry: Geometry) -> Links:
    n = geometry.n
    signs = np.ones(n + 1, np.int8)
    return Links(
        np.zeros(n, np.int32), np.zeros(n, np.int8), signs, geometry.row_of, geometry.orientation
    )


@kernel
def write_labels(links: Links, side: int, out: np.ndarray) -> bool:
    """Pack the given rows' labels, for the chamber times `side`. False if a link is unknown.

    An anchor is either a root or an earlier row.
    """
    n, signs = len(links.anchor), links.signs
    largest = 0
    for e in range(n):
        signs[e] = side * links.factor[e]
        largest = max(largest, abs(links.factor[e]))
    if largest == UNKNOWN:
        return False
    for e in range(n):
        if links.anchor[e] != ROOT:
            signs[e] = links.factor[e] * signs[np.uint32(links.anchor[e])]
    given = len(links.row_of)
    for byte in range((given + 7) // 8):
        bits = 0
        for i in range(8 * byte, min(8 * byte + 8, given)):
            bits |= (signs[links.row_of[i]] == links.orientation[i]) << (7 - (i & 7))
        out[byte] = bits
    return True


@inlined
def make_root(links: Links, e: int, sign: int) -> None:
    links.anchor[e], links.factor[e] = ROOT, sign


def settle_unknown(geometry: Geometry, links: Links, basis: np.ndarray) -> None:
    """Find the unknown links with big integers. Each joins a row to a member of the basis."""
    slot_of = {row: slot for slot, row in enumerate(basis.tolist())}
    unknown = np.flatnonzero(np.abs(links.factor) == UNKNOWN)
    pairs = zip(unknown.tolist(), links.anchor[unknown].tolist(), strict=True)
    places = [(a, slot_of[e]) if e in slot_of else (e, slot_of[a]) for e, a in pairs]
    links.factor[unknown] //= UNKNOWN * coefficient_signs(geometry, basis, *np.transpose(places))
