"""Opening the files of draws, of any format version so far."""

import json
from typing import Any

import numpy as np

from labelings.checks import file_path
from labelings.errors import InputError, TooLarge
from labelings.files.atomic import PathLike
from labelings.files.npz import read_npz
from labelings.models.arrangement.core import ArrangementCore
from labelings.models.core import BaseCore
from labelings.models.draws import Draws
from labelings.models.network.core import NetworkCore
from labelings.models.neuron.core import NeuronCore
from labelings.models.neuron.signed import SignedCore
from labelings.models.table import TableCore
from labelings.results import Guarantee

_CORES: dict[str, type[BaseCore]] = {
    core.stored_name: core
    for core in (NeuronCore, SignedCore, ArrangementCore, NetworkCore, TableCore)
}
FORMAT_VERSION = max(core.format_version for core in _CORES.values())
_HEADINGS = ("model", "guarantee", "packed", "n_examples")


class _NoSuchFile(InputError, FileNotFoundError):
    pass


def load(path: PathLike) -> Any:
    """Open draws that `save` or the command's `--output` wrote. Pickles are never run.

    Example:
        >>> lb.families.braid(3).sample(5, rng=0).save("regions.npz")
        >>> lb.load("regions.npz").signs.shape
        (5, 3)
    """
    path = file_path("path", path)
    try:
        file = path.open("rb")
    except OSError as error:
        kind = _NoSuchFile if isinstance(error, FileNotFoundError) else InputError
        raise kind(f"Cannot read {path}: {error.strerror}.") from error
    try:
        with file:
            arrays = read_npz(file)
        if (version := int(arrays.pop("format_version"))) > FORMAT_VERSION:
            raise InputError(f"{path} has format version {version}. Upgrade labelings to open it.")
        name, guarantee, packed, _ = (arrays.pop(key) for key in _HEADINGS)
        described = {k[6:]: arrays.pop(k) for k in list(arrays) if k.startswith("model_")}
        core = _CORES[str(name)].from_arrays(described)
        core.columns = arrays.pop("columns", np.empty(0)).tolist()
        law = Guarantee(**json.loads(str(guarantee)))
        draws = core.draws_type(core, core.draws_type._restored(packed, law, arrays))
        _check_shapes(draws, arrays)
        return draws
    except (InputError, TooLarge):
        raise
    except MemoryError as error:
        raise TooLarge(f"{path} declares more than memory can hold. {error}") from None
    except Exception as error:  # ZIP, NumPy and JSON have a dozen ways to refuse damaged bytes
        raise InputError(f"{path} is not a file of draws from labelings, or is damaged.") from error


def _check_shapes(draws: Draws, stored: dict[str, np.ndarray]) -> None:
    """Kernels do not check their indices, so no array of the wrong shape may reach them."""
    shapes = {**draws._stored_shapes(), "packed": ((draws._core.n + 7) // 8,)}
    for name, array in {**stored, "packed": draws.packed}.items():
        if array.shape != (len(draws), *shapes[name]) or draws.packed.dtype != np.uint8:
            raise ValueError(f"{name} does not fit the data")
