"""The Gaussian emission."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal
from support.example_models import NUMERIC_EMISSIONS, make_numeric_model

import seqlabel
from seqlabel import HMM, Gaussian


def test_missing_column_is_marginalized():
    hmm = HMM([1, 0], np.eye(2), NUMERIC_EMISSIONS["full"])
    assert_allclose(hmm.score([[np.nan, 0.3]]), multivariate_normal(1, 2).logpdf(0.3))


def test_outlier_does_not_affect_distant_labels():
    hmm = make_numeric_model("univariate")
    values = hmm.sample(2000, 0).observations
    contaminated = np.where(np.arange(2000) == 1000, 2e4, values)
    assert np.isfinite(hmm.score(contaminated))
    assert_allclose(hmm.posterior(contaminated)[1100:], hmm.posterior(values)[1100:], atol=1e-9)
    assert set(np.flatnonzero(hmm.decode(contaminated).path != hmm.decode(values).path)) <= set(
        range(980, 1020)
    )


@pytest.mark.parametrize("covariance", ["diagonal", "full"])
@pytest.mark.parametrize("constant", [0, 0.1])
def test_constant_column_does_not_affect_training(covariance, constant):
    values = make_numeric_model("full").sample(400, 0).observations
    untrained = HMM(None, None, Gaussian(covariance=covariance), states=2)
    trained = untrained.fit([np.insert(values, 1, constant, 1)], restarts=3)
    assert trained.training.stopped == "tolerance"
    assert (np.diff(trained.training.objectives) > -1e-6).all()
    expected = untrained.fit([values], restarts=3).emission.means[:, 0]
    assert_allclose(sorted(trained.emission.means[:, 0]), sorted(expected), atol=1e-3)


def test_variances_are_invariant_to_offset_scale_and_outlier():
    values = make_numeric_model("univariate").sample(600, 0).observations

    def fit_variances(data, states=2):
        trained = HMM(None, None, Gaussian(), states=states).fit([data]).emission
        return trained.covariances[trained.means[:, 0].argsort()[:2], 0]

    for other in (
        fit_variances(values + 1e11),
        fit_variances(values * 1e-9) * 1e18,
        fit_variances(np.append(values, 1e9), 3),
    ):
        assert_allclose(other, fit_variances(values), 0.02)


def test_extreme_outlier_is_decoded_correctly_or_rejected():
    hmm = make_numeric_model("univariate")
    values = [0, 5, 5, 5, 0, 0, 0, 1e9]
    assert (hmm.best_paths(values, 1)[0].path == hmm.decode([*values[:-1], 50]).path).all()
    assert hmm.replace(emission=Gaussian([0, 5], [1, 1])).belief([1e20]).probabilities.sum() == 1
    for call in hmm.replace(end=[1, 0]).posterior, hmm.replace(end=[1, 0]).decode:
        with pytest.raises(seqlabel.SeqlabelError, match="position 8: log-likelihood is below"):
            call(values)
