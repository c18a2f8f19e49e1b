"""The sufficient statistics that training computes from data."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce

from seqlabel.data.arrays import Floats


@dataclass(frozen=True)
class Counts:
    """The expected number of uses of each parameter. Counts of separate data can be added.

    Attributes:
        start: Shape (states,).
        transitions: Shape (states, states), from source to target.
        emission: The result of `ScoreSource.statistics`, with one row per state.
        score: The log probability of the data.
        length: The number of positions.
    """

    start: Floats
    transitions: Floats
    emission: Floats
    score: float
    length: int

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(
            start=self.start + other.start,
            transitions=self.transitions + other.transitions,
            emission=self.emission + other.emission,
            score=self.score + other.score,
            length=self.length + other.length,
        )

    @staticmethod
    def add_all(counts: Iterable["Counts"]) -> "Counts":
        """Return the sum of one or more `counts`, added in order."""
        return reduce(Counts.__add__, counts)
