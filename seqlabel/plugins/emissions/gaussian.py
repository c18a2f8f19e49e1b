"""The multivariate Gaussian emission."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from seqlabel import Block, SeqlabelError
from seqlabel.plugins.emissions.gaussian_kernels import (
    accumulate_moments,
    compute_log_densities,
    sum_difference_exponents,
)
from seqlabel.plugins.emissions.numeric import MIN_STATE_WEIGHT, NumericEmission
from seqlabel.toolkit import Floats, Integers, located, to_float_array

_MIN_RELATIVE_VARIANCE = 1e-9
"""The variance floor, relative to the squared typical difference between consecutive values."""
_HISTORY_LENGTH = 1024
"""The number of rows before a block that are searched for a column's previous value."""


class _MissingnessGroup(NamedTuple):
    """The rows that have the same columns observed."""

    rows: slice | NDArray[np.intp]
    is_observed: NDArray[np.bool_]
    columns: Floats
    """The observed values, in shape (observed columns, rows)."""


def _group_by_missingness(values: Floats) -> Iterator[_MissingnessGroup]:
    """Group the rows of `values` by their pattern of NaN, omitting rows that are all NaN."""
    if not len(values):
        return
    is_observed = ~np.isnan(values)
    if is_observed.all():
        yield _MissingnessGroup(slice(None), is_observed[0], np.array(values.T, order="C"))
        return
    packed = np.packbits(is_observed, 1)
    keys = packed[:, 0] if packed.shape[1] == 1 else packed.view(f"V{packed.shape[1]}").ravel()
    order = np.argsort(keys, kind="stable")
    for rows in np.split(order, np.flatnonzero(keys[order][1:] != keys[order][:-1]) + 1):
        pattern = is_observed[rows[0]]
        if pattern.any():
            yield _MissingnessGroup(rows, pattern, np.array(values[rows][:, pattern].T, order="C"))


def _floor_eigenvalues(matrices: Floats, floors: Floats) -> Floats:
    """Raise the eigenvalues of `matrices` to 1, in units of the variances `floors`."""
    scales = np.sqrt(floors)[:, None] * np.sqrt(floors)[..., None]
    eigenvalues, eigenvectors = np.linalg.eigh(matrices / scales)
    deficit = eigenvectors * np.maximum(1 - eigenvalues, 0)[:, None] @ eigenvectors.swapaxes(1, 2)
    return np.asarray(matrices + deficit * scales)


