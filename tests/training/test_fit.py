"""Labels, counts, ties, model selection and argument errors in `fit`."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support.example_models import INITIAL_MODEL, PATHS, SEQUENCES, is_objective_monotonic
from support.reference import make_random_model

from seqlabel import HMM, Discrete, SeqlabelError, Span


def test_positions_outside_label_spans_are_background():
    hmm = INITIAL_MODEL.replace(states=["off", "on"], labels=None, background=["off"])
    by_span = hmm.fit([[0, 2, 2, 0]], [[Span(1, 3, "on")]], max_iter=1)
    by_position = hmm.fit([[0, 2, 2, 0]], [["off", "on", "on", "off"]], max_iter=1)
    assert_allclose(by_span.transitions, by_position.transitions)


def test_counts_are_additive_in_any_order():
    def compute_counts(*sequences):
        return INITIAL_MODEL.trellis(INITIAL_MODEL.encode_batch(sequences)).counts()

    separate = compute_counts(SEQUENCES[0]) + compute_counts(SEQUENCES[1][:77])
    for combined in (
        compute_counts(SEQUENCES[0], SEQUENCES[1][:77]),
        compute_counts(SEQUENCES[1][:77], SEQUENCES[0]),
    ):
        for name, value in vars(separate).items():
            assert_allclose(getattr(combined, name), value, rtol=1e-10)


def test_tied_parameters_are_equal_and_pool_counts():
    hmm = make_random_model(np.random.default_rng(0), 3, symbols=3, zeros=0)
    ties = {"tied": [["0", "2"]], "tied_transitions": [[["0", "0"], ["1", "1"]]]}
    trained = hmm.fit(SEQUENCES, max_iter=30, pseudocount=2, **ties)
    assert_array_equal(*trained.emission.probabilities[[0, 2]])
    assert trained.transitions[0, 0] == trained.transitions[1, 1] != hmm.transitions[0, 0]
    assert is_objective_monotonic(trained)
    estimated = INITIAL_MODEL.fit(
        [[0] * 7],
        [[0, 0, 0, 0, 1, 1, 0]],
        max_iter=1,
        pseudocount=0,
        tied_transitions=ties["tied_transitions"],
    )
    assert_allclose(estimated.transitions, [[4 / 6, 2 / 6], [2 / 6, 4 / 6]])


def test_information_criteria_select_true_state_count():
    models = [
        HMM(None, None, Discrete(symbols=3), states=state_count).fit(SEQUENCES[:3], restarts=3)
        for state_count in (1, 2, 4)
    ]
    evidence = [hmm.evidence(SEQUENCES[3:]) for hmm in models]
    assert [item.parameters for item in evidence] == [2, 7, 23]
    assert (
        np.argmin([item.bic for item in evidence])
        == np.argmin([item.aic for item in evidence])
        == 1
    )
    assert evidence[1].bic == pytest.approx(
        7 * np.log(12_000) - 2 * models[1].score_each(SEQUENCES[3:]).sum()
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: INITIAL_MODEL.fit(SEQUENCES[0]), r"write \[x\]"),
        (lambda: INITIAL_MODEL.fit([]), "nothing to train on"),
        (lambda: INITIAL_MODEL.fit(SEQUENCES, PATHS[:2]), "2 lists of labels for 6"),
        (lambda: INITIAL_MODEL.fit([[0, 1]], [[0]]), "sequence 1: there are 1 labels for 2"),
        (lambda: INITIAL_MODEL.fit(SEQUENCES, maxiter=1), "did you mean 'max_iter'"),
        (lambda: INITIAL_MODEL.fit(SEQUENCES, max_iter=-1), "max_iter: expected `int` >= 0"),
        (lambda: INITIAL_MODEL.fit(SEQUENCES, frozen=["transition"]), "did you mean 'transitions'"),
        (lambda: INITIAL_MODEL.fit(SEQUENCES, trainer="baumwelch"), "did you mean 'baum-welch'"),
        (
            lambda: INITIAL_MODEL.fit(SEQUENCES, tied_transitions=[[["0", "0"], ["0", "1"]]]),
            "one transition",
        ),
    ],
)
def test_invalid_arguments_are_rejected(call, message):
    with pytest.raises(SeqlabelError, match=message):
        call()
