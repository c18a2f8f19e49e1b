"""Progress bars on a terminal, for tasks that outlast a short delay."""

import logging
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Lock
from time import monotonic
from typing import Any

from seqlabel.cli.logs import logger
from seqlabel.runtime import settings

_DISPLAY_DELAY_SECONDS = 1.0


class _ProgressBars:
    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self._lock = Lock()
        self._display_time = monotonic() + _DISPLAY_DELAY_SECONDS
        self._display: Any = None
        self._tasks: dict[str, Any] = {}

    def __call__(self, task: str, done: float, total: float) -> None:
        if monotonic() < self._display_time:
            return
        with self._lock:
            if self._display is None:
                self._display = self._stack.enter_context(_create_display())
            task_type = task.partition(" ")[0]  # one bar serves all files
            if task_type not in self._tasks:
                self._tasks[task_type] = self._display.add_task("", total=None)
            text = "".join(filter(str.isprintable, task))  # strips terminal escape codes
            self._display.update(
                self._tasks[task_type], total=total or None, completed=done, description=text
            )


def _create_display() -> Any:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    return Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)


@contextmanager
def show_progress_bars() -> Iterator[None]:
    """Display progress inside the context, if standard error is a terminal and --quiet is off."""
    with ExitStack() as stack:
        if sys.stderr.isatty() and logger.isEnabledFor(logging.INFO):
            stack.enter_context(settings(progress=_ProgressBars(stack)))
        yield
