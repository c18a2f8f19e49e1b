"""Parity with hmmlearn's log-space implementation, and with networkx."""

import networkx
import numpy as np
import pytest
from hmmlearn.hmm import CategoricalHMM, GaussianHMM, PoissonHMM
from numpy.testing import assert_allclose
from support.example_models import NUMERIC_EMISSIONS, NUMERIC_TRANSITIONS, make_numeric_model
from support.reference import make_random_model

import seqlabel
from seqlabel import Poisson


def make_categorical_pair(states, iterations):
    hmm = make_random_model(np.random.default_rng(states), states, zeros=0.2, stay=0.5)
    peer = CategoricalHMM(states, n_features=4, n_iter=iterations, tol=-np.inf, init_params="")
    peer.startprob_ = hmm.start.copy()
    peer.transmat_ = hmm.transitions.copy()
    peer.emissionprob_ = hmm.emission.probabilities.copy()
    return hmm, peer


@pytest.mark.parametrize("states", [2, 8, 32])
def test_inference_agrees_with_hmmlearn(states):
    hmm, peer = make_categorical_pair(states, 1)
    sequence = hmm.sample(20_000, 0).observations
    assert_allclose(hmm.score(sequence), peer.score(sequence[:, None]), rtol=1e-11)
    assert_allclose(hmm.decode(sequence).score, peer.decode(sequence[:, None])[0], rtol=1e-11)
    assert_allclose(hmm.posterior(sequence), peer.predict_proba(sequence[:, None]), atol=1e-9)


@pytest.mark.parametrize(("states", "iterations"), [(2, 1), (32, 1), (3, 10), (8, 10)])
def test_baum_welch_agrees_with_hmmlearn(states, iterations):
    hmm, peer = make_categorical_pair(states, iterations)
    lengths = [3000, 1, 40, 900]
    sequences = [np.random.default_rng(length).integers(0, 4, length) for length in lengths]
    sequences = (
        [hmm.sample(length, length).observations for length in lengths] if states < 8 else sequences
    )
    trained = hmm.fit(sequences, max_iter=iterations, pseudocount=0)
    peer.fit(np.concatenate(sequences)[:, None], lengths)
    assert_allclose(trained.start, peer.startprob_, atol=1e-8, rtol=0)
    assert_allclose(trained.transitions, peer.transmat_, atol=1e-8, rtol=0)
    assert_allclose(trained.emission.probabilities, peer.emissionprob_, atol=1e-8, rtol=0)
    assert_allclose(trained.training.objectives, peer.monitor_.history, rtol=1e-10)


def make_numeric_peer(emission):
    options = {"n_components": 2, "n_iter": 3, "tol": -np.inf, "init_params": ""}
    if isinstance(emission, Poisson):
        peer = PoissonHMM(**options)
        peer.lambdas_ = emission.rates.copy()
    else:
        peer = GaussianHMM(
            covariance_type=emission.covariance[:4], covars_prior=0, covars_weight=0, **options
        )
        peer.n_features = emission.means.shape[1]
        peer.means_ = emission.means.copy()
        peer.covars_ = emission.covariances.copy()
    peer.startprob_ = np.array([0.5, 0.5])
    peer.transmat_ = NUMERIC_TRANSITIONS.copy()
    return peer


@pytest.mark.parametrize("name", NUMERIC_EMISSIONS)
def test_numeric_emissions_agree_with_hmmlearn(name):
    hmm = make_numeric_model(name)
    peer = make_numeric_peer(NUMERIC_EMISSIONS[name])
    values = hmm.sample(5000, 0).observations.reshape(5000, -1)
    with seqlabel.settings(block=1024):
        assert_allclose(hmm.score(values), peer.score(values), rtol=1e-11)
        assert_allclose(hmm.decode(values).score, peer.decode(values)[0], rtol=1e-11)
        assert_allclose(hmm.posterior(values), peer.predict_proba(values), atol=1e-9)
        actual = hmm.fit([values], max_iter=3, pseudocount=0).emission
    peer.fit(values)
    if isinstance(actual, Poisson):
        assert_allclose(actual.rates, peer.lambdas_, rtol=1e-8)
    else:
        assert_allclose(actual.means, peer.means_, atol=1e-8)
        assert_allclose(
            actual.covariances,
            peer.covars_ if name == "full" else peer.covars_.diagonal(0, 1, 2),
            atol=1e-8,
        )


@pytest.mark.parametrize("damping", [0, 0.5, 0.85, 0.99])
def test_pagerank_agrees_with_networkx(damping):
    # Nodes 40 to 59 have no outgoing links.
    links = np.random.default_rng(0).integers(0, [40, 60], (300, 2)).tolist()
    expected = networkx.pagerank(networkx.DiGraph(links), damping, tol=1e-14, max_iter=10_000)
    assert seqlabel.pagerank(links, damping) == pytest.approx(expected, abs=1e-10)
