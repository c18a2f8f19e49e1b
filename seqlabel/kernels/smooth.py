"""Smoothing: posteriors and expected counts from a forward and a backward sweep.

With `forward` and `backward` the pre-emission values that the two sweeps stored:

    alpha[t][j] = forward[t][j] * emission[t][j]
    posterior[t][j] = alpha[t][j] * backward[t][j] / z[t]
    count[i][j] = weight[i][j] * sum over t of alpha[t - 1][i] * target[t][j]
    target[t][j] = emission[t][j] * backward[t][j] / z[t]

z[t] normalizes the posteriors at t, so the scales of the sweeps are not needed.

Transition counts are summed one rescale interval at a time, so that each edge's sum stays in
registers for 16 steps. The work buffer holds these state vectors:

    0          1            2 ... 17             18 ... 33
    [ joint ]  [ checkpoint | alpha of 16 steps ]  [ target of 16 steps ]
               ^ source_offset                     ^ target_offset
"""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from seqlabel.kernels.jit import kernel
from seqlabel.kernels.layout import RESCALE_INTERVAL
from seqlabel.kernels.semirings import Floats
from seqlabel.kernels.simd.tiles import (
    accumulate_lanes,
    broadcast_states,
    gather_rows,
    invert_tile,
    load_tile,
    make_zero_tile,
    scatter_add_rows,
    scatter_lanes,
    select_lanes,
    store_tile,
    sum_states,
)

WORK_VECTOR_COUNT = 2 * RESCALE_INTERVAL + 2
"""The number of state vectors in the work buffer. Each is padded by one state."""


@cache
def make_smoothing_kernel(
    semiring_index: int, group_size: int, lane_count: int, single_group: int, counting: int
) -> Callable[..., None]:
    """Return `smooth_window`, which computes counts if `counting` is 1 and posteriors if it is 0.

    The other arguments are those of `sweep.make_sweep_kernel`.
    """

    @kernel
    def smooth_window(
        edge_offsets: NDArray[np.uint32],
        sources: NDArray[np.uint32],
        weights: Floats,
        table: Floats,
        row_offsets: NDArray[np.uint32],
        boundary_masks: NDArray[np.uint16],
        checkpoints: Floats,
        forward: Floats,
        backward: Floats,
        start: int,
        end: int,
        state_count: int,
        work: Floats,
        output: Floats,
        copy_stride: int,
        edge_counts: Floats,
        start_counts: Floats,
    ) -> None:
        """Write or accumulate the posteriors of the window's positions [start, end).

        The arguments up to `checkpoints` are those of the forward `sweep.run_sweep`.

        Args:
            forward: The forward sweep's pre-emission values.
            backward: The backward sweep's pre-emission values.
            start: The block's first position, relative to the window.
            end: The block's end, relative to the window.
            state_count: The number of states, without padding.
            work: Work buffer of `WORK_VECTOR_COUNT` state vectors.
            output: Flat. Receives the posteriors in shape (end - start, state_count) or, when
                counting, accumulates them in the layout of `table`.
            copy_stride: When counting, the distance between the lanes' copies of `output`, or 0
                for one copy. Separate copies avoid stalls when lanes add to the same row.
            edge_counts: When counting, accumulates transition counts in the order of `weights`.
            start_counts: When counting, accumulates the posteriors at sequence starts.
        """
        zero_tile = make_zero_tile(semiring_index, group_size, lane_count)
        zero_row = make_zero_tile(semiring_index, 1, lane_count)
        group_count = 1 if single_group else len(edge_offsets) - 1
        step_count = len(boundary_masks) - 1
        tile_size = group_size * lane_count
        vector_size = group_count * tile_size
        stride = vector_size + lane_count  # a power of two would map every step to one cache set
        source_offset = stride
        target_offset = (RESCALE_INTERVAL + 2) * stride
        start_lane, start_step = divmod(start, step_count)
        end_lane, end_step = divmod(end, step_count)

        for interval in range(step_count // RESCALE_INTERVAL):
            for steps_done in range(RESCALE_INTERVAL):
                step = interval * RESCALE_INTERVAL + steps_done
                # The lanes whose position at this step is in the block, not in a margin or padding.
                active_end = end_lane + (step < end_step)
                active_start = start_lane + (step < start_step)
                active_mask = (1 << active_end) - (1 << active_start)
                normalizer = zero_row
                for group in range(group_count):
                    index = group * tile_size
                    emission = gather_rows(
                        zero_tile, table, group * group_size, row_offsets, step * lane_count
                    )
                    alpha = load_tile(zero_tile, forward, step * vector_size + index) * emission
                    beta = load_tile(zero_tile, backward, step * vector_size + index)
                    joint = alpha * beta
                    normalizer += sum_states(joint)
                    store_tile(work, index, joint)
                    if counting:
                        store_tile(work, source_offset + (steps_done + 1) * stride + index, alpha)
                        target_index = target_offset + steps_done * stride + index
                        store_tile(work, target_index, emission * beta)
                factor = select_lanes(active_mask, invert_tile(normalizer), zero_row)

                boundary_mask = boundary_masks[np.uint64(step)]
                for group in range(group_count):
                    if counting:
                        state = group * group_size
                        posterior = load_tile(zero_tile, work, group * tile_size) * factor
                        scatter_add_rows(
                            output, state, copy_stride, row_offsets, step * lane_count, posterior
                        )
                        if boundary_mask:
                            at_start = select_lanes(boundary_mask, posterior, zero_tile)
                            accumulate_lanes(start_counts, state, at_start)
                        # No transition enters the first position of a sequence.
                        index = target_offset + steps_done * stride + group * tile_size
                        target = load_tile(zero_tile, work, index)
                        target *= select_lanes(boundary_mask, zero_row, factor)
                        store_tile(work, index, target)
                    else:
                        # `output` has no padding, so the last group may overlap the previous one.
                        state = min(group * group_size, state_count - group_size)
                        posterior = load_tile(zero_tile, work, state * lane_count) * factor
                        index = (step - start) * state_count + state
                        lane_stride = step_count * state_count
                        scatter_lanes(output, index, lane_stride, active_mask, posterior)

            if counting:
                for index in range(0, vector_size, tile_size):
                    alpha = load_tile(zero_tile, checkpoints, interval * vector_size + index)
                    store_tile(work, source_offset + index, alpha)
                for group in range(group_count):
                    for edge in range(edge_offsets[group], edge_offsets[group + 1]):
                        source_index = source_offset + sources[edge] * lane_count
                        target_index = target_offset + group * tile_size
                        edge_sum = zero_tile
                        for offset in range(0, RESCALE_INTERVAL * stride, stride):
                            source = load_tile(zero_row, work, source_index + offset)
                            edge_sum += source * load_tile(zero_tile, work, target_index + offset)
                        weight = broadcast_states(zero_tile, weights, edge * group_size)
                        accumulate_lanes(edge_counts, edge * group_size, edge_sum * weight)

    return smooth_window
