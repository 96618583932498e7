"""Draws in NPZ files. docs/formats.md describes the layout."""

import dataclasses
import json
import zipfile
import zlib
from collections.abc import Iterable
from importlib import import_module
from typing import Any

import numpy as np

from labelings.errors import InputError
from labelings.files.atomic import PathLike
from labelings.files.npz import growing_npz
from labelings.models.draws import Draws
from labelings.results import Guarantee

_VERSION = 1
_MODULES = {
    "Neuron": "neuron",
    "Network": "network",
    "Arrangement": "arrangement",
    "FiniteClass": "finite",
}
_HEADINGS = ("model", "guarantee", "packed", "n_examples")


def save(path: PathLike, batches: Iterable[Draws], *, weights: bool) -> None:
    """Write one or more batches of draws from one model, holding only one in memory."""
    with growing_npz(path) as archive:
        for batch in batches:
            archive.append(packed=batch.packed, **batch._stored(weights))
        model = batch._model
        name = next(c.__name__ for c in type(model).__mro__ if c.__name__ in _MODULES)
        archive.add(
            format_version=np.array(_VERSION),
            model=np.array(name),
            guarantee=np.array(json.dumps(dataclasses.asdict(batch.guarantee))),
            n_examples=np.array(model.n_examples),
            columns=np.array(model._columns, str),
            **{f"model_{key}": array for key, array in model._to_arrays().items()},
        )


def load(path: PathLike) -> Any:
    """Open draws that `save` or the command's `--output` wrote. Pickles are never run."""
    try:
        with np.load(path, allow_pickle=False) as file:
            arrays = dict(file)
        if (version := int(arrays.pop("format_version"))) > _VERSION:
            raise InputError(f"{path} has format version {version}. Upgrade labelings to open it.")
        name, guarantee, packed, _ = (arrays.pop(key) for key in _HEADINGS)
        kind = getattr(import_module(f"labelings.models.{_MODULES[str(name)]}"), str(name))
        described = {k[6:]: arrays.pop(k) for k in list(arrays) if k.startswith("model_")}
        model = kind._from_arrays(described)
        model._columns = arrays.pop("columns", np.empty(0)).tolist()
        draws = model._draws_type(model, packed, Guarantee(**json.loads(str(guarantee))), **arrays)
        _check_shapes(draws)
        return draws
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} is not a file of draws from labelings, or is damaged.") from error


def _check_shapes(draws: Draws) -> None:
    """Kernels do not check their indices, so no array of the wrong shape may reach them."""
    shapes = {**draws._stored_shapes(), "packed": ((draws._model.n_examples + 7) // 8,)}
    for name, array in {**draws._carried, "packed": draws.packed}.items():
        if array.shape != (len(draws), *shapes[name]) or draws.packed.dtype != np.uint8:
            raise ValueError(f"{name} does not fit the data")
