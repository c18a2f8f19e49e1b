"""The argument types that the Python API accepts and rejects."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support.example_models import COIN_MODEL, COIN_TRANSITIONS

import seqlabel
from seqlabel import DNA, HMM, Data, Discrete, Gaussian, Record, SeqlabelError, Span

GAUSSIAN_MODEL = HMM(None, COIN_TRANSITIONS, Gaussian([0, 5], [1, 2]), states=["a", "b"])
UNTRAINED_MODEL = HMM(None, None, Gaussian(), states=2)
SEQUENCE = np.arange(20) % 3 // 2
CONSTRAINED_RECORD = Record("r", [0] * 6, known=[Span(0, 2, "b")])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: COIN_MODEL.fit(SEQUENCE), r"write \[x\]"),
        (lambda: COIN_MODEL.fit(SEQUENCE[:, None]), "only one observation"),
        (lambda: GAUSSIAN_MODEL.evidence(SEQUENCE[:, None]), "only one observation"),
        (lambda: UNTRAINED_MODEL.fit(np.ones((20, 3))), r"write \[x\]"),
        (lambda: COIN_MODEL.fit([SEQUENCE, SEQUENCE], [20, 20]), "lengths"),
        (lambda: COIN_MODEL.fit(Data(lambda: [SEQUENCE]), [SEQUENCE]), "with Data"),
        (
            lambda: COIN_MODEL.fit([CONSTRAINED_RECORD], [[0] * 6]),
            "position 1: no state .* the labels allow",
        ),
        (lambda: UNTRAINED_MODEL.fit([np.ones((5, 2)), np.ones((5, 3))]), "number of columns"),
        (lambda: COIN_MODEL.label(SEQUENCE, known=[(0, 2, "a")]), "expected a Span"),
        (lambda: COIN_MODEL.belief(CONSTRAINED_RECORD), "no known"),
        (
            lambda: COIN_MODEL.score(np.ma.array([0, 1], mask=[0, 1])),
            "position 2: the value is masked",
        ),
        (lambda: COIN_MODEL.replace(transition=COIN_TRANSITIONS), "did you mean 'transitions'"),
        (lambda: COIN_MODEL.sample(2.5), "must be an integer"),
        (lambda: COIN_MODEL.sample(5, seed=-1), "seed must be"),
        (lambda: COIN_MODEL.sample_paths(SEQUENCE, -1), "count must be"),
        (lambda: COIN_MODEL.best_paths(SEQUENCE, 0), "k must be"),
        (lambda: Gaussian([0, 1], [[1], [1, 2]]), "covariances: expected numbers"),
        (lambda: DNA([np.eye(4)] * 2, order=[0, 1]), "state 1 after C .* its order is 0"),
        (lambda: seqlabel.pagerank({"ab": ["cd"]}), "a pair of pages"),
        (lambda: seqlabel.pagerank([(0, 1)], 1 - 1e-9), "damping must be"),
    ],
)
def test_invalid_arguments_are_rejected(call, message):
    with pytest.raises(SeqlabelError, match=message):
        call()


def test_integer_arguments_accept_any_numeric_type():
    assert (COIN_MODEL.sample(1e2, np.int8(1)).path == COIN_MODEL.sample(100, 1).path).all()
    assert HMM(None, None, Gaussian(), states=np.int64(2)).states == ("0", "1")
    assert_allclose(COIN_MODEL.markov_chain.distribution(1e3), [2 / 3, 1 / 3])
    with_python_integers, with_numpy_integers = (
        COIN_MODEL.replace(emission=Discrete(COIN_TRANSITIONS, symbols))
        for symbols in ([1, 0], [*np.int8([1, 0])])
    )
    assert with_python_integers.score(SEQUENCE) == with_numpy_integers.score(SEQUENCE)


def test_labels_accept_any_iterable():
    expected = COIN_MODEL.fit([SEQUENCE], [SEQUENCE], max_iter=1).transitions
    for labels in (
        SEQUENCE[:, None],
        SEQUENCE.astype(np.uint8),
        iter(SEQUENCE.tolist()),
        ("ab"[index] for index in SEQUENCE),
    ):
        assert (COIN_MODEL.fit([SEQUENCE], [labels], max_iter=1).transitions == expected).all()
    with_background = COIN_MODEL.replace(labels=["sea", "land"], background="sea")
    assert with_background.fit([SEQUENCE], [[]], max_iter=1, pseudocount=0).start[
        0
    ] == pytest.approx(1)


def test_record_and_argument_constraints_all_apply():
    results = COIN_MODEL.label(CONSTRAINED_RECORD, forbidden=iter([Span(5, 6, "a")]))
    assert (results[0].label, results[-1].label) == ("b", "b")
    assert COIN_MODEL.label([0] * 6, known=iter(CONSTRAINED_RECORD.known))[0].label == "b"
    assert COIN_MODEL.fit([CONSTRAINED_RECORD], [None], max_iter=1, pseudocount=0).start[
        1
    ] == pytest.approx(1)


def test_masked_value_is_treated_as_missing():
    assert GAUSSIAN_MODEL.score(np.ma.array([0, 999, 0], mask=[0, 1, 0])) == GAUSSIAN_MODEL.score(
        [0, np.nan, 0]
    )


def test_default_labels_follow_renamed_states():
    assert COIN_MODEL.replace(states=["u", "v"]).labels == ("u", "v")


def test_batch_results_support_list_operations():
    results = COIN_MODEL.decode_each([SEQUENCE, SEQUENCE[:0], SEQUENCE[:3]])
    assert [len(best.path) for best in results] == [20, 0, 3]
    assert [best.score for best in results[::-2]] == [
        results[-1].score,
        COIN_MODEL.decode(SEQUENCE).score,
    ]
    assert_allclose(
        np.concatenate(COIN_MODEL.posterior_each([SEQUENCE, SEQUENCE])[1:]),
        COIN_MODEL.posterior(SEQUENCE),
    )


@pytest.mark.parametrize("length", [3, 30])
def test_failed_update_leaves_belief_unchanged(length):
    belief = COIN_MODEL.belief([1, 1])
    before = belief.score, belief.probabilities.tolist()
    with pytest.raises(SeqlabelError, match=f"position {length + 3}"):
        belief.update([0] * length + [7])
    assert (belief.score, belief.probabilities.tolist()) == before


def test_distant_prediction_is_normalized():
    belief = COIN_MODEL.replace(transitions=np.float32(COIN_TRANSITIONS)).belief()
    assert_allclose(belief.predict_state(10**8), [2 / 3, 1 / 3], 1e-5)
    assert_allclose(belief.predict_observation(10**8).sum(), 1, 1e-5)
