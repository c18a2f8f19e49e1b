"""Behavior that the Gaussian and Poisson emissions have in common."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support.example_models import NUMERIC_EMISSIONS, NUMERIC_TRANSITIONS, make_numeric_model

from seqlabel import HMM, Gaussian, Poisson


@pytest.mark.parametrize("name", NUMERIC_EMISSIONS)
def test_missing_values_are_marginalized(name):
    hmm = make_numeric_model(name)
    values = hmm.sample(6000, 0).observations.reshape(6000, -1) * 1.0
    all_missing = np.full((3, values.shape[1]), np.nan)
    assert_allclose(
        hmm.posterior(all_missing)[2],
        np.array([0.5, 0.5]) @ NUMERIC_TRANSITIONS @ NUMERIC_TRANSITIONS,
    )
    for actual, expected in zip(
        *(
            hmm.fit(data, max_iter=1).emission.parameters.values()
            for data in ([values], [values, all_missing])
        ),
        strict=True,
    ):
        assert_allclose(actual, expected)
    values[np.random.default_rng(0).random(values.shape) < 0.3] = np.nan
    untrained = type(hmm.emission)(**{"covariance": "full"} if name == "full" else {})
    trained = HMM(None, None, untrained, states=2).fit([values], restarts=3)
    assert (np.diff(trained.training.objectives) > -1e-7).all()
    assert (
        -1 < trained.score(values) - hmm.score(values) < 20
    )  # the start is not fitted to one sequence


@pytest.mark.parametrize("emission", [Gaussian(), Gaussian(covariance="full"), Poisson()])
def test_degenerate_data_gives_finite_scores(emission):
    values = np.append(np.zeros(300), np.random.default_rng(0).poisson(1e6, 300))
    for data in values, np.stack([values, values], 1), values[:300], values[:300] + 1e6:
        hmm = HMM(None, None, emission, states=2).fit([data], restarts=2)
        assert np.isfinite([hmm.score(data), hmm.score(data + 1)]).all()
    assert len(HMM(None, None, emission, states=2).fit([values]).label(values)) == 2
