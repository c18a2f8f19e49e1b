"""DNA emissions with a different Markov order in each state."""

import numpy as np

import seqlabel


def test_each_state_can_have_its_own_order():
    untrained = seqlabel.HMM(None, None, seqlabel.DNA(order=[0, 1]), states=2)
    hmm = untrained.fit(["AACGCG"], [[0, 0, 0, 1, 1, 1]], trainer="supervised", pseudocount=0)
    np.testing.assert_allclose(
        hmm.emission.probabilities[0], [[2 / 3, 1 / 3, 0, 0]] * 4, atol=1e-20
    )
    np.testing.assert_allclose(hmm.emission.probabilities[1, 1:3], np.eye(4)[[2, 1]], atol=1e-20)
    assert hmm.emission.count_free_parameters(np.arange(2)) == 3 + 12
