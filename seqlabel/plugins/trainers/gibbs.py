"""Blocked Gibbs sampling: alternately sample the paths and the parameters, each given the other."""

from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from seqlabel import Batch, Counts, Data, Estimator, Model, SeqlabelError, Training
from seqlabel.plugins.trainers.iterative import BaumWelch
from seqlabel.toolkit import (
    Integers,
    ModelT,
    draw_rows,
    path_counts,
    posterior_paths,
    track_progress,
)


@dataclass(frozen=True)
class Gibbs(Estimator):
    """Estimates the parameters' posterior means, with their standard deviations in `training`."""

    pseudocount: Annotated[float, Meta(gt=0, le=1e15)] = 1.0
    """The Dirichlet prior's concentration on each nonzero probability."""
    max_iter: Annotated[int, Meta(ge=0)] = 200
    """The number of iterations, including the burn-in."""
    burn_in: Annotated[float, Meta(ge=0, lt=1)] = 0.25
    """The fraction of initial iterations to discard."""
    seed: Annotated[int, Meta(ge=0)] = 0
    """The seed for initialization and sampling."""

    def train(self, hmm: ModelT, data: Data) -> ModelT:
        """Return a copy of `hmm` with the posterior mean parameters given `data`."""
        if self.tied_transitions:
            raise SeqlabelError("the gibbs trainer does not support tied_transitions")
        if not hmm.trained:  # a randomly initialized chain can stay in a poor mode
            initializer = BaumWelch(self.pseudocount, self.frozen, self.tied, seed=self.seed)
            hmm = initializer.train(hmm, data)
        hmm = self.regularize_emission(hmm, data)
        random = np.random.default_rng(self.seed)
        state_classes = self._classify_states(hmm, data)
        objectives = []
        sample_count = 0
        means = _get_parameters(hmm)
        squared_errors = {name: np.zeros_like(mean) for name, mean in means.items()}
        for iteration in track_progress("iterations", range(self.max_iter), self.max_iter):
            counts = Counts.add_all(
                _count_sampled_path(hmm, batch, random) for batch in data.iterate_batches(hmm)
            )
            objectives.append(counts.score)
            hmm = self._sample_parameters(hmm, counts, random)
            if iteration >= int(self.burn_in * self.max_iter):
                sample_count += 1
                sample = _align_states(_get_parameters(hmm), means, state_classes)
                for name, value in sample.items():  # Welford's online mean and variance
                    delta = value - means[name]
                    means[name] = means[name] + delta / sample_count if sample_count > 1 else value
                    squared_errors[name] += delta * (value - means[name])
        deviations = {
            name: np.sqrt(total / max(sample_count - 1, 1))
            for name, total in squared_errors.items()
        }
        hmm = hmm.replace(
            start=means.pop("start"),
            transitions=means.pop("transitions"),
            emission=hmm.emission.with_parameters(means),
            training=Training(objectives, "max_iter", deviations),
        )
        return self.finalize_model(hmm, data.counts(hmm) if objectives else None)

    def _classify_states(self, hmm: Model, data: Data) -> Integers:
        """Return a class for each state. Only states of the same class are exchangeable."""
        state_count = len(hmm.states)
        is_labelled = any(batch.constraints is not None for batch in data.iterate_batches(hmm))
        frozen_masks = self.get_frozen_masks(hmm)
        is_fixed = frozen_masks["start"] | frozen_masks["transitions"] | frozen_masks["emission"]
        for tied_states in self.get_tied_groups(hmm):
            is_fixed[tied_states] = True
        keys = zip(
            hmm.labels if is_labelled else [""] * state_count,
            np.cumsum(is_fixed) * is_fixed,  # unique for each fixed state
            hmm.chain.log_end,
            (hmm.emission.count_free_parameters(np.array([state])) for state in range(state_count)),
            strict=True,
        )
        classes: dict[object, int] = {}
        return np.array([classes.setdefault(key, len(classes)) for key in keys])

    def _sample_parameters(
        self, hmm: ModelT, counts: Counts, random: np.random.Generator
    ) -> ModelT:
        emission = hmm.emission
        if "emission" not in self.frozen:
            statistics = self.pool_statistics(hmm, counts.emission, np.sum)
            emission = emission.drawn(statistics, self.pseudocount, random)
        start = draw_rows(hmm.start, counts.start, self.pseudocount, random)
        transitions = draw_rows(hmm.transitions, counts.transitions, self.pseudocount, random)
        return self.replace_free_parameters(hmm, start, transitions, emission)


def _count_sampled_path(hmm: Model, batch: Batch, random: np.random.Generator) -> Counts:
    paths, score = posterior_paths(hmm.trellis(batch), 1, random)
    return replace(path_counts(hmm.trellis(batch), paths[0]), score=score)


def _align_states(
    sample: dict[str, Any], means: dict[str, Any], classes: Integers
) -> dict[str, Any]:
    """Undo label switching: permute the states of `sample` to best match the running `means`."""
    from scipy.optimize import linear_sum_assignment
    from scipy.spatial.distance import cdist

    shape = len(classes), -1
    costs = np.where(classes[:, None] == classes, 0.0, np.inf)
    for name in sample.keys() - {"start", "transitions"}:
        costs += cdist(means[name].reshape(shape), sample[name].reshape(shape), "sqeuclidean")
    permutation = linear_sum_assignment(costs)[1]
    aligned = {name: array[permutation] for name, array in sample.items()}
    aligned["transitions"] = aligned["transitions"][:, permutation]
    preserves_zeros = all(np.array_equal(aligned[name] == 0, sample[name] == 0) for name in sample)
    return aligned if preserves_zeros else sample


def _get_parameters(hmm: Model) -> dict[str, Any]:
    return {"start": hmm.start, "transitions": hmm.transitions} | hmm.emission.parameters
