"""Kernels for Gaussian log densities and sufficient statistics."""

import numpy as np

from seqlabel.toolkit import Floats, kernel

_CHUNK_SIZE = 512
_MAX_SQUARED_DISTANCE = 1e200
"""Keeps the log density of every finite observation finite."""


@kernel
def compute_log_densities(
    columns: Floats,
    means: Floats,
    whiteners: Floats,
    log_normalizers: Floats,
    is_diagonal: bool,
    out: Floats,
) -> None:
    """Set out[t, j] = log_normalizers[j] - |whiteners[j] @ (x[t] - means[j])|^2 / 2.

    Args:
        columns: The observations x, transposed to shape (columns, positions).
        means: In shape (states, columns).
        whiteners: The inverse Cholesky factors, in shape (states, columns, columns).
        log_normalizers: The log density at the mean, in shape (states,).
        is_diagonal: Whether to ignore the off-diagonal entries of `whiteners`.
        out: Receives the log densities, in shape (positions, states).
    """
    whitened = np.empty(_CHUNK_SIZE)
    squared_distances = np.empty(_CHUNK_SIZE)
    for start in range(0, len(out), _CHUNK_SIZE):
        length = min(_CHUNK_SIZE, len(out) - start)
        for state in range(len(means)):
            for row in range(len(columns)):
                for offset in range(length):
                    whitened[offset] = 0
                for column in range(row if is_diagonal else 0, row + 1):
                    weight = whiteners[state, row, column]
                    mean = means[state, column]
                    for offset in range(length):
                        whitened[offset] += weight * (
                            columns[column, np.uint64(start + offset)] - mean
                        )
                for offset in range(length):
                    square = whitened[offset] * whitened[offset]
                    squared_distances[offset] = square + (squared_distances[offset] if row else 0.0)
            for offset in range(length):
                squared_distance = min(squared_distances[offset], _MAX_SQUARED_DISTANCE)
                out[np.uint64(start + offset), state] = (
                    log_normalizers[state] - squared_distance / 2
                )


@kernel
def accumulate_moments(
    columns: Floats, counts: Floats, means: Floats, is_diagonal: bool, out: Floats
) -> None:
    """Add the weighted moments of d = x - means[j] to `out`.

    Centering on the current mean avoids cancellation when the mean is far from zero.

    Args:
        columns: The observations x, transposed to shape (columns, positions).
        counts: The weights w, in shape (positions, states).
        means: In shape (states, columns).
        is_diagonal: Whether to skip the products of different columns.
        out: In shape (states, columns, 2 + columns). out[j, c] accumulates sum(w), sum(w * d[c]),
            and then sum(w * d[c] * d[k]) for each column k.
    """
    for state in range(len(means)):
        for row in range(len(columns)):
            for column in range(row if is_diagonal else 0, row + 1):
                total_weight = 0.0
                first_moment = 0.0
                second_moment = 0.0
                row_mean = means[state, row]
                column_mean = means[state, column]
                for position in range(len(counts)):
                    weighted_residual = counts[position, state] * (
                        columns[row, position] - row_mean
                    )
                    total_weight += counts[position, state]
                    first_moment += weighted_residual
                    second_moment += weighted_residual * (columns[column, position] - column_mean)
                out[state, row, 2 + column] += second_moment
                if column == row:
                    out[state, row, 0] += total_weight
                    out[state, row, 1] += first_moment
                else:
                    out[state, column, 2 + row] += second_moment


@kernel
def sum_difference_exponents(values: Floats, counts: Floats) -> Floats:
    """Sum the binary exponents of the nonzero differences between consecutive values.

    The mean exponent estimates a column's scale, and is robust to offsets and outliers.

    Args:
        values: In shape (rows, columns). NaN is skipped.
        counts: The weights of the last len(counts) rows, in shape (positions, states).

    Returns:
        The total weight and the weighted sum of exponents, in shape (columns, 2).
    """
    sums = np.zeros((values.shape[1], 2))
    history_length = len(values) - len(counts)
    weights = np.zeros(len(counts))
    for state in range(counts.shape[1]):
        for position in range(len(counts)):
            weights[position] += counts[position, state]
    for column in range(len(sums)):
        previous = np.nan
        total_weight = 0.0
        exponent_sum = 0.0
        for row in range(len(values)):
            difference = abs(values[row, column] - previous)
            if row >= history_length and difference > 0:
                exponent = (np.float64(difference).view(np.int64) >> 52) - 1023
                total_weight += weights[row - history_length]
                exponent_sum += weights[row - history_length] * exponent
            previous = previous if np.isnan(values[row, column]) else values[row, column]
        sums[column, 0] = total_weight
        sums[column, 1] = exponent_sum
    return sums
