"""Small models and data that the training, emission and API tests have in common."""

import numpy as np

from seqlabel import HMM, Discrete, Gaussian, Poisson

TRUE_MODEL = HMM(
    [0.5, 0.5], [[0.97, 0.03], [0.05, 0.95]], Discrete([[0.85, 0.1, 0.05], [0.05, 0.15, 0.8]])
)
INITIAL_MODEL = HMM(
    [0.5, 0.5], [[0.7, 0.3], [0.3, 0.7]], Discrete([[0.5, 0.3, 0.2], [0.2, 0.3, 0.5]])
)
SEQUENCES, PATHS = zip(*(TRUE_MODEL.sample(4000, seed) for seed in range(6)), strict=True)

COIN_TRANSITIONS = [[0.9, 0.1], [0.2, 0.8]]
COIN_MODEL = HMM(None, COIN_TRANSITIONS, Discrete([[0.8, 0.2], [0.3, 0.7]]), states=["a", "b"])

NUMERIC_TRANSITIONS = np.array([[0.95, 0.05], [0.1, 0.9]])
NUMERIC_EMISSIONS = {
    "univariate": Gaussian([0, 3], [1, 2]),
    "diagonal": Gaussian([[0, 1], [3, -1]], [[1, 2], [0.5, 1]]),
    "full": Gaussian([[0, 1], [3, -1]], [[[1, 0.6], [0.6, 2]], [[0.5, -0.2], [-0.2, 1]]]),
    "poisson": Poisson([2, 11]),
    "bivariate poisson": Poisson([[2, 30], [11, 20]]),
}


def make_numeric_model(name):
    """Return a two-state model with the emission `NUMERIC_EMISSIONS[name]`."""
    return HMM([0.5, 0.5], NUMERIC_TRANSITIONS, NUMERIC_EMISSIONS[name])


def get_parameters(hmm):
    """Return the start, transition and emission probabilities of a categorical model."""
    return hmm.start, hmm.transitions, hmm.emission.probabilities


def is_objective_monotonic(hmm):
    """Return whether training recorded over two objectives, and none decreased beyond rounding."""
    objectives = np.array(hmm.training.objectives)
    return len(objectives) > 2 and (np.diff(objectives) > -1e-9 * abs(objectives[0])).all()
