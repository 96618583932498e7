"""The options that several verbs share, and what every verb does before its own work."""

import dataclasses
import functools
import inspect
import secrets
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from labelings.errors import import_extra

SeedOption = Annotated[
    int | None, Option("--seed", min=0, help="Fixes the result, whatever the workers.")
]
Workers = Annotated[int | None, Option(min=1, help="Threads to use.  [default: all cores]")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object in place of the summary.")]
Positive = Annotated[
    list[str] | None,
    Option(metavar="A,B", help="The labels that mean 1, unless they are 0/1 or ±1."),
]
TimeLimit = Annotated[
    float, Option(min=0, metavar="SECONDS", help="Stop after this, with the best found so far.")
]
Plot = Annotated[
    Path | None, Option(metavar="FILE", help="Draw the answer in a .png, .pdf or .svg file.")
]

_COMPILING = "Compiling for this machine; later runs skip this. See also: labelings compile."


def verb(command: Callable[..., None]) -> Callable[..., None]:
    """Prepare a command for Typer.

    A parameter whose type is a dataclass turns into that class's fields, so that verbs can share a
    group of options. The command also shows progress, and says when it waits for the compiler.
    """
    parameters = inspect.signature(command).parameters
    groups = {n: p.annotation for n, p in parameters.items() if _is_group(p.annotation)}
    flat = [p for name, p in parameters.items() if name not in groups]
    for group in groups.values():
        flat += inspect.signature(group).parameters.values()

    @functools.wraps(command)
    def run(**values: Any) -> None:
        from labelings.parallel import Runner

        for name, group in groups.items():
            values[name] = group(**{f.name: values.pop(f.name) for f in dataclasses.fields(group)})
        with _long_integers(), _announcing_compiler(), Runner(progress=True).track("Working"):
            command(**values)

    keywords = [p.replace(kind=p.KEYWORD_ONLY) for p in flat]
    vars(run)["__signature__"] = inspect.Signature(keywords)
    run.__annotations__ = {p.name: p.annotation for p in flat}
    return run


def _is_group(annotation: Any) -> bool:
    return isinstance(annotation, type) and dataclasses.is_dataclass(annotation)


@contextmanager
def _long_integers() -> Iterator[None]:
    """Exact counts and weights can have more digits than Python will write out by default."""
    limit = sys.get_int_max_str_digits()
    sys.set_int_max_str_digits(0)
    try:
        yield
    finally:
        sys.set_int_max_str_digits(limit)


def _announcing_compiler() -> AbstractContextManager[Any]:
    from numba.core import event

    class Announcer(event.Listener):
        announced = False

        def on_start(self, _: Any) -> None:
            if not self.announced:
                self.announced = True
                print(_COMPILING, file=sys.stderr)

        def on_end(self, _: Any) -> None:
            pass

    return event.install_listener("numba:compile", Announcer())


def connected(scheduler: str | None) -> AbstractContextManager[Any]:
    """The executor that `--scheduler` names, or None."""
    if scheduler is None:
        return nullcontext()
    return import_extra("distributed", "dask").Client(scheduler, timeout=10)


def seed_or_new(seed: int | None) -> int:
    """For a verb that prints its seed, so that the run can be repeated."""
    return secrets.randbelow(10**9) if seed is None else seed
