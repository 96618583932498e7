"""A set of labelings, as `sample` and `enumerate` return it."""

import copy
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from labelings.checks import fits_in_memory
from labelings.errors import InputError
from labelings.files.atomic import PathLike
from labelings.results import Displayed, Guarantee

LISTED = Guarantee(
    kind="exact", method="enumerate", statement="The batches hold every labeling exactly once."
)


class Draws(Displayed):
    """Labelings of the same `n` rows, with the law that they follow.

    They come from `sample`, `enumerate` and `load`. The constructor is internal.

    Attributes:
        packed: The labels as `np.packbits(labels, axis=1)`.
        guarantee: What the method promises.
    """

    def __init__(
        self, model: Any, packed: np.ndarray, guarantee: Guarantee, **carried: np.ndarray
    ) -> None:
        self.packed = packed
        self.guarantee = guarantee
        self._model = model
        self._carried = carried  # further arrays with one entry for each draw

    @cached_property
    def labels(self) -> np.ndarray:
        """One row of bools for each draw, in the order of the data's rows."""
        n = self._model.n_examples
        fits_in_memory("The unpacked labels", len(self) * n, "Use .packed, or take a slice.")
        return np.unpackbits(self.packed, axis=1, count=n).view(bool)

    def save(self, path: PathLike) -> None:
        """Write an NPZ file that `labelings.load` opens."""
        from labelings.models.storage import save

        if Path(path).suffix.lower() not in ("", ".npz"):
            raise InputError(f"Draws are saved as NPZ, so {path} must end in .npz.")
        save(path, [self], weights=True)

    def _stored(self, weights: bool) -> dict[str, np.ndarray]:
        """The carried arrays that a file keeps."""
        return self._carried

    def _stored_shapes(self) -> dict[str, tuple[int, ...]]:
        """The shape, for one draw, of each array that a file may keep."""
        return {}

    def __len__(self) -> int:
        return len(self.packed)

    def __getitem__(self, which: Any) -> Self:
        """The draws that an index, a slice or a mask picks."""
        if isinstance(which, int | np.integer):
            which = [which]
        carried = {name: array[which] for name, array in self._carried.items()}
        return type(self)(self._model, self.packed[which], self.guarantee, **carried)

    def __str__(self) -> str:
        return f"{len(self):,} labelings of {self._model.n_examples:,} rows. {self.guarantee}"

    def __repr__(self) -> str:
        return (
            f"<{type(self).__name__}: {len(self)} × {self._model.n_examples}, "
            f"method={self.guarantee.method!r}, guarantee={self.guarantee.kind!r}>"
        )


def join(batches: Iterable[Any], size: int) -> Any:
    """One set of draws from batches that hold `size` in all, with the last one's guarantee."""
    whole, filled = None, 0
    for batch in batches:
        if len(batch) == size:
            whole = batch
            continue
        if whole is None:
            whole = copy.copy(batch)
            whole.packed = _room_for(batch.packed, size)
            whole._carried = {name: _room_for(a, size) for name, a in batch._carried.items()}
        place = slice(filled, filled + len(batch))
        whole.packed[place] = batch.packed
        for name, array in batch._carried.items():
            whole._carried[name][place] = array
        whole.guarantee, filled = batch.guarantee, place.stop
    return whole


def _room_for(array: np.ndarray, size: int) -> np.ndarray:
    shape = array.shape[1:]
    fits_in_memory(
        f"{size:,} draws",
        size * array.itemsize * float(np.prod(shape)),
        "Ask for fewer at a time, or stream them to a file with labelings sample --output.",
    )
    return np.empty((size, *shape), array.dtype)
