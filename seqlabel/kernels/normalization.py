"""Baum-Welch's M step for a matrix with one categorical distribution per row."""

from seqlabel.kernels.jit import kernel
from seqlabel.kernels.semirings import Floats

PROBABILITY_FLOOR = 1e-30
"""The lower bound on a trained nonzero probability, so that unseen data remains possible."""

_MIN_ROW_TOTAL = 1e-60


@kernel
def normalize_rows(probabilities: Floats, counts: Floats, pseudocount: float) -> None:
    """Overwrite each row of `probabilities` with its normalized counts.

    Zeros are structural and remain zero. A row with a negligible total count is unchanged.

    Args:
        probabilities: Shape (rows, columns). Modified in place.
        counts: Shape (rows, columns).
        pseudocount: Added to the count of each nonzero probability.
    """
    for row in range(len(probabilities)):
        total = 0.0
        for column in range(probabilities.shape[1]):
            total += counts[row, column] + pseudocount if probabilities[row, column] > 0 else 0.0
        for column in range(probabilities.shape[1] if total > _MIN_ROW_TOTAL else 0):
            if probabilities[row, column] > 0:
                estimate = (counts[row, column] + pseudocount) / total
                probabilities[row, column] = max(estimate, PROBABILITY_FLOOR)
