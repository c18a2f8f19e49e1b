"""A start distribution that a few sequences cannot determine."""

from math import exp, lgamma, log

import numpy as np

from seqlabel.data.arrays import Floats
from seqlabel.engine.counts import Counts

_PRIOR_LOG_ODDS = log(0.01)
"""The prior log odds that first positions have a state distribution of their own."""


def shrink_start(start: Floats, counts: Counts, pseudocount: float) -> Floats:
    """Average the estimated `start` with the state occupancy, by Bayesian model averaging.

    Either sequences begin at arbitrary positions, so that first states follow the occupancy, or
    they follow their own distribution, drawn from Dirichlet(occupancy). One sequence is equally
    likely under both, so it cannot determine the start.

    Returns:
        A distribution of shape (states,), with the zeros of `start`.
    """
    is_possible = start > 0
    occupancy = (counts.start + counts.transitions.sum(0) + pseudocount) * is_possible
    occupancy /= occupancy.sum()
    log_odds = _PRIOR_LOG_ODDS - lgamma(1 + counts.start.sum())
    for count, fraction in zip(counts.start.tolist(), occupancy.tolist(), strict=True):
        if fraction:
            log_odds += lgamma(fraction + count) - lgamma(fraction) - count * log(fraction)
    weight = 1 / (1 + exp(min(-log_odds, 700)))
    return np.asarray(weight * start + (1 - weight) * occupancy)
