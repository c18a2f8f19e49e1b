"""Exact filtering, prediction and the particle filter."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax
from support.reference import Reference, get_log_parameters, make_random_model

import seqlabel
from seqlabel import DNA, HMM, Discrete, SeqlabelError


def make_dna_model(order=2):
    rng = np.random.default_rng(0)
    emission = DNA(rng.dirichlet(np.ones(4), (2, 4**order)), order)
    return HMM([0.3, 0.7], [[0.9, 0.1], [0.2, 0.8]], emission)


@pytest.mark.parametrize("chunk_size", [1, 7, 100, 3000])
def test_belief_is_independent_of_the_chunk_size(chunk_size):
    hmm = make_random_model(np.random.default_rng(0), 4)
    observations = hmm.sample(3000, 0).observations
    forward = Reference(*get_log_parameters(hmm, observations)).forward
    belief = hmm.belief()
    with seqlabel.settings(block=512):
        for start in range(0, 3000, chunk_size):
            belief.update(observations[start : start + chunk_size])
            assert_allclose(
                belief.probabilities, softmax(forward[min(start + chunk_size, 3000) - 1]), atol=1e-9
            )
    assert_allclose(belief.score, hmm.score(observations))


def test_belief_keeps_the_emission_context_across_updates():
    hmm = make_dna_model()
    observations = hmm.sample(90, 0).observations
    belief = (
        hmm.belief(observations[:1])
        .update(observations[1:40])
        .update(observations[40:43])
        .update(observations[43:])
    )
    assert_allclose(belief.score, hmm.score(observations))


def test_impossible_observation_leaves_the_belief_unchanged():
    belief = HMM([1, 0], np.eye(2), Discrete(np.eye(2))).belief([0] * 20)
    for impossible in [1], [1] * 20:
        with pytest.raises(SeqlabelError, match="position 21"):
            belief.update(impossible)
    assert belief.update([0]).probabilities.tolist() == [1, 0]


@pytest.mark.parametrize("prefix", ["", "A", "ACGT"])
@pytest.mark.parametrize("steps", [1, 2, 4])
def test_predictions_match_enumeration(prefix, steps):
    hmm = make_dna_model()
    infixes = list(map("".join, product("ACGT", repeat=steps - 1)))
    joint = [sum(np.exp(hmm.score(prefix + infix + base)) for infix in infixes) for base in "ACGT"]
    # With a shorter prefix, `score` marginalizes the missing context separately at each base.
    if len(prefix) >= 2 or steps == 1:
        assert_allclose(
            hmm.belief(prefix).predict_observation(steps), joint / np.exp(hmm.score(prefix))
        )
    assert hmm.belief(prefix).predict_observation(steps).sum() == pytest.approx(1)


def test_prediction_applies_the_transition_matrix_power(three):
    expected = (
        three.posterior([0, 1])[-1] @ three.transitions @ three.transitions @ three.transitions
    )
    assert_allclose(three.belief([0, 1]).predict_state(3), expected)
    assert_allclose(three.belief([0, 1]).elapse(3).probabilities, expected)
    assert_allclose(
        three.belief([0, 1]).predict_observation(3), expected @ three.emission.probabilities
    )


def test_particle_filter_converges_to_the_exact_belief():
    hmm = make_random_model(np.random.default_rng(1), 5, stay=0.6)
    observations = hmm.sample(30, 0).observations
    errors = []
    for particle_count in 100, 100_000:
        particle_filter = hmm.particle_filter(particle_count, seed=0).update(observations)
        errors.append(
            abs(particle_filter.probabilities - hmm.belief(observations).probabilities).max()
        )
    assert errors[1] < min(0.01, errors[0] / 3)
    assert particle_filter.score == pytest.approx(hmm.score(observations), abs=0.1)


def test_particle_filter_recovers_from_all_zero_weights():
    hmm = HMM([1, 0], [[1 - 1e-12, 1e-12], [0, 1]], Discrete([[1, 0, 0], [0, 1, 0]]))
    particle_filter = hmm.particle_filter(50, seed=0).update([0, 0, 1, 1])
    assert (particle_filter.probabilities.tolist(), particle_filter.recoveries) == ([0, 1], 1)
    with pytest.raises(SeqlabelError, match="position 5"):
        particle_filter.update([2])
