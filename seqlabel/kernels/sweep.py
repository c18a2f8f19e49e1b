"""The recurrence. Forward, backward and Viterbi are this one loop, over a semiring and a direction:

    pre_emission[t][j] = sum over i of vector[t - 1][i] * weight[i][j]
    vector[t][j] = pre_emission[t][j] * emission[t][j]

Target states form groups that have one list of source states, so each load serves a full group and
the cost is proportional to the number of edges. At a sequence boundary the vector is reduced with
the final weights, and the lane restarts from the initial weights.

Memory layout
-------------

A state vector holds all lanes (see `layout`), as one tile per group (see `simd.tiles`). It is
rescaled and saved as a checkpoint after every `RESCALE_INTERVAL` steps:

    state vector   [ state 0: lane 0, lane 1, ... | state 1: lane 0, lane 1, ... | ... ]

    steps          |  0 ... 15  |  16 ... 31  |  ...  |  ... step_count - 1  |
    checkpoints    0            1             2       ...                    interval_count
    scales               0             1         ...     interval_count - 1

Indices follow position order in both directions, so a backward sweep starts at the last checkpoint.

Verification of lane boundaries
-------------------------------

Each lane needs the vector at which its predecessor ends, and only the leading lane (the first in
the sweep's direction) has one: `entry_vector`. The others run by speculative execution, which works
because of rank convergence (Maleki, Musuvathi and Mytkowicz, PPoPP 2014): a long product of
transition and emission matrices approaches rank 1, so the rescaled vector stops depending on where
it started.

1. Iteration 0 starts the other lanes from all ones, and stores every checkpoint.
2. Each later iteration starts every lane from its predecessor's stored final checkpoint. At each
   checkpoint it compares the new vector with the stored one, for all states and lanes at once, with
   `Semiring.numbers_differ`.
   - If any entry differs, it overwrites the checkpoint and recomputes the next interval.
   - If none differs, the iteration ends: the remaining intervals would repeat the stored results.
3. The sweep succeeds when an iteration finds no difference at its first checkpoint. Then every lane's
   stored results start from the vector at which its predecessor ends, so by induction from the
   leading lane they equal those of a serial sweep, within `LANE_TOLERANCE` per boundary.
4. After `MAX_LANE_ITERATIONS`, one more does only that first comparison. If it finds a difference, the
   sweep fails and the engine falls back to longer lanes or to a single lane.

Typically iteration 1 converges within a few intervals, and iteration 2 confirms. `entry_vector` may itself be
speculative; `engine.speculation` verifies that.
"""

from collections.abc import Callable
from functools import cache
from math import log
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqlabel.kernels.jit import kernel
from seqlabel.kernels.layout import RESCALE_INTERVAL
from seqlabel.kernels.semirings import Floats
from seqlabel.kernels.simd.tiles import (
    broadcast_states,
    clear_pointer,
    gather_rows,
    has_underflow,
    invert_tile,
    load_tile,
    make_zero_tile,
    normalize_mantissa,
    reset_to_one,
    select_lanes,
    select_state,
    store_tile,
    sum_states,
    tiles_differ,
)

MAX_LANE_ITERATIONS = 5
"""Beyond this many iterations over all lanes, a single lane is faster."""


