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
from labelings.models.core import Target
from labelings.models.dichotomies import numbered_groups
from labelings.models.extremes import between, plain
from labelings.models.given_chambers import given_core
from labelings.models.inquiry import Inquiry
from labelings.models.known_input import exact_amount, known_labels
from labelings.models.multiplicity_result import Multiplicity
from labelings.parallel import Runner, Seed, stop_if_asked
from labelings.results import Interval
from labelings.work import QUICK

# What each figure may take of the time that those before it have left.
_FIT, _ROWS, _DISCREPANCY, _RATES = 0.5, 0.7, 0.6, 0.6
_MOST_SHARES = 4  # one of several groups or columns may take the time of many, as few need to


def multiplicity(
    core: Any,
    y: Any,
    *,
    tolerance: Any,
    rows: Any,
    groups: Any,
    sample_weight: Any,
    positive: Any,
    seed: Seed,
    runner: Runner,
) -> Multiplicity:
    """For a neuron's core, from a user's arguments."""
    share = exact_amount("tolerance", tolerance, "a share of the rows, such as 0.01 for 1%", most=1)
    labelled, labels, known = known_labels(core.n, y, rows, sample_weight, positive)
    if not len(labelled):
        raise InputError("No row has a label. Give the labels y of one or more rows.")
    group_of = np.empty(0, int) if groups is None else numbered_groups(groups, core.n)
    names = [] if groups is None else list(dict.fromkeys(as_array("groups", groups).tolist()))
    target = Target(known.signed_costs > 0, known.costs.astype(object))

    stage = _stage(runner, _FIT)
    fit = stage.marked(core.best_fit(target, 0, seed, stage))
    errors, fewest, slack = int(fit.errors), int(fit.lower_bound), share * known.total
    inquiry = given_core(core, replace(known, max_errors=errors + math.floor(slack))).inquiry()
    inquiry.note(fit.labels[None])
    rows_timed_out = _decide_rows(inquiry, _stage(runner, _ROWS))
    discrepancy = _discrepancy(inquiry, fit.labels, _stage(runner, _DISCREPANCY))
    rates = list(_rates(inquiry, fit.labels, group_of, _stage(runner, _RATES)))
    stage = _stage(runner, 1 - _ROWS * rows_timed_out)
    without = list(_errors_without(core, target, fewest, known.unit, seed, stage))
    _decide_rows(inquiry, runner)

    allowed = errors + (math.floor(slack) if sample_weight is None else slack)
    figures = fit, discrepancy, *rates, *without
    return Multiplicity(
        fit=fit._with_outcome(replace(target, unit=known.unit).outcome(fit.labels, fewest)),
        max_errors=plain(allowed * known.unit, 1),
        ambiguous_rows=np.flatnonzero(inquiry.is_ambiguous),
        open_rows=np.flatnonzero(inquiry.is_open),
        discrepancy=discrepancy,
        rates=dict(zip(names, rates, strict=True)),
        errors_without=dict(zip(_column_keys(core), without, strict=True)),
        labelled_rows=labelled,
        y=labels,
        _conditions=" through the origin" * (not core.has_bias)
        + " with these signs" * any(core.signs),
        total_weight=None if sample_weight is None else plain(known.total * known.unit),
        timed_out=rows_timed_out or any(figure.timed_out for figure in figures),
    )


def _stage(runner: Runner, part: float) -> Runner:
    """For a figure that may take this part of the time that is left, and says if that ran out."""
    return Runner(**runner.options, time_limit=runner.deadline.share(part))


def _decide_rows(inquiry: Inquiry, runner: Runner) -> bool:
    """Go on, with ever more patience, until no row is open. Return whether time ran out first."""
    limit = max(runner.work, QUICK)
    with runner.until_deadline():
        while inquiry.is_open.any():
            with suppress(TooLarge):
                inquiry.decide_rows(limit, runner)
            stop_if_asked()
            limit *= 4
    return bool(inquiry.is_open.any())


def _discrepancy(inquiry: Inquiry, baseline: np.ndarray, runner: Runner) -> Interval:
    shared = inquiry.cheapest(Target.unweighted(~baseline), runner)
    n = Fraction(len(baseline))
    return runner.marked(between(n - shared.cost, n - shared.bound))


def _rates(
    inquiry: Inquiry, baseline: np.ndarray, group_of: np.ndarray, runner: Runner
) -> Iterator[Interval]:
    """For each group. With no time to search, its settled rows still give limits."""
    sizes = np.bincount(group_of).tolist()
    for group, size in enumerate(sizes):
        is_in, counts, is_tight, timed_out = group_of == group, [], True, False
        for label in (False, True):  # the fewest rows that lack this label
            fewest = int((is_in & inquiry.is_settled & (baseline != label)).sum())
            stage = _stage(runner, 1 / min(2 * (len(sizes) - group) - label, _MOST_SHARES))
            if stage.deadline.passed:
                found = int((is_in & (baseline != label)).sum())
            else:
                target = Target(np.full(len(is_in), label), is_in.astype(int).astype(object))
                best = inquiry.cheapest(target, stage)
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
    core: Any, target: Target, fewest: int, unit: Fraction, seed: Seed, runner: Runner
) -> Iterator[Interval]:
    """For each column. With a bias, the others do no worse than a constant, and no better than all.

    With none, a row that becomes zero gets the label 1, which may be better than any weights do.
    """
    ones, total = target.costs[target.labels].sum(), target.costs.sum()
    columns = range(core.n_features)
    for column in columns:
        found, least = (min(ones, total - ones), fewest) if core.has_bias else (total, 0)
        stage = _stage(runner, 1 / min(len(columns) - column, _MOST_SHARES))
        with stage.until_deadline():
            if least < found:
                stop_if_asked()
                others = core.on_features([j for j in columns if j != column])
                fit = others.best_fit(target, 0, seed, stage)
                found, least = min(found, fit.errors), max(least, fit.lower_bound)
        yield stage.marked(between(found * unit, least * unit))


def _column_keys(core: Any) -> list[Any]:
    """The columns' names, unless they have none or share some."""
    has_names = len(set(core.columns)) == core.n_features
    return list(core.columns if has_names else range(core.n_features))
