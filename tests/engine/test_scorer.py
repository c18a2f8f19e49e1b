"""`Scorer.compute_log_scores` validates codes and applies state constraints."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from seqlabel import Batch, SeqlabelError
from seqlabel.engine.scorer import Scorer
from seqlabel.toolkit import ScoreTable, StateConstraints, compute_bounds

TABLE = np.array([[-1.0, -2.0], [-3.0, -4.0]])


def make_batch(codes, constraints=None):
    return Batch(np.array(codes), compute_bounds([len(codes)]), "index {}".format, constraints)


@pytest.mark.parametrize("fixed_table", [False, True])
def test_forbidden_states_are_impossible(fixed_table):
    constraints = StateConstraints(
        None, np.array([0, 1, 0]), np.array([[True, True], [False, True]])
    )
    scorer = Scorer(ScoreTable(TABLE, fixed_table), 2)
    log_scores = scorer.compute_log_scores(make_batch([0, 1, 0], constraints), 1, 3)
    assert_array_equal(log_scores, [[-np.inf, -4], [-1, -2]])


@pytest.mark.parametrize("code", [-1, 2])
@pytest.mark.parametrize("start", [0, 2])
def test_code_out_of_range(code, start):
    with pytest.raises(SeqlabelError, match=f"index 2: {code} is out of range"):
        Scorer(ScoreTable(TABLE), 2).compute_log_scores(make_batch([0, 1, code]), start, 3)
