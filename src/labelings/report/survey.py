"""Measuring all that a report shows, each thing by the strongest way that fits in its time."""

import math
import secrets
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from labelings.capacity.access import draws_in_time
from labelings.capacity.growth import growth_curve
from labelings.capacity.mixing import mixing_complexity
from labelings.capacity.rademacher import rademacher_complexity
from labelings.capacity.vc import vc_dimension
from labelings.checks import distinct_labels
from labelings.combinatorics import cover_bound
from labelings.errors import PrecisionError
from labelings.exact.rationals import RationalMatrix
from labelings.models.draws import Draws
from labelings.models.finite import FiniteClass
from labelings.models.network import Network
from labelings.models.neuron import Neuron
from labelings.parallel import Runner, Seed
from labelings.parallel.deadline import Deadline
from labelings.plots.draws import MOST_ROWS
from labelings.plots.groups import MOST_GROUPS
from labelings.plots.plane import boundary_pieces
from labelings.report.budget import Budget, OutOfReach
from labelings.report.findings import NO_DRAWS, ClassFit, Findings, Plane
from labelings.results import Interval

_DRAWS, _CHAIN_DRAWS, _BOUNDARIES = 10_000, 400, 60
_STEPS_PER_SECOND, _MOST_STEPS = 5e7, 2e9
_MOST_BITS = 2**30  # in the draws, or in a list of labelings that a network's sampler keeps
_ORDERING_COLUMNS = 500

Targets = dict[Any, np.ndarray]


def targets_of(y: np.ndarray) -> Targets:
    """The labels to fit against the rest: the greater of two, and else the ten commonest."""
    distinct_labels(items := y.tolist())
    sizes = Counter(items)
    chosen = sorted(label for label, _ in sizes.most_common(MOST_GROUPS))
    return {label: y == label for label in (chosen[-1:] if len(sizes) == 2 else chosen)}


def survey(
    model: Any,
    targets: Targets,
    *,
    time_limit: float | None,
    seed: int | None,
    workers: int | None,
    announce: Callable[[str], None],
) -> Findings:
    """Measure a `Neuron`, `Network` or `FiniteClass`. `announce` hears of each step as it starts.

    Time that a step leaves goes to the later ones, so those that can use any amount come last.
    """
    seed = secrets.randbelow(10**6) if seed is None else seed
    steps = _Steps(model, Budget(time_limit), Seed.of(seed), workers)
    has_weights = not isinstance(model, FiniteClass)
    announce("Counting the labelings")
    count = steps.count()
    announce("Drawing labelings")
    draws = steps.draws(count)
    gaussian = steps.gaussian(draws) if has_weights else None
    plane = steps.plane() if has_weights and model.n_features > 1 else None
    fits = []
    for done, (positive, target) in enumerate(targets.items()):
        announce(f"Fitting the labels, {done + 1} of {len(targets)}")
        # Together they may take half of the time left.
        fits.append(steps.fit(positive, target, 1 / (2 * len(targets) - done)))
    announce("Measuring the VC dimension and the growth")
    vc, growth = steps.vc(), steps.growth()
    announce("Measuring the mixing complexity")
    mixing = steps.mixing(draws)
    yardstick = mixing if isinstance(mixing, OutOfReach) else steps.timed(0.25, mixing.yardstick)
    announce("Measuring the Rademacher complexity")
    # This fills any time that it is given, so it does not get all that is left.
    rademacher = steps.timed(0.3, partial(rademacher_complexity, model))
    return Findings(
        model=model,
        seed=seed,
        count=count,
        vc=vc,
        growth=growth,
        draws=draws,
        gaussian=gaussian,
        rows=_rows_to_show(model, steps.seed.child(4).generator()),
        mixing=mixing,
        yardstick=yardstick,
        rademacher=rademacher,
        fits=fits,
        plane=plane,
    )


