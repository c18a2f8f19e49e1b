"""Emission scores for a block: validated, constrained to the allowed states, and encoded."""

from dataclasses import dataclass, field

import numpy as np

from seqlabel.data.arrays import Floats, Integers
from seqlabel.data.batch import Batch, Block
from seqlabel.data.buffers import get_buffer
from seqlabel.data.score_source import ScoreSource
from seqlabel.errors import SeqlabelError
from seqlabel.kernels.layout import make_score_shift_kernel
from seqlabel.kernels.semirings import Semiring

_MAX_TABLE_SIZE = 2**31
_MAX_CONSTRAINED_TABLE_SIZE = 2**22
_MAX_UNROLLED_STATES = 8
_MIN_UNROLLED_ROWS = 10_000
"""Only a table with more rows justifies compiling a kernel for its number of states."""


@dataclass(slots=True)
class EmissionTable:
    """A table of log scores and its encodings.

    Attributes:
        log_scores: Shape (rows, states).
        source_name: Names the score source in error messages.
        shifts: Shape (rows,): what `get_encoded` subtracted from each row; None if all are 0.
    """

    log_scores: Floats
    source_name: str
    shifts: Floats | None = None
    _encodings: dict[tuple[Semiring, int], Floats] = field(default_factory=dict)

    def get_encoded(self, semiring: Semiring, row_width: int) -> Floats:
        """Return the shifted table in `semiring`, shape (components, (rows + 1) * row_width).

        The extra row, for padding positions, and the extra columns are impossible.

        Raises:
            SeqlabelError: If a score is NaN or +inf.
        """
        if (semiring, row_width) not in self._encodings:
            row_count, state_count = self.log_scores.shape
            shifted_table = get_buffer("shifted_table", (row_count + 1, row_width))
            shifts = np.empty(row_count)
            unroll = (
                state_count == row_width <= _MAX_UNROLLED_STATES and row_count > _MIN_UNROLLED_ROWS
            )
            shift_scores = make_score_shift_kernel(state_count if unroll else 0)
            is_valid, is_shifted = shift_scores(self.log_scores, shifted_table, shifts)
            if not is_valid:
                raise SeqlabelError(
                    f"the {self.source_name} emission returned a score of NaN or +inf"
                )
            self.shifts = shifts if is_shifted else None
            self._encodings[semiring, row_width] = semiring.encode(shifted_table.ravel())
        return self._encodings[semiring, row_width]


@dataclass(slots=True)
class BlockScores:
    """The scores of a block: state j scores `table.log_scores[codes[t], j]` at position t.

    Attributes:
        block: The positions that were scored.
        table: The source's table, or one derived from it by state constraints.
        codes: Shape (positions,). Without constraints, their range has not been checked yet.
        source_rows: For each row of a derived table, the source's row; otherwise None.
        source_row_count: The number of rows in the source's table.
    """

    block: Block
    table: EmissionTable
    codes: Integers
    source_rows: Integers | None
    source_row_count: int

    def sum_by_source_row(self, counts: Floats) -> Floats:
        """Convert `counts` in the shape of `table` to shape (source_row_count, states)."""
        if self.source_rows is None:
            return counts
        row_count = self.source_row_count
        return np.stack(
            [np.bincount(self.source_rows, column, row_count) for column in counts.T], 1
        )


@dataclass(slots=True)
class _ConstrainedTable:
    """A fixed table, repeated once for each state mask with the forbidden states at -inf."""

    mask_bytes: bytes
    table: EmissionTable
    source_rows: Integers


