"""State distributions of a Markov chain without observations."""

import pytest
from numpy.testing import assert_allclose

from seqlabel import MarkovChain, SeqlabelError


def test_periodic_and_nearly_reducible_chains():
    periodic = MarkovChain([[0, 1, 0], [0.25, 0, 0.75], [0, 1, 0]], [1, 0, 0])
    assert_allclose(periodic.stationary(), [0.125, 0.5, 0.375])
    for steps in 0, 1, 2, 9, 10**18 + 1:
        expected = [1, 0, 0] if steps == 0 else [0, 1, 0] if steps % 2 else [0.25, 0, 0.75]
        assert_allclose(periodic.distribution(steps), expected)
    assert_allclose(MarkovChain([[1, 1e-20], [3e-20, 1]]).stationary(), [0.75, 0.25])


def test_non_unique_stationary_distribution_is_rejected():
    chain = MarkovChain([[1, 0, 0], [0.5, 0, 0.5], [0, 0, 1]])
    assert chain.stationary_distributions().tolist() == [[1, 0, 0], [0, 0, 1]]
    with pytest.raises(SeqlabelError, match=r"not unique.*\{0\}, \{2\}"):
        chain.stationary()
