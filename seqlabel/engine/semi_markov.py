"""Forward-backward for a semi-Markov model whose segments come from a list of candidate spans.

A parse of a sequence is a chain of candidates, perhaps empty, whose starts and whose ends both
strictly increase. Neighbours may overlap. Its log weight is the sum of its spans' scores, plus a
score for each pair of neighbours that depends on their classes and on the gap between them:

    forward[j] = score[j] + log(1 + sum over i before j of exp(forward[i] + gap_score(i, j)))

Beyond the longest tabulated gap the score is constant, so a running sum for each class covers all
distant predecessors, and the time is linear in the number of nearby pairs. The backward recurrence
is the same one on the mirrored spans.
"""

from typing import NamedTuple

import numpy as np

from seqlabel.data.arrays import Floats, Positions, compute_bounds, find_interval_index
from seqlabel.data.span import Spans
from seqlabel.errors import SeqlabelError
from seqlabel.kernels.semi_markov import sweep_spans
from seqlabel.threads import map_parallel


class GapScores(NamedTuple):
    """The log weights of neighbouring spans."""

    table: Floats
    """Shape (classes, classes, gaps): by the left class, the right class and `gap + max_overlap`.
    The last entry also serves for every longer gap."""
    max_overlap: int
    """A gap is the right span's start less the left span's end, and is at least `-max_overlap`."""


class SpanPosteriors(NamedTuple):
    """The result of `compute_span_posteriors`."""

    posteriors: Floats
    """The probability that each candidate is in the parse, in shape (candidates,)."""
    log_partitions: Floats
    """The log of the total weight of each sequence's parses, in shape (sequences,)."""


def compute_span_posteriors(
    candidates: Spans, scores: Floats, bounds: Positions, gaps: GapScores
) -> SpanPosteriors:
    """Return the posterior of each candidate span, and each sequence's log partition function.

    Args:
        candidates: Non-empty spans in any order, each inside one sequence. Their `labels` are the
            classes of `gaps`.
        scores: Each candidate's log weight, in shape (candidates,).
        bounds: The start of each sequence and the end of the last, as in a `Batch`.
        gaps: The log weights of neighbours.
    """
    starts, ends, classes = candidates.starts, candidates.ends, candidates.labels
    sequences = find_interval_index(bounds[:-1], starts)
    is_valid = (starts >= 0) & (starts < ends) & (ends <= bounds[sequences + 1])
    if not (is_valid & (classes >= 0) & (classes < len(gaps.table))).all():
        raise SeqlabelError("a candidate span is empty, leaves its sequence, or has no such class")
    if not 0 <= gaps.max_overlap < gaps.table.shape[2]:
        raise SeqlabelError("the gap table must cover the gaps from -max_overlap to at least 0")
    span_bounds = compute_bounds(np.bincount(sequences, minlength=len(bounds) - 1))
    scores = np.asarray(scores, np.float64)

    def run_sweep(is_backward: bool) -> tuple[Floats, Floats]:
        columns = [-ends, -starts, classes] if is_backward else [starts, ends, classes]
        order = np.argsort(columns[1], kind="stable")
        entries = np.empty(len(order))
        log_partitions = np.empty(len(bounds) - 1)
        sweep_spans(
            np.array([column[order] for column in columns], np.int64),
            scores[order],
            len(starts) - span_bounds[::-1] if is_backward else span_bounds,
            np.array(gaps.table.swapaxes(0, int(is_backward)), np.float64, order="C"),
            gaps.max_overlap,
            entries,
            log_partitions,
        )
        entries[order] = entries.copy()
        return entries, log_partitions

    (forward, log_partitions), (backward, _) = map_parallel(run_sweep, [False, True])
    log_posteriors = forward + scores + backward - log_partitions[sequences]
    return SpanPosteriors(np.minimum(np.exp(log_posteriors), 1), log_partitions)
