"""The `labelings` command: parsing and display only.

Modules here import the library inside their commands, so that `--help` stays quick.
"""

import gc
import io
import os
import signal
import sys
import warnings
from typing import Annotated, Any

import typer

import labelings
from labelings.cli.audit import audit
from labelings.cli.capacity import capacity
from labelings.cli.compile import compile_all
from labelings.cli.count import count
from labelings.cli.experiments import conductance, corruption, memory
from labelings.cli.fit import fit, separation
from labelings.cli.multiplicity import multiplicity
from labelings.cli.predict import predict
from labelings.cli.report import report
from labelings.cli.streams import WithMethods, enumerate_all, sample
from labelings.errors import InputError, MissingExtra, PrecisionError, TooLarge

app = typer.Typer(
    help="What can this model do on this data?",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command(cls=WithMethods)(sample)
app.command()(count)
app.command("enumerate")(enumerate_all)
app.command()(fit)
app.command()(multiplicity)
app.command()(predict)
app.command()(separation)
app.command()(capacity)
app.command(cls=WithMethods)(audit)
app.command()(report)
app.command("compile")(compile_all)
experiment = typer.Typer(
    help="Run an experiment after Wu and Santhanam, or Moshkovitz and Tishby.", no_args_is_help=True
)
experiment.command()(conductance)
experiment.command()(memory)
experiment.command()(corruption)
app.add_typer(experiment, name="experiment")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"labelings {labelings.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


class _Interrupted(BaseException):
    """Ctrl-C or a request to terminate, under a name that Typer lets through."""


def main() -> None:
    gc.set_threshold(100_000)  # importing and compiling make many objects, and little garbage
    warnings.showwarning = _show_warning
    if isinstance(sys.stdout, io.TextIOWrapper):  # a column's name may be in any script
        sys.stdout.reconfigure(errors="backslashreplace")
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _interrupt)
    try:
        app()
    except (InputError, TooLarge, PrecisionError, MissingExtra, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except _Interrupted as interrupted:
        print("Interrupted.", file=sys.stderr, flush=True)
        # Partial files are gone by now; a normal exit would wait for threads inside kernels.
        os._exit(128 + interrupted.args[0])
    finally:
        gc.freeze()  # or the interpreter searches all that Numba built for garbage as it exits


def _interrupt(number: int, frame: Any) -> None:
    raise _Interrupted(number)


def _show_warning(message: Any, *args: Any, **kwargs: Any) -> None:
    print(f"Warning: {message}", file=sys.stderr)
