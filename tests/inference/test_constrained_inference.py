"""Inference with known and forbidden labels."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support.reference import Reference, get_log_parameters, make_random_model

import seqlabel
from seqlabel import Record, SeqlabelError, Span


def test_constraints_give_the_exact_conditional_distribution():
    hmm = make_random_model(np.random.default_rng(0), 3, zeros=0)
    observations = hmm.sample(1500, 0).observations
    log_parameters = get_log_parameters(hmm, observations)
    log_parameters[2][10:700, 2] = -np.inf
    log_parameters[2][600:620, 1] = -np.inf
    record = Record(
        "",
        observations,
        known=[Span(10, 700, "0"), Span(10, 700, "1")],
        forbidden=[Span(600, 620, "1")],
    )
    with seqlabel.settings(block=512):
        assert_allclose(hmm.posterior(record), Reference(*log_parameters).posterior, atol=1e-9)
        assert_allclose(hmm.score(record), Reference(*log_parameters).score)


def test_unsatisfiable_constraints_are_rejected(three):
    with pytest.raises(SeqlabelError, match=r"position 2: .* labels allow"):
        three.label([0, 1, 0], known=[Span(1, 2, "a")], forbidden=[Span(0, 3, "a")])
    with pytest.raises(SeqlabelError, match="ends at 3"):
        three.label([0, 1, 0], known=[Span(1, 4, "a")])
