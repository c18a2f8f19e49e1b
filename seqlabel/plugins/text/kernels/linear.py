"""Scores that are sums of feature weights, and the AdaGrad update of those weights.

Weight rows are padded to a multiple of WEIGHT_VECTOR_WIDTH states, so that they load as SIMD vectors.
"""

import numpy as np
from numpy.typing import NDArray

from seqlabel.toolkit import WEIGHT_VECTOR_WIDTH, Floats, kernel, prefetch, sum_weight_rows

Weights = NDArray[np.float32]

_PREFETCH_DISTANCE = 16
_MIN_SQUARED_GRADIENT = 1e-4


@kernel
def compute_linear_scores(
    weights: Weights, features: NDArray[np.int32], bias: Floats, scores: Floats
) -> None:
    """Compute `scores[t] = bias + weights[features[t]].sum(0)`.

    Args:
        weights: Shape (rows, padded states).
        features: Row indices, shape (n, features).
        bias: Shape (states,).
        scores: Output, shape (n, states).
    """
    row_width = weights.shape[1]
    feature_count = features.shape[1]
    flat_weights = weights.ravel()
    rows = features.ravel()
    for position in range(len(features)):
        upcoming = np.uint64(min(position + _PREFETCH_DISTANCE, len(features) - 1))
        for column in range(feature_count):
            prefetch(flat_weights, features[upcoming, column] * row_width)
        for first_state in range(0, row_width, WEIGHT_VECTOR_WIDTH):
            sums = sum_weight_rows(
                flat_weights, first_state, row_width, rows, position * feature_count, feature_count
            )
            for lane in range(WEIGHT_VECTOR_WIDTH):
                if first_state + lane < len(bias):
                    state = np.uint64(first_state + lane)
                    scores[position, state] = sums[lane] + bias[state]


@kernel
def apply_adagrad_update(
    weights: Weights,
    squared_gradient_sums: Weights,
    weighted_update_sums: Weights,
    features: NDArray[np.int32],
    gradients: Floats,
    learning_rate: float,
    update_count: float,
) -> None:
    """Apply AdaGrad in place, with one accumulator per row. Skip negligible gradients.

    Args:
        weights: Shape (rows, padded states). Row 0 denotes an absent feature and stays zero.
        squared_gradient_sums: AdaGrad's accumulators, shape (rows,).
        weighted_update_sums: The sum of `update_count * update`, shaped as `weights`.
        features: Row indices, shape (n, features).
        gradients: The objective's gradient with respect to the scores, shape (n, states).
        learning_rate: The base step size.
        update_count: The number of earlier minibatches.
    """
    for position in range(len(features)):
        squared_norm = 0.0
        for gradient in gradients[position]:
            squared_norm += gradient * gradient
        if squared_norm < _MIN_SQUARED_GRADIENT:
            continue
        for row in features[position]:
            prefetch(squared_gradient_sums, row)
            prefetch(weighted_update_sums, row * weighted_update_sums.shape[1])
        for row in features[position]:
            if row:
                squared_gradient_sums[row] += squared_norm
                step_size = learning_rate / np.sqrt(squared_gradient_sums[row])
                for state in range(gradients.shape[1]):
                    update = step_size * gradients[position, state]
                    weights[row, state] += update
                    weighted_update_sums[row, state] += update_count * update
