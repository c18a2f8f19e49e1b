"""Expected values come from enumerating every path in rational arithmetic."""

import numpy as np
import pytest

from seqlabel import HMM, Discrete

OBSERVATIONS = ["eat", "watch", "eat"]


def approximate_to_six_decimals(values):
    return pytest.approx(np.array(values), abs=1e-6)


def test_three_states_forward_and_backward(three):
    forward = np.exp(three.forward(OBSERVATIONS))
    backward = np.exp(three.backward(OBSERVATIONS))
    assert np.exp(three.score(OBSERVATIONS)) == pytest.approx(0.130218, rel=1e-12)
    assert (forward[0] * backward[0]).sum() == pytest.approx(0.130218, rel=1e-12)
    assert forward[0] == pytest.approx([0.1, 0.16, 0.28])
    assert (forward[1, 0], backward[1, 0]) == pytest.approx(
        (0.077, 0.5 * 0.5 + 0.2 * 0.4 + 0.3 * 0.7)
    )


def test_three_states_paths(three):
    best = three.decode(OBSERVATIONS)
    assert (best.path.tolist(), np.exp(best.score)) == ([2, 2, 2], pytest.approx(0.0147, rel=1e-12))
    assert np.exp(three.viterbi(OBSERVATIONS)[-1].max()) == pytest.approx(0.0147)
    ranked = three.best_paths(OBSERVATIONS, 3)
    assert [result.path.tolist() for result in ranked] == [[2, 2, 2], [2, 1, 1], [1, 1, 1]]
    assert np.exp([result.score for result in ranked]) == pytest.approx([0.0147, 0.01008, 0.0096])
    assert np.exp(three.score_path(OBSERVATIONS, ["c", "b", "b"])) == pytest.approx(0.01008)


def test_three_states_posteriors(three):
    expected = [
        [0.188223, 0.322167, 0.489610],
        [0.319311, 0.415426, 0.265263],
        [0.321538, 0.272712, 0.405750],
    ]
    assert three.posterior(OBSERVATIONS) == approximate_to_six_decimals(expected)
    assert three.decode(OBSERVATIONS, "posterior").path.tolist() == [2, 1, 2]


def test_three_states_predictions(three):
    assert three.belief(OBSERVATIONS).predict_state() == approximate_to_six_decimals(
        [0.323733, 0.322389, 0.353879]
    )
    assert three.belief(OBSERVATIONS).predict_observation() == approximate_to_six_decimals(
        [0.538537, 0.461463]
    )
    assert three.markov_chain.stationary() == pytest.approx([1 / 3] * 3)


def test_three_states_five_symbols(three):
    observations = "eat eat watch watch eat"
    best = three.decode(observations)
    assert np.exp(three.score(observations)) == pytest.approx(0.0331884126, rel=1e-12)
    assert (best.path.tolist(), np.exp(best.score)) == ([2, 2, 1, 1, 1], pytest.approx(0.0010584))
    assert three.belief(observations).predict_observation() == approximate_to_six_decimals(
        [0.538319, 0.461681]
    )


def test_two_states_three_symbols():
    hmm = HMM([0.6, 0.4], [[0.1, 0.9], [0.8, 0.2]], Discrete([[0.3, 0.3, 0.4], [0.2, 0.2, 0.6]]))
    best = hmm.decode([1, 1, 0])
    assert np.exp(hmm.score([1, 1, 0])) == pytest.approx(0.015134)
    assert (best.path.tolist(), np.exp(best.score)) == ([0, 1, 0], pytest.approx(0.007776))
    assert hmm.markov_chain.stationary() == pytest.approx([8 / 17, 9 / 17])


def test_belief_after_each_observation_and_transition():
    belief = HMM([0.5, 0.5], [[0.7, 0.3], [0.3, 0.7]], Discrete([[0.9, 0.1], [0.2, 0.8]])).belief()
    assert belief.observe(0).probabilities[0] == pytest.approx(9 / 11)
    assert belief.elapse().probabilities[0] == pytest.approx(69 / 110)
    assert belief.observe(0).probabilities[0] == approximate_to_six_decimals(0.883357)
