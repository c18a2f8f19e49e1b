"""The training methods that all emissions over a finite alphabet share."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from seqlabel.data.arrays import Floats, Integers
from seqlabel.model.emission import Emission
from seqlabel.model.probabilities import (
    compute_log_prior,
    compute_row_gradient,
    count_free_parameters,
    draw_rows,
    estimate_rows,
    shift_log_rows,
)


class Categorical(Emission):
    """A base for dataclasses whose field `probabilities` has shape (states, ..., symbols).

    It implements every training method of `Emission`.
    """

    fixed_table = True
    probabilities: Any

    def extract_counts(self, statistics: Floats) -> Floats:
        """Convert `statistics` (states, table rows) to counts in the shape of `probabilities`."""
        return statistics

    def with_probabilities(self, probabilities: Floats) -> Self:
        """Return a copy with these `probabilities`."""
        return replace(self, probabilities=probabilities)  # type: ignore[type-var]

    def with_weights(self, weights: NDArray[Any], random: np.random.Generator | None) -> Self:
        """Return a copy with probabilities proportional to `weights`, perturbed if `random` is given."""
        if random:
            weights = weights * random.gamma(4, size=weights.shape)
        return self.with_probabilities(weights / weights.sum(-1, keepdims=True))

    def updated(self, statistics: Floats, pseudocount: float) -> Self:
        """Return the emission with the normalized counts, each raised by `pseudocount`."""
        counts = self.extract_counts(statistics)
        return self.with_probabilities(estimate_rows(self.probabilities, counts, pseudocount))

    def log_prior(self, pseudocount: float) -> float:
        """Return the Dirichlet log density of `probabilities`, without its constant."""
        return compute_log_prior(self.probabilities, pseudocount)

    def drawn(self, statistics: Floats, pseudocount: float, random: np.random.Generator) -> Self:
        """Return the emission with each row drawn from its Dirichlet posterior."""
        counts = self.extract_counts(statistics)
        return self.with_probabilities(draw_rows(self.probabilities, counts, pseudocount, random))

    def moved(self, step: Floats) -> Self:
        """Return the emission with `step` added to its log probabilities, normalized again."""
        return self.with_probabilities(shift_log_rows(self.probabilities, step))

    def gradient(self, statistics: Floats) -> Floats:
        """Return the gradient for `moved`, in the shape of `probabilities`."""
        return compute_row_gradient(self.probabilities, self.extract_counts(statistics))

    def count_free_parameters(self, states: Integers) -> int:
        """Return the number of nonzero probabilities of `states`, less one for each row."""
        return count_free_parameters(self.probabilities[states])
