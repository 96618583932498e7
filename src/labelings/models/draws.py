"""A set of labelings, as `sample` and `enumerate` return it, and as a file holds it."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from functools import cached_property
from typing import Any, ClassVar, Protocol, Self

import numpy as np

from labelings.checks import convertible, file_path, fits_in_memory, refuse_masked, shown
from labelings.errors import InputError
from labelings.exact.rationals import RationalMatrix
from labelings.files.atomic import PathLike
from labelings.files.npz import growing_npz
from labelings.results import Displayed, Guarantee, plural
from labelings.sampling.sampler import Batch


class Origin(Protocol):
    """What all draws need of their model. `models.core.BaseCore` describes these members."""

    stored_name: ClassVar[str]
    format_version: ClassVar[int]
    n: int
    columns: Sequence[str]

    @property
    def points(self) -> RationalMatrix | None: ...

    def to_arrays(self) -> dict[str, np.ndarray]: ...


class _NoSuchDraw(InputError, IndexError):
    pass


class Draws(Displayed):
    """Labelings of the same `n` rows, with the law that they follow.

    They come from `sample`, `enumerate` and `load`. The constructor is internal.

    Example:
        >>> neuron = lb.Neuron([[0, 0], [0, 1], [1, 0], [1, 1]])
        >>> draws = neuron.sample(100, rng=0)
        >>> len(draws[:10]), draws.packed.shape
        (10, (100, 1))
    """

    def __init__(self, core: Origin, batch: Batch) -> None:
        self._core, self._batch = core, batch

    @property
    def packed(self) -> np.ndarray:
        """The labels as `np.packbits(labels, axis=1)`."""
        return self._batch.packed

    @property
    def guarantee(self) -> Guarantee:
        """What the method promises."""
        return self._batch.guarantee

    @guarantee.setter
    def guarantee(self, guarantee: Guarantee) -> None:
        self._batch = replace(self._batch, guarantee=guarantee)

    @cached_property
    def labels(self) -> np.ndarray:
        """One row of bools for each draw, in the order of the data's rows."""
        n = self._core.n
        fits_in_memory("The unpacked labels", len(self) * n, "Use .packed, or take a slice.")
        return np.unpackbits(self.packed, axis=1, count=n).view(bool)

    def save(self, path: PathLike) -> None:
        """Write an NPZ file that `labelings.load` opens.

        Example:
            >>> lb.families.braid(3).sample(5, rng=0).save("regions.npz")
        """
        if file_path("path", path).suffix.lower() not in ("", ".npz"):
            raise InputError(f"Draws are saved as NPZ, so {path} must end in .npz.")
        save(path, [self], weights=True)

    def _stored(self, weights: bool) -> dict[str, np.ndarray]:
        """The arrays that a file keeps beside the labels, by their names there."""
        return {}

    @staticmethod
    def _restored(packed: np.ndarray, guarantee: Guarantee, stored: dict[str, np.ndarray]) -> Batch:
        """The batch that `_stored` came from."""
        return Batch(packed, guarantee)

    def _stored_shapes(self) -> dict[str, tuple[int, ...]]:
        """The shape, for one draw, of each array that a file may keep."""
        return {}

    def __len__(self) -> int:
        return len(self.packed)

    def __getitem__(self, which: Any) -> Self:
        """The draws that an index, a slice, a list or a mask picks.

        A list or a mask may repeat draws, or depend on their labels, so it keeps no promise.
        """
        refuse_masked("The index", which)
        is_single = isinstance(which, int | np.integer) and not isinstance(which, bool)
        try:
            if is_single or isinstance(which, slice):
                part = self._take([which] if is_single else which)
                part.guarantee = _of_a_part(self.guarantee, len(part), len(self))
                return part
            picks = np.arange(len(self))[convertible(which)]
        except (IndexError, OverflowError) as error:  # iteration ends at an IndexError
            raise _NoSuchDraw(f"Cannot pick from {len(self):,} draws: {error}.") from error
        except (TypeError, ValueError) as error:
            raise InputError(f"Cannot pick draws by {shown(which)}.") from error
        if picks.ndim != 1:
            raise InputError("Pick draws by an index, a slice, or a flat list or mask.")
        part = self._take(picks)
        part.guarantee = _picked(self.guarantee)
        return part

    def _take(self, which: Any) -> Self:
        return type(self)(self._core, self._batch.take(which))

    def _one(self, i: Any) -> Self:
        if not isinstance(i, int | np.integer) or not -len(self) <= i < len(self):
            raise _NoSuchDraw(f"There is no draw {shown(i)} among {len(self):,}.")
        return self._take([int(i)])

    def __str__(self) -> str:
        return f"{plural(len(self), 'labeling')} of {plural(self._core.n, 'row')}. {self.guarantee}"

    def __repr__(self) -> str:
        return (
            f"<{type(self).__name__}: {len(self)} × {self._core.n}, "
            f"method={self.guarantee.method!r}, guarantee={self.guarantee.kind!r}>"
        )


def _of_a_part(law: Guarantee, size: int, whole: int) -> Guarantee:
    """Independent draws keep their law. A list's claim, and a chain's figures, are the whole's."""
    if size == whole or (law.method != "enumerate" and law.ess is None):
        return law
    part = "These are part of a longer run, of which this holds: "
    ess = None if law.ess is None else law.ess * size / whole
    return replace(law, statement=part + law.statement.removeprefix(part), ess=ess)


def _picked(law: Guarantee) -> Guarantee:
    if law.method == "picked":
        return law
    statement = (
        f"These were picked from among those of method {law.method!r}, and follow no known law."
    )
    return Guarantee(kind="biased", method="picked", statement=statement)


def save(path: PathLike, batches: Iterable[Draws], *, weights: bool) -> None:
    """Write draws from one model, with one batch in memory. docs/formats.md has the layout."""
    with growing_npz(path) as archive:
        for draws in batches:
            archive.append(packed=draws.packed, **draws._stored(weights))
        core = draws._core
        archive.add(
            format_version=np.array(core.format_version),
            model=np.array(core.stored_name),
            guarantee=np.array(json.dumps(asdict(draws.guarantee))),
            n_examples=np.array(core.n),
            columns=np.array(core.columns, str),
            **{f"model_{key}": array for key, array in core.to_arrays().items()},
        )


def join(batches: Iterable[Draws], size: int) -> Draws:
    """One set of draws from batches that hold `size` in all, with the last one's guarantee."""
    whole: dict[str, Any] = {}
    filled = 0
    for draws in batches:
        arrays = draws._batch.arrays()
        if len(draws) == size:
            whole = arrays
            continue
        whole = whole or {name: _room_for(array, size) for name, array in arrays.items()}
        for name, array in arrays.items():
            whole[name][filled : filled + len(draws)] = array
        filled += len(draws)
    return type(draws)(draws._core, replace(draws._batch, **whole))


def _room_for(array: np.ndarray, size: int) -> np.ndarray:
    shape = array.shape[1:]
    fits_in_memory(
        f"{size:,} draws",
        size * array.itemsize * float(np.prod(shape)),
        "Ask for fewer at a time, or stream them to a file with labelings sample --output.",
    )
    return np.empty((size, *shape), array.dtype)
