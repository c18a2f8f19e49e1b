"""The interface through which the engine obtains emission scores."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, ClassVar

if TYPE_CHECKING:
    from seqlabel.data.arrays import Floats, Integers
    from seqlabel.data.batch import Block


class ScoreSource(ABC):
    """Gives the log score of each state at each position. Methods run on several threads at once."""

    fixed_table: ClassVar[bool] = False
    """Whether `scores` returns the same table for every block, so that it is prepared only once."""

    @abstractmethod
    def scores(self, block: Block) -> tuple[Floats, Integers]:
        """Score the positions of `block`.

        Returns:
            A table of shape (rows, states) and integer codes of shape (positions,). State j scores
            table[codes[t], j] at position t. Scores are natural logs, and -inf is impossible.
        """

    def statistics(self, block: Block, counts: Floats) -> Floats:
        """Reduce expected counts to sufficient statistics, which are summed across blocks.

        Args:
            block: The block that was scored.
            counts: Shape (rows, states): the expected uses of each table row by each state.

        Returns:
            An array with one row per state. The default is the transpose of `counts`.
        """
        return counts.T


class ScoreTable(ScoreSource):
    """Precomputed scores, for a batch whose observations are row codes.

    Args:
        table: Log scores, shape (rows, states).
        fixed_table: Whether the engine prepares the table once, and not for each block.
    """

    def __init__(self, table: Floats, fixed_table: bool = False) -> None:
        self.table = table
        self.fixed_table = fixed_table  # type: ignore[misc]  # per instance in this class

    def scores(self, block: Block) -> tuple[Floats, Integers]:
        """Return the table, and the observations of `block` as codes."""
        return self.table, block.values
