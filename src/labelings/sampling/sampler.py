"""The interface of a sampler. A new one is a subclass, and a line in its model's table."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np

from labelings.parallel import Runner, Seed
from labelings.results import Guarantee
from labelings.work import Work

EXACT = Guarantee(
    kind="exact", method="exact", statement="The draws are independent and exactly uniform."
)
LISTED = Guarantee(
    kind="exact", method="enumerate", statement="The batches hold every labeling exactly once."
)


@dataclass(frozen=True, eq=False)
class Batch:
    """Some draws. Every array, here and in a subclass, has one entry for each draw.

    Weights are found and checked only when they are asked for. A sampler may leave hints for that.

    Attributes:
        packed: The labels, as `np.packbits` gives them.
        flags: Each chamber's ordered basis, which gives a point inside it.
        weights: Floats that are likely to give the labels.
    """

    packed: np.ndarray
    guarantee: Guarantee
    _: KW_ONLY
    flags: np.ndarray | None = None
    weights: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.packed)

    def arrays(self) -> dict[str, Any]:
        """The fields that hold an array, by name."""
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}

    def take(self, which: Any) -> Self:
        return replace(self, **{name: array[which] for name, array in self.arrays().items()})


Subject = TypeVar("Subject")
Drawn = TypeVar("Drawn", bound=Batch, covariant=True)


def concatenated(parts: Sequence[Drawn], size: int | None = None) -> Drawn:
    """The first `size` of the draws in `parts`, with the last part's guarantee."""
    each = [part.arrays() for part in parts]
    whole: dict[str, Any] = {
        name: np.concatenate([arrays[name] for arrays in each])[:size] for name in each[0]
    }
    return replace(parts[-1], **whole)


def task_size(size: int, work_each: Work, longest: Work) -> int:
    """How much of a job for one task: enough to hide its overhead, yet so that workers share it."""
    most = longest / work_each
    return math.ceil(min(most, max(size / 8, most / 5)))


class Sampler(ABC, Generic[Subject, Drawn]):
    """One method of drawing from a `subject`, such as a geometry, in batches of type `Drawn`.

    Its draws and forecasts rest on counted work, and never on the clock. What earlier calls cached
    may spare it a refusal, and changes nothing else.

    Attributes:
        name: What `method=` calls it.
        kind: That of its guarantee.
        summary: Its promise in a few words.
        takes_steps: Whether it is a Markov chain, with `steps=` between two draws.
        sees_near_ties: Whether it can draw labelings that only rounding of the data has made.
    """

    name: ClassVar[str]
    kind: ClassVar[str]
    summary: ClassVar[str]
    takes_steps: ClassVar[bool] = False
    sees_near_ties: ClassVar[bool] = True

    def __init__(self, subject: Subject) -> None:
        self.subject = subject

    @abstractmethod
    def work(self, size: int, runner: Runner) -> Work:
        """The forecast for `size` draws; infinite if they are out of reach."""

    @abstractmethod
    def batches(self, size: int, steps: int | None, seed: Seed, runner: Runner) -> Iterator[Drawn]:
        """`size` draws with replacement. The last batch's guarantee speaks for them all."""

    def is_auto_choice(self, size: int, runner: Runner) -> bool:
        """Whether `"auto"` takes it, if it takes no sampler before it in the table."""
        return False

    def fallback_warning(self) -> str | None:
        """A warning for when `"auto"` has had to take it."""
        return None
