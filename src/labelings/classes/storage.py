"""Draws in NPZ files. docs/formats.md describes the layout."""

import dataclasses
import json
import zipfile
from collections.abc import Iterable
from importlib import import_module
from typing import Any

import numpy as np

from labelings.classes.draws import Draws
from labelings.errors import InputError
from labelings.files.atomic import PathLike
from labelings.files.npz import growing_npz
from labelings.results import Guarantee

_VERSION = 1
_MODULES = {
    "Neuron": "neuron",
    "Network": "network",
    "Arrangement": "hyperplanes",
    "FiniteClass": "finite",
}
_HEADINGS = ("format_version", "model", "guarantee", "packed")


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
            **{f"model_{key}": array for key, array in model._to_arrays().items()},
        )


def load(path: PathLike) -> Any:
    """Open draws that `save` or the command's `--output` wrote. Pickles are never run."""
    try:
        with np.load(path, allow_pickle=False) as file:
            arrays = dict(file)
        version, name, guarantee, packed = (arrays.pop(key) for key in _HEADINGS)
        if int(version) > _VERSION:
            raise InputError(f"{path} has format version {version}. Upgrade labelings to open it.")
        kind = getattr(import_module(f"labelings.classes.{_MODULES[str(name)]}"), str(name))
        described = {k[6:]: arrays.pop(k) for k in list(arrays) if k.startswith("model_")}
        model = kind._from_arrays(described)
        if packed.dtype != np.uint8 or packed.shape[1:] != (
            (int(arrays.pop("n_examples")) + 7) // 8,
        ):
            raise ValueError("the labels do not fit the data")
        return model._draws_type(model, packed, Guarantee(**json.loads(str(guarantee))), **arrays)
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is not a file of draws from labelings, or is damaged.") from error
