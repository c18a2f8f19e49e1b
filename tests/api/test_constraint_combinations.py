"""Span, path and per-position constraints can be combined."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support.example_models import COIN_MODEL

from seqlabel import Record, SeqlabelError, Span


def test_spans_and_paths_combine():
    forbidden = Record("f", [0] * 4, forbidden=[Span(1, 3, "a")])
    fixed = Record("p", [0] * 2, path=["b", "a"])
    for sequences in [forbidden, fixed], [[0], forbidden, fixed]:
        *_, first, second = COIN_MODEL.decode_each(sequences)
        assert first.path[1:3].tolist() == [1, 1]
        assert second.path.tolist() == [1, 0]
    assert COIN_MODEL.score(Record("r", [0], path=["a"], forbidden=[Span(0, 1, "a")])) == -np.inf


def test_position_labels_combine_with_spans_and_paths():
    def count_transitions(sequences, labels):
        return COIN_MODEL.fit(sequences, labels, trainer="supervised").transitions

    expected = count_transitions([[0, 0, 0]] * 2, ["bba", "abb"])
    records = [
        Record("known", [0, 0, 0], known=[Span(0, 2, "b")]),
        Record("path", [0, 0, 0], path="abb"),
    ]
    assert_array_equal(count_transitions(records, [[None, None, "a"], None]), expected)
    spans = [Span(0, 1, "a"), Span(1, 3, "b")]
    assert_array_equal(count_transitions([[0, 0, 0]] * 2, ["bba", spans]), expected)


def test_belief_rejects_path_constraint():
    with pytest.raises(SeqlabelError, match="filter"):
        COIN_MODEL.belief(Record("r", [0], path=["b"]))
