"""Batches: encoded sequences, concatenated, so that one long and many short ones take one path."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from seqlabel.data.arrays import Positions, compute_bounds, concatenate_slices, find_interval_index
from seqlabel.data.constraints import StateConstraints
from seqlabel.errors import ObservationError, SeqlabelError

LocationFormatter = Callable[[int, int], str]
"""Describes an observation for an error message, given its sequence's index and its own."""


@dataclass(slots=True)
class Block:
    """The positions `start:stop` of a batch. An emission scores one block at a time."""

    observations: NDArray[Any]
    """The observations of the entire batch, for emissions that depend on their neighbours."""
    bounds: Positions
    """The start of each sequence that overlaps this block, and the end of the last."""
    start: int
    stop: int

    @property
    def values(self) -> NDArray[Any]:
        """The block's own observations, in shape (stop - start, ...)."""
        return self.observations[self.start : self.stop]

    def select_range(self, start: int, stop: int) -> "Block":
        """Return the block of the batch positions `start:stop`, which lie inside this one."""
        bounds = self.bounds
        if len(bounds) > 2:
            bounds = bounds[bounds.searchsorted(start, "right") - 1 : bounds.searchsorted(stop) + 1]
        return Block(self.observations, bounds, start, stop)


@dataclass
class Batch:
    """Encoded sequences, concatenated. Its length is the total number of positions."""

    observations: NDArray[Any]
    """Shape (positions, ...)."""
    bounds: Positions
    """The start of each sequence, and the end of the last. Shape (sequences + 1,)."""
    format_location: Callable[[int], str]
    """Describes a position for an error message."""
    constraints: StateConstraints | None = None

    @classmethod
    def from_sequences(
        cls,
        encode: Callable[[Any], NDArray[Any]],
        sequences: Sequence[Any],
        format_location: LocationFormatter | None = None,
    ) -> Self:
        """Encode and concatenate sequences.

        Args:
            encode: An emission's `encode` method.
            sequences: A list of sequences, or an array with one in each row.
            format_location: Describes an observation. By default, by its numbers from 1.
        """
        format_location = format_location or partial(_format_numbers, len(sequences) > 1)
        concatenated = _concatenate_raw(sequences)
        parts: list[NDArray[Any]] = []
        try:
            for sequence in sequences if concatenated is None else [concatenated]:
                parts.append(encode(sequence))
        except ObservationError as error:
            if concatenated is None:
                location = format_location(len(parts), error.position)
            else:
                bounds = compute_bounds(list(map(len, sequences)))
                location = _format_batch_position(format_location, bounds, error.position)
            raise SeqlabelError(f"{location}: {error.cause}") from error
        bounds = compute_bounds(list(map(len, parts if concatenated is None else sequences)))
        parts = [part for part in parts if len(part)] or [np.empty(0)]
        if len(parts) > 1 and len({part.shape[1:] for part in parts}) > 1:
            raise SeqlabelError("the sequences do not all have the same number of columns")
        observations = parts[0] if len(parts) == 1 else np.concatenate(parts)
        return cls(observations, bounds, partial(_format_batch_position, format_location, bounds))

    def __len__(self) -> int:
        return len(self.observations)

    def get_block(self, start: int, stop: int) -> Block:
        """Return the block of the positions `start:stop`."""
        block = Block(self.observations, self.bounds, start, stop)
        return block.select_range(start, stop) if len(self.bounds) > 2 else block

    def get_bounds_between(self, first: int, last: int) -> Positions:
        """Return the entries of `bounds` from `first` to `last`, both included."""
        bounds = self.bounds
        if first <= 0 and last >= len(self.observations):
            return bounds
        return bounds[bounds.searchsorted(first) : bounds.searchsorted(last, "right")]

    def select_intervals(self, starts: Positions, ends: Positions) -> "Batch":
        """Return a batch in which each of the sorted, disjoint intervals is a sequence."""
        bounds = compute_bounds(ends - starts)
        format_location = partial(_format_shifted_position, self.format_location, starts)
        return Batch(
            concatenate_slices(self.observations, starts, ends),
            bounds,
            partial(_format_batch_position, format_location, bounds),
            self.constraints and self.constraints.select_intervals(starts, ends),
        )


# The formatters are module-level functions, not closures, so that a batch can be pickled.
def _format_numbers(has_several: bool, sequence: int, index: int) -> str:
    return f"sequence {sequence + 1}, " * has_several + f"position {index + 1}"


def _format_batch_position(
    format_location: LocationFormatter, bounds: Positions, position: int
) -> str:
    sequence = int(find_interval_index(bounds[:-1], position))
    return format_location(sequence, position - int(bounds[sequence]))


def _format_shifted_position(
    format_location: Callable[[int], str], starts: Positions, sequence: int, index: int
) -> str:
    return format_location(int(starts[sequence]) + index)


def _concatenate_raw(sequences: Sequence[Any]) -> Any:
    """Return many bytes or arrays as one, so that one call encodes them all; or else None."""
    if len(sequences) < 2:
        return None
    if isinstance(sequences, np.ndarray) and sequences.ndim > 1:
        return sequences.reshape(-1, *sequences.shape[2:])
    types = set(map(type, sequences))
    if types <= {bytes, bytearray}:
        return b"".join(sequences)
    if types == {np.ndarray}:
        try:
            return np.concatenate(sequences, casting="same_kind")
        except (TypeError, ValueError):  # encoding them one by one names the invalid sequence
            return None
    return None
