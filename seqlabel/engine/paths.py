"""The scores and the parameter counts of a given state path."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from seqlabel.data.arrays import Floats, Integers
from seqlabel.engine.counts import Counts
from seqlabel.engine.passes import STORE_NOTHING
from seqlabel.engine.trellis import Trellis
from seqlabel.engine.window import PartialScores
from seqlabel.kernels.layout import LANE_COUNT
from seqlabel.kernels.paths import accumulate_path_counts
from seqlabel.kernels.semirings import SCALED
from seqlabel.threads import map_parallel


class StatePath(Protocol):
    """An array of states, or any object that returns slices of one."""

    def __getitem__(self, positions: slice, /) -> Integers: ...


def _slice_path(path: StatePath, block: range) -> NDArray[np.int32]:
    """Return the block's states and the next one, in the array type that the kernels expect."""
    return np.require(path[block.start : block.stop + 1], np.int32, ["C", "W"])


def compute_path_scores(trellis: Trellis, path: Integers) -> Floats:
    """Score a path.

    Args:
        trellis: The model and the batch.
        path: A valid state index for each position of the batch, shape (positions,).

    Returns:
        log P(x, path), shape (sequences,).
    """

    def score_block(block: range) -> PartialScores:
        window = trellis.make_window(SCALED, LANE_COUNT, block)
        return window.compute_path_scores(_slice_path(path, block))

    blocks = trellis.make_partition(SCALED, STORE_NOTHING).blocks
    return trellis.sum_partial_scores(map_parallel(score_block, blocks))


def path_counts(trellis: Trellis, path: StatePath) -> Counts:
    """Count how often a path uses each parameter.

    Args:
        trellis: The model and the batch.
        path: A valid state index for each position of the batch.

    Returns:
        The counts summed over the sequences, with log P(x, path) as the score.
    """
    state_count = trellis.chain.state_count

    def count_block(block: range) -> Counts:
        window = trellis.make_window(SCALED, LANE_COUNT, block)
        states = _slice_path(path, block)
        scores = window.scores
        bounds = window.bounds - block.start
        start_counts = np.zeros(state_count)
        transition_counts = np.zeros((state_count, state_count))
        row_counts = np.zeros(scores.table.log_scores.shape)
        accumulate_path_counts(
            states, window.block_codes, bounds, start_counts, transition_counts, row_counts
        )
        source_counts = scores.sum_by_source_row(row_counts)
        statistics = trellis.scorer.source.statistics(scores.block, source_counts)
        is_nonempty = bounds[1:] > bounds[:-1]
        score = window.compute_path_scores(states).scores[is_nonempty].sum()
        return Counts(start_counts, transition_counts, statistics, float(score), len(block))

    blocks = trellis.make_partition(SCALED, STORE_NOTHING).blocks
    return Counts.add_all(map_parallel(count_block, blocks))
