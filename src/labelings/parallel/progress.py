"""Progress on standard error, shown only once work has lasted a while."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

Advance = Callable[[float], None]

_QUIET_SECONDS = 1.5
_SECONDS_BETWEEN_LINES = 10.0


@contextmanager
def track(description: str, total: float | None, show: bool | None) -> Iterator[Advance]:
    """Yield a function to call with each amount of work done.

    A terminal or notebook gets a bar unless `show` is False; a log gets lines if `show` is True.
    """
    interactive = (sys.stderr is not None and sys.stderr.isatty()) or "ipykernel" in sys.modules
    if show is False or (show is None and not interactive):
        yield lambda amount: None
        return
    display = _Display(description, total, interactive)
    try:
        yield display.advance
    finally:
        if display.bar is not None:
            display.bar.stop()


class _Display:
    def __init__(self, description: str, total: float | None, interactive: bool) -> None:
        self.description, self.total, self.interactive = description, total, interactive
        self.done = 0.0
        self.due = time.monotonic() + _QUIET_SECONDS
        self.bar: Any = None

    def advance(self, amount: float) -> None:
        self.done += amount
        if time.monotonic() < self.due:
            return
        if self.interactive:
            self.bar = self.bar or self._start_bar()
            self.bar.update(self.bar.task_ids[0], completed=self.done)
        else:
            state = f"{min(self.done / self.total, 1):.0%}" if self.total else f"{self.done:,.0f}"
            print(f"{self.description}: {state}", file=sys.stderr, flush=True)
            self.due = time.monotonic() + _SECONDS_BETWEEN_LINES

    def _start_bar(self) -> Any:
        from rich.console import Console
        from rich.progress import Progress

        bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
        bar.add_task(self.description, total=self.total)
        bar.start()
        return bar
