"""Reductions from states to labels, for paths and posteriors.

Several states may have one label. `state_labels` maps each state to its label index, and ends with
a sentinel -1, so that state -1 (no state) has label -1 (no label):

    state          0  1  2  3  -1
    state_labels [ 0  0  1  1  -1 ]
"""

import numpy as np
from numpy.typing import NDArray

from seqlabel.kernels.jit import kernel
from seqlabel.kernels.semirings import Floats

_SCAN_LENGTH = 64


@kernel
def find_label_runs(
    path: NDArray[np.int32],
    state_labels: NDArray[np.int32],
    starts_run: NDArray[np.bool_],
    run_starts: NDArray[np.int64],
) -> int:
    """Find the runs of equal labels along a path.

    Args:
        path: States, shape (positions,).
        state_labels: Shape (states + 1,).
        starts_run: Shape (states + 1,): whether a state starts a run even within one label.
        run_starts: Output with room for one element per position: the start of each run.

    Returns:
        The number of runs.
    """
    run_count = 0
    previous_label = -2
    for start in range(0, len(path), _SCAN_LENGTH):
        end = min(start + _SCAN_LENGTH, len(path))
        # A vectorized scan skips the ranges in which the state is constant.
        may_change = start == 0 or starts_run[path[start]]
        for index in range(np.uint64(max(start, 1)), np.uint64(end)):
            may_change |= path[index] != path[index - np.uint64(1)]
        for position in range(start, end if may_change else 0):
            run_starts[run_count] = position  # branch-free: kept only if `run_count` advances
            label_differs = state_labels[path[position]] != previous_label
            run_count += label_differs | starts_run[path[position]]
            previous_label = state_labels[path[position]]
    return run_count


@kernel
def sum_label_posteriors(
    posteriors: Floats, state_labels: NDArray[np.int32], label_count: int
) -> Floats:
    """Sum state posteriors by label.

    Args:
        posteriors: Shape (positions, states).
        state_labels: Shape (states + 1,).
        label_count: The number of labels.

    Returns:
        Label posteriors, shape (positions, label_count).
    """
    sums = np.empty((len(posteriors), label_count))
    for position in range(len(sums)):
        for label in range(label_count):
            sums[position, label] = 0
        label = state_labels[0]
        total = 0.0  # consecutive states usually have one label, so sum them in a register
        for state in range(posteriors.shape[1]):
            total += posteriors[position, state]
            if state_labels[state + 1] != label:
                sums[position, np.uint32(label)] += total
                label = state_labels[state + 1]
                total = 0.0
    return sums


@kernel
def sum_span_posteriors(
    posteriors: Floats,
    state_labels: NDArray[np.int32],
    starts: NDArray[np.int64],
    ends: NDArray[np.int64],
    span_labels: NDArray[np.int32],
) -> Floats:
    """Sum the posterior of each span's label over the span's positions within one block.

    Args:
        posteriors: The block's state posteriors, shape (positions, states).
        state_labels: Shape (states + 1,).
        starts: Shape (spans,), relative to the block. Spans are clipped to the block.
        ends: Shape (spans,), relative to the block.
        span_labels: Shape (spans,).

    Returns:
        The sums, shape (spans,).
    """
    sums = np.empty(len(starts))
    for span in range(len(starts)):
        total = 0.0
        for position in range(max(starts[span], 0), min(ends[span], len(posteriors))):
            label_posterior = 0.0
            for state in range(posteriors.shape[1]):
                has_label = state_labels[state] == span_labels[span]
                label_posterior += posteriors[position, state] * has_label
            total += label_posterior
        sums[span] = total
    return sums


@kernel
def select_best_states(
    posteriors: Floats,
    label_posteriors: Floats,
    state_labels: NDArray[np.int32],
    thresholds: Floats,
    bonuses: Floats,
) -> NDArray[np.int32]:
    """Select at each position the most probable state of the best label.

    Args:
        posteriors: Shape (positions, states).
        label_posteriors: Shape (positions, labels).
        state_labels: Shape (states + 1,).
        thresholds: Shape (labels,). A label is eligible if its posterior exceeds its threshold.
        bonuses: Shape (labels,). Added to the posteriors of eligible labels to rank them.

    Returns:
        States in shape (positions,), with -1 where no label is eligible.
    """
    path = np.empty(len(posteriors), np.int32)
    for position in range(len(path)):
        best_label = -1
        best = -1.0
        for label in range(len(thresholds)):
            posterior = label_posteriors[position, label]
            if posterior > thresholds[label] and posterior + bonuses[label] > best:
                best_label = label
                best = posterior + bonuses[label]
        path[position] = -1
        best = -1.0
        for state in range(posteriors.shape[1]):
            if state_labels[state] == best_label and posteriors[position, state] > best:
                path[position] = state
                best = posteriors[position, state]
    return path
