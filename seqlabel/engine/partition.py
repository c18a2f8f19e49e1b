"""The partition of a batch into blocks. It depends on the model and the data, not on the threads."""

from dataclasses import dataclass
from itertools import pairwise

from seqlabel.kernels.layout import LANE_COUNT, RESCALE_INTERVAL
from seqlabel.runtime import get_settings

BLOCK_ALIGNMENT = RESCALE_INTERVAL * LANE_COUNT
"""Block starts and margins are multiples of this, so every block boundary is on a checkpoint."""

_CACHE_BYTES = 8 << 20
_MAX_BLOCK_BYTES = 64 << 20
_MIN_LANE_LENGTH = 1024
_LARGE_BLOCK_FACTOR = 16
_SLOW_MIXING_MARGIN = 768
"""The positions that a model with self-transitions near 1 typically needs to converge."""
_MIN_BLOCK_COST = 16 << 20
"""The multiply-adds that justify dispatching a block to a thread."""


@dataclass(slots=True)
class Partition:
    """The blocks of a batch.

    Attributes:
        blocks: Consecutive ranges of positions that cover the batch.
        margin: The number of warm-up positions beside a block boundary that is speculated.
        speculate: Whether to attempt speculative execution, across lanes and across blocks.
    """

    blocks: list[range]
    margin: int
    speculate: bool = True


def partition_positions(
    length: int, cost_per_position: int, bytes_per_position: int, large_blocks: bool = False
) -> Partition:
    """Split a batch into blocks of about equal size. The `block` setting overrides the size.

    Args:
        length: The number of positions.
        cost_per_position: The estimated multiply-adds for one position.
        bytes_per_position: The estimated working memory for one position.
        large_blocks: Whether to exceed the CPU cache, so that a slowly mixing model has longer
            lanes and margins in which to converge.
    """
    block_size = get_settings().block
    if block_size is None:
        parallel_size = max(length // 8, _MIN_BLOCK_COST // cost_per_position)
        block_size = min(_CACHE_BYTES // bytes_per_position, parallel_size)
        block_size = max(block_size, _MIN_LANE_LENGTH * LANE_COUNT)
        if large_blocks:
            block_size *= _LARGE_BLOCK_FACTOR
        block_size = min(block_size, _MAX_BLOCK_BYTES // bytes_per_position)
    block_count = -(-length // max(block_size, 2 * BLOCK_ALIGNMENT))
    if block_count <= 1:
        return Partition([range(length)], 0)
    # Sizes below are in units of BLOCK_ALIGNMENT. An odd number of them in a window maps its lanes
    # to different cache sets.
    block_units = length // (block_count + block_count % 2) // BLOCK_ALIGNMENT | 1
    block_size = block_units * BLOCK_ALIGNMENT
    starts = range(0, length - block_size // 2, block_size)
    blocks = [range(start, end) for start, end in pairwise([*starts, length])]
    # A third of a lane; or for short lanes a full lane, up to _SLOW_MIXING_MARGIN.
    margin_units = max(
        block_units // (3 * LANE_COUNT),
        min(block_units // LANE_COUNT, _SLOW_MIXING_MARGIN // BLOCK_ALIGNMENT),
    )
    return Partition(blocks, (margin_units | 1) * BLOCK_ALIGNMENT)
