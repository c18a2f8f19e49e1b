"""Dynamic programming tables in full, which the rest of the engine never stores.

Unless a function says otherwise, the batch of its `trellis` must hold one sequence.
"""

from collections.abc import Iterator

import numpy as np

from seqlabel.data.arrays import Floats
from seqlabel.engine.passes import STORE_ONE_SWEEP, STORE_TWO_SWEEPS
from seqlabel.engine.speculation import BlockResult, BoundaryValue, run_with_known_boundaries
from seqlabel.engine.trellis import Trellis, retry_on_underflow
from seqlabel.engine.window import Window
from seqlabel.kernels.layout import RESCALE_INTERVAL
from seqlabel.kernels.semirings import EXTENDED, PAIRED, SCALED, Semiring


def compute_forward_table(trellis: Trellis) -> Floats:
    """Return log P(x up to and including t, state at t), shape (positions, states)."""
    return _compute_table(trellis, EXTENDED, backward=False)


def compute_backward_table(trellis: Trellis) -> Floats:
    """Return log P(x after t | state at t), shape (positions, states)."""
    return _compute_table(trellis, EXTENDED, backward=True)


def compute_viterbi_table(trellis: Trellis) -> Floats:
    """Return the log score of the best path to each state at t, shape (positions, states)."""
    return _compute_table(trellis, PAIRED, backward=False)


def _compute_table(trellis: Trellis, semiring: Semiring, backward: bool) -> Floats:
    """Sweep serially and undo all rescaling. Only a forward table includes the emission at t."""
    table = np.empty((len(trellis.batch), trellis.chain.state_count))
    if not len(table):
        return table
    sweep_order = slice(None, None, -1 if backward else 1)
    entry = None
    log_offset = 0.0
    for block in trellis.make_partition(semiring, STORE_TWO_SWEEPS).blocks[sweep_order]:
        window = trellis.make_window(semiring, 1, block)
        sweep = window.run_sweep(backward, entry, np.float64)
        _, entry = window.copy_boundary_vectors(sweep)
        # Each step subtracted its row's shift, and the last step of an interval also the scale.
        subtracted = window.gather_shifts()
        rescaled_steps = subtracted[0 if backward else RESCALE_INTERVAL - 1 :: RESCALE_INTERVAL]
        first_interval = (block.start - window.start) // RESCALE_INTERVAL
        rescaled_steps += semiring.decode(sweep.scales)[first_interval:][: len(rescaled_steps)]
        log_offsets = np.cumsum(np.append(log_offset, subtracted[sweep_order]))
        rows = window.decode_pre_emission_values(sweep) + log_offsets[:-1][sweep_order, None]
        if not backward:
            rows += window.gather_shifted_scores() + window.gather_shifts()[:, None]
        table[block.start : block.stop] = rows
        log_offset = log_offsets[-1]
    return table


def _compute_block_rows(
    trellis: Trellis, semiring: Semiring, backward: bool, block: range, entry: BoundaryValue
) -> Floats:
    """Return a block's log values with emissions, up to a constant per row, from an exact entry."""

    def sweep_block(block: range, lane_count: int, entry: BoundaryValue) -> BlockResult[Floats]:
        window = trellis.make_window(semiring, lane_count, block)
        sweep = window.run_sweep(backward, entry, np.float64)
        rows = window.decode_pre_emission_values(sweep) + window.gather_shifted_scores()
        return BlockResult(block, lane_count, rows, None, None)

    return run_with_known_boundaries(sweep_block, block, entry).value


def iterate_suffix_scores(trellis: Trellis, semiring: Semiring) -> Iterator[tuple[range, Floats]]:
    """Yield the backward table of a nonempty batch in position order, by checkpointing.

    Args:
        trellis: The model and any number of sequences.
        semiring: Sum-product for the total over all suffixes, or PAIRED for the best suffix.

    Yields:
        Each block, and its suffix scores in shape (positions, states): the log score of x from t
        onward given the state at t, up to a constant per row.
    """
    partition = trellis.make_partition(semiring, STORE_TWO_SWEEPS)
    boundaries = trellis.compute_boundaries(semiring, partition, True)
    for block in partition.blocks:
        yield block, _compute_block_rows(trellis, semiring, True, block, boundaries[block].entry)


def compute_best_suffix_scores(trellis: Trellis) -> Floats:
    """Return all max-plus rows of `iterate_suffix_scores`, shape (positions, states)."""
    table = np.empty((len(trellis.batch), trellis.chain.state_count))
    for block, rows in iterate_suffix_scores(trellis, PAIRED):
        table[block.start : block.stop] = rows
    return table


def compute_last_forward(trellis: Trellis) -> tuple[Floats, float]:
    """Run the forward algorithm on a nonempty sequence, without storing its table.

    Returns:
        The last position's log forward values up to a constant, shape (states,), and log P(x).
    """

    def run_forward(semiring: Semiring) -> tuple[Floats, float]:
        partition = trellis.make_partition(semiring, STORE_ONE_SWEEP)
        score = 0.0
        for result in trellis.run_sweeps(
            semiring, partition, False, Window.compute_log_likelihoods
        ):
            score += result.value.scores[0]
        rows = _compute_block_rows(trellis, semiring, False, result.block, result.entry)
        return rows[-1], float(score)

    # SCALED clamps tiny start weights, and only the next step's underflow check detects that.
    fast = SCALED if len(trellis.batch) > 1 else EXTENDED
    return retry_on_underflow(run_forward, fast, EXTENDED)
