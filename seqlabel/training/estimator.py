"""From counts to parameters, with priors, and with parameters that are frozen or tied."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from seqlabel.data.arrays import Booleans, Floats, Integers
from seqlabel.engine.counts import Counts
from seqlabel.errors import SeqlabelError, located, unknown
from seqlabel.inference.model import Model
from seqlabel.kernels.normalization import PROBABILITY_FLOOR
from seqlabel.model.emission import Emission
from seqlabel.model.parameters import match_states
from seqlabel.model.probabilities import compute_log_prior, estimate_rows
from seqlabel.training.dataset import Data
from seqlabel.training.start_prior import shrink_start
from seqlabel.training.trainer import ModelT, Trainer

_PARAMETER_GROUPS = "start", "transitions", "emission"


def _match_state_indices(hmm: Model, *patterns: str) -> Integers:
    return hmm.get_state_indices(
        [name for pattern in patterns for name in match_states(pattern, hmm.states)]
    )


def _is_regularizable(emission: Emission) -> bool:
    return type(emission).regularize is not Emission.regularize


@dataclass(frozen=True)
class Estimator(Trainer):
    """A base for trainers, with the usual options and the steps that implement them."""

    pseudocount: Annotated[float, Meta(ge=0, le=1e15)] = 0.5
    """Added to the count of every nonzero probability. 0 gives plain maximum likelihood."""
    frozen: list[str] = field(default_factory=list)
    """Any of start, transitions and emission; or one state's, as in `emission:island`."""
    tied: list[list[str]] = field(default_factory=list)
    """Groups of states that share their emission parameters."""
    tied_transitions: list[list[tuple[str, str]]] = field(default_factory=list)
    """Groups of [from, to] pairs that share one probability."""

    def get_frozen_masks(self, hmm: Model) -> dict[str, Booleans]:
        """Return for `start`, `transitions` and `emission` which states are frozen, in shape (states,)."""
        masks = {group: np.zeros(len(hmm.states), np.bool_) for group in _PARAMETER_GROUPS}
        with located("frozen"):
            for entry in self.frozen:
                group, _, state = entry.partition(":")
                if group not in masks or (state and group == "start"):
                    raise unknown("group of parameters", entry, _PARAMETER_GROUPS)
                masks[group][_match_state_indices(hmm, state) if state else slice(None)] = True
        for members in self.get_tied_groups(hmm):
            masks["emission"][members] = masks["emission"][members].any()
        return masks

    def get_tied_groups(self, hmm: Model) -> list[Integers]:
        """Return the state indices of each group of `tied`."""
        with located("tied"):
            groups = [_match_state_indices(hmm, *group) for group in self.tied if group]
            if groups and np.bincount(np.concatenate(groups)).max() > 1:
                raise SeqlabelError("a state can be in only one group")
        return groups

    def pool_statistics(
        self, hmm: Model, statistics: Floats, pool: Callable[..., Any] = np.mean
    ) -> Floats:
        """Return a copy of `statistics` (states, ...) in which each tied state has its group's `pool`."""
        statistics = np.array(statistics)
        for members in self.get_tied_groups(hmm):
            statistics[members] = pool(statistics[members], axis=0)
        return statistics

    def replace_free_parameters(
        self, hmm: ModelT, start: Floats, transitions: Floats, emission: Emission
    ) -> ModelT:
        """Return `hmm` with these parameters, except where they are frozen or follow a tied state's."""
        if not self.frozen and not self.tied:
            return hmm.replace(start=start, transitions=transitions, emission=emission)
        is_frozen = self.get_frozen_masks(hmm)
        if is_frozen["emission"].all() and not self.tied:
            emission = hmm.emission
        elif self.tied or is_frozen["emission"].any():
            emission = self._constrain_emission(hmm, emission, is_frozen["emission"])
        return hmm.replace(
            start=hmm.start if is_frozen["start"].all() else start,
            transitions=np.where(is_frozen["transitions"][:, None], hmm.transitions, transitions),
            emission=emission,
        )

    def _constrain_emission(self, hmm: Model, emission: Emission, is_frozen: Booleans) -> Emission:
        representatives = np.arange(len(hmm.states))
        for members in self.get_tied_groups(hmm):
            representatives[members] = members[0]
        previous_arrays = hmm.emission.parameters
        arrays = {}
        for name, array in emission.parameters.items():
            if len(array) != len(hmm.states):
                raise SeqlabelError(
                    f"{name} has no row for each state, so no state can be tied or frozen"
                )
            arrays[name] = array[representatives]
            arrays[name][is_frozen] = previous_arrays[name][is_frozen]
        return emission.with_parameters(arrays)

    def estimate_parameters(self, hmm: ModelT, counts: Counts) -> ModelT:
        """Return the model with the most probable parameters given `counts`: the M step of EM."""
        emission = hmm.emission
        if "emission" not in self.frozen:
            emission = emission.updated(
                self.pool_statistics(hmm, counts.emission), self.pseudocount
            )
        start = estimate_rows(hmm.start, counts.start, self.pseudocount)
        transitions = self._estimate_transitions(hmm, counts.transitions)
        return self.replace_free_parameters(hmm, start, transitions, emission)

    def log_prior(self, hmm: Model) -> float:
        """Return the term that `estimate_parameters` adds to the log-likelihood that it maximizes."""
        chain_terms = (
            compute_log_prior(array, self.pseudocount) for array in (hmm.start, hmm.transitions)
        )
        return sum(chain_terms) + hmm.emission.log_prior(self.pseudocount)

    def _estimate_transitions(self, hmm: Model, counts: Floats) -> Floats:
        """A tie gets its fraction of its rows' pooled counts, and each row's other edges the remainder."""
        estimates = estimate_rows(hmm.transitions, counts, self.pseudocount)
        if not self.tied_transitions:
            return estimates
        counts = np.where(hmm.transitions > 0, counts + self.pseudocount, 0)
        is_tied = np.zeros(estimates.shape, np.bool_)
        for edges in self._iterate_tied_edges(hmm):
            total = counts[edges[0]].sum()
            if total:
                estimates[edges] = max(counts[edges].sum() / total, PROBABILITY_FLOOR)
            else:
                estimates[edges] = estimates[edges].mean()
            is_tied[edges] = True
        untied = np.where(is_tied, 0, estimates)
        remainders = np.maximum(1 - (estimates - untied).sum(1, keepdims=True), 0)
        rescaled = untied * remainders / np.maximum(untied.sum(1, keepdims=True), 1e-300)
        return np.where(is_tied | ~is_tied.any(1, keepdims=True), estimates, rescaled)

    def _iterate_tied_edges(self, hmm: Model) -> Iterator[tuple[Integers, Integers]]:
        """Yield each group's sources and targets. Ties whose M step has no closed form are errors."""
        source_sets: dict[int, set[int]] = {}
        is_frozen = self.get_frozen_masks(hmm)["transitions"]
        with located("tied_transitions"):
            for group in filter(None, self.tied_transitions):
                sources, targets = map(hmm.get_state_indices, zip(*group, strict=True))
                states = set(sources.tolist())
                is_consistent = all(
                    source_sets.setdefault(state, states) == states for state in states
                )
                is_free = hmm.transitions[sources, targets].all() and not is_frozen[sources].any()
                is_free &= (np.count_nonzero(hmm.transitions[sources], 1) > 1).all()
                if len(states) < len(sources) or not is_consistent or not is_free:
                    raise SeqlabelError(
                        "a group takes one transition from each of its states, which must not be 0, 1 "
                        "or frozen; and two groups must have the same source states, or disjoint ones"
                    )
                yield sources, targets

    def initialize_parameters(
        self, hmm: ModelT, data: Data, random: np.random.Generator | None
    ) -> ModelT:
        """Return the model with its missing parameters set: at random, or uniform if `random` is None."""
        if hmm.trained:
            return hmm
        count = len(hmm.states)
        emission = hmm.emission
        transitions = hmm.transitions
        first_batch = next(data.iterate_batches(hmm))
        if not emission.trained:
            observations = (
                data.draw_sample(hmm) if _is_regularizable(emission) else first_batch.observations
            )
            emission = emission.initialised(count, observations, random)
        if random and not hmm.has_transitions:
            switch_rate = np.clip(len(first_batch) / 10, 10, 1e4) ** -random.random()  # log-uniform
            transitions = (1 - switch_rate) * np.eye(count) + switch_rate * random.dirichlet(
                np.ones(count), count
            )
        return hmm.replace(transitions=transitions, emission=emission)

    def regularize_emission(self, hmm: ModelT, data: Data) -> ModelT:
        """Return the model to start training from; see `Emission.regularize`."""
        if not self.pseudocount or not _is_regularizable(hmm.emission):
            return hmm
        return hmm.replace(emission=hmm.emission.regularize(data.draw_sample(hmm)))

    def finalize_model(self, hmm: ModelT, counts: Counts | None) -> ModelT:
        """Return the model for use on new data, given the counts of the last iteration, if any.

        Its emission is plain again, and its start distribution is shrunk by `shrink_start`.
        """
        if not self.pseudocount:
            return hmm
        start = hmm.start
        if counts and "start" not in self.frozen:
            start = shrink_start(start, counts, self.pseudocount)
        return hmm.replace(start=start, emission=hmm.emission.regularize(None))

    def apply_ties(self, hmm: ModelT) -> ModelT:
        """Return the model with its ties satisfied, so that no iteration has to lower the objective."""
        if not self.tied and not self.tied_transitions:
            return hmm
        transitions = replace(self, pseudocount=0)._estimate_transitions(hmm, hmm.transitions)
        return self.replace_free_parameters(hmm, hmm.start, transitions, hmm.emission)
