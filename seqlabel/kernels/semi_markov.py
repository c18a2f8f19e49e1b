"""The forward recurrence of a semi-Markov model over candidate spans; see `engine.semi_markov`."""

import numpy as np
from numpy.typing import NDArray

from seqlabel.kernels.jit import inline_kernel, kernel
from seqlabel.kernels.semirings import Floats

_NEGLIGIBLE = 36
"""A term this many nats below another is lost to rounding."""


@inline_kernel
def _add_logs(first: float, second: float) -> float:
    high = max(first, second)
    difference = min(first, second) - high
    return high + np.log1p(np.exp(difference)) if difference > -_NEGLIGIBLE else high


@inline_kernel
def _sum_logs_with_one(terms: Floats, count: int) -> float:
    high = 0.0
    for index in range(count):
        high = max(high, terms[index])
    total = np.exp(-high) if high < _NEGLIGIBLE else 0.0
    for index in range(count):
        if high - terms[index] < _NEGLIGIBLE:
            total += np.exp(terms[index] - high)
    log_sum: float = high + np.log(total)
    return log_sum


@kernel
def sweep_spans(
    spans: NDArray[np.int64],
    scores: Floats,
    span_bounds: NDArray[np.int64],
    gap_table: Floats,
    max_overlap: int,
    entries: Floats,
    log_partitions: Floats,
) -> None:
    """Run the forward recurrence.

    Args:
        spans: The starts, ends and classes, in shape (3, spans), sorted by end.
        scores: Shape (spans,).
        span_bounds: Sequence s has the spans `span_bounds[s]:span_bounds[s + 1]`.
        gap_table: As `GapScores.table`.
        max_overlap: As `GapScores.max_overlap`.
        entries: Receives each span's forward value less its own score.
        log_partitions: Receives the log of the total weight of each sequence's parses.
    """
    starts, ends, classes = spans[0], spans[1], spans[2]
    class_count = len(gap_table)
    max_gap = gap_table.shape[2] - 1 - max_overlap
    forward = np.empty(len(scores))
    terms = np.empty(len(scores) + class_count)
    running_sums = np.empty((len(scores), class_count))  # of `forward` up to each span, by class
    for sequence in range(len(log_partitions)):
        first = span_bounds[sequence]
        last = span_bounds[sequence + 1]
        first_near = first  # the spans before it are at least `max_gap` away
        for span in range(first, last):
            own_class = classes[span]
            start = starts[span]
            while first_near > first and ends[first_near - 1] > start - max_gap:
                first_near -= 1
            while ends[first_near] <= start - max_gap:
                first_near += 1
            term_count = 0
            for other_class in range(class_count if first_near > first else 0):
                far_score = gap_table[other_class, own_class, -1]
                terms[term_count] = running_sums[first_near - 1, other_class] + far_score
                term_count += 1
            last_end = min(start + max_overlap, ends[span] - 1)
            for other in range(np.uint64(first_near), np.uint64(span)):
                if ends[other] > last_end:
                    break
                gap_index = np.uint64(start - ends[other] + max_overlap)
                terms[term_count] = forward[other] + gap_table[classes[other], own_class, gap_index]
                term_count += starts[other] < start
            entry = _sum_logs_with_one(terms, term_count)
            entries[span] = entry
            forward[span] = entry + scores[span]
            for each in range(class_count):
                running_sums[span, each] = running_sums[span - 1, each] if span > first else -np.inf
            running_sums[span, own_class] = _add_logs(running_sums[span, own_class], forward[span])
        total = 0.0
        for each in range(class_count if last > first else 0):
            total = _add_logs(total, running_sums[last - 1, each])
        log_partitions[sequence] = total
