"""Every chamber once: walk the tree of NBC sets, and decode each."""

from collections.abc import Iterator

import numpy as np

from labelings.arrangement.decoder import Chambers, Decoder
from labelings.arrangement.geometry import Geometry
from labelings.arrangement.tree import Branch, branches, subsets_of
from labelings.parallel import Runner


def list_chambers(geometry: Geometry, runner: Runner) -> Iterator[Chambers]:
    """Batches of at most about 2¹⁷ chambers and 16 MiB."""
    decoder = Decoder.of(geometry)
    most_nodes = max(min(4 * decoder.batch_size, 2**26 // geometry.n_given), 2)
    with runner.track("Listing", None) as advance:
        for chambers in runner.map(_chambers_of, decoder, branches(geometry, most_nodes)):
            advance(len(chambers))
            yield chambers


def _chambers_of(decoder: Decoder, branch: Branch) -> Chambers:
    geometry = decoder.geometry
    subsets = subsets_of(geometry, branch)
    chambers, _ = decoder.decode(subsets, np.ones(len(subsets), np.int8))
    if geometry.signs_per_set == 1:
        return chambers
    negatives = Chambers(chambers.packed ^ np.packbits(geometry.row_of >= 0), chambers.flags)
    return Chambers.joined([chambers, negatives])
