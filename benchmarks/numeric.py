"""Compare the gaussian and poisson emissions with hmmlearn, on a million rows.

python benchmarks/numeric.py
"""

import logging
from copy import deepcopy

import numpy as np
from hmmlearn.hmm import GaussianHMM, PoissonHMM
from timing import print_header, print_row, time_call

from seqlabel import HMM, Gaussian, Poisson


def make_peer(hmm):
    """Return an hmmlearn model with the parameters of `hmm`."""
    emission = hmm.emission
    state_count = len(hmm.states)
    options = {
        "n_components": state_count,
        "n_iter": 1,
        "init_params": "",
        "implementation": "scaling",
    }
    if isinstance(emission, Poisson):
        peer = PoissonHMM(**options)
        peer.lambdas_ = emission.rates.copy()
    else:
        peer = GaussianHMM(covariance_type=emission.covariance[:4], **options)
        peer.n_features = emission.means.shape[1]
        peer.means_ = emission.means.copy()
        peer.covars_ = emission.covariances.copy()
    peer.startprob_ = hmm.start.copy()
    peer.transmat_ = hmm.transitions.copy()
    return peer


def compare_emission(name, emission):
    """Check that results match hmmlearn's, and print the speedups in a row titled `name`."""
    state_count = len(emission.state_means)
    hmm = HMM(None, 0.96 * np.eye(state_count) + 0.04 / state_count, emission)
    values = hmm.sample(10**6, 0).observations.reshape(10**6, -1)
    peer = make_peer(hmm)
    ratios = []
    for function, peer_function in [
        (lambda: hmm.decode(values).score, lambda: peer.decode(values)[0]),
        (
            lambda: hmm.fit([values], max_iter=1, pseudocount=0).transitions,
            lambda: deepcopy(peer).fit(values).transmat_,
        ),
    ]:
        seconds, actual = time_call(function, 0.5, 3)
        peer_seconds, expected = time_call(peer_function, 0.5)
        np.testing.assert_allclose(actual, expected, rtol=1e-7)
        ratios.append(peer_seconds / seconds)
    print_row(name, *ratios)


if __name__ == "__main__":
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    means = np.random.default_rng(0).uniform(1, 9, (4, 3))
    print_header("Speedup over hmmlearn", "Viterbi", "Baum-Welch iteration")
    compare_emission("gaussian, 1 column", Gaussian(means[:, 0], np.ones(4)))
    compare_emission("gaussian, 3 columns, diagonal", Gaussian(means, np.ones((4, 3))))
    compare_emission("gaussian, 3 columns, full", Gaussian(means, [np.eye(3) + 0.5] * 4))
    compare_emission(
        "gaussian, 20 states that overlap", Gaussian(np.linspace(1, 9, 20), np.ones(20))
    )
    compare_emission("poisson, 1 column", Poisson(5 * means[:, 0]))
    compare_emission("poisson, 3 columns", Poisson(5 * means))
