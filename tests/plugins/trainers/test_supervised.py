"""The supervised trainer."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support.example_models import (
    INITIAL_MODEL,
    PATHS,
    SEQUENCES,
    get_parameters,
    make_numeric_model,
)

import seqlabel
from seqlabel import HMM, Discrete, SeqlabelError


def test_estimates_match_manual_counts():
    untrained = HMM(None, None, Discrete(symbols="xy"), states=["a", "b"])
    hmm = untrained.fit(
        ["xxy", "yx"], [list("aab"), list("bb")], trainer="supervised", pseudocount=0.5
    )
    assert_allclose(hmm.start, [2.5 / 6, 3.5 / 6], atol=1e-3)  # two sequences: nearly the occupancy
    assert_allclose(hmm.transitions, [[0.5, 0.5], [0.25, 0.75]])
    assert_allclose(hmm.emission.probabilities, [[2.5 / 3, 0.5 / 3], [1.5 / 4, 2.5 / 4]])


def test_estimates_match_fully_labelled_baum_welch():
    with seqlabel.settings(block=512):
        estimated = INITIAL_MODEL.fit(SEQUENCES, PATHS, trainer="supervised", pseudocount=0)
    for actual, expected in zip(
        get_parameters(estimated),
        get_parameters(INITIAL_MODEL.fit(SEQUENCES, PATHS, max_iter=1, pseudocount=0)),
        strict=True,
    ):
        assert_allclose(actual, expected)


def test_missing_ambiguous_or_impossible_labels_are_rejected():
    with pytest.raises(SeqlabelError, match="needs labels"):
        INITIAL_MODEL.fit(SEQUENCES, trainer="supervised")
    with pytest.raises(SeqlabelError, match="position 2: the labels allow 2 states"):
        INITIAL_MODEL.fit([[0, 0]], [[0, None]], trainer="supervised")
    with pytest.raises(SeqlabelError, match="position 2: no state"):
        INITIAL_MODEL.replace(transitions=np.eye(2)).fit([[0, 0]], [[0, 1]], trainer="supervised")


def test_gaussian_estimates_match_sample_moments():
    hmm = make_numeric_model("univariate")
    values, path = hmm.sample(300, 0)
    tied = hmm.fit([values], [path], trainer="supervised", tied=[["0", "1"]]).emission
    assert_allclose(
        [tied.means[:, 0], tied.covariances[:, 0]], [[values.mean()] * 2, [values.var()] * 2]
    )
    shifted = hmm.fit([values + 1e9], [path], trainer="supervised").emission
    assert_allclose(
        shifted.covariances[:, 0], [values[path == state].var() for state in (0, 1)], 1e-5
    )
