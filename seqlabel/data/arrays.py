"""Array types, and the interval arithmetic that every layer uses."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqlabel.errors import SeqlabelError

Floats = NDArray[np.float64]
Integers = NDArray[np.integer[Any]]
Positions = NDArray[np.int64]
Booleans = NDArray[np.bool_]


def to_float_array(value: Any) -> Floats:
    """Return a C-contiguous float64 copy of `value`, or raise SeqlabelError if it is not numeric."""
    try:
        return np.array(value, np.float64, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise SeqlabelError("expected numbers, in rows of equal length") from error


@np.errstate(divide="ignore")
def log(probabilities: Floats) -> Floats:
    """Return the natural logarithm, which is -inf for 0, without a warning."""
    return np.log(probabilities)


def compute_bounds(lengths: Any) -> Positions:
    """Return the offsets of concatenated sequences: each start, then the last end. Shape (n + 1,)."""
    if len(lengths) == 1:
        return np.array([0, lengths[0]], np.int64)
    bounds = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, dtype=np.int64, out=bounds[1:])
    return bounds


def find_interval_index(starts: Positions, positions: Any) -> Any:
    """Return the index of the last of the sorted `starts` at or before each of `positions`."""
    return starts.searchsorted(positions, "right") - 1


def expand_intervals(starts: Positions, ends: Positions) -> Positions:
    """Return every index of the half-open intervals, concatenated in their order."""
    lengths = ends - starts
    bounds = compute_bounds(lengths)
    return np.arange(bounds[-1]) + np.repeat(starts - bounds[:-1], lengths)


def concatenate_slices(values: NDArray[Any], starts: Positions, ends: Positions) -> NDArray[Any]:
    """Return the slices `values[start:end]`, concatenated. Adjacent slices are not copied."""
    has_gap = starts[1:] != ends[:-1]
    merged_starts = starts[np.append(True, has_gap)].tolist()
    merged_ends = ends[np.append(has_gap, True)].tolist()
    slices = [values[start:end] for start, end in zip(merged_starts, merged_ends, strict=True)]
    return slices[0] if len(slices) == 1 else np.concatenate(slices)
