"""Timing and Markdown output for all benchmarks.

Run as a script, it executes its arguments and prints their seconds and peak megabytes to stderr.
"""

import os
import subprocess
import sys
import time
from collections import namedtuple
from pathlib import Path

SEQLABEL_COMMAND = [str(Path(sys.executable).with_name("seqlabel"))]
_MAX_CALL_COUNT = 2000
_MAX_REPEATED_SECONDS = 5

CallTiming = namedtuple("CallTiming", "seconds result")
ProcessTiming = namedtuple("ProcessTiming", "seconds megabytes output")


def time_call(function, budget_seconds=1.0, min_call_count=2):
    """Return the shortest time of repeated calls of `function`, and the last call's result.

    The first call may compile. A call that takes over five seconds is not repeated.
    """
    durations = []
    deadline = time.perf_counter() + budget_seconds
    while len(durations) < min_call_count or (
        time.perf_counter() < deadline and len(durations) < _MAX_CALL_COUNT
    ):
        result = None  # free the previous result outside the timed interval
        start = time.perf_counter()
        result = function()
        durations.append(time.perf_counter() - start)
        if durations[-1] > _MAX_REPEATED_SECONDS:
            break
    return CallTiming(min(durations), result)


def time_process(command, run_count=3):
    """Return the seconds, peak megabytes and stdout of the fastest of `run_count` runs of `command`."""
    # A child inherits its parent's peak memory, so a small intermediate process launches it.
    launcher = [sys.executable, "-S", __file__, *map(str, command)]
    timings = []
    for _ in range(run_count):
        process = subprocess.run(launcher, capture_output=True, text=True, check=False)
        if process.returncode:
            raise RuntimeError(process.stderr)
        seconds, megabytes = map(float, process.stderr.split()[-2:])
        timings.append(ProcessTiming(seconds, megabytes, process.stdout))
    return min(timings)


def print_header(*titles):
    """Start a Markdown table with the column `titles`."""
    print("\n| " + " | ".join(titles) + " |\n|" + " --- |" * len(titles))


def print_row(*cells):
    """Print a Markdown table row. Floats below 100 get three significant digits."""
    print("| " + " | ".join(map(_format_cell, cells)) + " |", flush=True)


def _format_cell(cell):
    if not isinstance(cell, float):
        return str(cell)
    return f"{cell:,.0f}" if cell >= 100 else f"{cell:.3g}"


if __name__ == "__main__":
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
    print(time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6, file=sys.stderr)
    sys.exit(status != 0)
