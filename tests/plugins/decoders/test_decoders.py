"""The built-in decoders, compared with reference implementations."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support.reference import Reference, get_log_parameters, make_random_model, score_path

import seqlabel
from seqlabel import HMM, Discrete, Span

DECODERS = ["viterbi", "posterior", "posterior-viterbi", "threshold", {"kind": "k-best", "k": 1}]


def expand_to_labels(spans, length):
    """Return the label of each position, or "" outside every span."""
    labels = np.full(length, "", object)
    for span in spans:
        labels[span.start : span.end] = span.label
    return labels


def test_k_best_spans_have_a_rank(three):
    spans = three.label("eat watch eat", decoder={"kind": "k-best", "k": 2})
    assert [(span.start, span.end, span.label, span.values["rank"]) for span in spans] == [
        (0, 3, "c", 1),
        (0, 1, "c", 2),
        (1, 3, "b", 2),
    ]


def test_posterior_viterbi_avoids_forbidden_transitions():
    transitions = [[1, 0, 0, 0], [0, 0, 0, 1], [0, 0, 0, 1], [0, 0, 0, 1]]
    hmm = HMM([0.4, 0.3, 0.3, 0], transitions, Discrete([[1]] * 4))
    assert hmm.decode([0, 0], "posterior").path.tolist() == [0, 3]
    assert hmm.decode([0, 0], "posterior").score == -np.inf
    assert hmm.decode([0, 0], "posterior-viterbi").path.tolist() == [1, 3]


@pytest.mark.parametrize("seed", range(6))
def test_posterior_viterbi_maximizes_label_posteriors_over_valid_paths(seed):
    hmm = make_random_model(np.random.default_rng(seed), 4, end=True).replace(labels=list("xyxz"))
    observations = hmm.sample([5, 3000][seed % 2], seed).observations
    log_parameters = get_log_parameters(hmm, observations)
    same_label = np.equal.outer(hmm.labels, hmm.labels)
    masked_parameters = [np.where(array > -np.inf, 0, -np.inf) for array in log_parameters]
    masked_parameters[2] += np.log(
        np.maximum(Reference(*log_parameters).posterior @ same_label, 1e-300)
    )
    with seqlabel.settings(block=512):
        path = hmm.decode(observations, "posterior-viterbi").path
    assert score_path(path, *masked_parameters) == pytest.approx(
        Reference(*masked_parameters).best, abs=1e-5
    )


def test_posterior_decoders_sum_the_states_of_a_label():
    hmm = make_random_model(np.random.default_rng(0), 3, zeros=0).replace(
        labels=["on", "on", "off"], background=["off"]
    )
    observations = hmm.sample(2000, 0).observations
    posterior = Reference(*get_log_parameters(hmm, observations)).posterior[:, :2].sum(1)
    for decoder, threshold in (
        ("posterior", 0.5),
        ({"kind": "threshold", "threshold": 0.7}, 0.7),
        ({"kind": "threshold", "threshold": 0.3}, 0.3),
    ):
        with seqlabel.settings(block=512):
            assert_array_equal(
                expand_to_labels(hmm.label(observations, decoder=decoder), 2000) == "on",
                posterior > threshold,
            )


def test_positions_below_the_threshold_are_unlabeled(three):
    spans = three.label("eat watch eat", decoder={"kind": "threshold", "threshold": 0.41})
    assert [(span.start, span.end, span.label) for span in spans] == [(0, 1, "c"), (1, 2, "b")]


@pytest.mark.parametrize("decoder", DECODERS)
def test_every_decoder_satisfies_constraints(three, decoder):
    observations = three.sample(3000, 0).observations
    with seqlabel.settings(block=512):
        spans = three.label(
            observations,
            decoder=decoder,
            known=[Span(500, 1100, "a")],
            forbidden=[Span(1100, 3000, "c")],
        )
    labels = expand_to_labels(spans, 3000)
    assert set(labels[500:1100]) == {"a"}
    assert "c" in labels[:500]
    assert "c" not in labels[1100:]
