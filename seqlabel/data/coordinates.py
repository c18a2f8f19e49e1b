"""The one conversion between observation indices and an input file's own positions."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from seqlabel.data.arrays import Integers, Positions

UNBOUNDED = 2**62
"""A position beyond the end of any record."""


class Coordinates(NamedTuple):
    """Uniform bins: observation i covers the positions from `offset + i * bin_size`.

    An index counts a record's observations. A position is in the file's units, such as bases. Both
    count from 0, and both kinds of interval exclude their end. Methods take integers or arrays.
    """

    offset: int = 0
    """The position at which the first observation starts."""
    bin_size: int = 1
    """The number of positions that each observation covers."""
    max_position: int = UNBOUNDED
    """The record's end, if that truncates its last bin."""

    def to_positions(self, indices: Any) -> Any:
        """Return the position at which each observation starts, which is the previous one's end."""
        positions = self.offset + self.bin_size * indices
        if isinstance(positions, np.ndarray):
            return np.minimum(positions, self.max_position)
        return min(positions, self.max_position)

    def to_indices(self, positions: Any) -> Any:
        """Return the index of the first observation that starts at or after each position.

        A span thus contains the bins whose starts it contains.
        """
        return -((self.offset - positions) // self.bin_size)

    def select_region(self, start: int, end: int) -> tuple[slice, "Coordinates"]:
        """Return the observations that overlap the positions `start:end`, and their coordinates."""
        first_index = (start - self.offset) // self.bin_size
        coordinates = self._replace(offset=self.to_positions(first_index))
        return slice(first_index, self.to_indices(end)), coordinates


IDENTITY = Coordinates()
"""One observation for each position, from 0."""


def convert_to_positions(
    coordinates: Sequence[Coordinates], record_indices: Integers, indices: Positions
) -> Positions:
    """Return `coordinates[record_indices[i]].to_positions(indices[..., i])` for every i at once."""
    if all(each is IDENTITY for each in coordinates):
        return indices
    columns = np.array(coordinates)[record_indices].T
    return np.asarray(Coordinates(*columns).to_positions(indices))
