"""State constraints and coordinates, against one value for each position."""

import tracemalloc

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from seqlabel import Coordinates
from seqlabel.toolkit import StateConstraints

LENGTH = 30
MASKS = np.array([[1, 0, 0, 0], [0, 1, 1, 0], [0, 0, 1, 1]], bool)
POSITIONS = st.integers(0, LENGTH)
INTERVALS = st.lists(st.tuples(POSITIONS, POSITIONS, st.integers(0, len(MASKS) - 1)), max_size=8)
SEEDED = settings(derandomize=True, deadline=None, max_examples=100)


def build_both(intervals):
    """Return the constraints, and the expected mask at each position."""
    rows = np.array([(min(a, b), max(a, b), mask) for a, b, mask in intervals], int).reshape(-1, 3)
    expected = np.zeros((LENGTH, MASKS.shape[1]), bool)
    for start, end, mask in rows:
        expected[start:end] |= MASKS[mask]
    return StateConstraints.from_intervals(*rows.T, MASKS), expected


def expand_masks(constraints, length=LENGTH):
    return constraints.masks[constraints.get_mask_indices(0, length)]


@SEEDED
@given(INTERVALS, INTERVALS)
def test_intervals_unite_and_constraints_intersect(first_intervals, second_intervals):
    first, first_masks = build_both(first_intervals)
    second, second_masks = build_both(second_intervals)
    by_position = StateConstraints(None, np.arange(LENGTH), second_masks)
    assert_array_equal(expand_masks(first), first_masks)
    for other in second, by_position:
        assert_array_equal(expand_masks(first.intersect_with(other)), first_masks & second_masks)
    selected = first.select_intervals(np.array([2, 20]), np.array([9, 27]))
    assert_array_equal(expand_masks(selected, 14), first_masks[np.r_[2:9, 20:27]])


def test_memory_does_not_grow_with_spans_times_labels():
    starts = np.arange(200_000) * 10
    tracemalloc.start()
    StateConstraints.from_intervals(
        starts, starts + 5, starts // 10 % 1000, np.eye(1000, dtype=bool)
    )
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 60e6  # one byte for each boundary and label would be 400 MB


@SEEDED
@given(st.integers(0, 50), st.integers(1, 7), st.integers(0, 60), st.integers(1, 40))
def test_coordinates_select_the_bins_of_an_interval(offset, bin_size, distance, length):
    coordinates = Coordinates(offset, bin_size)
    start = offset + distance
    end = start + length
    bin_starts = offset + bin_size * np.arange(200)
    contained = np.flatnonzero((bin_starts >= start) & (bin_starts < end))
    assert list(range(coordinates.to_indices(start), coordinates.to_indices(end))) == list(
        contained
    )
    overlapping = bin_starts[(bin_starts + bin_size > start) & (bin_starts < end)]
    indices, region = coordinates.select_region(start, end)
    assert_array_equal(bin_starts[indices], overlapping)
    assert_array_equal(region.to_positions(np.arange(len(overlapping))), overlapping)
