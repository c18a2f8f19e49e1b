"""Conditional maximum likelihood.

    log P(labels | x) = log P(x, labels) - log P(x)

The gradient is therefore that of the label-constrained counts minus that of the unconstrained ones.
"""

from dataclasses import dataclass
from typing import Annotated, Generic

import numpy as np
from msgspec import Meta

from seqlabel import Categorical, Counts, Data, Estimator, SeqlabelError, Training
from seqlabel.plugins.trainers.iterative import BaumWelch
from seqlabel.toolkit import Floats, ModelT, compute_row_gradient, get_settings, shift_log_rows


@dataclass(frozen=True)
class Discriminative(Estimator):
    """Maximizes P(labels | observations) by L-BFGS. Start from a model trained by Baum-Welch."""

    max_iter: Annotated[int, Meta(ge=0)] = 50
    """The maximum number of iterations."""
    tolerance: Annotated[float, Meta(ge=0)] = 1e-7
    """Stop when an iteration gains less than this fraction of the objective."""
    penalty: Annotated[float, Meta(ge=0)] = 1.0
    """The weight of an L2 penalty on the log parameters' distance from their initial values."""
    seed: Annotated[int, Meta(ge=0)] = 0
    """The seed for initializing missing parameters."""

    def train(self, hmm: ModelT, data: Data) -> ModelT:
        """Return a copy of `hmm` that maximizes the conditional likelihood of the labels of `data`."""
        from scipy.optimize import minimize

        if self.tied_transitions:
            raise SeqlabelError("the discriminative trainer does not support tied_transitions")
        if all(batch.constraints is None for batch in data.iterate_batches(hmm)):
            raise SeqlabelError("the discriminative trainer needs labels")
        if not hmm.trained:
            initializer = BaumWelch(self.pseudocount or 1, self.frozen, self.tied, seed=self.seed)
            hmm = initializer.train(hmm, data)
        if not self.max_iter:
            return hmm.replace(training=Training([], "max_iter"))
        objective = ConditionalLikelihood(
            self, self.apply_ties(self.regularize_emission(hmm, data)), data
        )
        objectives: list[float] = []

        def compute_loss(point: Floats) -> tuple[float, Floats]:
            value, derivatives = objective(point)
            if not objectives:
                objectives.append(value)
            return -value, -derivatives

        def record_iteration(
            intermediate_result: dict[str, float],
        ) -> None:  # scipy needs this name
            objectives.append(-float(intermediate_result["fun"]))
            get_settings().progress("iterations", len(objectives) - 1, self.max_iter)

        result = minimize(
            compute_loss,
            objective.initial_point,
            jac=True,
            method="L-BFGS-B",
            callback=record_iteration,
            options={"maxiter": self.max_iter, "ftol": self.tolerance, "maxcor": 20},
        )
        stop_reason = "max_iter" if result.status == 1 else "tolerance"
        hmm = self.finalize_model(objective.build_model(result.x), objective.initial_counts)
        return hmm.replace(training=Training(objectives, stop_reason))


class ConditionalLikelihood(Generic[ModelT]):
    """The penalized log P(labels | x), as a function of a flat vector of parameter offsets.

    Args:
        trainer: Supplies the penalty, and the frozen and tied parameters.
        hmm: The model at `initial_point`, the zero vector.
        data: The labelled sequences.
    """

    def __init__(self, trainer: Discriminative, hmm: ModelT, data: Data) -> None:
        self.trainer = trainer
        self.hmm = hmm
        self.data = data
        self.trains_emission = "emission" not in trainer.frozen
        self.initial_counts = data.counts(hmm)
        self.scales = self._compute_scales(self.initial_counts)
        self.initial_point = np.zeros(sum(scale.size for scale in self.scales))

    def _compute_scales(self, counts: Counts) -> list[Floats]:
        """Return a diagonal preconditioner for start, transitions and, if it is trained, emission.

        Counts differ by orders of magnitude, so unscaled L-BFGS converges slowly.
        """
        hmm = self.hmm
        group_counts = [counts.start, counts.transitions]
        if self.trains_emission:
            statistics = self.trainer.pool_statistics(hmm, counts.emission)
            if isinstance(hmm.emission, Categorical):
                group_counts.append(hmm.emission.extract_counts(statistics))
            else:
                occupancy = counts.start + counts.transitions.sum(0)
                group_counts.append(
                    (np.ones_like(hmm.emission.gradient(statistics)).T * occupancy).T
                )
        scales = [1 / np.sqrt(np.sqrt(count) + self.trainer.penalty + 1) for count in group_counts]
        for scale, is_frozen in zip(
            scales, self.trainer.get_frozen_masks(hmm).values(), strict=False
        ):
            scale[is_frozen] = 0
        if self.trains_emission:
            for tied_states in self.trainer.get_tied_groups(hmm):
                scales[2][tied_states[1:]] = 0  # these are copied from the first
        return scales

    def _unpack_offsets(self, point: Floats) -> list[Floats]:
        parts = np.split(point, np.cumsum([scale.size for scale in self.scales])[:-1])
        return [
            part.reshape(scale.shape) * scale
            for part, scale in zip(parts, self.scales, strict=True)
        ]

    def build_model(self, point: Floats) -> ModelT:
        """Return the model at `point`, which has the shape of `initial_point`."""
        hmm = self.hmm
        offsets = self._unpack_offsets(point)
        start = shift_log_rows(hmm.start, offsets[0])
        transitions = shift_log_rows(hmm.transitions, offsets[1])
        emission = hmm.emission.moved(offsets[2]) if self.trains_emission else hmm.emission
        return self.trainer.replace_free_parameters(hmm, start, transitions, emission)

    def _compute_gradients(self, hmm: ModelT, counts: Counts) -> list[Floats]:
        gradients = [
            compute_row_gradient(hmm.start, counts.start),
            compute_row_gradient(hmm.transitions, counts.transitions),
        ]
        if self.trains_emission:
            gradients.append(
                self.trainer.pool_statistics(hmm, hmm.emission.gradient(counts.emission), np.sum)
            )
        return gradients

    def __call__(self, point: Floats) -> tuple[float, Floats]:
        """Return the objective and its gradient at `point`."""
        hmm = self.build_model(point)
        offsets = self._unpack_offsets(point)
        penalty = self.trainer.penalty
        joint_counts = self.data.counts(hmm)
        marginal_counts = self.data.counts(hmm, labelled=False)
        squared_norm = sum((offset**2).sum() for offset in offsets)
        value = joint_counts.score - marginal_counts.score - penalty / 2 * squared_norm
        groups = zip(
            self._compute_gradients(hmm, joint_counts),
            self._compute_gradients(hmm, marginal_counts),
            offsets,
            self.scales,
            strict=True,
        )
        derivatives = [
            ((joint - marginal - penalty * offset) * scale).ravel()
            for joint, marginal, offset, scale in groups
        ]
        return float(value), np.concatenate(derivatives)
