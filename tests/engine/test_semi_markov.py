"""The semi-Markov recurrence against the enumeration of all parses."""

from itertools import combinations, pairwise

import numpy as np
import pytest

from seqlabel import SeqlabelError, Spans
from seqlabel.toolkit import GapScores, compute_span_posteriors


def enumerate_parses(rows, scores, gaps):
    """Return the posteriors and the log partition function of one sequence's candidates."""
    weights = np.zeros(len(rows))
    total = 0.0
    order = sorted(range(len(rows)), key=lambda index: tuple(rows[index]))
    for size in range(len(rows) + 1):
        for parse in map(list, combinations(order, size)):
            log_weight = scores[parse].sum()
            for left, right in pairwise(rows[parse]):
                gap_index = min(right[0] - left[1] + gaps.max_overlap, gaps.table.shape[2] - 1)
                is_legal = left[0] < right[0] and left[1] < right[1] and gap_index >= 0
                log_weight += gaps.table[left[2], right[2], gap_index] if is_legal else -np.inf
            weights[parse] += np.exp(log_weight)
            total += np.exp(log_weight)
    return weights / total, np.log(total)


@pytest.mark.parametrize("seed", range(20))
def test_posteriors_match_enumeration(seed):
    random = np.random.default_rng(seed)
    bounds = np.array([0, 30, 30, 60])
    sequences = random.choice([0, 2], 12)
    starts = bounds[sequences] + random.integers(0, 22, 12)
    rows = np.column_stack([starts, starts + random.integers(1, 9, 12), random.integers(0, 3, 12)])
    scores = random.normal(size=12)
    gaps = GapScores(random.normal(size=(3, 3, 8)), seed % 5)
    actual = compute_span_posteriors(Spans(*rows.T), scores, bounds, gaps)
    for sequence in range(3):
        is_own = sequences == sequence
        posteriors, log_partition = enumerate_parses(rows[is_own], scores[is_own], gaps)
        assert actual.posteriors[is_own] == pytest.approx(posteriors)
        assert actual.log_partitions[sequence] == pytest.approx(log_partition)


@pytest.mark.parametrize("row", [(3, 3, 0), (8, 12, 0), (-1, 2, 0), (1, 2, 1)])
def test_invalid_candidates_are_rejected(row):
    candidates = Spans(*np.array([row]).T)
    gaps = GapScores(np.zeros((1, 1, 1)), 0)
    with pytest.raises(SeqlabelError, match="candidate span"):
        compute_span_posteriors(candidates, np.zeros(1), np.array([0, 10, 20]), gaps)
