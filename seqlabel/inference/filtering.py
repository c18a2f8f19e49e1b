"""Online filters: the distribution of the current state, given the observations so far."""

from abc import ABC, abstractmethod
from copy import copy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from seqlabel.data.arrays import Floats, compute_bounds, log
from seqlabel.data.batch import Batch, Block
from seqlabel.data.record import as_record
from seqlabel.engine.chain import Chain
from seqlabel.engine.tables import compute_last_forward
from seqlabel.engine.trellis import Trellis
from seqlabel.errors import ObservationError, SeqlabelError, validate_integer
from seqlabel.inference.model import Model
from seqlabel.kernels.sampling import draw_indices
from seqlabel.model.probabilities import propagate_distribution

_MIN_ENGINE_LENGTH = 16
"""Fewer observations than this are processed faster one at a time than by the engine."""


@dataclass(kw_only=True)
class _ContinuedBatch(Batch):
    """New observations, whose blocks also give the emission the earlier ones that it depends on."""

    with_history: NDArray[Any]

    def get_block(self, start: int, stop: int) -> Block:
        offset = len(self.with_history) - len(self)
        return Block(
            self.with_history,
            compute_bounds([len(self.with_history)]),
            start + offset,
            stop + offset,
        )


class Filter(ABC):
    """A filter in constant memory. It starts at the first position, before its observation.

    Attributes:
        score: The log probability of all observations so far.
    """

    def __init__(self, model: Model) -> None:
        model.require_trained()
        self.model = model
        self.score = 0.0
        self._observation_count = 0
        self._is_observed = False
        self._history: NDArray[Any] = np.empty(0)

    @property
    @abstractmethod
    def probabilities(self) -> Floats:
        """P(current state | observations so far), in shape (states,)."""

    @abstractmethod
    def _apply_transition(self) -> None:
        """Move to the next position."""

    @abstractmethod
    def _apply_emission(self, log_emissions: Floats) -> float:
        """Condition on an observation, and return its log probability. If that is -inf, do nothing."""

    def elapse(self, steps: int = 1) -> Self:
        """Advance by `steps` positions without observing them. Returns this filter."""
        for _ in range(validate_integer("steps", steps)):
            self._apply_transition()
            if not self._is_observed:
                self._history = self._history[:0]
            self._is_observed = False
        return self

    def observe(self, observation: Any) -> Self:
        """Condition on one observation of the current state, without advancing. Returns this filter."""
        self._observe_position(self._encode_batch([observation]), 0)
        return self

    def update(self, observations: Any) -> Self:
        """Condition on a sequence, advancing before each observation as needed. Returns this filter.

        If any observation is impossible, this raises SeqlabelError and changes nothing.
        """
        updated = copy(self)
        updated._observe_batch(self._encode_batch(observations))
        vars(self).update(vars(updated))
        return self

    def predict_state(self, steps: int = 1) -> Floats:
        """Return the state's distribution after `steps` positions, in shape (states,)."""
        steps = validate_integer("steps", steps)
        return propagate_distribution(self.probabilities, self.model.transitions, steps)

    def predict_observation(self, steps: int = 1) -> Floats:
        """Return the distribution, or for numbers the mean, of the `steps`-th future observation."""
        skip = validate_integer("steps", steps, 1) - 1
        states = self.predict_state(int(self._is_observed))
        return self.model.emission.predict(states, self.model.transitions, skip, self._history)

    def _encode_batch(self, observations: Any) -> _ContinuedBatch:
        offset = self._observation_count
        record = as_record(observations)
        if record.known or record.forbidden or record.path is not None:
            raise SeqlabelError("a filter takes no known labels, forbidden labels or path")
        try:
            encoded = self.model.emission.encode(record.sequence)
        except ObservationError as error:
            raise ObservationError(offset + error.position, error.cause) from error
        return _ContinuedBatch(
            encoded,
            compute_bounds([len(encoded)]),
            lambda position: f"position {offset + position + 1}",
            with_history=np.concatenate([self._history, encoded])
            if len(self._history)
            else encoded,
        )

    def _observe_batch(self, batch: _ContinuedBatch) -> None:
        for position in range(len(batch)):
            self.elapse(int(self._is_observed))._observe_position(batch, position)

    def _observe_position(self, batch: _ContinuedBatch, position: int) -> None:
        log_emissions = self.model.scorer.compute_log_scores(batch, position, position + 1)[0]
        score = float(log_emissions.max())  # subtracted first, or an outlier would absorb the rest
        if score > -np.inf:
            score += self._apply_emission(log_emissions - score)
        if score == -np.inf:
            raise SeqlabelError(
                f"{batch.format_location(position)}: no state that can be reached can emit this observation"
            )
        self._record_block(batch.get_block(position, position + 1), score)

    def _record_block(self, block: Block, score: float) -> None:
        self.score += score
        self._observation_count += block.stop - block.start
        self._is_observed = True
        history_start = max(block.stop - self.model.emission.context_length, 0)
        self._history = block.observations[history_start : block.stop].copy()


