"""Inverse transform sampling, from uniform numbers in [0, 1) that the caller's generator supplies.

A distribution is a row of cumulative weights, which need not be normalized:

    weights      [ 2  0  1  1 ]
    cumulative   [ 2  2  3  4 ]     uniform 0.6 -> 0.6 * 4 = 2.4 -> index 2
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqlabel.kernels.jit import kernel
from seqlabel.kernels.semirings import Floats

_NEGLIGIBLE_LOG_RATIO = 45
"""exp(-45) is far below the resolution of a uniform float64."""


@kernel
def draw_index(cumulative: Floats, uniform: float) -> int:
    """Return an index drawn from `cumulative`, shape (outcomes,); never one of weight zero."""
    return int(np.searchsorted(cumulative, uniform * cumulative[-1], side="right"))


@kernel
def draw_indices(cumulative: Floats, rows: NDArray[Any], uniforms: Floats) -> NDArray[np.int32]:
    """Draw one index from each of the given distributions.

    Args:
        cumulative: Shape (distributions, outcomes).
        rows: Shape (draws,): the row of `cumulative` for each draw.
        uniforms: Shape (draws,).

    Returns:
        The outcomes, shape (draws,).
    """
    outcomes = np.empty(len(rows), np.int32)
    for index in range(len(rows)):
        outcomes[index] = draw_index(cumulative[rows[index]], uniforms[index])
    return outcomes


@kernel
def draw_markov_path(cumulative: Floats, row: int, uniforms: Floats) -> NDArray[np.int32]:
    """Draw a path from a Markov chain.

    Args:
        cumulative: Shape (rows, states). Row i is the distribution that follows state i.
        row: The row for the first state.
        uniforms: Shape (positions,).

    Returns:
        States, shape (positions,).
    """
    path = np.empty(len(uniforms), np.int32)
    for position in range(len(path)):
        row = draw_index(cumulative[row], uniforms[position])
        path[position] = row
    return path


@kernel
def draw_posterior_path(
    suffix_scores: Floats,
    log_start: Floats,
    log_transitions: Floats,
    is_sequence_start: NDArray[np.bool_],
    state: int,
    uniforms: Floats,
    path: NDArray[np.int32],
) -> None:
    """Draw one block of a path from the posterior (backward filtering, forward sampling).

    P(j at t | i at t - 1, x) is proportional to exp(log_transitions[i][j] + suffix_scores[t][j]).

    Args:
        suffix_scores: Shape (positions, states): the log backward table, with emissions.
        log_start: Shape (states,).
        log_transitions: Shape (states, states).
        is_sequence_start: Shape (positions,).
        state: The state before the block. Ignored if the block starts a sequence.
        uniforms: Shape (positions,).
        path: Output, shape (positions,).
    """
    weights = np.empty(len(log_start))
    for position in range(len(path)):
        log_prior = log_start if is_sequence_start[position] else log_transitions[state]
        best = -np.inf
        for target in range(len(weights)):
            weights[target] = log_prior[target] + suffix_scores[position, target]
            best = max(best, weights[target])
        total = 0.0
        for target in range(len(weights)):
            if weights[target] > best - _NEGLIGIBLE_LOG_RATIO:
                total += np.exp(weights[target] - best)
            weights[target] = total
        state = draw_index(weights, uniforms[position])
        path[position] = state
