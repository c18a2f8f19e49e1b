"""Viterbi traceback.

The max-plus sweep runs backward, so each pointer names the best next state and the traceback runs
forward. Pointers have the layout of the sweep's state vectors, and the path is in position order:

    pointers[(step * padded_state_count + state) * lane_count + lane]
    path[lane * step_count + step]

A traceback is a chain of dependent loads, so it too uses speculative execution. All lanes are first
traced together from speculated states, which overlaps their loads. The true path is then traced
serially from the window's first state. Two paths that meet in a state follow the same pointers from
there on, so as soon as the true path meets a lane's speculated path it skips to that lane's end.
A wrong speculation costs time and never changes the result.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from seqlabel.kernels.jit import kernel
from seqlabel.kernels.semirings import Floats


@cache
def make_traceback_kernel(lane_count: int) -> Callable[..., None]:
    """Return `trace_path`, specialized for `lane_count`."""

    @kernel
    def trace_path(
        pointers: NDArray[np.uint16],
        lane_states: NDArray[np.int64],
        start: int,
        state: int,
        path: NDArray[np.int32],
    ) -> None:
        """Fill `path` from index `start` onward.

        Args:
            pointers: The flat traceback pointers of a backward sweep.
            lane_states: Shape (lane_count,): the speculated first state of each lane. It is
                overwritten with the state that follows each lane's speculated path.
            start: The first position to trace, relative to the window.
            state: The state at `start`.
            path: Output, shape (window length + 1,). The last state is after the window.
        """
        step_count = (len(path) - 1) // lane_count
        vector_size = len(pointers) // step_count
        for step in range(step_count if lane_count > 1 else 0):
            for lane in range(lane_count):
                speculated = lane_states[lane]
                index = np.uint64(step * vector_size + lane + speculated * lane_count)
                lane_states[lane] = pointers[index]
                path[np.uint64(lane * step_count + step)] = speculated

        for lane in range(start // step_count, lane_count):
            for step in range(max(start - lane * step_count, 0), step_count):
                if lane_count > 1 and path[lane * step_count + step] == state:
                    state = lane_states[lane]
                    break
                path[lane * step_count + step] = state
                state = pointers[np.uint64(step * vector_size + state * lane_count + lane)]
        path[-1] = state

    return trace_path


@kernel
def complete_best_path(
    suffix_scores: Floats, log_weights: Floats, start: int, path: NDArray[np.int32]
) -> None:
    """Fill `path[start:]` with the best continuation of `path[:start]`.

    Args:
        suffix_scores: Shape (positions, states): the backward Viterbi table, with emissions.
        log_weights: Shape (states + 1, states): the log transitions, then the log start row.
        start: The first position to fill.
        path: Shape (positions,). Modified in place.
    """
    for position in range(start, len(path)):
        row = log_weights[path[position - 1] if position else -1]
        best = -np.inf
        for state in range(len(row)):
            score = row[state] + suffix_scores[position, state]
            if score > best:
                path[position] = state
                best = score
