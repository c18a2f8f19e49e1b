import numpy as np
from seqlabel_negative_binomial import NegativeBinomial

from seqlabel import HMM
from seqlabel.testing import check_emission

EMISSION = NegativeBinomial(np.array([15.0, 45.0]), size=20)


def test_emission_conforms_to_protocol():
    check_emission(EMISSION)


def test_training_recovers_means():
    x = HMM(None, [[0.99, 0.01], [0.02, 0.98]], EMISSION).sample(20_000, 0).observations * 1.0
    x[::7] = np.nan
    trained = HMM(None, None, NegativeBinomial(size=20), states=2).fit([x], restarts=3)
    np.testing.assert_allclose(np.sort(trained.emission.means), EMISSION.means, rtol=0.02)
