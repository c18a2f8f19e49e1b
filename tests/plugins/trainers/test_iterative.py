"""Baum-Welch: initialization, restarts and the objective."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support.example_models import SEQUENCES, TRUE_MODEL, get_parameters, is_objective_monotonic

import seqlabel
from seqlabel import HMM, Discrete, SeqlabelError


@pytest.mark.parametrize("seed", range(5))
def test_random_initialization_separates_states(seed):
    hmm = HMM(None, None, Discrete(symbols="abcxy"), states=2).fit(
        ["abc" * 20, "xy" * 20], seed=seed
    )
    first, second = (set(hmm.decode(sequence).path) for sequence in ("abc" * 20, "xy" * 20))
    assert len(first) == len(second) == 1
    assert first != second


def test_restarts_are_determined_by_seed():
    untrained = HMM(None, None, Discrete(symbols=3), states=2)
    first, repeated, other = (
        untrained.fit(SEQUENCES, seed=seed, max_iter=3).transitions for seed in (1, 1, 2)
    )
    assert_array_equal(first, repeated)
    assert not np.array_equal(first, other)
    with pytest.raises(SeqlabelError, match="train it first"):
        untrained.score([0])


@pytest.mark.parametrize(
    ("hmm", "sequence"),
    [
        (HMM(None, np.full((2, 2), 0.5), Discrete(np.eye(2))), [0, 0, 0, 1]),
        (HMM([1, 0], [[1, 0], [0.3, 0.7]], Discrete([[0.5, 0.5], [0.2, 0.8]])), [0, 1, 1]),
        (HMM(None, [[0.5, 0.5], [0.3, 0.7]], Discrete([[0.5, 0.5], [0, 1]])), [0] * 50),
    ],
)
def test_row_with_zero_counts_is_unchanged(hmm, sequence, tmp_path):
    hmm.fit([sequence]).save(tmp_path / "new.toml")
    trained = seqlabel.load(tmp_path / "new.toml")
    assert_array_equal(trained.transitions[1], hmm.transitions[1])
    assert_array_equal(trained.emission.probabilities[1], hmm.emission.probabilities[1])
    assert trained.score(sequence) > hmm.score(sequence)


def test_training_records_penalized_objective_and_stop_reason():
    hmm = TRUE_MODEL.fit(SEQUENCES, pseudocount=5000)
    prior = 5000 * sum(np.log(array).sum() for array in get_parameters(TRUE_MODEL))
    assert hmm.training.objectives[0] == pytest.approx(
        TRUE_MODEL.score_each(SEQUENCES).sum() + prior
    )
    assert is_objective_monotonic(hmm)
    assert hmm.score_each(SEQUENCES).sum() < TRUE_MODEL.score_each(SEQUENCES).sum()
    assert hmm.training.stopped == "tolerance"
    assert TRUE_MODEL.fit(SEQUENCES, pseudocount=5000, max_iter=2).training.stopped == "max_iter"
