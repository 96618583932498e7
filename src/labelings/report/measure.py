"""Measuring all that a report shows, each thing by the strongest way that fits in its time."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from labelings.capacity.access import GRACE_SECONDS, draws_in_time
from labelings.capacity.growth import growth_curve
from labelings.capacity.mixing import mixing_complexity
from labelings.capacity.rademacher import rademacher_complexity
from labelings.capacity.vc import vc_dimension
from labelings.checks import distinct_labels
from labelings.errors import PrecisionError, TooLarge
from labelings.exact.rationals import RationalMatrix
from labelings.intervals import exactly
from labelings.models.core import Core
from labelings.models.draws import Draws
from labelings.models.model import core_of
from labelings.parallel import OutOfTime, Runner, Seed
from labelings.parallel.deadline import Deadline
from labelings.plots.axes import MOST_GROUPS
from labelings.plots.draws import MOST_ROWS
from labelings.plots.plane import boundary_pieces
from labelings.report.contents import (
    NO_DRAWS,
    NO_TIME,
    Contents,
    DataSet,
    LabelFit,
    NearBest,
    OutOfReach,
    Plane,
)
from labelings.results import Interval
from labelings.work import AFFORDABLE, Work, in_steps

_DRAWS, _BOUNDARIES = 10_000, 60
_FIGURES: Work = 1.5  # set aside for drawing them, and a fifth more for each fit
_MOST_BITS = 2**30  # in the draws
_ORDERING_COLUMNS = 500
_MORE_ERRORS = 0, 1, 2, 5
_OVERRUN = 2  # a step that has no partial result is stopped at this multiple of its share

Targets = dict[Any, np.ndarray]


def targets_of(y: np.ndarray) -> Targets:
    """The labels to fit against the rest: the greater of two, and else the ten commonest."""
    distinct_labels(items := y.tolist())
    sizes = Counter(items)
    chosen = sorted(label for label, _ in sizes.most_common(MOST_GROUPS))
    return {label: y == label for label in (chosen[-1:] if len(sizes) == 2 else chosen)}


def measure(
    model: Any,
    data: DataSet,
    targets: Targets,
    *,
    time_limit: float,
    seed: int,
    workers: int | None,
    announce: Callable[[str], None],
) -> Contents:
    """Measure a `Neuron`, `Network` or `FiniteClass`. `announce` hears of each step as it starts.

    Time that a step leaves goes to the later ones, so those that can use any amount come last.
    """
    figures = _FIGURES * (1 + len(targets) / 5)
    time = SharedTime(max(time_limit - figures, time_limit / 4))
    steps = _Steps(model, time, Seed.of(seed), workers)
    points = steps.core.points
    announce("Counting the labelings")
    count = steps.count()
    announce("Drawing labelings")
    draws = steps.draws()
    scaled, gaussian = (
        steps.to_compare(draws, method) for method in ("scaled-gaussian", "gaussian")
    )
    plane = steps.plane(points) if points is not None and points.shape[1] > 1 else None
    fits = []
    for done, (positive, target) in enumerate(targets.items()):
        announce(f"Fitting the labels, {done + 1} of {len(targets)}")
        # Together they may take half of the time left.
        fit = steps.timed(1 / (2 * len(targets) - done), partial(model.best_fit, target))
        fits.append(LabelFit(positive=positive, target=target, fit=fit))
    for done, own in enumerate(fits):
        announce(f"Listing the near-best fits, {done + 1} of {len(fits)}")
        # Together they may take a fifth of the time left.
        fits[done] = steps.near_best(own, 1 / (5 * len(fits) - done))
    announce("Measuring the VC dimension and the growth")
    vc = steps.timed(0.15, partial(vc_dimension, model))
    growth = steps.growth()
    announce("Measuring the mixing complexity")
    mixing = steps.mixing(draws)
    yardstick = mixing if isinstance(mixing, OutOfReach) else steps.timed(0.25, mixing.yardstick)
    announce("Measuring the Rademacher complexity")
    # This fills any time that it is given, so it does not get all that is left.
    rademacher = steps.timed(0.3, partial(rademacher_complexity, model))
    return Contents(
        model=model,
        data=data,
        seed=seed,
        count=count,
        vc=vc,
        growth=growth,
        draws=draws,
        scaled_gaussian=scaled,
        gaussian=gaussian,
        rows=_rows_to_show(model.n_examples, points, steps.seed.child(4).generator()),
        mixing=mixing,
        yardstick=yardstick,
        rademacher=rademacher,
        fits=fits,
        plane=plane,
        timed_out=time.timed_out,
    )


class SharedTime:
    """A time limit. A step plans on a fixed part of it, and may take that part of what is left."""

    def __init__(self, time_limit: float | None) -> None:
        self.deadline = Deadline.after(time_limit)
        self._shares: list[Deadline] = []

    @property
    def timed_out(self) -> bool:
        return any(share.has_cut_in for share in self._shares)

    def attempt(self, part: float, *ways: Callable[[Deadline], Any]) -> Any:
        """The result of the first way that works, or else why the last was `OutOfReach`."""
        outcome = NO_TIME
        for way in ways:
            own, last = (self.deadline.share(p) for p in (part, _OVERRUN * part))
            self._shares += [own, last]
            try:
                with Runner(time_limit=last).until_deadline(grace=GRACE_SECONDS):
                    return way(own)
                outcome = NO_TIME
            except (TooLarge, PrecisionError) as error:
                outcome = OutOfReach(str(error))
            except MemoryError:
                outcome = OutOfReach("It ran out of memory.")
        return outcome


class _Steps:
    """Each step seeds itself afresh, so one that is cut short does not change the others."""

    def __init__(self, model: Any, time: SharedTime, seed: Seed, workers: int | None) -> None:
        self.model, self.time, self.seed, self.workers = model, time, seed, workers
        self.core = core_of(model)

    def timed(self, part: float, *ways: Callable[..., Any]) -> Any:
        """The first result from functions that take `time_limit`, `rng` and `workers`."""

        def call(way: Callable[..., Any], deadline: Deadline) -> Any:
            return way(time_limit=deadline, rng=self.seed.generator(), workers=self.workers)

        return self.time.attempt(part, *(partial(call, way) for way in ways))

    def count(self) -> Interval | OutOfReach:
        core = self.core

        def counted(deadline: Deadline) -> Interval:
            return exactly(core.count(_for_exact_work(deadline), Runner(self.workers)))

        def estimated(rtol: float, deadline: Deadline) -> Interval:
            runner = Runner(self.workers).limited_to(deadline.allowance)
            return core.estimate(rtol, 0.95, self.seed.child(0), runner)

        ways = counted, partial(estimated, 0.05), partial(estimated, 0.5)
        return self.time.attempt(0.12, *ways, lambda _: core.count_bounds())

    def draws(self) -> Draws | OutOfReach:
        ways = (
            partial(self._sample, self.core, method, _DRAWS, self.seed.child(1))
            for method in _methods(self.core)
        )
        return self.time.attempt(0.2, *ways)

    def to_compare(self, draws: Draws | OutOfReach, method: str) -> Draws | OutOfReach | None:
        """As many draws by a method to compare with, if the model has it."""
        if method not in (sampler.name for sampler in self.core.samplers):
            return None
        size = len(draws) if isinstance(draws, Draws) else _DRAWS
        way = partial(self._sample, self.core, method, size, self.seed.child(2))
        return self.time.attempt(0.06, way)

    def plane(self, points: RationalMatrix) -> Plane | OutOfReach:
        """On more than two features, this is about the first two that vary."""
        varies = (points.floats != points.floats[0]).any(axis=0)
        features = sorted(np.argsort(~varies, kind="stable")[:2].tolist())

        def way(method: str, deadline: Deadline) -> Plane:
            core = self.core if points.shape[1] == 2 else self.core.on_features(features)
            seed = self.seed.child(3)
            first = self._sample(core, method, _BOUNDARIES, seed.child(0), deadline)
            usual = self._sample(core, "scaled-gaussian", len(first), seed.child(1), None)
            for draws in (first, usual):
                boundary_pieces(draws)  # whatever is slow or fails in drawing them does so here
            return Plane(features=features, draws=[first, usual])

        return self.time.attempt(0.12, *(partial(way, method) for method in _methods(self.core)))

    def near_best(self, own: LabelFit, part: float) -> LabelFit:
        if isinstance(own.fit, OutOfReach):
            return own
        fewest, found = int(own.fit.errors), list[NearBest]()

        def way(deadline: Deadline) -> list[NearBest]:
            options = {"max_work": in_steps(_for_exact_work(deadline))}
            for most in (fewest + more for more in _MORE_ERRORS):
                if found and most >= len(own.target):
                    break
                known = self.model.given(own.target, max_errors=most)
                try:
                    count = known.count(**options, workers=self.workers)
                    rows = known.ambiguous_rows(**options, workers=self.workers).tolist()
                except TooLarge as error:  # its advice is for callers in Python
                    raise TooLarge(
                        "Listing them takes more work than the report allows."
                    ) from error
                found.append(NearBest(max_errors=most, count=count, ambiguous_rows=rows))
            return found

        outcome = self.time.attempt(part, way)
        return replace(own, near=found or outcome)

    def growth(self) -> Any:
        search = partial(growth_curve, self.model)

        def without_search(time_limit: Deadline, **options: Any) -> Any:
            return search(time_limit=0, **options)

        return self.timed(0.2, search, without_search)

    def mixing(self, draws: Draws | OutOfReach) -> Any:
        if isinstance(draws, OutOfReach):
            return NO_DRAWS
        method = "auto" if draws.guarantee.kind == "exact" else draws.guarantee.method
        found = self.timed(0.4, partial(mixing_complexity, self.model, method=method))
        return NO_TIME if not isinstance(found, OutOfReach) and found.draws == 0 else found

    def _sample(
        self, core: Core, method: str, size: int, seed: Seed, deadline: Deadline | None
    ) -> Draws:
        size = min(size, max(_MOST_BITS // core.bits_per_draw, 1))
        runner = Runner(self.workers, time_limit=deadline).share(0.5)
        if (draws := draws_in_time(core, size, method, seed, runner)) is None:
            raise OutOfTime
        return draws


def _for_exact_work(deadline: Deadline) -> Work:
    return min(max(deadline.allowance, 1) / 2, AFFORDABLE / 6)


def _methods(core: Core) -> list[str]:
    """What `"auto"` takes, and should that overrun, the samplers that have at least a floor."""
    return ["auto", *(sampler.name for sampler in core.samplers if sampler.kind == "floor")]


def _rows_to_show(n: int, points: RationalMatrix | None, rng: np.random.Generator) -> np.ndarray:
    """All rows or a random few, sorted along their first principal component."""
    rows = np.sort(rng.choice(n, min(n, MOST_ROWS), replace=False))
    if points is None:
        return rows
    values = np.nan_to_num(points.floats[rows, :_ORDERING_COLUMNS])
    values = values / np.maximum(np.abs(values).max(axis=0), np.finfo(float).tiny)
    values -= values.mean(axis=0)
    values /= np.maximum(values.std(axis=0), 1e-12)
    scores = np.linalg.svd(values, full_matrices=False)[0][:, 0]
    return rows[np.argsort(scores if scores[0] <= 0 else -scores, kind="stable")]
