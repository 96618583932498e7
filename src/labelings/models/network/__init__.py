"""A feed-forward network of threshold neurons on a data set."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any, cast

from labelings.checks import work_limit
from labelings.errors import warn
from labelings.files.atomic import PathLike
from labelings.models.inputs import column_names, points_of, require_rational
from labelings.models.model import Model
from labelings.models.network.core import NetworkCore, checked_widths
from labelings.models.network.results import NetworkDraws, NetworkFit, NetworkRealization
from labelings.networks.listing import MAX_WORK
from labelings.parallel import Runner
from labelings.results import Bounds, Interval


class Network(Model[NetworkDraws, NetworkRealization, NetworkFit]):
    """The labelings of the rows of `X` by a fully connected network with one output.

    Every neuron has a bias, and outputs 1 if its weighted sum is 0 or more, and otherwise 0.

    Args:
        X: As for `Neuron`.
        hidden: The widths of the hidden layers, first to last.

    Attributes:
        n_examples: The number of rows.
        n_features: The number of columns.

    Example:
        >>> lb.Network(lb.families.cube_points(2), hidden=[2]).count()
        16
    """

    _core: NetworkCore

    def __init__(self, X: Any, hidden: Sequence[int]) -> None:
        widths = checked_widths(hidden)
        with Runner().track("Preparing the data"):
            self._core = NetworkCore(require_rational(points_of(X), "Network"), widths)
        self._core.columns, self.n_features = column_names(X), self._core.n_features

    @property
    def hidden(self) -> list[int]:
        """The widths of the hidden layers."""
        return list(self._core.hidden)

    def count(
        self,
        *,
        max_work: float | None = MAX_WORK,
        checkpoint: PathLike | None = None,
        memory: float | None = None,
        workers: int | None = None,
        executor: Any = None,
        progress: bool | None = None,
    ) -> int:
        """The exact number of labelings, by listing them, which takes no `checkpoint`.

        Raises `TooLarge` at once past `max_work` steps.
        """
        options = Runner(workers, executor, progress).options
        return super().count(max_work=max_work, checkpoint=checkpoint, memory=memory, **options)

    def enumerate(
        self,
        *,
        max_work: float | None = MAX_WORK,
        workers: int | None = None,
        executor: Any = None,
        progress: bool | None = None,
    ) -> Iterator[NetworkDraws]:
        """Every labeling once, in batches. They are first found, and held, as `count` does."""
        runner = Runner(workers, executor, progress)
        with runner.track("Listing"):
            return cast(Iterator[NetworkDraws], self._core.listing(work_limit(max_work), runner))

    def _check_precision(self, count: Interval, rtol: float) -> None:
        reach = max(count.value - count.low, count.high - count.value)
        if not isinstance(count, Bounds) and reach > Fraction(rtol) * count.value:
            warn(f"An estimate within ±{rtol:.2%} is out of reach here, so this one is wider.")

    def __repr__(self) -> str:
        widths = "-".join(map(str, [self.n_features, *self.hidden, 1]))
        return f"<Network {widths} on {self.n_examples} rows>"
