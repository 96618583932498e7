"""A network's best fit, and whether it gives some labels, by the cheapest means that settle it."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from labelings.arrangement.feasibility import Feasibility
from labelings.compiled.bitsets import from_words, to_words
from labelings.fitting.search import least_loss
from labelings.networks.batches import batch_of
from labelings.networks.constructions import Staircase, copies_of
from labelings.networks.descriptions.deciding import Decider, Decision
from labelings.networks.descriptions.workspace import can_describe
from labelings.networks.fitting.decision_lists import decision_lists
from labelings.networks.fitting.restarts import FitSearch
from labelings.networks.listing import LISTING_WORK, Catalogue, quick_catalogue
from labelings.networks.shape import Shape
from labelings.parallel import Runner, Seed, stop_if_asked
from labelings.work import OPERATION, PILOT, QUICK, Work

_BLOCK_CELLS, _SORTED_CELLS = 2**22, 2**18
_LISTS = 3
_FIRST_SEARCH_WORK: Work = 0.3 * PILOT
_LEAST_WORK_OF_SIZE: Work = PILOT / 1000
GRACE = 0.4  # seconds past the deadline, so that even a limit of 0 settles a tiny network


def best_network(search: FitSearch, size: int, seed: Seed, runner: Runner) -> FitSearch:
    """Go on until it is done, the fitter has had the work of `size`, or the runner ends it.

    First comes what proves a fit at once, and then simple networks and a short run of the fitter.
    If those leave a gap, a longer list or some conflicts raise the bound, and the fitter goes on.
    Each stage has a share of the runner's counted work. Only the deadline reads the clock.
    """
    shape, rng = search.shape, seed.child(0).generator()
    if shape.widths[0] == 1:
        search.bound = _offer_a_neuron(search, runner)
        return search
    with runner.until_deadline(grace=GRACE):
        if (activations := _staircase(shape, search.signed_costs > 0)) is not None:
            search.offer_activations(activations)
        _settle_by_list(search, quick_work(runner), runner)
    work = _work_of_size(shape, size)
    planned = min(work, runner.work)
    runs = search.runs(planned, rng)
    with runner.until_deadline():
        _offer_simple_networks(search, rng, runner)
        work -= _run_fitter(search, runs, min(planned / 10, PILOT / 2), runner)
        _settle_by_list(search, min(LISTING_WORK, runner.work / 2), runner)
        _raise_the_bound(search, rng, runner.share(0.15))
        _run_fitter(search, runs, work, runner)
    search.collect()
    return search


def decide_labels(
    shape: Shape, labels: np.ndarray, size: int, seed: Seed, runner: Runner
) -> Decision:
    """For labels of the distinct rows. It is left open when the runner allows no more.

    The fitter can only say yes, and the exact search can also say no. Each gets a short turn, and
    then a long one. The search is a `prover` only if it covers the whole network.
    """
    decision = Decision()
    with runner.until_deadline(grace=GRACE):
        decision = _decide_quickly(shape, labels, runner)
    if not decision.is_open:
        return decision
    rng, everything = seed.child(2).generator(), np.ones(len(labels), bool)
    search = FitSearch(shape, labels[shape.geometry.row_of], np.ones(shape.n_given, object))
    work = _work_of_size(shape, size)
    runs = search.runs(min(work, runner.work), rng)
    with runner.until_deadline():
        work -= _run_fitter(search, runs, min(work, runner.work / 10, PILOT / 20), runner)
        decider = Decider.of(shape, rng, runner) if runner.allows() and not search.is_done else None
        if decider:
            decision = decider.decide(labels, everything, min(_FIRST_SEARCH_WORK, runner.work / 4))
        prover = decider if decider and decider.is_whole else None
        if decision.is_open:
            _offer_decision_lists(search, rng, runner.share(0.4))
            _run_fitter(search, runs, work, runner.share(0.25) if prover else runner)
        if prover and decision.is_open and not search.is_done:
            decision = prover.decide(labels, everything, np.inf)
        # A conflict that was quick to find is worth shrinking. The deadline may end that too.
        if (
            prover
            and decision.conflict is not None
            and prover.workspace.work_spent < _FIRST_SEARCH_WORK
        ):
            for smaller in prover.smaller_conflicts(
                labels, decision.conflict, prover.workspace.work_spent / 4
            ):
                decision = Decision(conflict=smaller)
    search.collect()
    return Decision(draw=search.best) if search.is_done else decision


def _decide_quickly(shape: Shape, labels: np.ndarray, runner: Runner) -> Decision:
    """By one neuron, a staircase or a list."""
    rows = Feasibility(shape.geometry).conflict(np.where(labels, 1, -1).astype(np.int8))
    if rows is None:
        return Decision(draw=batch_of(shape, copies_of(labels[None], shape)))
    if shape.widths[0] == 1:
        return Decision(conflict=rows)
    if (activations := _staircase(shape, labels)) is not None:
        return Decision(draw=batch_of(shape, activations))
    if (catalogue := quick_catalogue(shape, runner, quick_work(runner))) is None:
        return Decision()
    activations = cheapest(catalogue, np.where(labels, 1, -1))
    if np.array_equal(activations[0, -1], labels):
        return Decision(draw=batch_of(shape, activations))
    return Decision(conflict=minimal_conflict(catalogue, labels))


def _staircase(shape: Shape, labels: np.ndarray) -> np.ndarray | None:
    """Its exact sort cannot be stopped, so large data is left to the decision lists."""
    staircase, is_small = Staircase(shape), shape.geometry.matrix.floats.size <= _SORTED_CELLS
    return staircase.activations(labels[None]) if is_small or staircase.gives_everything else None


def quick_work(runner: Runner) -> Work:
    """For a list. It is kept and serves every later fit, so no stage's budget pays for it."""
    return min(QUICK, (runner.deadline.allowance + GRACE) / 2)


