"""Inference on one batch: scores, the best path, posteriors and expected counts."""

from __future__ import annotations  # nested functions would evaluate annotations on every call

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from seqlabel.data.arrays import Floats
from seqlabel.engine.chain import Chain
from seqlabel.engine.counts import Counts
from seqlabel.engine.passes import STORE_NOTHING, STORE_TWO_SWEEPS, Passes
from seqlabel.engine.sparsity import GroupedEdges
from seqlabel.engine.window import BlockCounts, Sweep, UnderflowError, Window
from seqlabel.errors import SeqlabelError
from seqlabel.kernels.semirings import EXTENDED, ROUNDED, SCALED, TAGGED, Semiring

Value = TypeVar("Value")
Result = TypeVar("Result")

_MIN_SCORE = -1e14
"""Below this log probability, float64 cannot resolve the differences between paths."""


def retry_on_underflow(
    run: Callable[[Semiring], Result], fast: Semiring, fallback: Semiring
) -> Result:
    """Return `run(fast)`, or `run(fallback)` if that raises `UnderflowError`."""
    try:
        return run(fast)
    except UnderflowError:
        return run(fallback)


class Trellis(Passes):
    """A model's states at every position of a batch, computed block by block.

    Methods other than `scores` raise `SeqlabelError`, naming the position, if a sequence has no
    possible path.

    Args:
        chain: The start, transition and end weights.
        scorer: Supplies the emission scores.
        batch: The sequences.
    """

    def scores(self) -> Floats:
        """Return log P(x) for each sequence, shape (sequences,); -inf if it is impossible."""
        if not len(self.batch):
            return self.sum_partial_scores([])

        def run_forward(semiring: Semiring) -> Floats:
            partition = self.make_partition(semiring, STORE_NOTHING)
            results = self.run_sweeps(semiring, partition, False, Window.compute_log_likelihoods)
            return self.sum_partial_scores(result.value for result in results)

        return retry_on_underflow(run_forward, SCALED, EXTENDED)

    def compute_possible_scores(self) -> Floats:
        """Return `scores()`, but raise `SeqlabelError` if a sequence is impossible."""
        return self._validate_scores(self.scores())

    def viterbi(
        self, visit: Callable[[range, NDArray[np.int32]], Value]
    ) -> tuple[list[Value], Floats]:
        """Compute the best path, one block at a time.

        Args:
            visit: Called with a block's positions and its states, shape (positions,). It runs on
                several threads, and may run more than once for a block, of which only the last
                call is final. It must copy any states that it keeps.

        Returns:
            The result of `visit` for each block, and log P(x, path) in shape (sequences,).
        """
        fast = TAGGED if self.chain.state_count <= TAGGED.MAX_STATES else ROUNDED
        results = retry_on_underflow(partial(self.run_viterbi, visit), fast, ROUNDED)
        scores = self.sum_partial_scores(result.partial_scores for result in results)
        return [result.value for result in results], self._validate_scores(scores)

    def best_path(self) -> tuple[NDArray[np.int32], Floats]:
        """Return the best path, shape (positions,), and log P(x, path), shape (sequences,)."""
        path = np.empty(len(self.batch), np.int32)
        if not len(path):
            return path, self.sum_partial_scores([])

        def copy_states(block: range, states: NDArray[np.int32]) -> None:
            path[block.start : block.stop] = states

        _, scores = self.viterbi(copy_states)
        return path, scores

    def posteriors(
        self, visit: Callable[[range, Floats], Value], out: Floats | None = None
    ) -> list[Value]:
        """Compute P(state at t | x), one block at a time.

        Args:
            visit: Called with a block's positions and its posteriors, shape (positions, states),
                under the same conditions as in `viterbi`.
            out: A C-contiguous array of shape (batch positions, states) to fill, or None.

        Returns:
            The result of `visit` for each block.
        """

        def visit_block(window: Window, forward: Sweep, backward: Sweep) -> Value:
            rows = None if out is None else out[window.block.start : window.block.stop]
            return visit(window.block, window.compute_posteriors(forward, backward, rows))

        values, _ = self._smooth_batch(visit_block, list)
        return values

    def plan_posteriors(
        self, convert: Callable[[Floats], Value]
    ) -> tuple[list[range], Callable[[range], Value]]:
        """Prepare random access to the posteriors of each block, by checkpointing.

        This costs more sweeps than `posteriors`, but every value is final when it is returned.

        Args:
            convert: Called with a block's posteriors, shape (positions, states). It must copy any
                that it keeps.

        Returns:
            The blocks, and a function from any one of them to the result of `convert`.
        """

        def convert_block(window: Window, forward: Sweep, backward: Sweep) -> Value:
            return convert(window.compute_posteriors(forward, backward, None))

        def make_plan(semiring: Semiring) -> tuple[list[range], Callable[[range], Value]]:
            partition = self.make_partition(semiring, STORE_TWO_SWEEPS)
            task = self.make_smoothing_task(semiring, partition, convert_block)
            run_block = self.precompute_boundaries(semiring, partition, task)
            return partition.blocks, lambda block: run_block(block).value.value

        self.compute_possible_scores()
        return retry_on_underflow(make_plan, SCALED, EXTENDED)

    def counts(self) -> Counts:
        """Return Baum-Welch's expected counts, summed over the sequences."""

        def sum_counts(blocks: Iterable[BlockCounts]) -> tuple[Any, Any, Any]:
            start: Any = 0
            emission: Any = 0
            # Blocks that ran on different lane counts order their edges differently.
            edge_counts: dict[GroupedEdges, Any] = {}
            for counts in blocks:
                edge_counts[counts.edges] = edge_counts.get(counts.edges, 0) + counts.edge_counts
                start = start + counts.start
                emission = emission + counts.emission
            transitions = sum(edges.to_matrix(values) for edges, values in edge_counts.items())
            return start, transitions, emission

        sums, scores = self._smooth_batch(Window.compute_counts, sum_counts)
        start, transitions, emission = sums
        return Counts(start, transitions, emission, float(scores.sum()), len(self.batch))

    def make_impossible_error(self, sequence: int) -> SeqlabelError:
        """Return the error for the impossible sequence at index `sequence`, naming the position."""
        start, end = self.batch.bounds[sequence : sequence + 2].tolist()
        position = self._find_score_drop(-np.inf, start, end)
        cause = "can emit this observation" if position < end else "may end the sequence"
        constraint = "" if self.batch.constraints is None else " and that the labels allow"
        location = self.batch.format_location(min(position, end - 1))
        return SeqlabelError(f"{location}: no state that can be reached{constraint} {cause}")

    def _smooth_batch(
        self,
        summarize: Callable[[Window, Sweep, Sweep], Value],
        combine: Callable[[Iterator[Value]], Result],
    ) -> tuple[Result, Floats]:
        run = partial(self.run_forward_backward, summarize, combine)
        result, partial_scores = retry_on_underflow(run, SCALED, EXTENDED)
        return result, self._validate_scores(self.sum_partial_scores(partial_scores))

    def _validate_scores(self, scores: Floats) -> Floats:
        worst_sequence = int(scores.argmin())
        if scores[worst_sequence] == -np.inf:
            raise self.make_impossible_error(worst_sequence)
        # If every path is allowed, each position's best state is reachable, and the row shifts
        # remove an outlier's magnitude before paths are compared.
        if scores[worst_sequence] < _MIN_SCORE and not self.chain.allows_every_path:
            raise self._make_outlier_error(worst_sequence)
        return scores

    def _make_outlier_error(self, sequence: int) -> SeqlabelError:
        start, end = self.batch.bounds[sequence : sequence + 2].tolist()
        position = self._find_score_drop(_MIN_SCORE, start, end)
        return SeqlabelError(
            f"{self.batch.format_location(min(position, end - 1))}: log-likelihood is below -1e14, "
            "where float64 cannot rank paths; encode missing values as NaN"
        )

    def _find_score_drop(self, threshold: float, start: int, end: int) -> int:
        """Return the first position whose prefix scores at most `threshold`, or else `end`.

        This is an exponential search over the prefixes of the sequence [start, end).
        """
        chain_without_end = Chain(self.chain.log_start, self.chain.transitions)

        def has_dropped(offset: int) -> bool:
            prefix = self.batch.select_intervals(np.array([start]), np.array([start + offset + 1]))
            return bool(Trellis(chain_without_end, self.scorer, prefix).scores()[0] <= threshold)

        search_length = 1
        while search_length < end - start and not has_dropped(search_length):
            search_length *= 8
        return start + bisect_left(range(min(search_length, end - start)), True, key=has_dropped)
