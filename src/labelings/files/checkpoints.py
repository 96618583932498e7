"""The state of a long job in a JSON file, so that it can resume after a kill."""

import hashlib
import json
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

from labelings.checks import file_path
from labelings.errors import InputError
from labelings.files.atomic import PathLike, replacing

_FORMAT, _VERSION = "labelings checkpoint", 2
_SECONDS_BETWEEN_SAVES = 1.0
_WORK_PER_SAVE = 20  # a large state is saved less often


def _digest(state: Any) -> str:
    """A changed digit would otherwise give a wrong count that is called exact."""
    return hashlib.sha256(json.dumps(state, sort_keys=True).encode()).hexdigest()


class Checkpoint:
    """Holds `state`: the one saved at `path` for the same job, or else `fresh`.

    The state is a list, whose items are replaced and never changed in place.
    As a context manager it saves on entry, which finds a bad path early, and on any exit.
    """

    def __init__(self, path: PathLike | None, job: Callable[[], str], fresh: list[Any]) -> None:
        self.path, self.state, self.due = path, fresh, 0.0
        self.written: list[Any] | None = None
        if path is not None:
            self.path, self.job = file_path("checkpoint", path), job()
            if os.path.isfile(self.path):
                self.state = self._read(self.path)

    def _read(self, path: Path) -> Any:
        try:
            saved = json.loads(path.read_bytes())
            name, version, job, state = (saved[k] for k in ("format", "version", "job", "state"))
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from error
        except (ValueError, KeyError, TypeError, RecursionError):
            name = None
        if name != _FORMAT:
            raise InputError(f"{path} exists and is not a checkpoint. Name another file.")
        if version not in range(1, _VERSION + 1):
            raise InputError(f"{path} has format version {version}. Upgrade labelings to use it.")
        if job != self.job:
            raise InputError(f"{path} is the checkpoint of other data. Name another file.")
        if saved.get("digest") != _digest(state):
            raise InputError(f"{path} was changed or damaged. Delete it to start again.")
        return state

    @property
    def is_due(self) -> bool:
        return self.path is not None and time.monotonic() >= self.due

    def save_if_due(self) -> None:
        if self.path is not None and self.is_due and self.state != self.written:
            # Noted first, so that Ctrl-C in a long save does not begin it again.
            started, self.written = time.monotonic(), list(self.state)
            saved = {"format": _FORMAT, "version": _VERSION, "job": self.job, "state": self.state}
            saved["digest"] = _digest(self.state)
            with replacing(self.path) as file:
                file.write(json.dumps(saved).encode())
            ended = time.monotonic()
            self.due = ended + max(_SECONDS_BETWEEN_SAVES, _WORK_PER_SAVE * (ended - started))

    def __enter__(self) -> Self:
        self.save_if_due()
        return self

    def __exit__(self, *exception: object) -> None:
        self.due = 0.0
        self.save_if_due()
