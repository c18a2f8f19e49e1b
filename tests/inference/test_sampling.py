"""Sampling from the model and from the posterior over paths."""

from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support.reference import enumerate_paths, get_log_parameters, make_random_model

import seqlabel
from seqlabel import HMM, Discrete


def test_path_frequencies_converge_to_the_exact_probabilities():
    hmm = make_random_model(np.random.default_rng(0), 3, end=True)
    observations = hmm.sample(4, 0).observations
    expected = {
        path: np.exp(score - hmm.score(observations))
        for path, score in enumerate_paths(*get_log_parameters(hmm, observations))
    }
    path_counts = Counter(map(tuple, hmm.sample_paths(observations, 20_000, seed=0).tolist()))
    assert path_counts.keys() <= expected.keys()
    assert {path: path_counts[path] / 20_000 for path in expected} == pytest.approx(
        expected, abs=0.012
    )


def test_state_frequencies_converge_to_the_posteriors_across_blocks():
    hmm = make_random_model(np.random.default_rng(0), 3, stay=0.8)
    observations = hmm.sample(2000, 0).observations
    with seqlabel.settings(block=512):
        paths = hmm.sample_paths(observations, 2000, seed=0)
    assert_allclose(np.eye(3)[paths].mean(0), hmm.posterior(observations), atol=0.055)


def test_samples_follow_the_model_and_the_seed():
    hmm = make_random_model(np.random.default_rng(0), 3)
    observations, path = hmm.sample(200_000, seed=5)
    for (rows, columns), expected in (
        ((path[:-1], path[1:]), hmm.transitions),
        ((path, observations), hmm.emission.probabilities),
    ):
        counts = np.zeros_like(expected)
        np.add.at(counts, (rows, columns), 1)
        assert_allclose(counts / counts.sum(1, keepdims=True), expected, atol=0.015)
        assert not counts[expected == 0].any()
    assert_array_equal(hmm.sample(200_000, seed=5).observations, observations)
    assert not np.array_equal(hmm.sample(200_000, seed=6).observations, observations)


def test_sample_ends_in_a_valid_end_state():
    hmm = HMM(None, np.full((3, 3), 1 / 3), Discrete([[1]] * 3), end=[0, 0, 1])
    assert {hmm.sample(5, seed).path[-1] for seed in range(20)} == {2}
