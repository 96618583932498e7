"""What a verb gives back: a summary for people or JSON for programs, and files."""

import json
import math
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any, BinaryIO

from labelings.cli.source import Source
from labelings.errors import InputError, escaped

Facts = dict[str, Any]  # what `--json` prints

LIMITS = "value", "low", "high", "kind"


def show(as_json: bool, facts: Facts, lines: list[str]) -> None:
    print(json.dumps(_plain(facts)) if as_json else escaped("\n".join(lines)))


def _plain(value: Any) -> Any:
    """JSON has no arrays, paths or fractions, and null stands for NaN and infinity."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if hasattr(value, "tolist"):
        return _plain(value.tolist())
    if isinstance(value, float | Fraction):
        return float(value) if math.isfinite(value) else None
    return str(value) if isinstance(value, Path) else value


def fields(result: Any, *names: str) -> Facts:
    return {name: getattr(result, name) for name in names}


def interval_facts(interval: Any, *more: str) -> Facts:
    return fields(interval, *LIMITS, "confidence", "note", *more)


def listed(items: Sequence[Any], most: int = 12) -> str:
    more = f", and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(str, items[:most])) + more


def check_output(option: str, path: Path, suffixes: tuple[str, ...], source: Source) -> None:
    is_input = False
    # Comparing the files themselves also catches links, and input redirected from the output.
    with suppress(OSError, ValueError):
        read = os.fstat(sys.stdin.fileno()) if source.file == "-" else os.stat(source.file)
        is_input = os.path.samestat(read, path.stat())
    if is_input:
        raise InputError(f"{option} {path} would replace the input. Name another file.")
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{option} must end in {' or '.join(suffixes)}, unlike {path}.")


@contextmanager
def output_file(
    option: str, path: Path | None, suffixes: tuple[str, ...], source: Source
) -> Iterator[BinaryIO | None]:
    """The file that an option names, if any. Open it before the long work, so as to fail early."""
    from labelings.files.atomic import replacing

    if path is None:
        yield None
        return
    check_output(option, path, suffixes, source)
    with replacing(path) as file:
        yield file


@contextmanager
def plotting(path: Path | None, source: Source) -> Iterator[Callable[..., None]]:
    """A function that saves what `draw(*arguments, ax=, **options)` draws, if there is a path."""
    from labelings.plots.axes import new_figure

    figure: Any = path and new_figure(6.4, 5)
    with output_file("--plot", path, (".png", ".pdf", ".svg"), source) as file:

        def save(draw: Callable[..., Any], *arguments: Any, **options: Any) -> None:
            if path is not None:
                draw(*arguments, ax=figure.subplots(), **options)
                figure.savefig(file, format=path.suffix[1:].lower(), dpi=150)

        yield save
