"""The layout of a window of positions in SIMD lanes.

A recurrence cannot be vectorized along time, so each lane runs its own part of the data. Sequences
are concatenated, and a window of them is split into one equal part per lane:

    lane 0   |-- sequence 0 ----------|-- sequence 1
    lane 1   -------------|-- seq. 2 -|-- sequence 3
    lane 2   ------------------------------|padding|
             step 0                   step_count - 1

    position = window_start + lane * step_count + step

A step advances every lane by one position, so arrays are interleaved with the lane varying fastest:

    row_offsets      [ step 0: lane 0, lane 1, ... | step 1: lane 0, lane 1, ... | ... ]
    boundary_masks   [ step 0 | step 1 | ... | step step_count ]

`row_offsets` holds the index in the flat score table at which each position's row starts. Bit `lane`
of `boundary_masks[step]` is set if a sequence boundary lies immediately before that position.
"""

import os
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from llvmlite.binding import get_host_cpu_features
from numba import config
from numpy.typing import NDArray

from seqlabel.kernels.jit import kernel
from seqlabel.kernels.simd.tiles import interleave_lanes, make_zero_tile


def _select_lane_count() -> int:
    override = os.environ.get("SEQLABEL_LANES")
    if not override:
        return 16 if not config.CPU_NAME and get_host_cpu_features().get("avx512f") else 8
    if override not in {"8", "16"}:
        raise ValueError(f"SEQLABEL_LANES must be 8 or 16, not {override!r}")
    return int(override)


LANE_COUNT = _select_lane_count()
"""The most lanes for which a tile of four states fits in registers: 16 with AVX-512, otherwise 8.

The environment variable SEQLABEL_LANES overrides it. Either value works on any CPU.
"""

RESCALE_INTERVAL = 16
"""The number of steps between two rescalings. A lane's `step_count` is a multiple of it."""

_MIN_UNSHIFTED_SCORE = -4


@cache
def make_layout_kernel(lane_count: int) -> Callable[..., bool]:
    """Return `lay_out_window`, specialized for `lane_count`."""

    @kernel
    def lay_out_window(
        codes: NDArray[np.integer[Any]],
        leading_padding: int,
        row_count: int,
        row_width: int,
        bounds: NDArray[np.int64],
        window_start: int,
        sequential_offsets: NDArray[np.uint32],
        row_offsets: NDArray[np.uint32],
        boundary_masks: NDArray[np.uint16],
    ) -> bool:
        """Fill `row_offsets` and `boundary_masks` for one window.

        Args:
            codes: The table row of each position of the window that is not padding.
            leading_padding: The number of padding positions before `codes`.
            row_count: The number of table rows. Padding uses one more row, which no state emits.
            row_width: The number of elements in a table row.
            bounds: The sequence offsets from the window's start to its end, both inclusive.
            window_start: The batch position of the window's first position.
            sequential_offsets: Work buffer, shape (window length,).
            row_offsets: Output, shape (window length,).
            boundary_masks: Output, shape (step_count + 1,).

        Returns:
            Whether every code is in [0, row_count).
        """
        step_count = len(boundary_masks) - 1
        max_code = np.uint64(0)  # unsigned, so that a negative code is too large
        for index in range(leading_padding):
            sequential_offsets[index] = row_count * row_width
        for index in range(len(codes)):
            max_code = max(max_code, np.uint64(codes[index]))
            sequential_offsets[np.uint64(leading_padding + index)] = codes[index] * row_width
        for index in range(leading_padding + len(codes), len(sequential_offsets)):
            sequential_offsets[index] = row_count * row_width
        for step in range(0, step_count, RESCALE_INTERVAL):
            prototype = make_zero_tile(0, RESCALE_INTERVAL, lane_count)
            interleave_lanes(
                prototype, row_offsets, step * lane_count, sequential_offsets, step, step_count
            )

        for step in range(step_count + 1):
            boundary_masks[step] = 0
        lane = 0
        for boundary in bounds:
            while boundary - window_start > (lane + 1) * step_count:
                lane += 1
            step = boundary - window_start - lane * step_count
            boundary_masks[step] |= 1 << lane
            if step == step_count and lane + 1 < lane_count:  # also the start of the next lane
                boundary_masks[0] |= 2 << lane
        return bool(max_code < row_count)

    return lay_out_window


@cache
def make_score_shift_kernel(fixed_width: int) -> Callable[..., tuple[bool, bool]]:
    """Return `shift_scores`.

    Args:
        fixed_width: The number of columns of both tables, so that loops unroll; or 0 for any.
    """

    @kernel
    def shift_scores(
        table: NDArray[np.float64], shifted_table: NDArray[np.float64], shifts: NDArray[np.float64]
    ) -> tuple[bool, bool]:
        """Copy log scores, subtracting each row's maximum if it is outside [-4, 0].

        A shift common to all states changes no posterior or path, and it prevents underflow.

        Args:
            table: Log scores, shape (rows, states).
            shifted_table: Output, shape (rows + 1, padded states). The padding is -inf.
            shifts: Output, shape (rows,): the value subtracted from each row.

        Returns:
            Whether no score is NaN or +inf, and whether any shift is nonzero.
        """
        row_count = len(table)
        state_count = fixed_width or table.shape[1]
        row_width = fixed_width or shifted_table.shape[1]
        scores = table.ravel()
        shifted_scores = shifted_table.ravel()
        is_valid = True
        is_shifted = False
        for row in range(row_count):
            best = -np.inf
            for state in range(state_count):
                score = scores[np.uint64(row * state_count + state)]
                best = max(best, score)
                is_valid &= score < np.inf
            needs_shift = (best > 0) | (-np.inf < best) & (best < _MIN_UNSHIFTED_SCORE)
            shift = best if needs_shift else 0.0
            shifts[row] = shift
            is_shifted |= shift != 0
            for state in range(row_width):
                index = np.uint64(row * state_count + state)
                score = scores[index] if state < state_count else -np.inf
                shifted_scores[np.uint64(row * row_width + state)] = score - shift
        for state in range(row_width):
            shifted_table[row_count, state] = -np.inf
        return is_valid, is_shifted

    return shift_scores
