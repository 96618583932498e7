"""From a request for draws to their batches: choosing a sampler, and skipping repeats."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import count

from labelings.arrangement.near_ties import warn_of_near_ties
from labelings.bool_tables import row_keys
from labelings.checks import amount, one_of
from labelings.errors import InputError, TooLarge, warn
from labelings.models.core import Core
from labelings.models.draws import Draws, join
from labelings.parallel import Runner, Seed
from labelings.results import Guarantee
from labelings.sampling.sampler import Sampler
from labelings.work import Work

# While one of N equally likely labelings is unseen, 40 N draws all miss it with chance e⁻⁴⁰.
_PATIENCE = 40
_LEAST_PATIENCE = 20_000


def chain_names(core: Core) -> list[str]:
    return [sampler.name for sampler in core.samplers if sampler.takes_steps]


def choose_sampler(core: Core, method: str, size: int, runner: Runner) -> Sampler:
    """The sampler that `method` names, or that `"auto"` takes for so many draws."""
    by_name = {sampler.name: sampler for sampler in core.samplers}
    one_of("method", method, ("auto", *by_name))
    if method != "auto":
        return by_name[method]
    with runner.track("Choosing a method"):
        chosen = next(each for each in by_name.values() if each.is_auto_choice(size, runner))
        if warning := chosen.fallback_warning():
            warn(warning)
    return chosen


def forecast(core: Core, size: int, method: str, runner: Runner) -> Work:
    return choose_sampler(core, method, size, runner).work(size, runner)


def stream(
    core: Core,
    size: int,
    method: str,
    seed: Seed,
    runner: Runner,
    *,
    distinct: bool = False,
    steps: int | None = None,
) -> Iterator[Draws]:
    """`size` draws, in one or more batches of bounded size."""
    size = amount("size", size)
    steps = None if steps is None else amount("steps", steps, least=1)
    sampler = choose_sampler(core, method, size, runner)
    if steps and not (sampler.takes_steps or (method == "auto" and chain_names(core))):
        chains = ", ".join(chain_names(core)) or "none"
        raise InputError(f"steps is only for Markov chains. This model has {chains}.")

    def draw(amount: int, seed: Seed) -> Iterator[Draws]:
        if core.geometry is not None and sampler.sees_near_ties:
            warn_of_near_ties(core.geometry)
        yield from map(core.draws_of, sampler.batches(amount, steps, seed, runner))

    if size == 0:
        return iter([join(draw(1, seed), 1)[:0]])
    if distinct and (count := core.count_if_below(size, runner)) is not None:
        raise InputError(f"Cannot draw {size:,} distinct labelings: there are only {count:,}.")
    batches = _without_repeats(draw, size, seed) if distinct else draw(size, seed)
    return runner.following("Drawing", size, batches)


def sample(
    core: Core,
    size: int,
    method: str,
    seed: Seed,
    runner: Runner,
    *,
    distinct: bool = False,
    steps: int | None = None,
) -> Draws:
    """The same, all at once."""
    with runner.track("Drawing"):
        batches = stream(core, size, method, seed, runner, distinct=distinct, steps=steps)
        return join(batches, size)


def _without_repeats(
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
