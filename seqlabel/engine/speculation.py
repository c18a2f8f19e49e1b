"""Speculative execution of blocks in parallel, and verification of the boundaries between them.

A block's sweep needs the state vector at which the previous block ends. To avoid waiting for it, the
block starts one margin earlier from a uniform vector. By rank convergence (see `kernels.sweep`,
which does the same between lanes) the vector has usually become correct by the block's start:

    block k       ... ------------------->| exit
    block k + 1          |--- margin ---->| entry ------------------->| exit

Results are verified in order, on the calling thread. A boundary is verified if `entry` of block
k + 1 agrees with `exit` of block k. Both are checkpoints at the same position, rescaled in the same
way, so they are compared directly: by `Semiring.vectors_agree` for vectors, and by equality for the
states of a Viterbi path. If they disagree, block k + 1 is recomputed from that `exit`, with no
margin. The first block starts from the model's own weights, so by induction every block is exact.
Exact means that a vector is within `semirings.BLOCK_TOLERANCE` of a serial sweep's at each boundary,
and that a Viterbi path is optimal for the scores as `kernels.rounding` rounds them.

`run_one_way` does this for one sweep, and `run_two_way` for two dependencies in opposite directions.
Every decision depends only on the data, so the number of threads never changes a result.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from seqlabel.engine.window import SpeculationError
from seqlabel.kernels.layout import LANE_COUNT
from seqlabel.kernels.semirings import Semiring
from seqlabel.threads import map_parallel

Value = TypeVar("Value")
BoundaryValue = Any
"""A state vector of shape (components, states), or a state of the best path.

