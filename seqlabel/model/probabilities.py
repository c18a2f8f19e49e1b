"""Rows of probabilities: validation, and estimation from counts. A row is an array's last axis."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from seqlabel.data.arrays import Floats, to_float_array
from seqlabel.errors import SeqlabelError, unknown
from seqlabel.kernels.normalization import normalize_rows

_SUM_TOLERANCE = 1e-6
_MAX_PROBABILITY = 1 + _SUM_TOLERANCE


def order_by_name(row: Any, names: Sequence[str], what: str, default: Any = 0.0) -> Any:
    """Return a dict's values as a list in the order of `names`; return anything else unchanged.

    `default` stands for a missing key. An unknown key is an error that calls it a `what`.
    """
    if not isinstance(row, dict):
        return row
    if unknown_names := row.keys() - set(names):
        raise unknown(what, unknown_names.pop(), names)
    return [row.get(name, default) for name in names]


def expand_keyed_rows(rows: Any, names: Sequence[str], what: str) -> Any:
    """Apply `order_by_name` to each row of numbers, in a time proportional to the given entries."""
    if not isinstance(rows, list | tuple):
        return rows
    indices = {name: index for index, name in enumerate(names)}

    def expand_row(row: dict[str, Any]) -> Floats:
        dense_row = np.zeros(len(names))
        for name, value in row.items():
            if name not in indices:
                raise unknown(what, name, names)
            if (number := to_float_array(value)).ndim:
                raise SeqlabelError(f"{name}: expected a number, not {value!r:.40}")
            dense_row[indices[name]] = number
        return dense_row

    return [expand_row(row) if isinstance(row, dict) else row for row in rows]


def validate_probabilities(value: Any, shape: tuple[int, ...]) -> Floats:
    """Return `value` as a read-only array of `shape`, in which every number is from 0 to 1."""
    array = to_float_array(value)
    if array.shape != shape:
        raise SeqlabelError(f"expected shape {shape}, but got {array.shape}")
    # argmin and argmax are faster than min and max on small arrays, and also find NaN.
    if (
        array.size
        and not 0 <= array.item(array.argmin()) <= array.item(array.argmax()) <= _MAX_PROBABILITY
    ):
        is_invalid = ~((array >= 0) & (array <= _MAX_PROBABILITY))
        location = f"row {np.argwhere(is_invalid)[0, 0] + 1}: " if array.ndim > 1 else ""
        raise SeqlabelError(f"{location}{array[is_invalid][0]} is not a probability")
    array.flags.writeable = False
    return array


def distributions(
    value: Any, shape: tuple[int, ...], name: Callable[[tuple[int, ...]], str] | None = None
) -> Floats:
    """Validate rows of probabilities, each of which must sum to 1 within a millionth.

    Args:
        value: An array, or nested lists.
        shape: The required shape.
        name: Describes a row for an error message, given its index.

    Returns:
        A read-only float64 copy.
    """
    array = validate_probabilities(value, shape)
    sums = array.sum(-1)
    if np.count_nonzero(is_invalid := abs(sums - 1) > _SUM_TOLERANCE):
        index = tuple(np.argwhere(is_invalid)[0])
        row = "the row" if not index else name(index) if name else f"row {index[0] + 1}"
        raise SeqlabelError(f"{row} sums to {sums[index]:.9g}, not 1")
    return array


def propagate_distribution(start: Floats, transitions: Floats, steps: int) -> Floats:
    """Return `start @ transitions ** steps`, in shape (states,)."""
    result = start.copy()
    power = transitions
    while steps > len(result):  # squaring is cheaper once it saves more steps than there are states
        if steps % 2:
            result = result @ power
        steps //= 2
        power = power @ power
        power /= power.sum(1, keepdims=True)  # the rounding error would double with each square
    for _ in range(steps):
        result = result @ power
    return result


def estimate_rows(current: Floats, counts: Floats, pseudocount: float) -> Floats:
    """Return `counts + pseudocount`, normalized by row, in the shape of `current`.

    Zeros of `current` stay zero, and a state (the first axis) with no counts keeps its values.
    """
    rows = to_float_array(current).reshape(-1, current.shape[-1])
    normalize_rows(rows, to_float_array(counts).reshape(rows.shape), float(pseudocount))
    estimates = rows.reshape(current.shape)
    if pseudocount and current.ndim > 1:
        is_unvisited = ~counts.reshape(len(current), -1).any(1)
        estimates[is_unvisited] = current[is_unvisited]
    return estimates


def compute_log_prior(probabilities: Floats, pseudocount: float) -> float:
    """Return the Dirichlet log density that `pseudocount` represents, without its constant."""
    return pseudocount * float(np.log(probabilities[probabilities > 0]).sum()) if pseudocount else 0


def draw_rows(
    current: Floats, counts: Floats, pseudocount: float, random: np.random.Generator
) -> Floats:
    """Draw each row from Dirichlet(`counts + pseudocount`). Zeros of `current` stay zero."""
    return estimate_rows(current, random.standard_gamma(counts + pseudocount), 0)


def shift_log_rows(current: Floats, step: Floats) -> Floats:
    """Return `current * exp(step)`, normalized by row."""
    factors = np.exp(np.maximum(step - step.max(-1, keepdims=True), -100))
    return estimate_rows(current, current * factors, 0)


def compute_row_gradient(probabilities: Floats, counts: Floats) -> Floats:
    """Return the gradient of sum(counts * log(probabilities)) by the step of `shift_log_rows`."""
    return np.asarray(counts - probabilities * counts.sum(-1, keepdims=True))


def count_free_parameters(probabilities: Floats) -> int:
    """Return the number of nonzero probabilities, less one for each row."""
    return int(np.count_nonzero(probabilities) - probabilities[..., 0].size)
