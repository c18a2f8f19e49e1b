"""The score and the parameter counts of a given state path, one block at a time.

A block owns the emissions at its positions and the transitions that leave them, so `path` has one
more element than `codes` if a sequence continues after the block. `bounds` is relative to the
block's start, and its first and last elements may lie outside the block:

    bounds   -3          1                 7
    codes         [ c0 | c1 c2 c3 c4 ]
    path          [ s0 | s1 s2 s3 s4   s5 ]
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqlabel.kernels.jit import kernel
from seqlabel.kernels.semirings import Floats


@kernel
def sum_path_scores(
    path: NDArray[np.int32],
    codes: NDArray[np.integer[Any]],
    table: Floats,
    log_start: Floats,
    log_transitions: Floats,
    log_end: Floats,
    bounds: NDArray[np.int64],
    scores: Floats,
) -> None:
    """Compute the block's terms of each sequence's log P(x, path).

    Args:
        path: The states from the block's first position.
        codes: Shape (positions,): the table row of each position.
        table: Log emission scores, shape (rows, states).
        log_start: Shape (states,).
        log_transitions: Shape (states, states).
        log_end: Shape (states,).
        bounds: Shape (sequences + 1,).
        scores: Output, shape (sequences,).
    """
    for sequence in range(len(scores)):
        first = bounds[sequence]
        last = bounds[sequence + 1] - 1
        # Two alternating accumulators halve the chain of dependent additions.
        total = 0.0
        other_total = 0.0
        if 0 <= first < len(codes):
            total += log_start[path[first]]
        for position in range(np.uint64(max(first, 0)), np.uint64(max(min(last, len(codes)), 0))):
            state = np.uint32(path[position])
            emission = table[np.uint64(codes[position]), state]
            transition = log_transitions[state, np.uint32(path[position + np.uint64(1)])]
            total += emission + transition
            total, other_total = other_total, total
        if 0 <= last < len(codes):
            total += table[codes[last], path[last]] + log_end[path[last]]
        scores[sequence] = total + other_total


@kernel
def accumulate_path_counts(
    path: NDArray[np.int32],
    codes: NDArray[np.integer[Any]],
    bounds: NDArray[np.int64],
    start_counts: Floats,
    transition_counts: Floats,
    row_counts: Floats,
) -> None:
    """Count the block's uses of each parameter.

    Args:
        path: The states from the block's first position.
        codes: Shape (positions,): the table row of each position.
        bounds: Shape (sequences + 1,).
        start_counts: Accumulator, shape (states,).
        transition_counts: Accumulator, shape (states, states).
        row_counts: Accumulator, shape (rows, states).
    """
    for sequence in range(len(bounds) - 1):
        start = bounds[sequence]
        end = bounds[sequence + 1]
        if 0 <= start < min(end, len(codes)):
            start_counts[path[start]] += 1
        for position in range(max(start, 0), min(end, len(codes))):
            state = np.uint32(path[np.uint64(position)])
            row_counts[np.uint64(codes[np.uint64(position)]), state] += 1
            if position + 1 < end:
                transition_counts[state, np.uint32(path[np.uint64(position + 1)])] += 1