class Scorer:
    """Obtains and validates scores. It caches a fixed table, so reuse it across batches.

    Args:
        source: Computes the scores.
        state_count: The number of columns that the source's table must have.
    """

    def __init__(self, source: ScoreSource, state_count: int) -> None:
        self.source = source
        self.state_count = state_count
        self._source_name = type(source).__name__
        self._fixed_table: EmissionTable | None = None
        self._constrained_table: _ConstrainedTable | None = None

    def score_block(self, batch: Batch, start: int, end: int) -> BlockScores:
        """Return the table and codes for positions [start, end), with the batch's constraints.

        The caller must check the range of the codes; the layout kernel does so at no extra cost.

        Raises:
            SeqlabelError: If the table or the codes have the wrong shape or type.
        """
        block = batch.get_block(start, end)
        log_scores, codes = self.source.scores(block)
        codes = np.ascontiguousarray(codes)
        table = self._fixed_table or self._validate_table(log_scores)
        if self.source.fixed_table:
            self._fixed_table = table
        if codes.shape != (end - start,) or codes.dtype.kind not in "iu":
            raise SeqlabelError(
                f"the {self._source_name} emission returned {codes.dtype} codes of shape "
                f"{codes.shape} for {end - start} positions; expected one integer for each"
            )
        scores = BlockScores(block, table, codes, None, len(table.log_scores))
        return scores if batch.constraints is None else self._apply_constraints(scores, batch)

    def compute_log_scores(self, batch: Batch, start: int, end: int) -> Floats:
        """Return the log score of each state at positions [start, end) of `batch`.

        Returns:
            A new array of shape (end - start, states), with -inf where a state is not allowed.

        Raises:
            SeqlabelError: If the source's result is malformed, or a code is out of range.
        """
        if start == end:
            return np.empty((0, self.state_count))
        scores = self.score_block(batch, start, end)
        codes = scores.codes
        if end - start == 1:  # an online filter's case, in which numpy's reductions are slow
            in_range = 0 <= codes.item(0) < len(scores.table.log_scores)
        else:
            in_range = codes.min() >= 0 and codes.max() < len(scores.table.log_scores)
        if not in_range:
            raise self.make_code_range_error(scores, batch, start)
        return scores.table.log_scores.take(codes.astype(np.intp, copy=False), 0)

    def make_code_range_error(self, scores: BlockScores, batch: Batch, start: int) -> SeqlabelError:
        """Return the error for the first invalid code in `scores`, which begin at `start`."""
        index = int(np.argmax((scores.codes < 0) | (scores.codes >= scores.source_row_count)))
        return SeqlabelError(
            f"{batch.format_location(start + index)}: {scores.codes[index]} is out of range; "
            f"the {self._source_name} emission has codes 0 to {scores.source_row_count - 1}"
        )

    def _validate_table(self, log_scores: Floats) -> EmissionTable:
        log_scores = np.ascontiguousarray(log_scores, np.float64)
        if not log_scores.flags.writeable:  # numba would compile each kernel again
            log_scores = log_scores.copy()
        if (
            log_scores.ndim != 2
            or log_scores.shape[1] != self.state_count
            or not 0 < log_scores.size < _MAX_TABLE_SIZE
        ):
            raise SeqlabelError(
                f"the {self._source_name} emission returned a table of shape {log_scores.shape}; "
                f"expected a column for each of the {self.state_count} states, "
                "and fewer than 2^31 scores"
            )
        return EmissionTable(log_scores, self._source_name)

    def _apply_constraints(self, scores: BlockScores, batch: Batch) -> BlockScores:
        """Return equivalent scores in which forbidden states score -inf."""
        assert batch.constraints is not None
        block = scores.block
        codes = scores.codes
        log_scores = scores.table.log_scores
        row_count = scores.source_row_count
        if codes.min() < 0 or codes.max() >= row_count:
            raise self.make_code_range_error(scores, batch, block.start)
        masks = batch.constraints.masks
        mask_indices = batch.constraints.get_mask_indices(block.start, block.stop)

        repeated_size = len(masks) * log_scores.size
        if not self.source.fixed_table or repeated_size > _MAX_CONSTRAINED_TABLE_SIZE:
            by_position = np.where(masks[mask_indices], log_scores[codes], -np.inf)
            table = EmissionTable(by_position, self._source_name)
            return BlockScores(block, table, np.arange(len(codes)), codes, row_count)

        constrained = self._constrained_table
        if constrained is None or constrained.mask_bytes != masks.tobytes():
            by_mask = np.where(masks[:, None], log_scores, -np.inf).reshape(-1, self.state_count)
            constrained = _ConstrainedTable(
                mask_bytes=masks.tobytes(),
                table=EmissionTable(by_mask, self._source_name),
                source_rows=np.tile(np.arange(row_count), len(masks)),
            )
            self._constrained_table = constrained
        codes = mask_indices * np.int32(row_count) + codes.astype(np.int32)
        return BlockScores(block, constrained.table, codes, constrained.source_rows, row_count)
