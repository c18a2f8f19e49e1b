"""The base class of the emissions whose observations are rows of numbers."""

from abc import abstractmethod
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from seqlabel import Emission, ObservationError, SeqlabelError
from seqlabel.plugins.emissions.profile import DataProfile, validate_magnitude
from seqlabel.toolkit import Floats, located, propagate_distribution, to_float_array

MIN_STATE_WEIGHT = 1e-60
"""A state with a lower expected count keeps its parameters in an update."""


def reject_invalid_values(values: Floats, is_invalid: NDArray[np.bool_], reason: str) -> None:
    """Raise `ObservationError` at the first of `values` (rows, columns) where `is_invalid` is set."""
    if is_invalid.any():
        row = int(is_invalid.any(1).argmax())
        raise ObservationError(row, f"{values[is_invalid][0]:g} {reason}")


@dataclass(frozen=True, eq=False)
class NumericEmission(Emission):
    """An emission of observations in shape (positions, columns). NaN is a missing value."""

    profile: DataProfile | None = field(
        default=None, kw_only=True, repr=False, metadata={"transient": True}
    )
    """The training data's statistics. It is set only during training; see `regularize`."""

    @property
    @abstractmethod
    def state_means(self) -> Any:
        """The mean of each state, in shape (states, columns); None until trained."""

    @abstractmethod
    def _score_rows(self, values: Floats) -> Floats:
        """Return the log densities of `values` (rows, columns), in shape (rows, states)."""

    def regularize(self, sample: NDArray[Any] | None) -> Self:
        """Return a copy with the profile of `sample` (rows, columns), or with none for None."""
        if sample is None:
            return replace(self, profile=None) if self.profile else self
        validate_magnitude(sample)
        return replace(self, profile=DataProfile.from_sample(sample))

    @property
    def discounts_outliers(self) -> bool:
        """Whether the profiled data has values outside the outlier fences."""
        return self.profile is not None and self.profile.has_extreme_rows

    def _score_robustly(self, values: Floats) -> Floats:
        """Return `_score_rows`, but in training no extreme row scores below the outlier model."""
        table = self._score_rows(values)
        if self.profile and self.profile.has_extreme_rows:
            rows = self.profile.find_extreme_rows(values)
            table[rows] = np.maximum(table[rows], self.profile.score_outliers(values[rows]))
        return table

    def _discount_outliers(self, values: Floats, counts: Floats) -> Floats:
        """Return `counts` (rows, states), zeroed where the outlier model scores a row higher."""
        if not self.profile or not self.profile.has_extreme_rows:
            return counts
        rows = self.profile.find_extreme_rows(values)
        if len(rows):
            extremes = values[rows]
            counts = counts.copy()
            counts[rows] *= self._score_rows(extremes) >= self.profile.score_outliers(extremes)
        return counts

    @property
    def default_reader(self) -> str:
        """The name of the default reader."""
        return "table"

    def _normalize_field(self, name: str, *shape: int | None) -> Floats:
        """Validate field `name`, and store and return it as a read-only array (states, *shape).

        None in `shape` accepts any size. A flat list is accepted for a single column.
        """
        with located(name):
            array: Floats = to_float_array(getattr(self, name))
            if not (array.ndim and array.size and np.isfinite(array).all()):
                raise SeqlabelError("expected finite numbers for each state")
            if array.ndim == 1:
                array = array.reshape(-1, *[1] * len(shape))
            expected_shape = len(array), *(size or array.shape[-1] for size in shape)
            if array.shape != expected_shape:
                raise SeqlabelError(f"expected shape {expected_shape}, but got {array.shape}")
        array.flags.writeable = False
        object.__setattr__(self, name, array)
        return array

    def encode(self, sequence: Any) -> NDArray[Any]:
        """Return `sequence` as finite numbers or NaN, in shape (positions, columns)."""
        values = super().encode(sequence)
        if values.ndim == 1:
            values = values[:, None]
        column_count = values.shape[-1] if self.state_means is None else self.state_means.shape[1]
        if values.size and values.shape[1:] != (column_count,):
            raise ObservationError(
                0,
                f"the model expects {column_count} column(s), but the data has shape {values.shape}; "
                "select table columns with --set reader.columns=NAME",
            )
        reject_invalid_values(values, np.isinf(values), "is not a finite number")
        return values

    def _seed_moments(
        self, state_count: int, observations: Floats, random: np.random.Generator | None
    ) -> tuple[Floats, Floats]:
        """Return initial means (states, columns) and the data's variances (columns,).

        The means come from k-means++ seeding, or all equal the data's mean if `random` is None.
        """
        validate_magnitude(observations)
        sample = observations
        if self.profile:  # treat outliers as missing values
            is_extreme = (sample < self.profile.lower_fences) | (sample > self.profile.upper_fences)
            sample = np.where(is_extreme, np.nan, sample)
        is_empty = np.isnan(sample).all(0)
        if is_empty.any():
            raise SeqlabelError(
                f"column {is_empty.argmax() + 1} has only missing values, so its parameters cannot "
                "be initialized"
            )
        sample = np.where(np.isnan(sample), np.nanmean(sample, 0), sample)
        variances = np.where(np.ptp(sample, 0) > 0, sample.var(0), 1)
        if random is None:
            return np.tile(sample.mean(0), (state_count, 1)), variances
        centers = []
        min_distances = np.ones(len(sample))
        for state in range(state_count):
            centers.append(
                sample[random.choice(len(sample), p=min_distances / min_distances.sum())]
            )
            distances = ((sample - centers[-1]) ** 2 / variances).sum(1) + 1e-12
            min_distances = np.minimum(min_distances, distances) if state else distances
        return np.array(sorted(centers, key=tuple)), variances

    def decode(self, observations: NDArray[Any]) -> Any:
        """Return `observations`, without the column axis if there is only one column."""
        return observations[:, 0] if observations.shape[1] == 1 else observations

    def predict(
        self, states: Floats, transitions: Floats, skip: int, history: NDArray[Any]
    ) -> Floats:
        """Return the expected observation `skip` positions after the next, in shape (columns,)."""
        return np.asarray(propagate_distribution(states, transitions, skip) @ self.state_means)
