"""Passes over a batch in one semiring: one sweep, forward-backward, and Viterbi.

Forward-backward and Viterbi depend on both neighbours of a block. They try these strategies in
order, and each gives the exact result or raises `SpeculationError`:

1. One speculative pass (`speculation.run_two_way`) on blocks that fit in the CPU cache.
2. The same on large blocks, whose lanes and margins are longer.
3. Checkpointing at block boundaries: `speculation.run_one_way` first finds the exact vector at each,
   and each block is then recomputed from those. Both steps fall back to one lane for a block whose
   lanes do not converge, so this never raises `SpeculationError`.

A model that is not mixing starts at strategy 3, on one lane. Underflow on several lanes may be due
to a speculated vector, so it raises `SpeculationError` too. Only on one lane does it raise
`UnderflowError`, which `trellis.retry_on_underflow` handles.
"""

from __future__ import annotations  # nested functions would evaluate annotations on every call

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from seqlabel.data.arrays import Floats
from seqlabel.data.batch import Batch
from seqlabel.engine.chain import Chain
from seqlabel.engine.partition import BLOCK_ALIGNMENT, Partition, partition_positions
from seqlabel.engine.scorer import Scorer
from seqlabel.engine.speculation import (
    BlockResult,
    BoundaryValue,
    TwoWayTask,
    run_one_way,
    run_two_way,
    run_with_known_boundaries,
)
from seqlabel.engine.window import PartialScores, SpeculationError, Sweep, Window
from seqlabel.kernels.semirings import Semiring
from seqlabel.runtime import track_progress
from seqlabel.threads import map_parallel

Value = TypeVar("Value")
Result = TypeVar("Result")

# The bytes that a pass stores for each state, position and component.
STORE_NOTHING = 0
STORE_POINTERS = 2
STORE_ONE_SWEEP = 8
STORE_TWO_SWEEPS = 16

_SHORT_SEQUENCE_LENGTH = 1000


@dataclass(slots=True)
class ScoredValue(Generic[Value]):
    """A callback's `value` for one block, and the block's terms of the sequences' scores."""

    value: Value
    partial_scores: PartialScores