@cache
def make_sweep_kernel(
    semiring_index: int, group_size: int, lane_count: int, single_group: int
) -> Callable[..., bool]:
    """Return `run_sweep`, specialized for the arguments.

    Args:
        semiring_index: An index into `SEMIRINGS`.
        group_size: The number of target states in a group.
        lane_count: The number of lanes.
        single_group: 1 if one group holds all states and has all of them as sources, otherwise 0.
            Its loops are then unrolled, and the state vector stays in registers.
    """

    @kernel
    def run_sweep(
        edge_offsets: NDArray[np.uint32],
        sources: NDArray[np.uint32],
        weights: Floats,
        initial_weights: Floats,
        final_weights: Floats,
        table: Floats,
        row_offsets: NDArray[np.uint32],
        boundary_masks: NDArray[np.uint16],
        backward: int,
        entry_vector: Floats,
        state_vectors: Floats,
        checkpoints: Floats,
        scales: Floats,
        sequence_totals: Floats,
        pre_emission_values: NDArray[Any],
    ) -> bool:
        """Run the recurrence over one window.

        Arrays of numbers have a leading axis of components, which the shapes below omit.

        Args:
            edge_offsets: Shape (groups + 1,): each group's range in `sources`.
            sources: Shape (edges,): the source state of each edge.
            weights: Shape (edges * group_size,): from each edge's source to each target.
            initial_weights: Shape (padded states,): applied where the sweep enters a sequence.
            final_weights: Shape (padded states,): applied where the sweep leaves a sequence.
            table: The flat emission scores.
            row_offsets: See `layout`.
            boundary_masks: See `layout`.
            backward: 1 to run from the last position to the first, otherwise 0.
            entry_vector: Shape (states,): the vector that the leading lane starts from.
            state_vectors: Work buffer for two state vectors.
            checkpoints: Output: interval_count + 1 state vectors.
            scales: Output, shape (interval_count * lane_count,): each interval's divisor.
            sequence_totals: Output, shape (step_count * lane_count,): the final sum of each
                sequence, at the step that follows it in the sweep's direction.
            pre_emission_values: Output: one state vector per step, or only its traceback pointers
                if the dtype is uint16. Nothing is stored if the array is empty.

        Returns:
            False if a lane boundary could not be verified or a sum underflowed.
        """
        zero_tile = make_zero_tile(semiring_index, group_size, lane_count)
        zero_row = make_zero_tile(semiring_index, 1, lane_count)
        group_count = 1 if single_group else len(edge_offsets) - 1
        interval_count = len(boundary_masks) // RESCALE_INTERVAL
        tile_size = group_size * lane_count
        vector_size = group_count * tile_size
        stores_pre_emission = pre_emission_values.shape[1] > 0
        direction = -1 if backward else 1
        leading_lane = lane_count - 1 if backward else 0
        final_checkpoint_offset = 0 if backward else interval_count * vector_size
        # Double buffering. A single group reads all its sources before it writes, so needs none.
        read_offset = 0
        write_offset = 0 if single_group else vector_size

        def load_source(last_tile: Any, offset: int, edge: int) -> Any:
            if single_group:  # a round trip through memory would take longer than the sums
                return select_state(last_tile, edge)
            source_offset = offset + sources[np.uint64(edge)] * lane_count
            return load_tile(zero_row, state_vectors, source_offset)

        for iteration in range(MAX_LANE_ITERATIONS + 1):
            # The leading lane starts from `entry_vector`. The others start from all ones in iteration 0,
            # and from their predecessor's final checkpoint in later iterations.
            for index in range(0, vector_size, lane_count):
                store_tile(state_vectors, read_offset + index, reset_to_one(zero_row))
            for component in range(len(entry_vector)):
                for state in range(entry_vector.shape[1]):
                    index = state * lane_count + leading_lane
                    state_vectors[component, read_offset + index] = entry_vector[component, state]
                    for _ in range(lane_count - 1 if iteration else 0):
                        lane_exit = checkpoints[component, final_checkpoint_offset + index]
                        state_vectors[component, read_offset + index + direction] = lane_exit
                        index += direction

            for intervals_done in range(interval_count + 1):
                checkpoint = interval_count - intervals_done if backward else intervals_done
                differs = iteration == 0
                for index in range(0, vector_size if iteration else 0, tile_size):
                    stored = load_tile(zero_tile, checkpoints, checkpoint * vector_size + index)
                    current = load_tile(zero_tile, state_vectors, read_offset + index)
                    differs |= tiles_differ(stored, current)
                if intervals_done == 0 and not differs:  # every lane boundary is verified
                    return True
                if not differs or iteration == MAX_LANE_ITERATIONS:
                    break
                for index in range(0, vector_size, tile_size):
                    current = load_tile(zero_tile, state_vectors, read_offset + index)
                    store_tile(checkpoints, checkpoint * vector_size + index, current)
                if intervals_done == interval_count:
                    break

                scale = zero_row
                underflowed = False
                last_tile = load_tile(zero_tile, state_vectors, read_offset)
                for steps_done in range(RESCALE_INTERVAL):
                    step = checkpoint * RESCALE_INTERVAL - backward + direction * steps_done
                    boundary_mask = boundary_masks[np.uint64(step + backward)]
                    sequence_total = zero_row
                    if boundary_mask:  # in these lanes one sequence ends and the next starts
                        for group in range(group_count):
                            final = broadcast_states(zero_tile, final_weights, group * group_size)
                            index = read_offset + group * tile_size
                            current = load_tile(zero_tile, state_vectors, index)
                            sequence_total += sum_states(current * final)
                        underflowed |= has_underflow(
                            select_lanes(boundary_mask, sequence_total, zero_row)
                        )
                        store_tile(
                            sequence_totals, step * lane_count, normalize_mantissa(sequence_total)
                        )

                    for group in range(group_count):
                        first_edge = 0 if single_group else edge_offsets[np.uint64(group)]
                        source = load_source(last_tile, read_offset, first_edge)
                        weight = broadcast_states(zero_tile, weights, first_edge * group_size)
                        pre_emission = source * weight
                        for edge in range(
                            first_edge + 1,
                            group_size if single_group else edge_offsets[np.uint64(group + 1)],
                        ):
                            source = load_source(last_tile, read_offset, edge)
                            weight = broadcast_states(zero_tile, weights, edge * group_size)
                            pre_emission += source * weight
                        if boundary_mask:
                            underflowed |= has_underflow(
                                select_lanes(boundary_mask, zero_tile, pre_emission)
                            )
                            # The pointer of the total links the traceback across the boundary.
                            initial = reset_to_one(sequence_total) * broadcast_states(
                                zero_tile, initial_weights, group * group_size
                            )
                            pre_emission = select_lanes(boundary_mask, initial, pre_emission)
                        else:
                            underflowed |= has_underflow(pre_emission)
                        if stores_pre_emission:
                            index = step * vector_size + group * tile_size
                            store_tile(pre_emission_values, index, normalize_mantissa(pre_emission))
                        pre_emission = clear_pointer(pre_emission)
                        if steps_done == RESCALE_INTERVAL - 1:
                            # The scale omits the last emission, so that dividing by it cannot
                            # magnify an emission that was clamped to the floor.
                            scale += sum_states(pre_emission)
                        emission = gather_rows(
                            zero_tile, table, group * group_size, row_offsets, step * lane_count
                        )
                        last_tile = pre_emission * emission
                        store_tile(state_vectors, write_offset + group * tile_size, last_tile)
                    read_offset, write_offset = write_offset, read_offset

                if underflowed or has_underflow(scale):
                    return False
                scale = normalize_mantissa(scale)
                store_tile(scales, (checkpoint - backward) * lane_count, scale)
                factor = invert_tile(scale)
                for index in range(read_offset, read_offset + vector_size, tile_size):
                    rescaled = load_tile(zero_tile, state_vectors, index) * factor
                    store_tile(state_vectors, index, normalize_mantissa(rescaled))
        return False

    return run_sweep


