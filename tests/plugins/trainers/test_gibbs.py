"""The Gibbs sampling trainer."""

import numpy as np
from numpy.testing import assert_allclose
from support.example_models import INITIAL_MODEL, PATHS, SEQUENCES

from seqlabel import HMM, Discrete


def test_moments_match_dirichlet_posterior():
    hmm = INITIAL_MODEL.fit([SEQUENCES[0][:300]], [PATHS[0][:300]], trainer="gibbs", max_iter=1500)
    counts = np.ones((2, 3))
    np.add.at(counts, (PATHS[0][:300], SEQUENCES[0][:300]), 1)
    totals = counts.sum(1, keepdims=True)
    means = counts / totals
    assert_allclose(hmm.emission.probabilities, means, atol=0.005)
    assert_allclose(
        hmm.training.deviations["probabilities"],
        np.sqrt(means * (1 - means) / (totals + 1)),
        rtol=0.1,
    )


def test_posterior_means_are_robust_to_label_switching():
    """With 14 observations the states swap often, and unaligned means are nearly equal."""
    untrained = HMM(None, None, Discrete(symbols=2), states=2)
    trained = untrained.fit([[0] * 7 + [1] * 7], trainer="gibbs", max_iter=3000)
    assert np.ptp(trained.emission.probabilities[:, 0]) > 0.45
