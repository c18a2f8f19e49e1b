"""Run-time settings: the thread count, the block size and the progress callback."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TypeVar

from seqlabel.errors import SeqlabelError

Item = TypeVar("Item")
ProgressCallback = Callable[[str, float, float], None]

MAX_THREAD_COUNT = 1024


@dataclass(frozen=True)
class Settings:
    """The values that `settings` sets. None selects the default."""

    threads: int | None = None
    block: int | None = None
    progress: ProgressCallback = lambda task, done, total: None


_DEFAULT_SETTINGS = Settings()
_current_settings = ContextVar("settings", default=_DEFAULT_SETTINGS)
get_settings = _current_settings.get
"""Return the `Settings` of the current context."""


@contextmanager
def settings(
    *,
    threads: int | None = None,
    block: int | None = None,
    progress: ProgressCallback | None = None,
) -> Iterator[None]:
    """Change how the work inside a `with` statement runs.

    Args:
        threads: The thread count, which never changes a result. By default, all usable cores.
        block: The approximate number of positions that a thread processes at a time.
        progress: Called with a task's name, the amount done and the total.
    """
    if threads is not None and not 1 <= threads <= MAX_THREAD_COUNT:
        raise SeqlabelError(f"threads must be from 1 to {MAX_THREAD_COUNT}, not {threads}")
    outer = get_settings()
    inner = Settings(threads or outer.threads, block or outer.block, progress or outer.progress)
    token = _current_settings.set(inner)
    try:
        yield
    finally:
        _current_settings.reset(token)


@cache
def count_usable_cores() -> int:
    """Return the number of cores that CPU affinity and a container's quota allow this process."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    for names in ["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]:
        with suppress(OSError, ValueError):  # no such control group, or a quota of "max"
            text = " ".join(Path("/sys/fs/cgroup", name).read_text() for name in names)
            quota, period = map(int, text.split())
            if quota > 0:
                count = min(count or 1, -(-quota // period))
    return count or 1


def get_thread_count() -> int:
    """Return the number of threads that the current settings allow."""
    return get_settings().threads or count_usable_cores()


def track_progress(task: str, items: Iterable[Item], total: int) -> Iterator[Item]:
    """Yield `items`, and report each as one of `total` steps of `task`."""
    report_progress = get_settings().progress
    for done, item in enumerate(items, 1):
        report_progress(task, done, total)
        yield item
