"""Behavior that all built-in trainers have in common."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support.example_models import INITIAL_MODEL, PATHS, SEQUENCES, TRUE_MODEL, get_parameters
from support.reference import make_random_model

from seqlabel import DNA, HMM, Discrete

ITERATIVE_TRAINERS = ["baum-welch", "viterbi", "gibbs", "discriminative"]


def compute_parameter_error(hmm):
    """Return the largest absolute error in the transition and emission probabilities."""
    pairs = zip(get_parameters(hmm)[1:], get_parameters(TRUE_MODEL)[1:], strict=True)
    return max(abs(actual - expected).max() for actual, expected in pairs)


@pytest.mark.parametrize(
    ("trainer", "labels"),
    [
        ("supervised", PATHS),
        ("baum-welch", None),
        ("baum-welch", PATHS),
        ("viterbi", None),
        ("gibbs", None),
    ],
)
def test_trainer_recovers_true_parameters(trainer, labels):
    initial = INITIAL_MODEL.replace(transitions=[[0.85, 0.15], [0.15, 0.85]])
    assert (
        compute_parameter_error(initial.fit(SEQUENCES, labels, trainer=trainer))
        < 0.03
        < compute_parameter_error(initial)
    )


def test_partial_labels_break_state_symmetry():
    symmetric = HMM(None, INITIAL_MODEL.transitions, Discrete(np.full((2, 3), 1 / 3)))
    partial_labels = [np.where(np.arange(4000) % 40, -1, path) for path in PATHS]
    assert (
        compute_parameter_error(symmetric.fit(SEQUENCES, partial_labels))
        < 0.03
        < compute_parameter_error(symmetric.fit(SEQUENCES))
    )


@pytest.mark.parametrize("trainer", ITERATIVE_TRAINERS)
def test_zero_iterations_and_frozen_groups_leave_parameters_unchanged(trainer):
    hmm = make_random_model(np.random.default_rng(0), 2, symbols=3, zeros=0)
    for original, trained in zip(
        get_parameters(hmm),
        get_parameters(hmm.fit(SEQUENCES, PATHS, trainer=trainer, max_iter=0)),
        strict=True,
    ):
        assert_array_equal(original, trained)
    for group_index, group in enumerate(["start", "transitions", "emission"]):
        trained = hmm.fit(SEQUENCES, PATHS, trainer=trainer, max_iter=3, frozen=[group])
        is_unchanged = [
            np.array_equal(*pair)
            for pair in zip(get_parameters(hmm), get_parameters(trained), strict=True)
        ]
        assert is_unchanged == [index == group_index for index in range(3)]
    trained = hmm.fit(
        SEQUENCES, PATHS, trainer=trainer, max_iter=3, frozen=["emission:1", "transitions:0"]
    )
    assert (trained.emission.probabilities == hmm.emission.probabilities).all(1).tolist() == [
        False,
        True,
    ]
    assert (trained.transitions == hmm.transitions).all(1).tolist() == [True, False]


@pytest.mark.parametrize("trainer", [*ITERATIVE_TRAINERS, "supervised"])
def test_zero_probabilities_are_preserved(trainer):
    hmm = make_random_model(np.random.default_rng(3), 4, zeros=0.5)
    sequence, path = hmm.sample(500, 0)
    trained = hmm.fit([sequence], [path], trainer=trainer, pseudocount=1)
    for before, after in zip(get_parameters(hmm), get_parameters(trained), strict=True):
        assert_array_equal(before == 0, after == 0)


@pytest.mark.parametrize("order", [0, 2])
@pytest.mark.parametrize("trainer", ["baum-welch", "viterbi"])
def test_unseen_base_has_nonzero_probability(order, trainer):
    hmm = HMM(None, None, DNA(order=order), states=2).fit(["ACTTACAT" * 20], trainer=trainer)
    assert hmm.score("ACGGT") > -np.inf
    assert len(hmm.decode("ACGGT").path) == 5
