"""The return types of a model's inference methods."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqlabel.data.arrays import Floats, Positions


class Decoded(NamedTuple):
    """A state path of shape (positions,), and its score, log P(x, path)."""

    path: NDArray[np.int32]
    score: float


class Sample(NamedTuple):
    """A sampled sequence, and the state path of shape (positions,) that emitted it."""

    observations: Any
    path: NDArray[np.int32]


@dataclass(eq=False)
class RaggedArray(Sequence[Any]):
    """A list with one array for each sequence. Its items are views, created when they are read."""

    joined: NDArray[Any]
    """All the arrays, concatenated."""
    bounds: Positions
    """The start of each array in `joined`, and the end of the last."""

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __getitem__(self, key: Any) -> Any:
        indices = range(len(self))[key]
        return (
            list(map(self.get_item, indices))
            if isinstance(indices, range)
            else self.get_item(indices)
        )

    def get_item(self, index: int) -> Any:
        """Return one item, given an index that is not negative."""
        return self.joined[self.bounds.item(index) : self.bounds.item(index + 1)]


@dataclass(eq=False)
class DecodedList(RaggedArray):
    """A list with one `Decoded` for each sequence."""

    scores: Floats
    """Each path's score, in shape (sequences,)."""

    def get_item(self, index: int) -> Decoded:
        """Return one sequence's path and score."""
        return Decoded(super().get_item(index), self.scores.item(index))