@dataclass(frozen=True, eq=False)
class Gaussian(NumericEmission):
    """Each state emits one or more normally distributed numbers."""

    means: Floats | Any = None
    """In shape (states, columns)."""
    covariances: Floats | Any = None
    """Variances in shape (states, columns) or, if `full`, a covariance matrix per state."""
    covariance: Literal["diagonal", "full"] = "diagonal"
    """Whether the columns are independent (diagonal) or correlated (full)."""

    def __post_init__(self) -> None:
        if self.covariance not in ("diagonal", "full"):
            raise SeqlabelError(f"covariance must be 'diagonal' or 'full', not {self.covariance!r}")
        if (self.means is None) != (self.covariances is None):
            raise SeqlabelError("give both means and covariances, or neither")
        if self.means is None:
            return
        with located("covariances"):
            is_full = to_float_array(self.covariances).ndim == 3
        if is_full:
            object.__setattr__(self, "covariance", "full")
        column_count = self._normalize_field("means", None).shape[1]
        self._normalize_field("covariances", *[column_count] * (1 if self._is_diagonal else 2))
        for state, matrix in enumerate(self._covariance_matrices, 1):
            deviations = np.sqrt(abs(matrix.diagonal())) + 1e-300
            correlations = matrix / deviations / deviations[:, None]
            is_symmetric = np.allclose(correlations, correlations.T)
            if not is_symmetric or not np.linalg.eigvalsh(correlations)[0] > 1e-15:
                raise SeqlabelError(
                    f"covariances: the matrix of state {state} is not positive definite"
                )

    @property
    def state_means(self) -> Any:
        """The field `means`."""
        return self.means

    @property
    def _is_diagonal(self) -> bool:
        return self.covariance == "diagonal"

    @cached_property
    def _covariance_matrices(self) -> Floats:
        if self._is_diagonal:
            return np.asarray(self.covariances[:, None] * np.eye(self.covariances.shape[1]))
        return np.asarray(self.covariances)

    def scores(self, block: Block) -> tuple[Floats, Integers]:
        """Return the log densities (positions, states) of `block`, and one code per row."""
        return self._score_robustly(block.values), np.arange(len(block.values), dtype=np.uint32)

    def _score_rows(self, values: Floats) -> Floats:
        table = np.zeros((len(values), len(self.means)))
        for rows, is_observed, columns in _group_by_missingness(values):
            factors = np.linalg.cholesky(
                self._covariance_matrices[:, is_observed][:, :, is_observed]
            )
            log_normalizers = -np.log(factors.diagonal(0, 1, 2) * np.sqrt(2 * np.pi)).sum(1)
            whiteners = np.linalg.inv(factors)
            means = self.means[:, is_observed].copy()
            out = table[rows]
            compute_log_densities(
                columns, means, whiteners, log_normalizers, self._is_diagonal, out
            )
            table[rows] = out  # a no-op if `out` is a view
        return table

    def statistics(self, block: Block, counts: Floats) -> Floats:
        """Return the statistics of `block`, weighted by `counts` (positions, states).

        The shape is (states, columns, columns + 4): the sums of `accumulate_moments`, then those
        of `sum_difference_exponents`, which are the same for all states.
        """
        state_count, column_count = self.means.shape
        moments = np.zeros((state_count, column_count, 2 + column_count))
        counts = self._discount_outliers(block.values, counts)
        for rows, is_observed, columns in _group_by_missingness(block.values):
            observed = np.zeros((state_count, len(columns), 2 + len(columns)))
            weights = np.ascontiguousarray(counts[rows])
            means = self.means[:, is_observed].copy()
            accumulate_moments(columns, weights, means, self._is_diagonal, observed)
            moments += (
                observed if is_observed.all() else self._impute_moments(observed, is_observed)
            )
        values = np.array(block.observations[max(block.start - _HISTORY_LENGTH, 0) : block.stop])
        scale_sums = sum_difference_exponents(values, np.ascontiguousarray(counts))
        return np.concatenate(
            [moments, np.broadcast_to(scale_sums, (state_count, column_count, 2))], 2
        )

    def _impute_moments(self, observed: Floats, is_observed: NDArray[np.bool_]) -> Floats:
        """Return the expected moments of all columns, given the moments of the observed ones."""
        cross_covariances = self._covariance_matrices[:, :, is_observed]
        coefficients = cross_covariances @ np.linalg.inv(cross_covariances[:, is_observed])
        conditional_covariances = (
            self._covariance_matrices - coefficients @ cross_covariances.swapaxes(1, 2)
        )
        is_counted = is_observed if self._is_diagonal else np.ones(len(is_observed))
        weights = observed[:, :1, :1] * is_counted[:, None]
        first_moments = coefficients @ observed[..., 1:2]
        explained = coefficients @ observed[..., 2:] @ coefficients.swapaxes(1, 2)
        second_moments = explained + weights * conditional_covariances
        return np.concatenate([weights, first_moments, second_moments], 2)

    def updated(self, statistics: Floats, pseudocount: float) -> Self:
        """Return a copy with the maximum-likelihood parameters, subject to variance floors."""
        if not np.isfinite(statistics).all():
            raise SeqlabelError("the data's variance overflows float64; rescale the data")
        difference_weights, exponent_sums = statistics[0, :, -2:].T
        floors = _MIN_RELATIVE_VARIANCE * 4 ** (exponent_sums / np.maximum(difference_weights, 1))
        is_estimable = statistics[..., 0] > MIN_STATE_WEIGHT
        weights = np.where(is_estimable, statistics[..., 0], np.inf)
        shifts = statistics[..., 1] / weights
        means = self.means + shifts
        matrices = statistics[..., 2:-2] / weights[..., None] - shifts[:, None] * shifts[..., None]
        variances = matrices.diagonal(0, 1, 2)
        if self.profile:
            floors = np.maximum(
                floors, self.profile.compute_variance_floors(means, variances, weights)
            )
        # A floor above the current variance could lower the likelihood.
        floors = np.minimum(floors, self._covariance_matrices.diagonal(0, 1, 2))
        variances = np.maximum(variances, floors)
        # After a very large shift of the mean, cancellation leaves no significant digit of the variance.
        is_estimable &= variances > 1e-8 * shifts**2
        if self._is_diagonal:
            covariances = np.where(is_estimable, variances, self.covariances)
        else:
            matrices = _floor_eigenvalues(matrices, np.maximum(floors, 1e-11 * variances))
            is_state_estimable = is_estimable[..., None].all(1, keepdims=True)
            covariances = np.where(is_state_estimable, matrices, self.covariances)
        return replace(self, means=means, covariances=covariances)

    def initialised(
        self, states: int, observations: NDArray[Any], random: np.random.Generator | None
    ) -> Self:
        """Return a copy with means seeded from `observations` (rows, columns), and their variances."""
        means, variances = self._seed_moments(states, observations, random)
        if self.profile:  # training never raises a variance to its floor, so start above it
            center = self.profile.medians[None]
            floors = self.profile.compute_variance_floors(center, variances[None], 1)
            variances = np.maximum(variances, floors[0])
        covariance = variances if self._is_diagonal else np.diag(variances)
        return replace(self, means=means, covariances=np.array([covariance] * states))

    def sample(self, path: Integers, random: np.random.Generator) -> NDArray[Any]:
        """Return a sampled row for each state of `path`, in shape (positions, columns)."""
        values = random.standard_normal((len(path), self.means.shape[1]))
        for state, factor in enumerate(np.linalg.cholesky(self._covariance_matrices)):
            values[path == state] = values[path == state] @ factor.T + self.means[state]
        return values

    def count_free_parameters(self, states: Integers) -> int:
        """Return the number of means and distinct covariances of `states`."""
        column_count = int(self.means.shape[1])
        covariance_count = (
            column_count if self._is_diagonal else column_count * (column_count + 1) // 2
        )
        return len(states) * (column_count + covariance_count)
