"""Averaged AdaGrad on the softmax-margin objective (Gimpel and Smith, 2010).

The gradient is the observed minus the expected counts, which come from forward-backward.
"""

import numpy as np
from numpy.typing import NDArray

from seqlabel import Batch, Counts
from seqlabel.plugins.text.crf.linear_emission import FeatureRows, pad_state_count
from seqlabel.plugins.text.kernels.linear import (
    Weights,
    apply_adagrad_update,
    compute_linear_scores,
)
from seqlabel.toolkit import Chain, Floats, Integers, Positions, Scorer, ScoreTable, Trellis


class AveragedAdaGrad:
    """The feature and transition weights of a CRF during training.

    The mean of a weight over all updates is `weight - weighted_update_sum / update_count`.

    Args:
        allowed: The allowed transitions, shape (states + 1, states + 1). The last row and column
            stand for the sentence boundary.
        row_count: The number of feature weight rows.
        margins: The margin required of each reference state, shape (states,).
        learning_rate: The base step size.
        initial_accumulator: The initial sum of squared gradients of each feature.
    """

    def __init__(
        self,
        allowed: NDArray[np.bool_],
        row_count: int,
        margins: Floats,
        learning_rate: float,
        initial_accumulator: float,
    ) -> None:
        self.allowed = allowed
        self.margins = margins
        self.learning_rate = learning_rate
        self.state_count = len(allowed) - 1
        self.update_count = 0
        self.weights = np.zeros((row_count, pad_state_count(self.state_count)), np.float32)
        self.weighted_update_sums = np.zeros(self.weights.shape, np.float32)
        self.squared_gradient_sums = np.full(row_count, initial_accumulator, np.float32)
        self.transition_weights = np.zeros(allowed.shape)
        self.transition_weighted_update_sums = np.zeros(allowed.shape)
        self.transition_squared_gradient_sums = np.ones(allowed.shape)

    def train_minibatch(self, features: FeatureRows, path: Integers, bounds: Positions) -> float:
        """Update the weights from concatenated sentences.

        Args:
            features: Shape (positions, features).
            path: The reference states, shape (positions,).
            bounds: Sentence boundaries, shape (sentences + 1,).

        Returns:
            log P(path | features) before the update, with the margins subtracted along `path`.
        """
        positions = np.arange(len(path))
        padded_path = np.insert(path, bounds, self.state_count)
        scores = np.empty((len(path), self.state_count))
        compute_linear_scores(self.weights, features, np.zeros(self.state_count), scores)
        scores[positions, path] -= self.margins[path]
        log_transitions = np.where(self.allowed, self.transition_weights, -np.inf)
        # The engine requires rows that sum to at most 1.
        log_transitions -= np.logaddexp.reduce(log_transitions, 1).max()
        expected = self._compute_expected_counts(scores, log_transitions, bounds)

        gradients = np.negative(expected.emission.T, order="C")
        gradients[positions, path] += 1
        apply_adagrad_update(
            self.weights,
            self.squared_gradient_sums,
            self.weighted_update_sums,
            features,
            gradients,
            self.learning_rate,
            self.update_count,
        )
        self._update_transitions(self._compute_transition_gradients(padded_path, expected, bounds))
        self.update_count += 1
        transition_score = log_transitions[padded_path[:-1], padded_path[1:]].sum()
        return float(scores[positions, path].sum() + transition_score - expected.score)

    def _compute_expected_counts(
        self, scores: Floats, log_transitions: Floats, bounds: Positions
    ) -> Counts:
        log_start = log_transitions[-1, :-1]
        transitions = np.exp(log_transitions[:-1, :-1])
        chain = Chain(log_start, transitions, np.exp(log_transitions[:-1, -1]))
        batch = Batch(np.arange(len(scores)), bounds, str)
        return Trellis(chain, Scorer(ScoreTable(scores), self.state_count), batch).counts()

    def _compute_transition_gradients(
        self, padded_path: Integers, expected: Counts, bounds: Positions
    ) -> Floats:
        """Return the observed minus the expected count of each transition."""
        flat_indices = padded_path[:-1] * len(self.allowed) + padded_path[1:]
        observed = np.bincount(flat_indices, minlength=self.allowed.size)
        gradients = observed.reshape(self.allowed.shape).astype(np.float64)
        gradients[:-1, :-1] -= expected.transitions
        gradients[-1, :-1] -= expected.start
        gradients[:-1, -1] -= expected.emission.T[bounds[1:] - 1].sum(0)
        return gradients

    def _update_transitions(self, gradients: Floats) -> None:
        self.transition_squared_gradient_sums += gradients**2
        update = gradients * (self.learning_rate / np.sqrt(self.transition_squared_gradient_sums))
        self.transition_weights += update
        self.transition_weighted_update_sums += self.update_count * update

    def compute_mean_weights(self) -> Weights:
        """Return the feature weights averaged over all updates, shape (rows, states)."""
        correction = self.weighted_update_sums / np.float32(max(self.update_count, 1))
        return (self.weights - correction)[:, : self.state_count]

    def compute_transition_potentials(self) -> Floats:
        """Return exp(mean transition weight), shaped as `allowed` and 0 where that is False."""
        correction = self.transition_weighted_update_sums / max(self.update_count, 1)
        return np.where(self.allowed, np.exp(self.transition_weights - correction), 0)
