"""The `crf` trainer: minibatch training of a linear emission and its transitions."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from math import ceil
from typing import Annotated

import numpy as np
from msgspec import Meta

from seqlabel import Batch, Data, Model, Record, SeqlabelError, Trainer, Training, settings
from seqlabel.plugins.text.crf.linear_emission import FeatureRows, LinearEmission
from seqlabel.plugins.text.crf.optimizer import AveragedAdaGrad
from seqlabel.toolkit import Floats, Integers, ModelT, Positions, compute_bounds, track_progress

_MINIBATCH_POSITIONS = 1200
_MIN_MINIBATCH_COUNT = 10
_MIN_SENTENCE_COUNT = 100
_MIN_SPLIT_LENGTH = 20


@dataclass(frozen=True)
class CrfTrainer(Trainer):
    """Learns feature weights from tagged text: averaged AdaGrad on log P(tags | text)."""

    max_iter: Annotated[int, Meta(ge=0)] = 12
    """The number of epochs; multiplied if there are fewer than 10 sentences."""
    rate: Annotated[float, Meta(gt=0, le=10)] = 1.0
    """The learning rate."""
    caution: Annotated[float, Meta(gt=0)] = 100.0
    """AdaGrad's initial accumulator. Higher values shrink the weights of rare features."""
    margin: Annotated[float, Meta(ge=0, le=100)] = 4.0
    """The score margin by which the reference tag should exceed the others."""
    dropout: Annotated[float, Meta(ge=0, lt=1)] = 0.1
    """The fraction of features dropped at each position during training."""
    seed: Annotated[int, Meta(ge=0)] = 0
    """The random seed for shuffling and dropout."""

    def train(self, hmm: ModelT, data: Data) -> ModelT:
        """Return `hmm` with weights and transitions fitted to the tagged sentences in `data`."""
        if not isinstance(hmm.emission, LinearEmission):
            raise SeqlabelError(
                "the crf trainer needs a feature emission (characters or tokens), "
                f"not {type(hmm.emission).__name__}"
            )
        records = _load_examples(data)
        hmm = hmm.emission.adapt_model(hmm, records)
        assert isinstance(hmm.emission, LinearEmission)
        batch = Batch.from_sequences(hmm.emission.encode, [record.sequence for record in records])
        path = hmm.get_state_indices([state for record in records for state in record.path or ()])
        batch = replace(batch, bounds=_split_long_sentences(hmm, path, batch.bounds))
        features, build_emission = hmm.emission.extract_training_features(batch, path)

        optimizer = self._create_optimizer(hmm, features.max() + 1)
        with settings(block=2**30):  # the posteriors of a minibatch must come from one block
            objectives = list(self._run_epochs(optimizer, features, path, batch.bounds))
        # Inference uses every feature, so scale the weights by the keep probability.
        weights = optimizer.compute_mean_weights() * np.float32(1 - self.dropout)
        potentials = optimizer.compute_transition_potentials()
        hmm = _normalize_potentials(hmm, build_emission(weights), potentials)
        return hmm.replace(training=Training(objectives, "max_iter"))

    def _create_optimizer(self, hmm: ModelT, row_count: int) -> AveragedAdaGrad:
        can_start = hmm.start > 0
        can_transition = hmm.transitions > 0
        can_end = hmm.chain.log_end > -np.inf
        allowed = np.block([[can_transition, can_end[:, None]], [can_start, False]])
        is_background = hmm.label_map.is_background[hmm.label_map.state_labels[:-1]]
        # A smaller margin for background states preserves the recall of rare spans.
        margins = self.margin * np.where(is_background, 0.5, 1)
        return AveragedAdaGrad(allowed, row_count, margins, self.rate, self.caution)

    def _run_epochs(
        self, optimizer: AveragedAdaGrad, features: FeatureRows, path: Integers, bounds: Positions
    ) -> Iterator[float]:
        """Train on shuffled minibatches of sentences, and yield each epoch's objective."""
        rng = np.random.default_rng(self.seed)
        sentence_count = len(bounds) - 1
        minibatch_count = max(len(path) // _MINIBATCH_POSITIONS, _MIN_MINIBATCH_COUNT)
        minibatch_count = min(minibatch_count, sentence_count)
        epoch_count = self.max_iter * ceil(_MIN_MINIBATCH_COUNT / minibatch_count)
        # Sampling a mask costs as much as an update, so reuse one at random offsets.
        dropout_mask = rng.random((_MINIBATCH_POSITIONS * 16, features.shape[1])) < self.dropout
        for _ in track_progress("iterations", range(epoch_count), epoch_count):
            objective = 0.0
            for sentences in np.array_split(rng.permutation(sentence_count), minibatch_count):
                positions, minibatch_bounds = _gather_sentences(bounds, sentences)
                mask_rows = np.arange(len(positions)) + rng.integers(len(dropout_mask))
                minibatch = features[positions]
                minibatch[dropout_mask.take(mask_rows, 0, mode="wrap")] = 0
                objective += optimizer.train_minibatch(minibatch, path[positions], minibatch_bounds)
            yield objective


def _load_examples(data: Data) -> list[Record]:
    records = [record for record in data.records() if len(record.sequence)]
    if not records:
        raise SeqlabelError("there is nothing to train on: the data contains no sentences")
    for record in records:
        if record.path is None:
            raise SeqlabelError(
                f"{record.format_location()}: the crf trainer needs tags, or space-separated words"
            )
    return records


def _split_long_sentences(hmm: Model, path: Integers, bounds: Positions) -> Positions:
    """Return `bounds` with further boundaries between spans, if there are only a few sentences.

    Otherwise the start and end weights would overfit the first and last tags of those sentences.
    """
    if len(bounds) > _MIN_SENTENCE_COUNT:
        return bounds
    log_start = hmm.chain.log_start
    log_end = hmm.chain.log_end
    labels = hmm.label_map.state_labels[path]
    is_boundary = hmm.label_map.begins_span[path[1:]] | hmm.label_map.is_background[labels[1:]]
    is_boundary |= labels[1:] != labels[:-1]
    is_boundary &= np.isfinite(log_end[path[:-1]] + log_start[path[1:]])
    candidates = np.append(np.flatnonzero(is_boundary) + 1, len(path))
    length = max(len(path) // _MIN_SENTENCE_COUNT, _MIN_SPLIT_LENGTH)
    targets = [np.arange(start + length, end - length, length) for start, end in pairwise(bounds)]
    return np.union1d(bounds, candidates[candidates.searchsorted(np.concatenate(targets))])


def _gather_sentences(bounds: Positions, sentences: Positions) -> tuple[Positions, Positions]:
    """Return the positions of the indexed `sentences`, and their bounds once concatenated."""
    lengths = bounds[sentences + 1] - bounds[sentences]
    new_bounds = compute_bounds(lengths)
    shifts = np.repeat(bounds[sentences] - new_bounds[:-1], lengths)
    return np.arange(new_bounds[-1]) + shifts, new_bounds


def _normalize_potentials(hmm: ModelT, emission: LinearEmission, potentials: Floats) -> ModelT:
    """Return the HMM with the same posteriors as the CRF with these transition `potentials`.

    Each row is divided by its sum. That factor moves into the state's emission bias, and the end
    weight cancels it at the last position.
    """
    start = potentials[-1, :-1]
    transitions = potentials[:-1, :-1]
    row_sums = np.maximum(transitions.sum(1), 1e-30)
    end = potentials[:-1, -1] / row_sums
    return hmm.replace(
        start=start / start.sum(),
        transitions=transitions / row_sums[:, None],
        end=end / end.max(),
        emission=replace(emission, bias=np.log(row_sums)),
    )
