"""Draws without replacement, by skipping repeats."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import count

from labelings.bool_tables import row_keys
from labelings.errors import TooLarge
from labelings.models.draws import Draws
from labelings.parallel import Seed
from labelings.results import Guarantee

# While one of N equally likely labelings is unseen, 40 N draws all miss it with chance e⁻⁴⁰.
_PATIENCE = 40
_LEAST_PATIENCE = 20_000


def without_repeats(
    draw: Callable[[int, Seed], Iterator[Draws]], size: int, seed: Seed
) -> Iterator[Draws]:
    """The first `size` distinct labelings among repeated calls of `draw(amount, seed)`.

    Only a call's last batch has its diagnostics and distance, and only the first call is sure to
    be read to its end. So its guarantee speaks for the later ones.
    """
    seen: set[bytes] = set()
    drawn = 0
    for attempt in count():
        missing = size - len(seen)
        for batch in draw(max(missing, min(drawn, 4 * size)), seed.child(attempt)):
            fresh = []
            for i, key in enumerate(row_keys(batch.packed).tolist()):
                if key not in seen and len(seen) < size:
                    seen.add(key)
                    fresh.append(i)
            drawn += len(batch)
            if attempt == 0:
                law = batch.guarantee
            yield _marked_distinct(batch._take(fresh), law)
            if len(seen) == size:
                return
            if drawn > _LEAST_PATIENCE + 2 * _PATIENCE * len(seen):
                raise TooLarge(
                    f"New labelings have all but stopped turning up: {drawn:,} draws by method "
                    f"{batch.guarantee.method!r} gave {len(seen):,} distinct ones, of the "
                    f"{size:,} asked for. Ask for fewer, or use a method that is nearer uniform."
                )


def _marked_distinct(batch: Draws, guarantee: Guarantee) -> Draws:
    if guarantee.kind == "exact":
        statement = "The draws are an exactly uniform sample without replacement."
    else:
        statement = f"Repeats were skipped from a longer run, of which this holds: {guarantee}"
    batch.guarantee = replace(guarantee, statement=statement, distance=None)
    return batch
