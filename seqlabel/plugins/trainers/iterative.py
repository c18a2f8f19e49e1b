"""Expectation-maximization (EM) trainers: Baum-Welch and Viterbi training."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import reduce
from typing import Annotated, Generic

import numpy as np
from msgspec import Meta

from seqlabel import Batch, Counts, Data, Estimator, Model, Training
from seqlabel.plugins.decoders.viterbi import Viterbi
from seqlabel.toolkit import ModelT, get_settings, path_counts

_TRIAL_ITERATIONS = 20
"""The number of iterations after which only the best restart continues."""
_WARM_UP_ITERATIONS = 10
_MIN_TRIAL_GAIN = 1e-7
"""The gain per position by which a later restart must win, so that rounding never decides."""


@dataclass
class _EmRun(Generic[ModelT]):
    """The progress of training from one initial model."""

    hmm: ModelT
    objectives: list[float] = field(default_factory=list)
    counts: Counts | None = None
    converged: bool = False


def _choose_better_run(best: _EmRun[ModelT], other: _EmRun[ModelT]) -> _EmRun[ModelT]:
    if other.counts is None:
        return best
    gain = other.objectives[-1] - best.objectives[-1]
    return other if gain > _MIN_TRIAL_GAIN * other.counts.length else best


@dataclass(frozen=True)
class ExpectationMaximization(Estimator):
    """EM with random restarts. A subclass supplies the E-step, `compute_counts`."""

    max_iter: Annotated[int, Meta(ge=0)] = 100
    """The maximum number of iterations."""
    tolerance: Annotated[float, Meta(ge=0)] = 1e-8
    """Stop when an iteration changes the objective by less than this per position."""
    restarts: Annotated[int, Meta(ge=0, le=10_000)] = 10
    """The number of random initializations of missing parameters. With 0, all states start equal."""
    seed: Annotated[int, Meta(ge=0)] = 0
    """The seed for the random initializations."""

    @abstractmethod
    def compute_counts(self, hmm: Model, data: Data) -> Counts:
        """Return the sufficient statistics of `data` under `hmm`."""

    def _run_em_iterations(
        self, run: _EmRun[ModelT], data: Data, iteration_limit: int
    ) -> _EmRun[ModelT]:
        """Continue `run` until it converges or has `iteration_limit` iterations."""
        while len(run.objectives) < min(iteration_limit, self.max_iter) and not run.converged:
            run.counts = self.compute_counts(run.hmm, data)
            run.objectives.append(run.counts.score + self.log_prior(run.hmm))
            get_settings().progress("iterations", len(run.objectives), self.max_iter)
            run.hmm = self.estimate_parameters(run.hmm, run.counts)
            if len(run.objectives) > 1:
                gain = abs(run.objectives[-1] - run.objectives[-2])
                run.converged = gain < self.tolerance * run.counts.length
        return run

    def _generate_initial_models(self, hmm: ModelT, data: Data) -> Iterator[ModelT]:
        random = np.random.default_rng(self.seed) if self.restarts else None
        for _ in range(1 if hmm.trained else self.restarts or 1):
            initial = self.initialize_parameters(hmm, data, random)
            if self.max_iter:
                initial = self.apply_ties(initial)
            yield initial
            if initial.emission.discounts_outliers:
                # The extreme observations may be a rare state, so also try a model fitted to them.
                for _ in range(min(_WARM_UP_ITERATIONS, self.max_iter)):
                    unregularized = initial.replace(emission=initial.emission.regularize(None))
                    initial = self.estimate_parameters(
                        initial, self.compute_counts(unregularized, data)
                    )
                yield initial

    def train(self, hmm: ModelT, data: Data) -> ModelT:
        """Return a copy of `hmm` trained on `data`, from the best initial model of a short trial."""
        initial_models = self._generate_initial_models(self.regularize_emission(hmm, data), data)
        trials = (
            self._run_em_iterations(_EmRun(model), data, _TRIAL_ITERATIONS)
            for model in initial_models
        )
        run = self._run_em_iterations(reduce(_choose_better_run, trials), data, self.max_iter)
        training = Training(run.objectives, "tolerance" if run.converged else "max_iter")
        return self.finalize_model(run.hmm, run.counts).replace(training=training)


@dataclass(frozen=True)
class BaumWelch(ExpectationMaximization):
    """Maximizes the probability of the data, jointly with any given labels."""

    def compute_counts(self, hmm: Model, data: Data) -> Counts:
        """Return the expected counts of `data` under the posterior of `hmm`."""
        return data.counts(hmm)


@dataclass(frozen=True)
class ViterbiTraining(ExpectationMaximization):
    """Counts along the Viterbi path only. It converges sooner than Baum-Welch, but is biased."""

    def compute_counts(self, hmm: Model, data: Data) -> Counts:
        """Return the counts along the Viterbi paths of `data` under `hmm`."""
        return data.sum_counts(hmm, _count_viterbi_path)


def _count_viterbi_path(hmm: Model, batch: Batch) -> Counts:
    return path_counts(hmm.trellis(batch), Viterbi().path(hmm, batch))
