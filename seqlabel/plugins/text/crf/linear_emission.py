"""The base class of emissions whose scores are sums of feature weights."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqlabel import Batch, Block, Emission, Record, SeqlabelError
from seqlabel.plugins.text.kernels.linear import Weights, compute_linear_scores
from seqlabel.toolkit import WEIGHT_VECTOR_WIDTH, Floats, Integers, ModelT

FeatureRows = NDArray[np.int32]
"""Indices of weight rows, shape (positions, features). Row 0 denotes an absent feature."""

_CHUNK_LENGTH = 4096
"""The number of positions whose features fit in the CPU cache."""


class TrainingFeatures(NamedTuple):
    """The features of a training set, and a function from their weights to the trained emission."""

    features: FeatureRows
    build_emission: Callable[[Weights], "LinearEmission"]


def pad_state_count(state_count: int) -> int:
    """Return `state_count` rounded up to a multiple of the SIMD vector width."""
    return -(-state_count // WEIGHT_VECTOR_WIDTH) * WEIGHT_VECTOR_WIDTH


def make_corruption_error(problem: str) -> SeqlabelError:
    """Return the error for inconsistent emission parameters, which `problem` describes."""
    return SeqlabelError(f"emission: {problem}; the model file may be corrupt")


@dataclass(frozen=True, eq=False)
class LinearEmission(Emission):
    """Unnormalized log-potentials, which support decoding and posteriors but not sampling."""

    weights: NDArray[np.float32] | Any = None
    """A row for each feature and a column for each state."""
    bias: Floats | Any = None
    """A constant added to each state's score."""

    @property
    def parameters(self) -> dict[str, NDArray[Any]]:
        """The `bias` (states,), once trained."""
        return {} if self.bias is None else {"bias": self.bias}

    def count_free_parameters(self, states: Integers) -> int:
        """Return the number of nonzero weights of the given `states`."""
        return int(np.count_nonzero(self.weights[:, states]))

    @property
    @abstractmethod
    def row_count(self) -> int:
        """The number of weight rows, including row 0."""

    @cached_property
    def _padded_weights(self) -> Weights:
        expected_shape = self.row_count, np.size(self.bias)
        if np.shape(self.weights) != expected_shape or np.ndim(self.bias) != 1:
            raise make_corruption_error(
                f"weights and bias have shapes {np.shape(self.weights)} and {np.shape(self.bias)}; "
                f"expected {expected_shape} and {expected_shape[1:]}"
            )
        weights = np.zeros((self.row_count, pad_state_count(len(self.bias))), np.float32)
        weights[:, : len(self.bias)] = self.weights
        return weights

    @abstractmethod
    def extract_features(self, block: Block) -> FeatureRows:
        """Return the active weight rows in `block`, shape (positions, features)."""

    def scores(self, block: Block) -> tuple[Floats, Integers]:
        """Return the scores (positions, states) of `block`, and each position's row in them."""
        table = np.empty((block.stop - block.start, len(self.bias)))
        for start in range(0, len(table), _CHUNK_LENGTH):
            end = min(start + _CHUNK_LENGTH, len(table))
            chunk = block
            if len(table) > _CHUNK_LENGTH:
                chunk = block.select_range(block.start + start, block.start + end)
            weights = self._padded_weights
            compute_linear_scores(
                weights, self.extract_features(chunk), self.bias, table[start:end]
            )
        return table, np.arange(len(table), dtype=np.uint32)

    def adapt_model(self, hmm: ModelT, records: Sequence[Record]) -> ModelT:
        """Return `hmm` with the states and allowed transitions that the `records` require."""
        return hmm

    @abstractmethod
    def extract_training_features(self, batch: Batch, path: Integers) -> TrainingFeatures:
        """Return the features of `batch`, whose reference states are `path` (positions,)."""
