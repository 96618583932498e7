"""A feed-forward network of threshold neurons on a data set."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from labelings.arrangement.count.estimates import estimate_chambers
from labelings.arrangement.count.whitney import count_chambers
from labelings.arrangement.feasibility import Feasibility, wanted_signs
from labelings.arrangement.geometry import MAX_RANK, Geometry
from labelings.arrangement.near_ties import warn_of_near_ties
from labelings.arrangement.samplers.gaussian import GAUSSIAN
from labelings.arrangement.samplers.uniform import EXACT
from labelings.checks import binary_labels, proportion, whole_number, work_limit
from labelings.errors import InputError, TooLarge, warn
from labelings.exact.rationals import RationalMatrix
from labelings.fitting.search import least_loss, net_pulls
from labelings.models.draws import LISTED
from labelings.models.fits import checked_weights, plain_number
from labelings.models.inputs import column_names, points_of
from labelings.models.model import HypothesisClass
from labelings.models.network_results import NetworkDraws, NetworkFit, NetworkRealization
from labelings.networks.constructions import Staircase, copies_of
from labelings.networks.fits import cheapest, minimal_conflict
from labelings.networks.listing import MAX_WORK, Catalogue, build_catalogue
from labelings.networks.refitting import Search
from labelings.networks.samplers.balanced import BALANCED, BalancedSampler
from labelings.networks.samplers.layerwise import (
    gaussian_draws,
    layerwise_draws,
    layerwise_guarantee,
)
from labelings.networks.shape import Shape
from labelings.parallel import Rng, Runner, Seed, seeded_chunks
from labelings.results import Guarantee, Interval

_QUICK_WORK = 2e8
_AFFORDABLE_TRIALS, _HOPELESS_TRIALS = 1e8, 1e10
_COMMON_RATE = 1e-3
_START_ROUNDS = 10


class Network(HypothesisClass[NetworkDraws]):
    """The labelings of the rows of `X` by a fully connected network with one output.

    Every neuron has a bias, and outputs 1 if its weighted sum is 0 or more, and otherwise 0.

    Args:
        X: As for `Neuron`.
        hidden: The widths of the hidden layers, first to last.
    """

    _methods = ("exact", "balanced", "layerwise", "gaussian")
    _draws_type = NetworkDraws

    def __init__(self, X: Any, hidden: Sequence[int]) -> None:
        if np.ndim(hidden) != 1 or not len(hidden):
            raise InputError(
                f"hidden must list one or more widths, such as [3, 2], not {hidden!r}."
            )
        widths = [whole_number("A hidden layer's width", width, least=1) for width in hidden]
        if max(widths) >= MAX_RANK:
            raise TooLarge(f"A hidden layer must have fewer than {MAX_RANK:,} neurons.")
        points, self._columns = points_of(X), column_names(X)
        self.n_examples, self.n_features = points.shape
        self._geometry = Geometry(points.with_ones())
        self._shape = Shape(self._geometry, (*widths, 1))
        self._staircase = Staircase(self._shape)
        self._catalogue: Catalogue | None = None
        self._balanced: BalancedSampler | None = None

    @property
    def hidden(self) -> list[int]:
        """The widths of the hidden layers."""
        return list(self._shape.widths[:-1])

    def count(
        self,
        *,
        max_work: float | None = MAX_WORK,
        workers: int | None = None,
        executor: Any = None,
        progress: bool | None = None,
    ) -> int:
        """The exact number of labelings. Raises `TooLarge` at once past `max_work` steps."""
        runner, max_work = Runner(workers, executor, progress), work_limit(max_work)
        warn_of_near_ties(self._geometry)
        if self._staircase.gives_everything:
            return 2**self._geometry.n
        if self.hidden[0] == 1:
            return count_chambers(self._geometry, max_work, runner)
        return 2 * len(self._listed(max_work, runner).words)

    def estimate_count(
        self,
        *,
        rtol: float = 0.05,
        confidence: float = 0.95,
        rng: Rng = None,
        workers: int | None = None,
        executor: Any = None,
        progress: bool | None = None,
    ) -> Interval:
        """The count if that is quick, and otherwise lower and upper bounds, which can be far apart.

        `rtol` and `confidence` apply to the count for one first-layer neuron, on which both rest.
        """
        proportion("rtol", rtol), proportion("confidence", confidence)
        with suppress(TooLarge):
            count = self.count(
                max_work=_QUICK_WORK, workers=workers, executor=executor, progress=progress
            )
            return Interval(value=count, low=count, high=count, kind="exact")
        runner = Runner(workers, executor, progress)
        try:
            count = count_chambers(self._geometry, _QUICK_WORK, runner)
            one = Interval(value=count, low=count, high=count, kind="certified")
        except TooLarge:
            one = estimate_chambers(self._geometry, rtol, confidence, Seed.of(rng), runner)
        low = max(one.low, self._staircase.count)
        high = max(one.high if self.hidden[0] == 1 else self._shape.most_labelings(one.high), low)
        return Interval(
            value=math.isqrt(low * high),
            low=low,
            high=high,
            kind="certified" if one.kind == "exact" else one.kind,
            confidence=one.confidence,
            note="Only the limits are known; the value is their geometric mean.",
        )

    def enumerate(
        self,
        *,
        max_work: float | None = MAX_WORK,
        workers: int | None = None,
        executor: Any = None,
        progress: bool | None = None,
    ) -> Iterator[NetworkDraws]:
        """Every labeling once, in batches. They are first found, and held, as `count` does."""
        warn_of_near_ties(self._geometry)
        n, block = self._geometry.n, self._block
        if self._staircase.gives_everything:
            numbers = (range(k, min(k + block, 2**n)) for k in range(0, 2**n, block))
            return (
                self._any(np.array(k)[:, None] >> np.arange(n) & 1 > 0, LISTED) for k in numbers
            )
        catalogue = self._listed(work_limit(max_work), Runner(workers, executor, progress))
        total = 2 * len(catalogue.words)
        places = (np.arange(k, min(k + block, total)) for k in range(0, total, block))
        return (self._from_catalogue(catalogue, which, LISTED) for which in places)

    def realize(
        self,
        y: Any,
        *,
        positive: Any = None,
        size: int = 10_000,
        time_limit: float | None = 60,
        rng: Rng = None,
        workers: int | None = None,
        executor: Any = None,
        progress: bool | None = None,
    ) -> NetworkRealization:
        """Weights that give `y`, or rows that prove that none exist, or else undecided.

        A network too large to list is searched as by `best_fit`.
        """
        labels, geometry = binary_labels(y, self.n_examples, positive), self._geometry
        signs, conflict = wanted_signs(geometry, labels)
        if conflict is not None:
            return NetworkRealization(realizable=False, conflict=conflict)
        rows = Feasibility(geometry).conflict(signs)
        if rows is None:
            witness = self._draws_of(copies_of(signs[None] > 0, self._shape), LISTED)
            return NetworkRealization(realizable=True, _witness=witness)
        if self.hidden[0] > 1:
            running = Runner(workers, executor, progress).options
            fit = self.best_fit(labels, size=size, time_limit=time_limit, rng=rng, **running)
            if fit.errors == 0:
                return NetworkRealization(realizable=True, _witness=fit._witness)
            if self._catalogue is None:
                return NetworkRealization(realizable=None, confidence=fit.confidence)
            rows = minimal_conflict(self._catalogue, signs > 0)
        return NetworkRealization(realizable=False, conflict=np.sort(geometry.source[rows]))

    def best_fit(
        self,
        y: Any,
        *,
        positive: Any = None,
        sample_weight: Any = None,
        size: int = 10_000,
        time_limit: float | None = 60,
        rng: Rng = None,
        workers: int | None = None,
        executor: Any = None,
        progress: bool | None = None,
    ) -> NetworkFit:
        """The network with the fewest errors on `y`: proved if it is small enough to list.

        Otherwise a heuristic search examines `size` layerwise draws, within `time_limit` seconds,
        and the result says what confidence they bought.
        """
        labels, geometry = binary_labels(y, self.n_examples, positive), self._geometry
        costs, unit = checked_weights(sample_weight, self.n_examples)
        size = whole_number("size", size)
        runner, seed = Runner(workers, executor, progress, time_limit), Seed.of(rng)
        pulls, bound = net_pulls(geometry, labels, costs)

        def result(draw: NetworkDraws, bound: int | None, **search: Any) -> NetworkFit:
            cost = costs[draw.labels[0] != labels].sum()
            proved = bound is None or bound == cost
            return NetworkFit(
                errors=plain_number(cost, unit),
                lower_bound=plain_number(cost if bound is None else bound, unit),
                labels=draw.labels[0],
                _witness=draw,
                **({} if proved else search),
            )

        if (activations := self._staircase.activations((pulls > 0)[None])) is not None:
            return result(self._draws_of(activations, LISTED), None)
        if self.hidden[0] > 1:
            with suppress(TooLarge):
                return result(
                    self._draws_of(cheapest(self._listed(_QUICK_WORK, runner), pulls), LISTED), None
                )
        rounds = None if self.hidden[0] == 1 else _START_ROUNDS
        fitted, neuron_bound = least_loss(geometry, labels, costs, runner, rounds=rounds)
        start = self._draws_of(copies_of(fitted[None, geometry.source], self._shape), LISTED)
        if self.hidden[0] == 1:
            return result(start, neuron_bound, confidence=0.0)
        search = Search(self._shape, labels, costs, runner.deadline, start._carried)
        search.run(size, bound, seed, runner)
        best = self._wrap(search.best, LISTED)
        return result(best, bound, confidence=search.confidence, draws=search.draws)

    def __repr__(self) -> str:
        widths = "-".join(map(str, [self.n_features, *self.hidden, 1]))
        return f"<Network {widths} on {self.n_examples} rows>"

    def _choose_method(self, size: int, runner: Runner) -> str:
        if self._staircase.gives_everything:
            return "exact"
        with suppress(TooLarge):
            self._listed(_QUICK_WORK, runner)
            return "exact"
        with suppress(TooLarge):
            self._balanced_sampler(size, _AFFORDABLE_TRIALS, runner)
            return "balanced"
        warn(
            "Methods 'exact' and 'balanced' are out of reach here, so these draws use 'layerwise'. "
            + str(layerwise_guarantee(self._shape))
        )
        return "layerwise"

    def _batches(
        self, size: int, method: str, steps: int | None, seed: Seed, runner: Runner
    ) -> Iterator[NetworkDraws]:
        shape = self._shape
        if method == "gaussian":
            return (self._wrap(c, GAUSSIAN) for c in gaussian_draws(shape, size, seed, runner))
        warn_of_near_ties(self._geometry)
        if method == "layerwise":
            guarantee = layerwise_guarantee(shape)
            return (self._wrap(c, guarantee) for c in layerwise_draws(shape, size, seed, runner))
        if method == "balanced":
            sampler = self._balanced_sampler(size, _HOPELESS_TRIALS, runner)
            guarantee = replace(BALANCED, log10_growth_bound=shape.log10_growth_bound)
            return (self._draws_of(a, guarantee) for a in sampler.draws(size, seed, runner))
        chunks = ((k, child.generator()) for k, child in seeded_chunks(size, self._block, seed))
        if self._staircase.gives_everything:
            return (self._any(rng.random((k, self._geometry.n)) < 0.5, EXACT) for k, rng in chunks)
        catalogue = self._listed(MAX_WORK, runner)
        total = 2 * len(catalogue.words)
        return (
            self._from_catalogue(catalogue, rng.integers(total, size=k), EXACT) for k, rng in chunks
        )

    def _count_if_below(self, size: int, runner: Runner) -> int | None:
        with suppress(TooLarge):
            if size > self._staircase.count and (count := self.count(max_work=_QUICK_WORK)) < size:
                return count
        return None

    def _listed(self, max_work: float | None, runner: Runner) -> Catalogue:
        if self._catalogue is None:
            self._catalogue = build_catalogue(self._shape, max_work, runner)
        return self._catalogue

    def _balanced_sampler(self, size: int, most_trials: float, runner: Runner) -> BalancedSampler:
        sampler = self._balanced = self._balanced or BalancedSampler.build(self._shape, runner)
        if sampler.rate < _COMMON_RATE and sampler.trials_for(size) > most_trials:
            raise TooLarge(
                f"'balanced' kept a share {sampler.rate:.1g} of its trials on this network, too "
                f"few to finish {size:,} draws. Use method 'layerwise'."
            )
        return sampler

    @property
    def _block(self) -> int:
        return math.ceil(2**22 / (sum(self._shape.widths) * self.n_examples))

    def _from_catalogue(
        self, catalogue: Catalogue, which: np.ndarray, law: Guarantee
    ) -> NetworkDraws:
        """Labeling `2 i` is the catalogue's number `i`, and `2 i + 1` is its negative."""
        activations = catalogue.activations(which >> 1)
        activations[:, -1] ^= (which & 1 > 0)[:, None]
        return self._draws_of(activations, law)

    def _any(self, labels: np.ndarray, law: Guarantee) -> NetworkDraws:
        return self._draws_of(self._staircase.activations(labels), law)

    def _draws_of(self, on_distinct_rows: Any, law: Guarantee) -> NetworkDraws:
        activations = np.packbits(np.take(on_distinct_rows, self._geometry.row_of, axis=2), axis=2)
        return self._wrap({"activations": activations}, law)

    def _wrap(self, carried: dict[str, np.ndarray], law: Guarantee) -> NetworkDraws:
        return NetworkDraws(self, carried["activations"][:, -1].copy(), law, **carried)

    @property
    def _points(self) -> RationalMatrix:
        return self._geometry.matrix.columns(slice(self.n_features))

    def _restrict(self, rows: Any) -> "Network":
        return Network(self._points.take(rows), self.hidden)

    def _to_arrays(self) -> dict[str, np.ndarray]:
        return {**self._points.to_arrays(), "hidden": np.array(self.hidden)}

    @classmethod
    def _from_arrays(cls, arrays: Any) -> "Network":
        return cls(RationalMatrix.from_arrays(arrays), arrays["hidden"].tolist())
