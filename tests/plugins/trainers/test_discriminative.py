"""The conditional maximum likelihood trainer."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support.example_models import (
    INITIAL_MODEL,
    PATHS,
    SEQUENCES,
    TRUE_MODEL,
    is_objective_monotonic,
)
from support.reference import make_random_model

from seqlabel import DNA, Data
from seqlabel.plugins.trainers.discriminative import ConditionalLikelihood, Discriminative


def test_training_recovers_true_posteriors():
    """P(labels | x) fixes the parameters only up to a factor for each symbol."""
    sequence = TRUE_MODEL.sample(3000, 99).observations
    trained = INITIAL_MODEL.fit(SEQUENCES, PATHS, trainer="discriminative")
    errors = [
        abs(hmm.posterior(sequence) - TRUE_MODEL.posterior(sequence)).mean()
        for hmm in (trained, INITIAL_MODEL)
    ]
    assert errors[0] < 0.005 < 0.1 < errors[1]
    assert is_objective_monotonic(trained)


@pytest.mark.parametrize("emission", ["discrete", "dna"])
@pytest.mark.parametrize("options", [{}, {"tied": [["0", "2"]], "frozen": ["transitions:1"]}])
def test_gradients_match_finite_differences(emission, options):
    random = np.random.default_rng(0)
    hmm = make_random_model(random, 3, zeros=0, end=False).replace(labels=list("xyy"))
    sequence = random.integers(0, 4, 200)
    if emission == "dna":
        hmm = hmm.replace(emission=DNA(random.dirichlet(np.ones(4) * 5, (3, 16)), 2))
        sequence = "".join(random.choice(list("ACGTACGTACGTNRB"), 200))
    trainer = Discriminative(**options)
    objective = ConditionalLikelihood(
        trainer,
        trainer.apply_ties(hmm),
        Data.from_sequences([sequence], [random.integers(-1, 2, 200)]),
    )
    point = random.normal(size=len(objective.initial_point))
    directions = random.normal(size=(5, len(point)))
    differences = [
        (objective(point + 1e-5 * direction)[0] - objective(point - 1e-5 * direction)[0]) / 2e-5
        for direction in directions
    ]
    assert_allclose(directions @ objective(point)[1], differences, rtol=1e-5)