class _Steps:
    """Each step seeds itself afresh, so one that is cut short does not change the others."""

    def __init__(self, model: Any, budget: Budget, seed: Seed, workers: int | None) -> None:
        self.model, self.budget, self.seed, self.workers = model, budget, seed, workers

    def timed(self, part: float, *measures: Callable[..., Any]) -> Any:
        """The first result from functions that take `time_limit`, `rng` and `workers`."""

        def call(measure: Callable[..., Any], seconds: float) -> Any:
            return measure(time_limit=seconds, rng=self.seed.generator(), workers=self.workers)

        return self.budget.spend(part, *(partial(call, measure) for measure in measures))

    def count(self) -> Interval | OutOfReach:
        model = self.model

        def exactly(seconds: float) -> Interval:
            steps = min(_STEPS_PER_SECOND * max(seconds, 1), _MOST_STEPS)
            count = model.count(max_work=steps, workers=self.workers)
            return Interval(value=count, low=count, high=count, kind="exact")

        def estimated(rtol: float, _: float) -> Interval:
            rng = self.seed.child(0).generator()
            return model.estimate_count(rtol=rtol, rng=rng, workers=self.workers)

        def bracketed(_: float) -> Interval:
            curve = self._growth_limits(sizes=[model.n_examples])
            (low,), (high,) = curve.low, curve.high
            note = "There was no time for an estimate, so only proved limits are known."
            return Interval(value=low, low=low, high=high, kind=curve.kind, note=note)

        return self.budget.spend(
            0.12, exactly, partial(estimated, 0.05), partial(estimated, 0.5), bracketed
        )

    def draws(self, count: Interval | OutOfReach) -> Draws | OutOfReach:
        return self._draw(self.model, _methods(self.model, count), _DRAWS, 0.2, self.seed.child(1))

    def gaussian(self, beside: Draws | OutOfReach) -> Draws | OutOfReach:
        size = len(beside) if isinstance(beside, Draws) else _DRAWS
        return self._draw(self.model, ["gaussian"], size, 0.1, self.seed.child(2))

    def plane(self) -> Plane | OutOfReach:
        """On more than two features, this is about the first two that vary."""
        points = self.model._points
        varies = (points.floats != points.floats[0]).any(axis=0)
        features = sorted(np.argsort(~varies, kind="stable")[:2].tolist())
        pair = RationalMatrix.side_by_side([points.columns(slice(j, j + 1)) for j in features])

        def way(method: str, seconds: float) -> Plane:
            if self.model.n_features == 2:
                model = self.model
            elif isinstance(self.model, Network):
                model = Network(pair, self.model.hidden)
            else:
                model = Neuron(pair, bias=self.model.bias)
            seed = self.seed.child(3)
            first = self._sample(model, method, _BOUNDARIES, seed.child(0), seconds / 2)
            both = [first, self._sample(model, "gaussian", len(first), seed.child(1), math.inf)]
            for draws in both:
                boundary_pieces(draws)  # whatever is slow or fails in drawing them does so here
            return Plane(features=features, draws=both)

        methods = ["exact"]
        if isinstance(self.model, Network):
            methods = ["auto"] * _lists_a_neuron(self.model.n_examples, 3) + ["layerwise"]
        return self.budget.spend(0.12, *(partial(way, method) for method in methods))

    def fit(self, positive: Any, target: np.ndarray, part: float) -> ClassFit:
        found = partial(ClassFit, positive=positive, target=target)
        if isinstance(self.model, Network):
            return found(fit=self.timed(part, partial(self.model.best_fit, target)))

        def with_weights(seconds: float) -> ClassFit:
            fit = self.model.best_fit(target, time_limit=seconds, workers=self.workers)
            try:
                return found(fit=fit, weights=[*fit.weights.tolist(), fit.bias])
            except PrecisionError:
                reason = "No float64 weights give this fit. In Python, exact_weights() does."
                return found(fit=fit, weights=OutOfReach(reason))

        result = self.budget.spend(part, with_weights)
        return found(fit=result) if isinstance(result, OutOfReach) else result

    def vc(self) -> Any:
        return self.timed(0.15, partial(vc_dimension, self.model))

    def growth(self) -> Any:
        return self.timed(0.2, partial(growth_curve, self.model), lambda **_: self._growth_limits())

    def mixing(self, draws: Draws | OutOfReach) -> Any:
        if isinstance(draws, OutOfReach):
            return NO_DRAWS
        method = "auto" if draws.guarantee.kind == "exact" else draws.guarantee.method
        return self.timed(0.4, partial(mixing_complexity, self.model, method=method))

    def _growth_limits(self, sizes: list[int] | None = None) -> Any:
        """What is proved with no search."""
        rng = self.seed.generator()
        return growth_curve(self.model, sizes=sizes, time_limit=0, rng=rng, workers=self.workers)

    def _draw(
        self, model: Any, methods: list[str], size: int, part: float, seed: Seed
    ) -> Draws | OutOfReach:
        ways = (partial(self._sample, model, method, size, seed) for method in methods)
        return self.budget.spend(part, *ways)

    def _sample(self, model: Any, method: str, size: int, seed: Seed, seconds: float) -> Draws:
        bits_each = model.n_examples * (1 + sum(getattr(model, "hidden", [])))
        size = min(size, max(_MOST_BITS // bits_each, 1))
        if method == "chain":  # trial draws would each pay for tuning the chains
            size = min(size, _CHAIN_DRAWS)
            return model.sample(size, method=method, rng=seed.generator(), workers=self.workers)
        deadline = Deadline.after(seconds)
        return draws_in_time(model, size, method, seed, deadline, 0.7, Runner(self.workers))


def _methods(model: Any, count: Interval | OutOfReach) -> list[str]:
    """The samplers to try, strongest first, without those that would list too many labelings."""
    if isinstance(model, FiniteClass):
        return ["exact"]
    if isinstance(model, Neuron):
        return ["exact", "chain", "recursive"]
    n, methods = model.n_examples, []
    is_short = isinstance(count, Interval) and count.kind == "exact" and count.low * n <= _MOST_BITS
    if is_short or model._staircase.gives_everything:
        methods.append("exact")
    if _lists_a_neuron(n, model._geometry.rank):
        methods.append("balanced")
    return [*methods, "layerwise"]


def _lists_a_neuron(n: int, rank: int) -> bool:
    """Whether the labelings of one first-layer neuron are sure to fit in memory."""
    return cover_bound(n, rank) * max(n, 64) <= _MOST_BITS


def _rows_to_show(model: Any, rng: np.random.Generator) -> np.ndarray:
    """All rows or a random few, sorted along their first principal component."""
    n = model.n_examples
    rows = np.sort(rng.choice(n, min(n, MOST_ROWS), replace=False))
    if isinstance(model, FiniteClass):
        return rows
    values = np.nan_to_num(model._points.floats[rows, :_ORDERING_COLUMNS])
    values = values / np.maximum(np.abs(values).max(axis=0), np.finfo(float).tiny)
    values -= values.mean(axis=0)
    values /= np.maximum(values.std(axis=0), 1e-12)
    scores = np.linalg.svd(values, full_matrices=False)[0][:, 0]
    return rows[np.argsort(scores if scores[0] <= 0 else -scores, kind="stable")]
