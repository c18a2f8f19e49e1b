"""The k best paths."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support.reference import enumerate_paths, get_log_parameters, make_random_model, score_path


@pytest.mark.parametrize("seed", range(10))
def test_k_best_paths_match_enumeration(seed):
    hmm = make_random_model(np.random.default_rng(seed), 3, end=seed % 2)
    observations = hmm.sample(6, seed).observations
    log_parameters = get_log_parameters(hmm, observations)
    expected = enumerate_paths(*log_parameters)
    for k in 1, 7, 1000:
        actual = hmm.best_paths(observations, k)
        assert_allclose([result.score for result in actual], [score for _, score in expected[:k]])
        assert_allclose(
            [score_path(path, *log_parameters) for path, _ in actual],
            [score for _, score in actual],
        )
        assert len({tuple(result.path) for result in actual}) == len(actual)
