"""Span boundaries, confidence and post-processing rules."""

import numpy as np
from numpy.testing import assert_allclose

import seqlabel
from seqlabel import HMM, Discrete


def test_confidence_is_the_mean_posterior(three):
    observations = three.sample(3000, 0).observations
    posterior = three.posterior(observations)
    with seqlabel.settings(block=512):
        spans = three.label(observations, confidence=True)
    expected = [posterior[span.start : span.end, "abc".index(span.label)].mean() for span in spans]
    assert_allclose([span.confidence for span in spans], expected)
    assert len(three.label(observations, min_confidence=0.42)) == sum(
        value >= 0.42 for value in expected
    )


def test_merge_gap_and_min_length():
    hmm = HMM(
        None,
        np.full((3, 3), 1 / 3),
        Discrete(np.eye(3), ".xy"),
        states=list(".xy"),
        background=["."],
    )

    def find_spans(**rules):
        return [(span.start, span.end, span.label) for span in hmm.label("x.xx..xyx...y", **rules)]

    assert find_spans(merge_gap=2) == [
        (0, 4, "x"),
        (6, 7, "x"),
        (7, 8, "y"),
        (8, 9, "x"),
        (12, 13, "y"),
    ]
    assert find_spans(merge_gap=3, min_length=2) == [(0, 7, "x")]
    assert find_spans(min_length=2) == [(2, 4, "x")]


def test_begin_state_starts_a_new_span():
    emission = Discrete(np.eye(2), "bi")
    hmm = HMM(
        None, np.full((2, 2), 0.5), emission, states=["b", "i"], labels=["w", "w"], begins=["b"]
    )
    observations = "bii" + "b" * 200 + "i" * 2000 + "bi"
    with seqlabel.settings(block=512):
        assert [span.start for span in hmm.label(observations)] == [0, *range(3, 203), 2203]
