"""A window: one block and its margins, laid out in lanes, and the kernel calls on it."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqlabel.data.arrays import Floats, find_interval_index
from seqlabel.data.batch import Batch
from seqlabel.data.buffers import get_buffer
from seqlabel.engine.chain import Chain, Graph
from seqlabel.engine.scorer import Scorer
from seqlabel.engine.sparsity import GroupedEdges
from seqlabel.kernels.layout import RESCALE_INTERVAL, make_layout_kernel
from seqlabel.kernels.paths import sum_path_scores
from seqlabel.kernels.semirings import MaxSemiring, Semiring
from seqlabel.kernels.smooth import WORK_VECTOR_COUNT, make_smoothing_kernel
from seqlabel.kernels.sweep import make_sweep_kernel, sum_log_likelihoods
from seqlabel.kernels.traceback import make_traceback_kernel

_MAX_PER_LANE_TABLE_SIZE = 2048
"""Up to this many elements, each lane accumulates emission counts in its own copy of the table."""
_UNUSED = np.empty(0)


class SpeculationError(Exception):
    """A speculative computation failed, and must be repeated with less speculation."""


class UnderflowError(Exception):
    """A computation left the range of its semiring, and must be repeated on a wider one."""


@lru_cache(64)
def _make_constant_vector(number: tuple[float, ...], state_count: int) -> Floats:
    return np.array(number)[:, None].repeat(state_count, 1)


@dataclass(slots=True)
class Sweep:
    """The outputs of `kernels.sweep.run_sweep`, which documents them.

    The arrays are thread-local buffers, valid until the thread's next sweep in the same direction.
    """

    graph: Graph
    backward: bool
    checkpoints: Floats
    scales: Floats
    sequence_totals: Floats
    pre_emission_values: NDArray[Any]


@dataclass(slots=True)
class PartialScores:
    """One block's terms of the log scores of the sequences that it touches.

    Attributes:
        first_sequence: The index in the batch of the first such sequence.
        scores: One term for each consecutive sequence from there.
    """

    first_sequence: int
    scores: Floats


@dataclass(slots=True)
class BlockCounts:
    """One block's expected counts.

    Attributes:
        start: Shape (states,).
        edges: Defines the order of `edge_counts`.
        edge_counts: Transition counts in the order of `edges.matrix_indices`.
        emission: The score source's statistics.
    """

    start: Floats
    edges: GroupedEdges
    edge_counts: Floats
    emission: Floats


class Window:
    """A block, extended by a margin on each side whose boundary value is speculated.

        start     block.start             block.stop       end
          |-- margin --|------- block ---------|-- margin --|

    A sweep totals a sequence on the step after it. At an end of the batch the window therefore has
    padding instead of a margin, and `start` or `end` lies outside the batch.

    A window uses thread-local buffers, so it is valid until the thread creates another.

    Args:
        chain: The start, transition and end weights.
        scorer: Supplies the emission scores.
        batch: The sequences.
        semiring: The arithmetic of the sweeps.
        lane_count: 1 or `LANE_COUNT`.
        block: The positions for which results are computed.
        left_margin: The number of positions before the block.
        right_margin: The number of positions after the block.

    Raises:
        SeqlabelError: If the scores are invalid.
    """

    def __init__(
        self,
        chain: Chain,
        scorer: Scorer,
        batch: Batch,
        semiring: Semiring,
        lane_count: int,
        block: range,
        left_margin: int = 0,
        right_margin: int = 0,
    ) -> None:
        self.chain = chain
        self.scorer = scorer
        self.semiring = semiring
        self.lane_count = lane_count
        self.block = block

        alignment = RESCALE_INTERVAL * lane_count
        batch_length = len(batch)
        start = block.start - left_margin
        end = block.stop + right_margin
        self.at_batch_start = start <= 0
        self.at_batch_end = end >= batch_length
        self.start = -alignment if self.at_batch_start else start
        self.end = (batch_length // alignment + 1) * alignment if self.at_batch_end else end
        self.padded_block_end = self.end if block.stop == batch_length else block.stop
        self.is_only_block = len(block) == batch_length
        self.step_count = (self.end - self.start) // lane_count

        data_start = max(start, 0)
        self.scores = scorer.score_block(batch, data_start, min(end, batch_length))
        self.block_codes = self.scores.codes[block.start - data_start : block.stop - data_start]

        # The sequences that touch the block, including one that ends exactly at its start.
        bounds = batch.bounds
        self.first_sequence = 0
        self.bounds = bounds
        if len(bounds) > 2:
            self.first_sequence = max(int(bounds.searchsorted(block.start)) - 1, 0)
            self.bounds = bounds[
                self.first_sequence : find_interval_index(bounds, block.stop - 1) + 2
            ]

        self.padded_state_count = chain.get_edges(semiring, lane_count).padded_state_count
        self.table = self.scores.table.get_encoded(semiring, self.padded_state_count)
        self.row_offsets = get_buffer("row_offsets", (self.end - self.start,), np.uint32)
        self.boundary_masks = get_buffer("boundary_masks", (self.step_count + 1,), np.uint16)
        codes_in_range = make_layout_kernel(lane_count)(
            self.scores.codes,
            data_start - self.start,
            len(self.scores.table.log_scores),
            self.padded_state_count,
            batch.get_bounds_between(self.start, self.end),
            self.start,
            get_buffer("sequential_offsets", self.row_offsets.shape, np.uint32),
            self.row_offsets,
            self.boundary_masks,
        )
        if not codes_in_range:
            raise scorer.make_code_range_error(self.scores, batch, data_start)

    def run_sweep(
        self, backward: bool, entry: Floats | None, stored_dtype: type | None = None
    ) -> Sweep:
        """Run the recurrence over the window.

        Args:
            backward: Whether to run from the end to the start.
            entry: The vector to start from, shape (components, states), or None to speculate from
                a uniform vector. It is ignored at an end of the batch.
            stored_dtype: np.float64 to store every step's pre-emission values, np.uint16 to store
                only their traceback pointers, or None to store neither.

        Raises:
            UnderflowError: If a sum underflowed on one lane from an exact entry.
            SpeculationError: For any other failure. An underflow may be an artifact of a
                speculated vector, so it is not conclusive.
        """
        semiring = self.semiring
        graph = self.chain.get_graph(semiring, self.lane_count, backward)
        component_count = len(self.table)
        vector_size = self.padded_state_count * self.lane_count
        interval_count = self.step_count // RESCALE_INTERVAL

        enters_at_padding = self.at_batch_end if backward else self.at_batch_start
        entry_is_exact = enters_at_padding or entry is not None
        if enters_at_padding:  # the first sequence boundary supplies the initial weights
            entry = _make_constant_vector(semiring.zero, self.chain.state_count)
        elif entry is None:
            entry = _make_constant_vector(semiring.one, self.chain.state_count)

        stored_shape = (
            1 if stored_dtype is np.uint16 else component_count,
            self.step_count * vector_size if stored_dtype else 0,
        )
        if stored_dtype is None:  # the usual dtype avoids compiling another kernel
            stored_dtype = np.uint16 if isinstance(semiring, MaxSemiring) else np.float64
        checkpoints_shape = (component_count, (interval_count + 1) * vector_size)
        scales_shape = (component_count, interval_count * self.lane_count)
        totals_shape = (component_count, self.step_count * self.lane_count)
        sweep = Sweep(
            graph,
            backward,
            get_buffer(("checkpoints", backward), checkpoints_shape),
            get_buffer(("scales", backward), scales_shape),
            get_buffer(("sequence_totals", backward), totals_shape),
            get_buffer(("pre_emission_values", backward), stored_shape, stored_dtype),
        )
        succeeded = make_sweep_kernel(*graph.variant)(
            graph.edges.offsets,
            graph.edges.sources,
            graph.weights,
            graph.initial_weights,
            graph.final_weights,
            self.table,
            self.row_offsets,
            self.boundary_masks,
            int(backward),
            entry,
            get_buffer("state_vectors", (component_count, 2 * vector_size)),
            sweep.checkpoints,
            sweep.scales,
            sweep.sequence_totals,
            sweep.pre_emission_values,
        )
        if succeeded:
            return sweep
        raise UnderflowError if entry_is_exact and self.lane_count == 1 else SpeculationError

    def copy_boundary_vectors(self, sweep: Sweep) -> tuple[Floats | None, Floats | None]:
        """Return the checkpoints at which `sweep` entered and left the block, in that order.

        Each has shape (components, states). Both are None if the block has no neighbours.
        """
        if self.is_only_block:
            return None, None
        interval_count = self.step_count // RESCALE_INTERVAL
        checkpoints = sweep.checkpoints.reshape(
            len(self.table), -1, self.padded_state_count, self.lane_count
        )

        def copy_checkpoint(position: int) -> Floats:
            index = (position - self.start) // RESCALE_INTERVAL
            lane = min(index // interval_count, self.lane_count - 1)
            checkpoint = index - lane * interval_count
            return checkpoints[:, checkpoint, : self.chain.state_count, lane].copy()

        at_start = copy_checkpoint(self.block.start)
        at_end = copy_checkpoint(self.padded_block_end)
        return (at_end, at_start) if sweep.backward else (at_start, at_end)

    def decode_pre_emission_values(self, sweep: Sweep) -> Floats:
        """Return the stored values as logs, shape (positions, states), up to a constant per row."""
        state_count = self.chain.state_count
        by_step = self.semiring.decode(sweep.pre_emission_values).reshape(
            self.step_count, self.padded_state_count, self.lane_count
        )
        by_position = by_step[:, :state_count].transpose(2, 0, 1).reshape(-1, state_count)
        return by_position[self.block.start - self.start : self.block.stop - self.start]

    def gather_shifted_scores(self) -> Floats:
        """Return the block's log emission scores minus their shifts, shape (positions, states).

        Without the shift, an outlier's magnitude would round away any term that is added to it.
        """
        log_scores = self.scores.table.log_scores[self.block_codes]
        return np.asarray(log_scores - self.gather_shifts()[:, None])

    def gather_shifts(self) -> Floats:
        """Return what was subtracted from the block's emission scores, shape (positions,)."""
        shifts = self.scores.table.shifts
        return np.zeros(len(self.block)) if shifts is None else shifts[self.block_codes]

    def compute_log_likelihoods(self, forward: Sweep) -> PartialScores:
        """Return the block's terms of each sequence's log P(x), from a `forward` sweep."""
        scores = np.empty(len(self.bounds) - 1)
        shifts = self.scores.table.shifts
        sum_log_likelihoods(
            forward.scales,
            forward.sequence_totals,
            self.lane_count,
            self.start,
            self.block.start,
            self.padded_block_end,
            self.bounds,
            self.block_codes,
            _UNUSED if shifts is None else shifts,
            scores,
        )
        return PartialScores(self.first_sequence, scores)

    def trace_best_path(self, backward: Sweep, state: int | None) -> NDArray[np.int32]:
        """Run the Viterbi traceback.

        Args:
            backward: A backward max-plus sweep that stored its pointers.
            state: The state at the window's start, or None to speculate. It is ignored at the
                start of the batch.

        Returns:
            A buffer of shape (positions + 1,): the block's states, and the state after the block.
        """
        assert isinstance(self.semiring, MaxSemiring)
        vector_size = self.padded_state_count * self.lane_count
        # Speculate that each lane starts in the state with the best suffix score.
        lane_states = backward.checkpoints[0, :vector_size].reshape(-1, self.lane_count).argmax(0)
        if self.at_batch_start:
            # The sweep totalled the first sequence on the last padding position before it.
            lane, step = divmod(-self.start - 1, self.step_count)
            total = backward.sequence_totals[:, step * self.lane_count + lane]
            state = self.semiring.decode_pointer(total)
        elif state is None:
            state = lane_states[0]
        path = get_buffer("path", (self.end - self.start + 1,), np.int32)
        make_traceback_kernel(self.lane_count)(
            backward.pre_emission_values[0], lane_states, max(-self.start, 0), int(state), path
        )
        return path[self.block.start - self.start : self.block.stop - self.start + 1]

    def compute_path_scores(self, path: NDArray[np.int32]) -> PartialScores:
        """Return the block's terms of each sequence's log P(x, path).

        Args:
            path: The block's states, and the next state if a sequence continues after the block.
        """
        scores = np.empty(len(self.bounds) - 1)
        sum_path_scores(
            path,
            self.block_codes,
            self.scores.table.log_scores,
            self.chain.log_start,
            self.chain.log_transitions,
            self.chain.log_end,
            self.bounds - self.block.start,
            scores,
        )
        return PartialScores(self.first_sequence, scores)

    def compute_posteriors(self, forward: Sweep, backward: Sweep, out: Floats | None) -> Floats:
        """Return the block's posteriors, shape (positions, states), in `out` or else in a buffer."""
        if out is None:
            out = get_buffer("posteriors", (len(self.block), self.chain.state_count))
        self._run_smoothing(forward, backward, out.reshape(-1), counting=0)
        return out

    def compute_counts(self, forward: Sweep, backward: Sweep) -> BlockCounts:
        """Return the block's expected counts, from two sweeps that stored their values."""
        table_size = self.table.shape[1]
        state_count = self.chain.state_count
        row_width = self.padded_state_count
        copy_count = self.lane_count if table_size <= _MAX_PER_LANE_TABLE_SIZE else 1
        copies = np.zeros((copy_count, table_size // row_width, row_width))
        edge_counts = np.zeros(forward.graph.weights.shape[1])
        start_counts = np.zeros(row_width)
        self._run_smoothing(
            forward,
            backward,
            copies.reshape(-1),
            counting=1,
            copy_stride=table_size if copy_count > 1 else 0,
            edge_counts=edge_counts,
            start_counts=start_counts,
        )
        padded_counts = copies.sum(0) if copy_count > 1 else copies[0]
        row_counts = self.scores.sum_by_source_row(padded_counts[:-1, :state_count])
        statistics = self.scorer.source.statistics(self.scores.block, row_counts)
        return BlockCounts(start_counts[:state_count], forward.graph.edges, edge_counts, statistics)

    def _run_smoothing(
        self,
        forward: Sweep,
        backward: Sweep,
        output: Floats,
        counting: int,
        copy_stride: int = 0,
        edge_counts: Floats = _UNUSED,
        start_counts: Floats = _UNUSED,
    ) -> None:
        graph = forward.graph
        work_size = WORK_VECTOR_COUNT * (self.padded_state_count + 1) * self.lane_count
        make_smoothing_kernel(*graph.variant, counting)(
            graph.edges.offsets,
            graph.edges.sources,
            graph.weights,
            self.table,
            self.row_offsets,
            self.boundary_masks,
            forward.checkpoints,
            forward.pre_emission_values,
            backward.pre_emission_values,
            self.block.start - self.start,
            self.block.stop - self.start,
            self.chain.state_count,
            get_buffer("smoothing_work", (len(self.table), work_size)),
            output,
            copy_stride,
            edge_counts,
            start_counts,
        )