class Belief(Filter):
    """The exact filter. It works in log space, so a very improbable state can recover."""

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._log_probabilities = model.chain.log_start

    @property
    def probabilities(self) -> Floats:
        """P(current state | observations so far), in shape (states,)."""
        return np.exp(self._log_probabilities)

    def _predict_log_probabilities(self) -> Floats:
        joint = self._log_probabilities[:, None] + self.model.chain.log_transitions
        return np.asarray(np.logaddexp.reduce(joint))

    def _apply_transition(self) -> None:
        self._log_probabilities = self._predict_log_probabilities()

    def _apply_emission(self, log_emissions: Floats) -> float:
        joint = self._log_probabilities + log_emissions
        score = float(np.logaddexp.reduce(joint))
        if score > -np.inf:
            self._log_probabilities = joint - score
        return score

    def _observe_batch(self, batch: _ContinuedBatch) -> None:
        if len(batch) < _MIN_ENGINE_LENGTH:
            super()._observe_batch(batch)
            return
        log_start = (
            self._predict_log_probabilities() if self._is_observed else self._log_probabilities
        )
        trellis = Trellis(Chain(log_start, self.model.transitions), self.model.scorer, batch)
        log_forward, score = compute_last_forward(trellis)
        if score == -np.inf:
            raise trellis.make_impossible_error(0)
        self._log_probabilities = log_forward - np.logaddexp.reduce(log_forward)
        self._record_block(batch.get_block(0, len(batch)), score)


class ParticleFilter(Filter):
    """An approximate filter that tracks a sample of states, resampled after each observation.

    Attributes:
        particles: The sampled state indices, in shape (particles,).
        recoveries: How often no particle could emit an observation, so that all were drawn again.
    """

    def __init__(self, model: Model, particles: int, random: np.random.Generator) -> None:
        super().__init__(model)
        self._random = random
        self._cumulative_transitions = model.transitions.cumsum(1)
        self.particles = self._resample_states(
            model.start, validate_integer("particles", particles, 1, 10**8)
        )
        self.recoveries = 0

    @property
    def probabilities(self) -> Floats:
        """The fraction of the particles in each state, in shape (states,)."""
        return np.bincount(self.particles, minlength=len(self.model.states)) / len(self.particles)

    def _resample_states(self, weights: Floats, count: int) -> NDArray[np.int32]:
        """Systematic resampling: evenly spaced quantiles from one random offset."""
        quantiles = np.minimum((np.arange(count) + self._random.random()) / count, 1 - 2**-53)
        return draw_indices(weights.cumsum()[None], np.zeros(count, np.int32), quantiles)

    def _apply_transition(self) -> None:
        uniforms = self._random.random(len(self.particles))
        self.particles = draw_indices(self._cumulative_transitions, self.particles, uniforms)

    def _apply_emission(self, log_emissions: Floats) -> float:
        joint = log(self.probabilities) + log_emissions
        if joint.max() == -np.inf < log_emissions.max():
            joint = log_emissions - np.log(len(joint))
            self.recoveries += 1
        score = float(np.logaddexp.reduce(joint))
        if score > -np.inf:
            self.particles = self._resample_states(np.exp(joint - score), len(self.particles))
        return score
