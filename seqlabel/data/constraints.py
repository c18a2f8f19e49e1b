"""State constraints: which states are allowed at each position of a batch.

Known spans, forbidden spans, labels by position and state paths all become one `StateConstraints`,
and combine by `intersect_with`. The engine scores a disallowed state as -inf.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from seqlabel.data.arrays import (
    Booleans,
    Integers,
    Positions,
    compute_bounds,
    concatenate_slices,
    expand_intervals,
    find_interval_index,
)


@dataclass(frozen=True)
class StateConstraints:
    """A piecewise constant state mask: `masks[mask_indices[i]]` from `starts[i]` to the next start.

    Memory grows with the number of intervals plus that of distinct masks, not with their product.
    """

    starts: Positions | None
    """Sorted, from 0. None if `mask_indices` has an entry for every position."""
    mask_indices: Integers
    masks: Booleans
    """Shape (masks, states). True where the state is allowed."""

    @classmethod
    def from_intervals(
        cls, starts: Positions, ends: Positions, mask_indices: Integers, masks: Booleans
    ) -> "StateConstraints":
        """Allow `masks[mask_indices[i]]` in each interval `starts[i]:ends[i]`.

        Where intervals overlap, the union of their masks is allowed; outside them, no state is.
        """
        boundaries = np.unique(np.concatenate([[0], starts, ends]))
        order = np.lexsort((starts, mask_indices))
        first_pieces = boundaries.searchsorted(starts[order])
        end_pieces = boundaries.searchsorted(ends[order])
        group_bounds = mask_indices[order].searchsorted(np.arange(len(masks) + 1))
        unions = [np.zeros(masks.shape[1], np.bool_)]
        union_indices = np.zeros(len(boundaries), np.int64)
        for mask, (first, last) in zip(masks, pairwise(group_bounds), strict=True):
            # Trim overlaps among the intervals of one mask, so that each piece is visited once.
            covered_to = np.maximum.accumulate(np.append(0, end_pieces[first:last]))
            trimmed_starts = np.maximum(first_pieces[first:last], covered_to[:-1])
            pieces = expand_intervals(trimmed_starts, covered_to[1:])
            previous, inverse = np.unique(union_indices[pieces], return_inverse=True)
            union_indices[pieces] = len(unions) + inverse
            unions += [unions[index] | mask for index in previous]
        used, inverse = np.unique(union_indices, return_inverse=True)
        return cls(boundaries, inverse.astype(np.int32), np.array([unions[i] for i in used]))

    def get_mask_indices(self, start: int, end: int) -> Integers:
        """Return the index into `masks` at each position of `start:end`."""
        if self.starts is None:
            return self.mask_indices[start:end]
        first, last = find_interval_index(self.starts, [start, end - 1])
        lengths = np.diff(self.starts[first + 1 : last + 1], prepend=start, append=end)
        return np.repeat(self.mask_indices[first : last + 1], lengths)

    def combine_masks(
        self, other: "StateConstraints", operation: Callable[[Booleans, Booleans], Booleans]
    ) -> "StateConstraints":
        """Return `operation(own mask, other mask)` at each position, applied to stacked masks."""
        starts = None
        if self.starts is None or other.starts is None:
            length = len((self if self.starts is None else other).mask_indices)
            own_indices, other_indices = (
                each.get_mask_indices(0, length) for each in (self, other)
            )
        else:
            starts = np.union1d(self.starts, other.starts)
            own_indices = self.mask_indices[find_interval_index(self.starts, starts)]
            other_indices = other.mask_indices[find_interval_index(other.starts, starts)]
        codes = own_indices.astype(np.int64) * len(other.masks) + other_indices
        pairs, mask_indices = np.unique(codes, return_inverse=True)
        own_indices, other_indices = np.divmod(pairs, len(other.masks))
        masks = operation(self.masks[own_indices], other.masks[other_indices])
        return StateConstraints(starts, mask_indices.astype(np.int32), masks)

    def intersect_with(self, other: "StateConstraints | None") -> "StateConstraints":
        """Return the states that both constraints allow. None allows all."""
        return self if other is None else self.combine_masks(other, np.logical_and)

    def select_intervals(self, starts: Positions, ends: Positions) -> "StateConstraints":
        """Return the constraints of sorted, disjoint intervals, once those are concatenated."""
        if self.starts is None:
            mask_indices = concatenate_slices(self.mask_indices, starts, ends)
            return StateConstraints(None, mask_indices, self.masks)
        inner_starts = self.starts[slice(*self.starts.searchsorted([starts[0], ends[-1]]))]
        boundaries = np.sort(np.append(inner_starts, starts), kind="stable")
        boundaries = boundaries[boundaries < ends[find_interval_index(starts, boundaries)]]
        shifts = compute_bounds(ends - starts)[:-1] - starts
        return StateConstraints(
            boundaries + shifts[find_interval_index(starts, boundaries)],
            self.mask_indices[find_interval_index(self.starts, boundaries)],
            self.masks,
        )
