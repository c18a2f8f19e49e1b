"""A seqlabel emission for overdispersed counts, such as read depths.

emission = { kind = "negative-binomial", means = [15, 30, 45], size = 20 }
"""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from msgspec import Meta
from scipy.stats import nbinom

import seqlabel


@dataclass(frozen=True, eq=False)
class NegativeBinomial(seqlabel.Emission):
    """Counts with variance mean + mean^2 / size."""

    means: np.ndarray | None = None
    """The mean count of each state."""
    size: Annotated[float, Meta(gt=0)] = 10.0
    """The inverse dispersion, which is the same for all states and is not trained."""

    def encode(self, sequence):
        """Return `sequence` as counts or NaN (missing), in shape (positions,)."""
        values = super().encode(sequence)
        if values.size != len(values):
            raise seqlabel.ObservationError(0, "expected one column of counts")
        values = values.ravel()
        is_invalid = (values < 0) | (np.floor(values) < values)
        if is_invalid.any():
            position = int(is_invalid.argmax())
            raise seqlabel.ObservationError(position, f"{values[position]} is not a count")
        return values

    def scores(self, block):
        """Return log probabilities (unique values, states), and each position's row."""
        unique_values, codes = np.unique(block.values, return_inverse=True)
        table = nbinom.logpmf(
            unique_values[:, None], self.size, self.size / (self.size + self.means)
        )
        return np.where(np.isnan(unique_values[:, None]), 0, table), codes

    def statistics(self, block, counts):
        """Return the weight and weighted sum of the observed values, in shape (states, 2)."""
        unique_values = np.unique(block.values)
        return counts.T @ np.stack([~np.isnan(unique_values), np.nan_to_num(unique_values)], axis=1)

    def updated(self, statistics, pseudocount):
        """Return a copy with the maximum-likelihood means."""
        weights, sums = statistics.T
        means = np.divide(sums, weights, out=self.means.copy(), where=weights > 1e-12)
        return replace(self, means=np.maximum(means, 1e-9))

    def initialised(self, states, observations, random):
        """Return a copy whose means are random quantiles of `observations`, or the median."""
        quantiles = np.sort(random.random(states)) if random else np.full(states, 0.5)
        return replace(self, means=np.nanquantile(observations, quantiles) + quantiles)

    def sample(self, path, random):
        """Return a sampled count for each state of `path`."""
        return random.negative_binomial(self.size, self.size / (self.size + self.means[path]))


@seqlabel.hookimpl
def seqlabel_emissions():
    """Register the emission under its name in model files."""
    return {"negative-binomial": NegativeBinomial}