As an argument, None requests speculation; at an end of the batch, where none is needed, the value
is ignored. In a result, vectors are None if the block is the entire batch.
"""

_MIN_MULTI_LANE_LENGTH = 48 * LANE_COUNT
_BACKOFF_FACTOR = 8
_BLOCKS_PER_RECOMPUTATION = 8


@dataclass(slots=True)
class BlockResult(Generic[Value]):
    """The result for one block, with the boundary values on which it depends.

    Attributes:
        block: The block's positions.
        lane_count: The number of lanes that computed it.
        value: The task's output.
        entry: The value, given or speculated, with which the task entered the block. That is at
            `block.start`, or at `block.stop` for a one-way task that sweeps backward.
        exit: The value with which it left the block on the opposite side.
        backward_entry: For a two-way task, the backward sweep's vector at the block's end.
        backward_exit: For a two-way task, the backward sweep's vector at the block's start.
    """

    block: range
    lane_count: int
    value: Value
    entry: BoundaryValue
    exit: BoundaryValue
    backward_entry: BoundaryValue = None
    backward_exit: BoundaryValue = None


OneWayTask = Callable[[range, int, BoundaryValue], BlockResult[Value]]
"""Computes a block from (block, lane_count, entry). It may raise `SpeculationError`."""
TwoWayTask = Callable[[range, int, BoundaryValue, BoundaryValue], BlockResult[Value]]
"""Computes a block from (block, lane_count, entry, backward_entry), or raises likewise."""


def _boundaries_agree(semiring: Semiring, a: BoundaryValue, b: BoundaryValue) -> bool:
    return semiring.vectors_agree(a, b) if isinstance(a, np.ndarray) else bool(a == b)


def _try_multi_lane_run(
    task: Callable[..., BlockResult[Value]], block: range, *entries: BoundaryValue
) -> BlockResult[Value] | None:
    try:
        return task(block, LANE_COUNT, *entries)
    except SpeculationError:
        return None


def run_with_known_boundaries(
    task: Callable[..., BlockResult[Value]], block: range, *entries: BoundaryValue
) -> BlockResult[Value]:
    """Run `task` on `block` from exact `entries`: on all lanes if they converge, or else on one."""
    is_long = len(block) >= _MIN_MULTI_LANE_LENGTH
    result = _try_multi_lane_run(task, block, *entries) if is_long else None
    return result or task(block, 1, *entries)


def run_one_way(
    semiring: Semiring, blocks: Sequence[range], task: OneWayTask[Value], speculate: bool
) -> Iterator[BlockResult[Value]]:
    """Run a task in which each block depends on the previous one.

    A block whose lanes do not converge is run serially, on one lane from the exact entry. Then
    speculation resumes, with exponential backoff while it keeps failing.

    Args:
        semiring: Compares boundary vectors.
        blocks: The blocks in dependency order, which is reversed for a backward sweep.
        task: Computes one block.
        speculate: If False, every block runs serially.

    Yields:
        The verified result of each block, in order.
    """
    if len(blocks) == 1 and speculate:
        yield run_with_known_boundaries(task, blocks[0], None)
        return
    verified_count = 0
    exact_entry = None
    serial_block_count = 1 if speculate else len(blocks)
    while verified_count < len(blocks):
        pending = blocks[verified_count:] if speculate else []
        with closing(
            map_parallel(lambda block: _try_multi_lane_run(task, block, None), pending)
        ) as results:
            for speculated in results:
                result = speculated
                is_first_block = verified_count == 0
                if (
                    result is not None
                    and not is_first_block
                    and not _boundaries_agree(semiring, result.entry, exact_entry)
                ):
                    result = _try_multi_lane_run(task, result.block, exact_entry)
                if result is None:
                    break
                yield result
                verified_count += 1
                exact_entry = result.exit
                serial_block_count = 1
        for block in blocks[verified_count : verified_count + serial_block_count]:
            result = task(block, 1, exact_entry)
            yield result
            verified_count += 1
            exact_entry = result.exit
        serial_block_count *= _BACKOFF_FACTOR  # each failure discards several speculated blocks


def run_two_way(
    semiring: Semiring, blocks: Sequence[range], task: TwoWayTask[Value]
) -> Iterator[BlockResult[Value]]:
    """Run, in one pass, a task in which each block depends on both of its neighbours.

    Each boundary between adjacent blocks `left` and `right` is verified in both directions:

    1. `left.backward_entry` must agree with `right.backward_exit`, or `left` is recomputed from the
       latter. Its own `backward_exit` must then be unchanged, because the previous block was
       verified against it and has been yielded.
    2. `right.entry` must agree with `left.exit`, or `right` is recomputed from the latter.

    Forward values are thus exact by induction from the first block, and backward values by
    induction from the last. The results are therefore provisional until the iterator is exhausted.

    Args:
        semiring: Compares boundary vectors.
        blocks: The blocks in position order.
        task: Computes one block.

    Yields:
        The result of each block, in order.

    Raises:
        SpeculationError: If a recomputation invalidates a yielded block, too many boundaries
            disagree, or a block's lanes do not converge. The caller must discard all results.
    """
    if len(blocks) == 1:
        yield run_with_known_boundaries(task, blocks[0], None, None)
        return
    with closing(
        map_parallel(lambda block: task(block, LANE_COUNT, None, None), blocks)
    ) as results:
        left = next(results)
        recomputed_count = 0
        for yielded_count, right in enumerate(results):
            # Recomputation is serial, so if it is frequent a retry with longer margins is faster.
            if recomputed_count > 1 + yielded_count // _BLOCKS_PER_RECOMPUTATION:
                raise SpeculationError
            if not _boundaries_agree(semiring, left.backward_entry, right.backward_exit):
                recomputed = task(left.block, LANE_COUNT, left.entry, right.backward_exit)
                if not _boundaries_agree(semiring, recomputed.backward_exit, left.backward_exit):
                    raise SpeculationError
                left = recomputed
                recomputed_count += 1
            yield left
            if _boundaries_agree(semiring, right.entry, left.exit):
                left = right
            else:
                left = task(right.block, LANE_COUNT, left.exit, right.backward_entry)
                recomputed_count += 1
        yield left