@kernel
def sum_log_likelihoods(
    scales: Floats,
    sequence_totals: Floats,
    lane_count: int,
    window_start: int,
    start: int,
    end: int,
    bounds: NDArray[np.int64],
    codes: NDArray[np.integer[Any]],
    shifts: Floats,
    scores: Floats,
) -> None:
    """Compute the terms of each sequence's log P(x) that lie in positions [start, end).

    log P(x) = sum of row shifts + sum of log scales + log of the sequence total. A scale belongs to
    the sequence that contains the last position of its interval.

    Args:
        scales: From a forward sweep on a sum-product semiring.
        sequence_totals: From the same sweep.
        lane_count: The sweep's number of lanes.
        window_start: The batch position of the window's first position.
        start: The block's first position, which is on a checkpoint.
        end: The block's end, including any padding after the batch.
        bounds: Shape (sequences + 1,): the offsets of the sequences that touch the block.
        codes: The table row of each of the block's positions.
        shifts: The value subtracted from each table row, or an empty array if there is none.
        scores: Output, shape (sequences,).
    """
    interval_count = scales.shape[1] // lane_count
    lane, interval = divmod((start - window_start) // RESCALE_INTERVAL, interval_count)
    interval_end = start + RESCALE_INTERVAL
    for sequence in range(len(scores)):
        sequence_end = bounds[sequence + 1]
        log_sum = 0.0
        product = 1.0  # scales are multiplied while they fit, which saves logarithms
        exponent = 0.0
        code_start = max(bounds[sequence] - start, 0)
        for code in codes[code_start : sequence_end - start if len(shifts) else 0]:
            log_sum += shifts[np.uint64(code)]
        while interval_end <= min(sequence_end, end):
            scale_index = np.uint64(interval * lane_count + lane)
            product *= scales[0, scale_index]
            exponent += scales[1, scale_index] if len(scales) > 1 else 0.0
            if not 1e-150 < product < 1e100:
                log_sum += np.log(product)
                product = 1.0
            interval_end += RESCALE_INTERVAL
            interval += 1
            if interval == interval_count:
                lane += 1
                interval = 0
        if sequence_end < end:
            end_lane, step = divmod(sequence_end - window_start, interval_count * RESCALE_INTERVAL)
            total_index = step * lane_count + end_lane
            product *= sequence_totals[0, total_index]
            exponent += sequence_totals[1, total_index] if len(sequence_totals) > 1 else 0.0
        scores[sequence] = log_sum + np.log(product) + exponent * log(2)
