"""Compare the engine with its peers, measure its scaling, and time complete commands.

    python benchmarks/engine.py [--only REGEX] [--peers hmmlearn dynamax ...] [--limit SECONDS]

A peer's ratio is its time divided by seqlabel's, or `wrong` if its result differs. Each peer first
runs on a subset of the data. It is skipped (-) if it would exceed the time limit or 8 GB. The
extrapolated ratio is reported (~) if it would take seconds and be over 200 times slower.
"""

import argparse
import cProfile
import ctypes
import pstats
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import chromosome
import numpy as np
import peers
from cases import CASES, OPERATIONS, BenchmarkCase
from timing import print_header, print_row, time_call

import seqlabel
from seqlabel import threads
from seqlabel.data.buffers import release_buffers

PEER_ADAPTERS = {
    "hmmlearn": [peers.Hmmlearn, peers.HmmlearnLog],
    "dynamax": [peers.Dynamax],
    "pomegranate": [peers.Pomegranate],
    "numpy": [peers.Numpy],
}
MAX_PEER_BYTES = 8e9
ROUND_COUNT = 5
KERNEL_FILE_PATTERN = re.compile(r"kernels.(sweep|smooth|paths|traceback|layout)")


@dataclass
class Measurement:
    """The shortest time, the result and the peak added memory of calls of `function`."""

    function: Callable
    seconds: float
    result: object
    megabytes: float


def read_memory_megabytes(field):
    """Return `field` of /proc/self/status, in megabytes."""
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1e3


def measure_function(function):
    """Return a `Measurement` of `function`. Its memory includes the threads' scratch buffers."""
    threads._get_pool.cache_clear()
    release_buffers()
    time.sleep(0.05)  # let threads exit or stop spinning
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # reset the peak resident size
    baseline = read_memory_megabytes("VmRSS")
    seconds, result = time_call(function, 0.2, 2)
    return Measurement(function, seconds, result, max(read_memory_megabytes("VmHWM") - baseline, 0))


def retime_interleaved(*measurements):
    """Repeat the short `measurements` round-robin, so that machine load affects them equally."""
    for _ in range(ROUND_COUNT):
        for measurement in measurements:
            if isinstance(measurement, Measurement) and measurement.seconds < 0.5:
                time.sleep(0.02)
                seconds = time_call(measurement.function, 0.1, 1).seconds
                measurement.seconds = min(measurement.seconds, seconds)


def call_single_threaded(function):
    """Return `function()`, with seqlabel limited to one thread."""
    with seqlabel.settings(threads=1):
        return function()


def estimate_seconds(adapter, operation, workload):
    """Extrapolate the time on `workload` from a subset large enough to amortize call overhead."""
    hmm, sequences, paths = workload
    sequence_count = 3000 if len(sequences) > 3000 else 1
    for length in 2000, 20_000, 200_000, 2_000_000:
        trial_sequences = [sequence[:length] for sequence in sequences[-sequence_count:]]
        trial_paths = [path[:length] for path in (paths or sequences)[-sequence_count:]]
        seconds = time_call(
            getattr(adapter(hmm, trial_sequences, trial_paths), operation), 0
        ).seconds
        if seconds > 0.03 or length >= len(sequences[-1]):
            break
    return seconds * sum(map(len, sequences)) / sum(map(len, trial_sequences))


def measure_peer(adapters, operation, workload, reference, timeout):
    """Return the `Measurement` of the first adapter that agrees with `reference`, or a table cell."""
    if not hasattr(adapters[0], operation):
        return "-"
    state_count = len(workload.hmm.states)
    if adapters[0].estimate_bytes(operation, state_count, workload.sequences) > MAX_PEER_BYTES:
        return "-"
    for adapter in adapters:
        try:
            estimate = estimate_seconds(adapter, operation, workload)
            if estimate > max(2, 200 * reference.seconds):
                return f"~{float(f'{estimate / reference.seconds:.2g}'):,.0f}"
            if estimate > timeout:
                return "-"
            function = getattr(adapter(*workload), operation)
            if adapter is peers.Dynamax:
                function()  # compile for each sequence length
            measurement = measure_function(function)
        except ValueError:  # hmmlearn's scaling implementation reports underflow
            continue
        result = measurement.result() if callable(measurement.result) else measurement.result
        if np.allclose(result, reference.result, rtol=1e-7, atol=1e-5):
            return measurement
    return "wrong"


