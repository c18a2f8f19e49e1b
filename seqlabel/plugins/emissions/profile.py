"""Robust statistics of numeric training data, from which the numeric emissions regularize.

Maximum likelihood is unbounded for numeric data: a state can collapse onto one outlier, or onto a
repeated value. Every quantity here scales with its column, so no result depends on the units.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from seqlabel import SeqlabelError
from seqlabel.toolkit import Floats

_CENTRAL_QUANTILES = 0.025, 0.5, 0.975
_OUTLIER_PENALTY = 10.0
"""The negative log prior of an outlier. A state rejects values beyond about five deviations."""
_TAIL_WIDTH = 8.0
"""The outlier density at distance d from the median is 1 / (_TAIL_WIDTH * d)."""
_MAX_ATOM_COUNT = 1024
_MIN_GRID_FRACTION = 0.05
"""An atom lies on a grid if the adjacent values are at least this frequent, relative to it."""


@dataclass(frozen=True, eq=False)
class Atoms:
    """The values that repeat in one column, and the width of the interval that each represents."""

    values: Floats
    widths: Floats

    @classmethod
    def from_column(cls, column: Floats) -> Self:
        """Find the most frequent repeated values of a sorted column that has no NaN."""
        values, starts, counts = np.unique(column, return_index=True, return_counts=True)
        if len(values) == 1:
            return cls(values, np.where(values == 0, 1.0, abs(values)))
        indices = np.argsort(-counts, kind="stable")[:_MAX_ATOM_COUNT]
        indices = indices[counts[indices] > 1]
        padded_counts = np.pad(counts, 1)
        adjacent_counts = padded_counts[indices] + padded_counts[indices + 2]
        values = values[indices]
        starts = starts[indices]
        counts = counts[indices]

        # On a grid, the width extends to the adjacent value. For a point mass within continuous
        # data, it extends far enough to cover a comparable number of other observations.
        ranks = np.maximum(np.minimum(counts, len(column) - counts) * 3 // 4, 1)
        ranks[adjacent_counts >= _MIN_GRID_FRACTION * counts] = 1
        padded = np.pad(column, 1, constant_values=(-np.inf, np.inf))
        below = padded.take(starts - ranks + 1, mode="clip")
        above = padded.take(starts + counts + ranks, mode="clip")
        return cls(values, np.minimum(values - below, above - values))

    def get_covered_width(self, mean: float, deviation: float) -> float:
        """Return the largest width of the atoms within two deviations of `mean`, or 0."""
        is_covered = abs(self.values - mean) <= 2 * deviation + 1e-3 * self.widths
        return float(self.widths.max(where=is_covered, initial=0))


@dataclass(frozen=True, eq=False)
class DataProfile:
    """The location, scale and resolution of each column. Arrays have shape (columns,)."""

    medians: Floats
    widths: Floats
    """The range of the central 95% of the values; if that is 0, the width of the median's atom."""
    lower_fences: Floats
    upper_fences: Floats
    """One width beyond the central 95%. Only a value outside the fences can be an outlier."""
    atoms: tuple[Atoms, ...]
    has_extreme_rows: bool
    """Whether the sample has a value outside the fences."""

    @classmethod
    def from_sample(cls, sample: Floats) -> Self:
        """Profile a sample of shape (rows, columns), in which NaN is a missing value."""
        columns = [np.sort(column[~np.isnan(column)]) for column in sample.T]
        columns = [column if len(column) else np.zeros(1) for column in columns]
        atoms = tuple(map(Atoms.from_column, columns))
        quantiles = [
            np.quantile(column, _CENTRAL_QUANTILES, method="nearest") for column in columns
        ]
        lower, medians, upper = np.transpose(quantiles)
        widths = upper - lower
        for index in np.flatnonzero(widths == 0):
            widths[index] = atoms[index].get_covered_width(medians[index], 0)
        lower_fences = lower - widths
        upper_fences = upper + widths
        has_extreme_rows = bool(((sample < lower_fences) | (sample > upper_fences)).any())
        return cls(medians, widths, lower_fences, upper_fences, atoms, has_extreme_rows)

    def find_extreme_rows(self, values: Floats) -> NDArray[np.intp]:
        """Return the indices of the rows of `values` that have a value outside the fences."""
        cells = np.flatnonzero((values < self.lower_fences) | (values > self.upper_fences))
        return np.unique(cells // values.shape[1])

    def score_outliers(self, values: Floats) -> Floats:
        """Return each row's log density under a heavy-tailed outlier model, in shape (rows, 1)."""
        inverse_densities = np.maximum(self.widths, _TAIL_WIDTH * abs(values - self.medians))
        return np.asarray(
            -np.nansum(np.log(inverse_densities), 1, keepdims=True) - _OUTLIER_PENALTY
        )

    def compute_variance_floors(self, means: Floats, variances: Floats, weights: Any) -> Floats:
        """Return the lowest variances that the data can support. All shapes are (states, columns).

        A deviation of half an atom's width removes the gain from splitting states by atom. A state
        with few observations (`weights`) stays near the column's own variance.
        """
        floors = (self.widths / 4) ** 2 / np.maximum(weights, 1) ** 4 + np.zeros_like(means)
        deviations = np.sqrt(np.maximum(variances, 0))
        for column, atoms in enumerate(self.atoms):
            for state in range(len(means) if len(atoms.values) else 0):
                width = atoms.get_covered_width(means[state, column], deviations[state, column])
                floors[state, column] = max(floors[state, column], (width / 2) ** 2)
        return np.asarray(floors)


def validate_magnitude(sample: Floats) -> None:
    """Reject columns of `sample` (rows, columns) whose variance float64 cannot represent."""
    magnitudes = np.fmax.reduce(abs(sample), 0)
    is_invalid = (magnitudes > 1e140) | ((magnitudes > 0) & (magnitudes < 1e-130))
    if is_invalid.any():
        column = int(is_invalid.argmax())
        raise SeqlabelError(
            f"column {column + 1} has magnitude {magnitudes[column]:.3g}, and training needs 1e-130 "
            "to 1e140; rescale it, and encode missing values as NaN"
        )