def _work_of_size(shape: Shape, size: int) -> Work:
    """About one round of the fitter for each unit of `size`, or more where rounds are short."""
    each = max(_LEAST_WORK_OF_SIZE, shape.geometry.n * shape.n_parameters * OPERATION)
    return min(size, 10**18) * each


def _run_fitter(search: FitSearch, runs: Iterator[Work], work: Work, runner: Runner) -> Work:
    """Let the fitter do about so much work. Returns what it did."""
    done = 0.0
    with runner.track("Running the fitter", min(work, runner.work) or None) as advance:
        while not search.is_done and done < work and runner.allows():
            runner.allows(spent := next(runs, 0.0))
            advance(spent)
            done += spent
    search.collect()
    return done


def _settle_by_list(search: FitSearch, work: Work, runner: Runner) -> None:
    if not search.is_done and (catalogue := quick_catalogue(search.shape, runner, work)):
        search.offer_activations(cheapest(catalogue, search.signed_costs))
        search.bound = search.cost


def _offer_simple_networks(search: FitSearch, rng: np.random.Generator, runner: Runner) -> None:
    """These need no margin and no luck, so they serve where the fitter is at its worst."""
    if not search.is_done and runner.allows():
        _offer_a_neuron(search, stage := runner.limited_to(min(runner.work / 30, PILOT / 4)))
        runner.allows(stage.budget.spent)
    _offer_decision_lists(search, rng, runner.share(0.4))


def _offer_a_neuron(search: FitSearch, runner: Runner) -> int:
    """Returns a bound on the cost of any one neuron."""
    geometry = search.shape.geometry
    fitted, bound = least_loss(geometry, search.labels, search.costs, runner)
    search.offer_activations(copies_of(fitted[None, geometry.source], search.shape))
    return bound


def _offer_decision_lists(search: FitSearch, rng: np.random.Generator, stage: Runner) -> None:
    if search.is_done or not stage.allows():
        return
    for found in islice(decision_lists(search.shape, search.signed_costs, rng, stage.work), _LISTS):
        search.offer(found.as_draw(search.shape))
        if not stage.allows(found.work) or search.is_done:
            return


def _raise_the_bound(search: FitSearch, rng: np.random.Generator, stage: Runner) -> None:
    """By conflicts that the exact search proves. It may also find a draw."""
    if search.is_done or not stage.allows() or not can_describe(search.shape):
        return
    decider = Decider(search.shape, search.shape, rng, stage)
    budget = min(_FIRST_SEARCH_WORK, stage.work / 4)
    for charge, draw in decider.packed_conflicts(search.signed_costs, budget):
        search.bound += charge
        search.offer(draw or search.best)
        if search.is_done:
            return


def cheapest(catalogue: Catalogue, signed_costs: np.ndarray) -> np.ndarray:
    """The activations of the labeling with the greatest sum of `signed_costs` over its ones."""
    total, block = signed_costs.sum(), max(_BLOCK_CELLS // len(signed_costs), 1)
    terms = signed_costs.astype(float) if np.abs(signed_costs).sum() < 2**52 else signed_costs
    best = []
    for start in range(0, len(catalogue.words), block):
        stop_if_asked()
        gains = from_words(catalogue.words[start : start + block], len(signed_costs)) @ terms
        best.append((int(gains.max()), -start - int(gains.argmax()), False))
        best.append((total - int(gains.min()), -start - int(gains.argmin()), True))
    _, place, negated = max(best)
    activations = catalogue.activations(np.array([-place]))
    activations[:, -1] ^= negated
    return activations


def minimal_conflict(catalogue: Catalogue, labels: np.ndarray) -> np.ndarray:
    """Distinct rows on which no listed labeling has these labels, none of which can be spared."""
    differences, kept = catalogue.words ^ to_words(labels), np.ones(len(labels), bool)
    for e in range(len(labels)):
        kept[e] = False
        mask = to_words(kept)
        wrong = differences & mask
        kept[e] = (wrong == 0).all(axis=1).any() or (wrong == mask).all(axis=1).any()
    return np.flatnonzero(kept)