def compare_case(case, peer_names, timeout):
    """Print a row for each operation of `case`, and return the speedups over hmmlearn."""
    workload = case.make_workload()
    position_count = sum(case.lengths)
    speedups = []
    for operation in case.operations:
        function = getattr(peers.Seqlabel(*workload), operation)
        function()  # compile
        parallel = measure_function(function)
        serial = measure_function(partial(call_single_threaded, function))
        with np.errstate(all="ignore"):
            outcomes = {
                name: measure_peer(PEER_ADAPTERS[name], operation, workload, parallel, timeout)
                for name in peer_names
            }
        retime_interleaved(parallel, serial, *outcomes.values())
        ratios = {
            name: outcome if isinstance(outcome, str) else outcome.seconds / parallel.seconds
            for name, outcome in outcomes.items()
        }
        hmmlearn_memory = "-"
        if isinstance(outcomes.get("hmmlearn"), Measurement):
            hmmlearn_memory = f"{outcomes['hmmlearn'].megabytes:,.0f}"
            speedups.append(ratios["hmmlearn"])
        nanoseconds = parallel.seconds / position_count * 1e9
        thread_speedup = serial.seconds / parallel.seconds
        memory = f"{parallel.megabytes:,.0f} / {hmmlearn_memory}"
        print_row(case, operation, nanoseconds, thread_speedup, *ratios.values(), memory)
    return speedups


def measure_serial_fraction(function):
    """Return the fraction of single-threaded time outside kernels: an upper bound on GIL time."""
    with seqlabel.settings(threads=1), cProfile.Profile() as profile:
        function()
    files = pstats.Stats(profile).stats.items()
    times = [(path, own_seconds) for (path, _, _), (_, _, own_seconds, *_) in files]
    kernel_seconds = sum(seconds for path, seconds in times if KERNEL_FILE_PATTERN.search(path))
    return 1 - kernel_seconds / sum(seconds for _, seconds in times)


def report_scaling():
    """Print how the time of each operation scales with sequence length and with threads."""
    print_header(
        "States", "Operation", "Time of 30M symbols / 3M", "Thread speedup on 30M", "Serial, %"
    )
    for state_count in 2, 8:
        small = peers.Seqlabel(
            *BenchmarkCase(state_count, data_shape="1 x 3,000,000").make_workload()
        )
        large = peers.Seqlabel(
            *BenchmarkCase(state_count, data_shape="1 x 30,000,000").make_workload()
        )
        for operation in OPERATIONS:
            function = getattr(large, operation)
            short = measure_function(getattr(small, operation))
            long = measure_function(function)
            serial = measure_function(partial(call_single_threaded, function))
            retime_interleaved(short, long, serial)
            ratios = long.seconds / short.seconds, serial.seconds / long.seconds
            print_row(state_count, operation, *ratios, 100 * measure_serial_fraction(function))


def main():
    """Run the benchmarks that the command line selects."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="regex for case names, `scaling` or `commands`")
    parser.add_argument("--peers", nargs="*", default=list(PEER_ADAPTERS), choices=PEER_ADAPTERS)
    parser.add_argument("--limit", type=float, default=60, help="a peer's time limit, in seconds")
    options = parser.parse_args()
    columns = "ns per symbol", "Thread speedup", *options.peers, "MB, seqlabel / hmmlearn"
    print_header("Model and data", "Operation", *columns)
    speedups = []
    for case in CASES:
        if re.search(options.only, str(case)):
            case_speedups = compare_case(case, options.peers, options.limit)
            is_typical = case.topology != "left-to-right" and case.operations == OPERATIONS
            if is_typical and sum(case.lengths) >= 200_000 and case.state_count <= 128:
                speedups += case_speedups
    if speedups:
        print(
            f"\nSpeedup over hmmlearn, on large data and mixing models of up to 128 states: "
            f"{min(speedups):.1f} to {max(speedups):.0f}, "
            f"with a geometric mean of {np.exp(np.log(speedups).mean()):.1f}"
        )
    if re.search(options.only, "scaling"):
        report_scaling()
    if re.search(options.only, "commands"):
        chromosome.compare_on_samples()


if __name__ == "__main__":
    main()
