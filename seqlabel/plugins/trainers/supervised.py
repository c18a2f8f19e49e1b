"""Supervised training, for labels that determine the state at every position."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from seqlabel import Batch, Counts, Data, Estimator, Model, SeqlabelError, Training
from seqlabel.toolkit import ModelT, path_counts

_MAX_PASS_COUNT = 100
"""Statistics can depend on the current parameters, as a Gaussian's do with missing values."""


@dataclass(frozen=True)
class Supervised(Estimator):
    """Estimates parameters by counting in labelled data. Each label must belong to one state."""

    pseudocount: Annotated[float, Meta(ge=0, le=1e15)] = 1.0
    """Added to the count of every nonzero probability."""

    def train(self, hmm: ModelT, data: Data) -> ModelT:
        """Return a copy of `hmm` estimated from the labelled paths of `data`."""
        hmm = self.apply_ties(
            self.initialize_parameters(self.regularize_emission(hmm, data), data, None)
        )
        if hmm.emission.discounts_outliers:  # outliers are relative to a fit to each state's data
            unregularized = hmm.replace(emission=hmm.emission.regularize(None))
            hmm = self.estimate_parameters(
                hmm, data.sum_counts(unregularized, _count_labelled_path)
            )
        previous_score = -np.inf
        for _ in range(1 if hmm.emission.fixed_table else _MAX_PASS_COUNT):
            counts = data.sum_counts(hmm, _count_labelled_path)
            hmm = self.estimate_parameters(hmm, counts)
            if abs(counts.score - previous_score) < 1e-10 * counts.length:
                break
            previous_score = counts.score
        return self.finalize_model(hmm, counts).replace(training=Training([], "counted"))


class _LabelledPath:
    """The only state that the labels allow at each position, computed lazily by slice."""

    def __init__(self, batch: Batch) -> None:
        if batch.constraints is None:
            raise SeqlabelError("the supervised trainer needs labels")
        self.batch = batch
        self.constraints = batch.constraints
        masks = self.constraints.masks
        self.state_counts = masks.sum(1)
        self.state_by_mask = np.where(self.state_counts == 1, masks.argmax(1), -1).astype(np.int32)

    def __getitem__(self, positions: slice) -> NDArray[np.int32]:
        mask_indices = self.constraints.get_mask_indices(
            positions.start, min(positions.stop, len(self.batch))
        )
        path = self.state_by_mask.take(mask_indices, mode="clip")
        if path.min() < 0:
            offset = int(path.argmin())
            location = self.batch.format_location(positions.start + offset)
            raise SeqlabelError(
                f"{location}: the labels allow {self.state_counts[mask_indices[offset]]} states, but the "
                "supervised trainer needs exactly one; use baum-welch for ambiguous labels"
            )
        return path


def _count_labelled_path(hmm: Model, batch: Batch) -> Counts:
    counts = path_counts(hmm.trellis(replace(batch, constraints=None)), _LabelledPath(batch))
    if counts.score == -np.inf:
        hmm.trellis(batch).compute_possible_scores()  # raises with the first impossible position
    return counts
