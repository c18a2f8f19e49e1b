"""Independent expected values: exhaustive enumeration, and the textbook recurrences in log space."""

from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

import seqlabel


class LogParameters(NamedTuple):
    """Log probabilities for one sequence. `emissions` has shape (positions, states)."""

    start: np.ndarray
    transitions: np.ndarray
    emissions: np.ndarray
    end: np.ndarray


class ScoredPath(NamedTuple):
    """A state path and log P(x, path)."""

    path: tuple[int, ...]
    score: float


def make_random_model(random, states, symbols=4, zeros=0.3, stay=0.0, end=False):
    """Return a discrete HMM in which every state has a successor and emits some symbol.

    Args:
        random: A numpy generator.
        states: The number of states.
        symbols: The number of symbols.
        zeros: The expected fraction of zero probabilities.
        stay: The probability mass that is reserved for self-transitions.
        end: Whether to add end probabilities, of which that of state 1 is zero.
    """

    def draw_distributions(row_count, column_count):
        shape = row_count, column_count
        weights = random.random(shape) * (random.random(shape) > zeros)
        weights[np.arange(row_count), (np.arange(row_count) + 1) % column_count] += 0.05
        return weights / weights.sum(1, keepdims=True)

    transitions = stay * np.eye(states) + (1 - stay) * draw_distributions(states, states)
    emission = seqlabel.Discrete(draw_distributions(states, symbols))
    end_weights = random.uniform(0.1, 1, states) * (np.arange(states) != 1) if end else None
    return seqlabel.HMM(draw_distributions(1, states)[0], transitions, emission, end=end_weights)


def get_log_parameters(hmm, x, emissions=None):
    """Return the `LogParameters` of `hmm` for `x`. `emissions` overrides the emission scores."""
    with np.errstate(divide="ignore"):
        if emissions is None:
            emissions = np.log(hmm.emission.probabilities.T[np.asarray(x)])
        end = np.zeros(len(hmm.start)) if hmm.end is None else np.log(hmm.end)
        return LogParameters(np.log(hmm.start), np.log(hmm.transitions), emissions, end)


def score_path(path, start, transitions, emissions, end):
    """Return log P(x, path), given the fields of `LogParameters`."""
    path = np.asarray(path)
    transition_score = transitions[path[:-1], path[1:]].sum()
    emission_score = emissions[np.arange(len(path)), path].sum()
    return start[path[0]] + (transition_score + emission_score) + end[path[-1]]


def enumerate_paths(start, transitions, emissions, end):
    """Return every possible `ScoredPath`, best first, given the fields of `LogParameters`."""
    length, state_count = emissions.shape
    scored_paths = [
        ScoredPath(path, score_path(path, start, transitions, emissions, end))
        for path in product(range(state_count), repeat=length)
    ]
    possible_paths = [scored for scored in scored_paths if scored.score > -np.inf]
    return sorted(possible_paths, key=lambda scored: -scored.score)


class Reference:
    """The textbook algorithms on one sequence, given the fields of `LogParameters`.

    Attributes:
        forward, backward, viterbi: Log tables, shape (positions, states).
        score: log P(x).
        best: log P(x, best path).
        posterior: Shape (positions, states). Absent if the sequence is impossible.
        transitions: Expected counts, shape (states, states). Absent likewise.
    """

    def __init__(self, start, transitions, emissions, end):
        self.forward = np.empty(emissions.shape)
        self.backward = np.empty(emissions.shape)
        self.viterbi = np.empty(emissions.shape)
        self.forward[0] = start + emissions[0]
        self.viterbi[0] = start + emissions[0]
        self.backward[-1] = end
        log_sum = np.logaddexp.reduce
        for t in range(1, len(emissions)):
            self.forward[t] = log_sum(self.forward[t - 1, :, None] + transitions) + emissions[t]
            self.viterbi[t] = (self.viterbi[t - 1, :, None] + transitions).max(0) + emissions[t]
            self.backward[-t - 1] = log_sum(transitions + emissions[-t] + self.backward[-t], axis=1)
        self.score = logsumexp(self.forward[-1] + end)
        self.best = (self.viterbi[-1] + end).max()
        if self.score > -np.inf:
            self.posterior = np.exp(self.forward + self.backward - self.score)
            suffix_scores = (emissions + self.backward - self.score)[1:]
            self.transitions = np.zeros_like(transitions)
            for prefix, suffix in zip(self.forward[:-1], suffix_scores, strict=True):
                self.transitions += np.exp(prefix[:, None] + transitions + suffix)
