"""The Poisson emission."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from seqlabel import Block, SeqlabelError
from seqlabel.plugins.emissions.numeric import (
    MIN_STATE_WEIGHT,
    NumericEmission,
    reject_invalid_values,
)
from seqlabel.toolkit import PROBABILITY_FLOOR, Floats, Integers


def _deduplicate_rows(values: Floats) -> tuple[Floats, Integers]:
    """Return the rows to score, and each position's index into them.

    A single column with a narrow range gets one row per count, and a last row for NaN.
    """
    minimum = np.fmin.reduce(values, None)
    maximum = np.fmax.reduce(values, None)
    if values.shape[1] > 1 or not maximum - minimum < len(values):
        return values, np.arange(len(values), dtype=np.uint32)
    codes = np.fmin(values[:, 0] - minimum, maximum - minimum + 1).astype(np.uint32)
    return np.append(np.arange(minimum, maximum + 1), np.nan)[:, None], codes


def _compute_log_factorials(counts: Floats) -> Floats:
    from scipy.special import gammaln

    maximum = counts.max()
    if maximum >= counts.size:
        return np.asarray(gammaln(counts + 1))
    return np.asarray(gammaln(np.arange(1, maximum + 2)).take(counts.astype(np.intp)))


@dataclass(frozen=True, eq=False)
class Poisson(NumericEmission):
    """Each state emits one or more independent Poisson counts."""

    rates: Floats | Any = None
    """The mean counts, in shape (states, columns)."""

    def __post_init__(self) -> None:
        if self.rates is not None and self._normalize_field("rates", None).min() < 0:
            raise SeqlabelError(f"rates: {self.rates.min():g} is negative")

    @property
    def state_means(self) -> Any:
        """The field `rates`."""
        return self.rates

    def encode(self, sequence: Any) -> NDArray[Any]:
        """Return `sequence` as non-negative integers or NaN, in shape (positions, columns)."""
        values = super().encode(sequence)
        is_invalid = (values < 0) | (values > 2**52) | (np.floor(values) < values)
        reason = "is not a count; for mean depths, use the gaussian emission"
        reject_invalid_values(values, is_invalid, reason)
        return values

    def scores(self, block: Block) -> tuple[Floats, Integers]:
        """Return the log probabilities (rows, states) and the row of each position in `block`."""
        rows, codes = _deduplicate_rows(block.values)
        return self._score_robustly(rows), codes

    def _score_rows(self, values: Floats) -> Floats:
        is_observed = ~np.isnan(values)
        counts = np.fmax(values, 0)
        table = counts @ np.log(np.maximum(self.rates, 1e-300)).T - is_observed @ self.rates.T
        table -= _compute_log_factorials(counts) @ np.ones((values.shape[1], 1))
        if not self.rates.all():
            table[counts @ (self.rates == 0).T > 0] = -np.inf
        return np.asarray(table)

    def statistics(self, block: Block, counts: Floats) -> Floats:
        """Return the weights and weighted sums of `block`, in shape (states, 2, columns)."""
        rows, _ = _deduplicate_rows(block.values)
        counts = self._discount_outliers(rows, counts)
        return np.stack([counts.T @ ~np.isnan(rows), counts.T @ np.fmax(rows, 0)], 1)

    def updated(self, statistics: Floats, pseudocount: float) -> Self:
        """Return a copy with the maximum-likelihood rates, subject to a floor."""
        weights, sums = statistics.swapaxes(0, 1)
        # A state that observed only zeros keeps the rate at which `pseudocount` events are expected.
        floors = np.minimum(
            self.rates, np.maximum(min(pseudocount, 1) / (weights + 1), PROBABILITY_FLOOR)
        )
        rates = np.maximum(sums / np.maximum(weights, MIN_STATE_WEIGHT), floors)
        return replace(self, rates=np.where(weights > MIN_STATE_WEIGHT, rates, self.rates))

    def drawn(self, statistics: Floats, pseudocount: float, random: np.random.Generator) -> Self:
        """Return a copy with rates sampled from their gamma posterior.

        The prior has shape `pseudocount`, and its mean is the data's mean rate.
        """
        weights, sums = statistics.swapaxes(0, 1)
        prior_exposure = pseudocount * (weights.sum(0) + 1) / (sums.sum(0) + 1)
        rates = random.gamma(sums + pseudocount) / (weights + prior_exposure)
        return replace(self, rates=rates * (self.rates > 0))

    def moved(self, step: Floats) -> Self:
        """Return a copy with `step` (states, columns) added to the log rates."""
        return replace(self, rates=self.rates * np.exp(step.clip(-50, 50)))

    def gradient(self, statistics: Floats) -> Floats:
        """Return the gradient with respect to the log rates, in shape (states, columns)."""
        return np.asarray(statistics[:, 1] - statistics[:, 0] * self.rates)

    def initialised(
        self, states: int, observations: NDArray[Any], random: np.random.Generator | None
    ) -> Self:
        """Return a copy with positive rates seeded from `observations` (rows, columns)."""
        means, _ = self._seed_moments(states, observations, random)
        return replace(self, rates=means + (random.random(means.shape) if random else 0.5))

    def sample(self, path: Integers, random: np.random.Generator) -> NDArray[Any]:
        """Return sampled counts for each state of `path`, in shape (positions, columns)."""
        return np.asarray(random.poisson(self.rates[path]))