@dataclass
class Passes:
    """Schedules the kernels over the blocks of `batch`.

    Attributes:
        chain: The start, transition and end weights.
        scorer: Supplies the emission scores.
        batch: The sequences.
    """

    chain: Chain
    scorer: Scorer
    batch: Batch

    def make_partition(
        self, semiring: Semiring, stored_bytes: int, large_blocks: bool = False
    ) -> Partition:
        """Partition the batch for one pass.

        Args:
            semiring: The arithmetic of the pass.
            stored_bytes: One of the STORE_ constants.
            large_blocks: See `partition_positions`.
        """
        length = len(self.batch)
        if length <= 2 * BLOCK_ALIGNMENT:
            return Partition([range(length)], 0)
        state_count = self.chain.state_count
        sparsity = self.chain.sparsity
        # Checkpoints add half a byte. A table with a row per position exists in three forms.
        table_bytes = 0 if self.scorer.source.fixed_table else 24
        bytes_per_state = len(semiring.zero) * (stored_bytes + 0.5) + table_bytes
        layout_bytes = 8 + 2 * min(stored_bytes, STORE_POINTERS)
        sweep_cost = sparsity.transition_count + 8 * state_count + 16
        cost = sweep_cost * (3 if stored_bytes > STORE_POINTERS else 1)
        partition = partition_positions(
            length, cost, int(state_count * bytes_per_state) + layout_bytes, large_blocks
        )
        # Any model converges if sequences are shorter than a lane, since each restarts the sweep.
        has_short_sequences = length < _SHORT_SEQUENCE_LENGTH * len(self.batch.bounds)
        partition.speculate = has_short_sequences or sparsity.is_mixing
        return partition

    def _iterate_speculative_partitions(
        self, semiring: Semiring, stored_bytes: int
    ) -> Iterator[Partition]:
        """Yield the partitions for strategies 1 and 2, if speculation can succeed."""
        partition = self.make_partition(semiring, stored_bytes)
        if partition.speculate:
            yield partition
            large_partition = self.make_partition(semiring, stored_bytes, large_blocks=True)
            if large_partition != partition:
                yield large_partition

    def make_window(
        self,
        semiring: Semiring,
        lane_count: int,
        block: range,
        left_margin: int = 0,
        right_margin: int = 0,
    ) -> Window:
        """Return a `Window` on this batch, with the given arguments."""
        return Window(
            self.chain,
            self.scorer,
            self.batch,
            semiring,
            lane_count,
            block,
            left_margin,
            right_margin,
        )

    def run_sweeps(
        self,
        semiring: Semiring,
        partition: Partition,
        backward: bool,
        summarize: Callable[[Window, Sweep], Value],
    ) -> Iterator[BlockResult[Value]]:
        """Sweep the batch in one direction.

        Args:
            semiring: The arithmetic of the sweep.
            partition: The blocks.
            backward: Whether to run from the last block to the first.
            summarize: Computes a block's value from its sweep. It may run more than once per block.

        Returns:
            The verified result of each block, in the order of the sweep.
        """

        def sweep_block(block: range, lane_count: int, entry: BoundaryValue) -> BlockResult[Value]:
            margin = partition.margin if entry is None else 0
            left_margin = 0 if backward else margin
            right_margin = margin if backward else 0
            window = self.make_window(semiring, lane_count, block, left_margin, right_margin)
            sweep = window.run_sweep(backward, entry)
            entry_vector, exit_vector = window.copy_boundary_vectors(sweep)
            value = summarize(window, sweep)
            return BlockResult(block, lane_count, value, entry_vector, exit_vector)

        blocks = partition.blocks[::-1] if backward else partition.blocks
        results = run_one_way(semiring, blocks, sweep_block, partition.speculate)
        return _report_progress(results, partition)

    def compute_boundaries(
        self, semiring: Semiring, partition: Partition, backward: bool
    ) -> dict[range, BlockResult[None]]:
        """Map each block to the exact vectors with which a sweep enters and leaves it."""
        results = self.run_sweeps(semiring, partition, backward, lambda *_: None)
        return {result.block: result for result in results}

    def make_smoothing_task(
        self,
        semiring: Semiring,
        partition: Partition,
        summarize: Callable[[Window, Sweep, Sweep], Value],
    ) -> TwoWayTask[ScoredValue[Value]]:
        """Return a task that sweeps a block both ways and calls summarize(window, forward, backward)."""

        def smooth_block(
            block: range, lane_count: int, entry: BoundaryValue, backward_entry: BoundaryValue
        ) -> BlockResult[ScoredValue[Value]]:
            left_margin = partition.margin if entry is None else 0
            right_margin = partition.margin if backward_entry is None else 0
            window = self.make_window(semiring, lane_count, block, left_margin, right_margin)
            forward = window.run_sweep(False, entry, np.float64)
            backward = window.run_sweep(True, backward_entry, np.float64)
            partial_scores = window.compute_log_likelihoods(forward)
            entry, forward_exit = window.copy_boundary_vectors(forward)
            backward_entry, backward_exit = window.copy_boundary_vectors(backward)
            value = ScoredValue(summarize(window, forward, backward), partial_scores)
            return BlockResult(
                block, lane_count, value, entry, forward_exit, backward_entry, backward_exit
            )

        return smooth_block

    def precompute_boundaries(
        self, semiring: Semiring, partition: Partition, task: TwoWayTask[Value]
    ) -> Callable[[range], BlockResult[Value]]:
        """Sweep both ways, and return a function that runs `task` exactly on any one block."""
        # A serial sweep uses one thread, so the two directions can run concurrently.
        map_directions = map if partition.speculate else map_parallel
        forward, backward = map_directions(
            partial(self.compute_boundaries, semiring, partition), [False, True]
        )

        def run_block(block: range) -> BlockResult[Value]:
            entry = forward[block].entry
            backward_entry = backward[block].entry
            if forward[block].lane_count == 1 or backward[block].lane_count == 1:
                return task(block, 1, entry, backward_entry)
            return run_with_known_boundaries(task, block, entry, backward_entry)

        return run_block

    def run_forward_backward(
        self,
        summarize: Callable[[Window, Sweep, Sweep], Value],
        combine: Callable[[Iterator[Value]], Result],
        semiring: Semiring,
    ) -> tuple[Result, list[PartialScores]]:
        """Run forward-backward over the batch.

        Args:
            summarize: Computes a block's value from its window and its forward and backward sweeps.
                It runs on several threads, and may run more than once per block.
            combine: Consumes the blocks' values in order. It is restarted for each strategy.
            semiring: A sum-product semiring.

        Returns:
            The result of `combine`, and each block's terms of log P(x).
        """

        def combine_results(
            results: Iterator[BlockResult[ScoredValue[Value]]], partition: Partition
        ) -> tuple[Result, list[PartialScores]]:
            partial_scores: list[PartialScores] = []

            def iterate_values() -> Iterator[Value]:
                for result in _report_progress(results, partition):
                    partial_scores.append(result.value.partial_scores)
                    yield result.value.value

            return combine(iterate_values()), partial_scores

        for partition in self._iterate_speculative_partitions(semiring, STORE_TWO_SWEEPS):
            with suppress(SpeculationError):
                task = self.make_smoothing_task(semiring, partition, summarize)
                return combine_results(run_two_way(semiring, partition.blocks, task), partition)

        large_blocks = self.chain.sparsity.is_mixing
        partition = self.make_partition(semiring, STORE_TWO_SWEEPS, large_blocks)
        task = self.make_smoothing_task(semiring, partition, summarize)
        run_block = self.precompute_boundaries(semiring, partition, task)
        return combine_results(map_parallel(run_block, partition.blocks), partition)

    def run_viterbi(
        self, visit: Callable[[range, NDArray[np.int32]], Value], semiring: Semiring
    ) -> list[ScoredValue[Value]]:
        """Run Viterbi over the batch.

        The sweep runs backward and the traceback forward, so a block's `backward_entry` and
        `backward_exit` are vectors, and its `entry` and `exit` are states of the path.

        Args:
            visit: See `Trellis.viterbi`.
            semiring: A max-plus semiring.

        Returns:
            For each block, the result of `visit` and the block's terms of log P(x, path).
        """

        def decode_block(
            margin: int,
            block: range,
            lane_count: int,
            entry_state: BoundaryValue,
            backward_entry: BoundaryValue,
        ) -> BlockResult[ScoredValue[Value]]:
            left_margin = margin if entry_state is None else 0
            right_margin = margin if backward_entry is None else 0
            window = self.make_window(semiring, lane_count, block, left_margin, right_margin)
            sweep = window.run_sweep(True, backward_entry, np.uint16)
            path = window.trace_best_path(sweep, entry_state)
            value = ScoredValue(visit(block, path[:-1]), window.compute_path_scores(path))
            backward_entry, backward_exit = window.copy_boundary_vectors(sweep)
            return BlockResult(
                block, lane_count, value, path[0], path[-1], backward_entry, backward_exit
            )

        for partition in self._iterate_speculative_partitions(semiring, STORE_POINTERS):
            with suppress(SpeculationError):
                task = partial(decode_block, partition.margin)
                results = run_two_way(semiring, partition.blocks, task)
                return [result.value for result in _report_progress(results, partition)]

        # With exact backward vectors, only the traceback state passes between blocks.
        partition = self.make_partition(semiring, STORE_POINTERS, large_blocks=True)
        has_boundaries = len(partition.blocks) > 1
        backward = self.compute_boundaries(semiring, partition, True) if has_boundaries else {}

        def decode_from_checkpoint(
            block: range, lane_count: int, entry_state: BoundaryValue
        ) -> BlockResult[ScoredValue[Value]]:
            backward_entry = backward[block].entry if has_boundaries else None
            return decode_block(partition.margin, block, lane_count, entry_state, backward_entry)

        results = run_one_way(
            semiring, partition.blocks, decode_from_checkpoint, partition.speculate
        )
        return [result.value for result in _report_progress(results, partition)]

    def sum_partial_scores(self, partial_scores: Iterable[PartialScores]) -> Floats:
        """Return each sequence's score, shape (sequences,). An empty sequence scores 0."""
        bounds = self.batch.bounds
        if len(bounds) == 2:
            return np.array([sum([terms.scores.item(0) for terms in partial_scores], 0.0)])
        scores = np.zeros(len(bounds) - 1)
        for terms in partial_scores:
            scores[terms.first_sequence : terms.first_sequence + len(terms.scores)] += terms.scores
        scores[bounds[:-1] == bounds[1:]] = 0
        return scores


def _report_progress(results: Iterator[Value], partition: Partition) -> Iterator[Value]:
    block_count = len(partition.blocks)
    return results if block_count == 1 else track_progress("blocks", results, block_count)
