"""Predictive multiplicity: how far fits that are nearly as good as the best disagree.

Ambiguity and discrepancy are the measures of Marx, Calmon and Ustun (2020).
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from labelings.checks import as_array
from labelings.errors import InputError, TooLarge
from labelings.intervals import between, plain
from labelings.known.solver import Solver
from labelings.models.fits import Target
from labelings.models.given import GivenCore
from labelings.models.inputs import exact_amount, known_labels, numbered_groups
from labelings.models.neuron.core import NeuronCore
from labelings.models.neuron.multiplicity_result import REDUNDANT, Multiplicity
from labelings.parallel import Runner, Seed, stop_if_asked
from labelings.results import Interval
from labelings.work import QUICK

# What each figure may take of the time that those before it have left.
_FIT, _ROWS, _DISCREPANCY, _RATES = 0.5, 0.7, 0.6, 0.6
_MOST_SHARES = 4  # one of several groups or columns may take the time of many, as few need to


def multiplicity(
    core: NeuronCore,
    y: Any,
    rows: Any,
    sample_weight: Any,
    positive: Any,
    tolerance: Any,
    groups: Any,
    seed: Seed,
    runner: Runner,
) -> Multiplicity:
    """From a user's arguments. Costs are whole numbers until the result is made."""
    share = exact_amount("tolerance", tolerance, "a share of the rows, such as 0.01 for 1%", most=1)
    labelled, labels, known = known_labels(core.n, y, rows, sample_weight, positive)
    if not len(labelled):
        raise InputError("No row has a label. Give the labels y of one or more rows.")
    group_of = np.empty(0, int) if groups is None else numbered_groups(groups, core.n)
    names = [] if groups is None else list(dict.fromkeys(as_array("groups", groups).tolist()))
    target = Target(known.signed_costs > 0, known.costs.astype(object))

    stage = runner.for_part_of_time(_FIT)
    fit = stage.marked(core.best_fit(target, 0, seed, stage))
    errors, fewest, slack = int(fit.errors), int(fit.lower_bound), share * known.total
    solver = GivenCore(core, replace(known, max_errors=errors + math.floor(slack))).new_solver()
    solver.note(core.batch_of(fit.labels))
    rows_timed_out = _decide_rows(solver, runner.for_part_of_time(_ROWS))
    discrepancy = _discrepancy(solver, fit.labels, runner.for_part_of_time(_DISCREPANCY))
    rates = list(_rates(solver, fit.labels, group_of, runner.for_part_of_time(_RATES)))
    stage = runner.for_part_of_time(1 - _ROWS * rows_timed_out)
    without = list(_errors_without(core, target, (errors, fewest), known.unit, seed, stage))
    _decide_rows(solver, runner)

    allowed = errors + (math.floor(slack) if sample_weight is None else slack)
    figures = [discrepancy, *rates, *without]
    return Multiplicity(
        fit=replace(fit, **replace(target, unit=known.unit).outcome(fit.labels, fewest)),
        max_errors=plain(allowed * known.unit, 1),
        ambiguous_rows=np.flatnonzero(solver.is_ambiguous),
        open_rows=np.flatnonzero(solver.is_open),
        discrepancy=discrepancy,
        rates=dict(zip(names, rates, strict=True)),
        errors_without=dict(zip(_column_keys(core), without, strict=True)),
        labelled_rows=labelled,
        y=labels,
        _conditions=core.conditions_in_words,
        _group_of=group_of,
        total_weight=None if sample_weight is None else plain(known.total * known.unit),
        timed_out=fit.timed_out or rows_timed_out or any(figure.timed_out for figure in figures),
    )


def _decide_rows(solver: Solver, runner: Runner) -> bool:
    """Go on, with ever more patience, until no row is open. Return whether time ran out first."""
    limit = max(runner.work, QUICK)
    with runner.until_deadline():
        while solver.is_open.any():
            with suppress(TooLarge):
                solver.decide_rows(limit, runner)
            stop_if_asked()
            limit *= 4
    return bool(solver.is_open.any())


def _discrepancy(solver: Solver, baseline: np.ndarray, runner: Runner) -> Interval:
    shared = solver.cheapest(np.where(baseline, -1, 1), runner)
    n = Fraction(len(baseline))
    return runner.marked(between(n - shared.cost, n - shared.bound))


def _rates(
    solver: Solver, baseline: np.ndarray, group_of: np.ndarray, runner: Runner
) -> Iterator[Interval]:
    """For each group. With no time to search, its settled rows still give limits."""
    sizes = np.bincount(group_of).tolist()
    for group, size in enumerate(sizes):
        is_in, counts, is_tight, timed_out = group_of == group, [], True, False
        for label in (False, True):  # the fewest rows that lack this label
            fewest = int((is_in & solver.is_settled & (baseline != label)).sum())
            stage = runner.for_part_of_time(1 / min(2 * (len(sizes) - group) - label, _MOST_SHARES))
            if stage.deadline.passed:
                found = int((is_in & (baseline != label)).sum())
            else:
                best = solver.cheapest(is_in * (1 if label else -1), stage)
                found, fewest = best.cost, best.bound
            counts.append(fewest)
            is_tight, timed_out = is_tight and found == fewest, timed_out or stage.timed_out
        low, high = counts[0] / size, (size - counts[1]) / size
        yield Interval(
            value=int(baseline[is_in].sum()) / size,
            low=low,
            high=high,
            kind="exact" if low == high else "certified",
            note="" if is_tight else "The limits are proved, but no fit may reach them.",
            timed_out=timed_out,
        )


def _errors_without(
    core: NeuronCore,
    target: Target,
    with_all: tuple[int, int],
    unit: Fraction,
    seed: Seed,
    runner: Runner,
) -> Iterator[Interval]:
    """For each column. With a bias, the others do no worse than a constant, and no better than all.

    With none, a row that becomes zero gets the label 1, which may be better than any weights do.
    `with_all` holds the errors of the best fit on all the columns, and its lower bound.
    """
    ones, total = target.costs[target.labels].sum(), target.costs.sum()
    columns = range(core.n_features)
    for column in columns:
        found, least = (min(ones, total - ones), with_all[1]) if core.has_bias else (total, 0)
        stage = runner.for_part_of_time(1 / min(len(columns) - column, _MOST_SHARES))
        note = ""
        with stage.until_deadline():
            if least < found:
                stop_if_asked()
                others = core.on_features([j for j in columns if j != column])
                if others.rank == core.rank and not any(core.signs):
                    (found, least), note = with_all, REDUNDANT
                else:
                    fit = others.best_fit(target, 0, seed, stage)
                    found, least = min(found, int(fit.errors)), max(least, int(fit.lower_bound))
        limits = stage.marked(between(found * unit, least * unit))
        yield replace(limits, note=note) if note else limits


def _column_keys(core: NeuronCore) -> list[Any]:
    """The columns' names, unless they have none or share some."""
    has_names = len(set(core.columns)) == core.n_features
    return list(core.columns if has_names else range(core.n_features))
