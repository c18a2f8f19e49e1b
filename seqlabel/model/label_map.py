"""The mapping from a model's states to its labels, and from state paths to spans."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from seqlabel.data.arrays import Booleans, Floats, Integers, Positions, find_interval_index
from seqlabel.data.buffers import get_buffer
from seqlabel.data.labels import LabelSet
from seqlabel.data.span import Spans
from seqlabel.errors import SeqlabelError, unknown
from seqlabel.kernels.labels import find_label_runs, sum_label_posteriors


class LabelRuns(NamedTuple):
    """The runs of one label along a block of a state path."""

    starts: Positions
    first_states: Integers


class LabelMap(LabelSet):
    """A model's labels, and the label of each state.

    Args:
        states: The state names.
        labels: The label of each state.
        background: The labels that are omitted from the output.
        begins: The states that begin a new span, even after the same label.

    Attributes:
        state_labels: Each state's label index, in shape (states + 1,). Index -1 is for a position
            with no state, and holds -1.
        begins_span: Whether each state begins a span, in the same shape.
    """

    def __init__(
        self,
        states: Sequence[str],
        labels: Sequence[str],
        background: Sequence[str],
        begins: Sequence[str],
    ) -> None:
        super().__init__(labels, background)
        if unknown_states := set(begins) - set(states):
            raise unknown("state", unknown_states.pop(), states)
        self.state_labels = np.array([*map(self._indices.__getitem__, labels), -1], np.int32)
        self.begins_span = np.append(np.isin(states, begins), False)

    @cached_property
    def state_masks(self) -> Booleans:
        """Whether each label belongs to each state, in shape (labels, states)."""
        return np.asarray(self.state_labels[:-1] == np.arange(len(self.names))[:, None])

    def sum_posteriors(self, posteriors: Floats) -> Floats:
        """Convert posteriors from shape (positions, states) to (positions, labels)."""
        if len(self.names) == posteriors.shape[1]:
            return posteriors
        return sum_label_posteriors(posteriors, self.state_labels, len(self.names))

    def find_runs(self, block: range, path: Integers) -> LabelRuns:
        """Return the label runs of `path`, which holds the states at the positions `block`."""
        path = np.ascontiguousarray(path, np.int32)
        buffer = get_buffer("runs", (len(path) + 1,), np.int64)
        starts = buffer[: find_label_runs(path, self.state_labels, self.begins_span, buffer)]
        return LabelRuns(starts + block.start, path[starts])

    def merge_runs(self, blocks: Sequence[LabelRuns], bounds: Positions) -> Spans:
        """Return the runs of all blocks as spans: merged across blocks, and split at `bounds`."""
        starts, states = map(np.concatenate, zip(*blocks, strict=True))
        labels = self.state_labels[states]
        is_new_span = self.begins_span[states]
        is_new_span[0] = True
        is_new_span[1:] |= labels[1:] != labels[:-1]
        starts = starts[is_new_span]
        labels = labels[is_new_span]

        sequence_starts = bounds[:-1][bounds[:-1] < bounds[1:]]
        runs = find_interval_index(starts, sequence_starts)
        is_split = starts[runs] != sequence_starts
        starts = np.insert(starts, runs[is_split] + 1, sequence_starts[is_split])
        labels = np.insert(labels, runs[is_split] + 1, labels[runs[is_split]])
        return Spans(starts, np.append(starts[1:], bounds[-1]), labels)

    def convert_path(self, path: Integers, bounds: Positions) -> Spans:
        """Return the spans of the state path of a batch with these `bounds`, background included."""
        return self.merge_runs([self.find_runs(range(len(path)), path)], bounds)

    def encode_labels(self, labels: Any, length: int) -> Integers:
        """Return a label index for each of `length` positions.

        `labels` holds names or indices. None and -1 are unknown, and both give -1.
        """
        if labels is None:
            return np.full(length, -1)
        if isinstance(labels, np.ndarray):
            labels = labels.ravel()
        if len(labels) != length:
            raise SeqlabelError(f"there are {len(labels)} labels for {length} observations")
        if not (isinstance(labels, np.ndarray) and labels.dtype.kind in "iu"):
            lookup = self._indices | {None: -1} | {i: i for i in range(-1, len(self.names))}
            if unknown_labels := set(labels) - lookup.keys():
                raise unknown("label", unknown_labels.pop(), self.names)
            labels = np.array([lookup[label] for label in labels], np.int32)
        if length and not -1 <= labels.min() <= labels.max() < len(self.names):
            raise SeqlabelError(f"label indices are 0 to {len(self.names) - 1}, or -1 for unknown")
        return np.asarray(labels)
