"""Training data, which a trainer reads once in each iteration."""

from collections.abc import Callable, Iterable, Iterator
from copy import copy
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqlabel.data.batch import Batch
from seqlabel.data.record import Record, as_record
from seqlabel.data.record_streams import group_records
from seqlabel.data.span import Span
from seqlabel.engine.counts import Counts
from seqlabel.errors import SeqlabelError, located
from seqlabel.inference.encoding import (
    constrain_by_indices,
    contains_records,
    encode_records,
    encode_sequences,
    generate_segments,
)
from seqlabel.inference.model import Model
from seqlabel.inference.pipeline import MapFunction
from seqlabel.registry.options import get_options, is_plugin, map_nested

_SAMPLE_SIZE = 100_000
_EXPECTED_LIST = "expected a list of sequences; for one, write [x]"


class Data:
    """Training data that can be read many times. Up to 128 MB of it is cached, encoded.

    Args:
        records: Returns the records, from the first, each time it is called.
        map_function: Applies a function to each batch. It may run on other machines.
    """

    _max_cached_bytes: float = 128 << 20

    def __init__(
        self, records: Callable[[], Iterable[Record]], map_function: MapFunction = map
    ) -> None:
        self.records = records
        self.map_function = map_function
        self._cache_key: object = None
        self._cached_batches: list[Batch] | None = None
        self._cached_sample: NDArray[Any] | None = None

    @staticmethod
    def from_sequences(
        sequences: "Iterable[Any] | Data", labels: Iterable[Any] | None = None
    ) -> "Data":
        """Return the data for the arguments of `HMM.fit`, with nothing cached."""
        if isinstance(sequences, Data):
            if labels is not None:
                raise SeqlabelError("with Data, give the labels as each record's `known` spans")
            data = copy(sequences)  # its records may have changed since the last fit
            data._cache_key = None
            return data
        items: Any = sequences if isinstance(sequences, list | np.ndarray) else list(sequences)
        if isinstance(sequences, str) or (len(items) and isinstance(items[0], Real)):
            raise SeqlabelError(_EXPECTED_LIST)
        if labels is not None:
            entries = _validate_label_entries(labels, len(items))
            if any(map(_is_span_list, entries)):
                items = list(map(_attach_spans, items, entries))
                entries = [None if _is_span_list(entry) else entry for entry in entries]
            if any(entry is not None for entry in entries):
                return _InMemoryData(items, entries)
        if contains_records(items):
            return Data(lambda: map(as_record, items))
        return _InMemoryData(items, None)

    def _validate_cache(self, model: Model) -> None:
        """Drop the cache unless `model` encodes and constrains the records as the cached one did."""
        labels = model.states, model.labels, model.background
        key = _get_encoding_key("", model.emission), labels, model.spans.split_at_gaps, self.records
        if key != self._cache_key:
            self._cache_key = key
            self._cached_batches = None
            self._cached_sample = None

    def _encode_groups(self, model: Model) -> Iterable[Batch]:
        groups = group_records(map(as_record, self.records()))
        return (encode_records(model, group) for group in groups)

    def iterate_batches(self, model: Model) -> Iterator[Batch]:
        """Yield the data encoded for `model`, split at gaps and constrained by its labels."""
        self._validate_cache(model)
        if self._cached_batches is not None:
            yield from self._cached_batches
            return
        key = self._cache_key
        batches = []
        byte_count = 0
        is_empty = True
        for group in self._encode_groups(model):
            byte_count += group.observations.nbytes + group.bounds.nbytes
            for segments in generate_segments(model.emission, group, model.spans.split_at_gaps):
                batches.append(segments.batch)
                if byte_count > self._max_cached_bytes:
                    batches.clear()
                is_empty = False
                yield segments.batch
        if is_empty:
            raise SeqlabelError("there is nothing to train on: the data holds no observations")
        if byte_count <= self._max_cached_bytes and self._cache_key is key:
            self._cached_batches = batches

    def draw_sample(self, model: Model) -> NDArray[Any]:
        """Return up to about 100,000 numeric observations, drawn uniformly with a fixed seed.

        The rows that hold each column's minimum and maximum are always among them.
        """
        self._validate_cache(model)
        if self._cached_sample is None:
            random = np.random.default_rng(0)
            reservoir: tuple[NDArray[Any], NDArray[Any]] | None = None
            for batch in self.iterate_batches(model):
                part = _select_sample(batch.observations, random.random(len(batch)))
                if reservoir:
                    part = _select_sample(*map(np.concatenate, zip(reservoir, part, strict=True)))
                reservoir = part
            assert reservoir
            self._cached_sample = reservoir[0]
        return self._cached_sample

    def counts(self, model: Model, labelled: bool = True) -> Counts:
        """Return the expected counts under `model`: given the labels, or else ignoring them."""
        return self.sum_counts(model, _count_labelled if labelled else _count_unlabelled)

    def sum_counts(self, model: Model, count_batch: Callable[[Model, Batch], Counts]) -> Counts:
        """Return the sum of `count_batch` over all batches. It must be picklable, to reach a worker."""
        return Counts.add_all(
            self.map_function(partial(count_batch, model), self.iterate_batches(model))
        )


class _InMemoryData(Data):
    """Sequences that form one batch, perhaps with labels by position. No record is made for each."""

    _max_cached_bytes = np.inf

    def __init__(self, sequences: Any, labels: list[Any] | None) -> None:
        super().__init__(lambda: map(as_record, sequences))
        self._sequences = sequences
        self._labels = labels

    def _encode_groups(self, model: Model) -> Iterable[Batch]:
        batch = encode_sequences(model, self._sequences)
        reject_single_sequence(self._sequences, batch)
        if self._labels is None or not len(batch):
            return [batch]
        indices = []
        for number, (labels, length) in enumerate(
            zip(self._labels, np.diff(batch.bounds), strict=True), 1
        ):
            with located(f"sequence {number}"):
                indices.append(model.label_map.encode_labels(labels, length))
        constraints = constrain_by_indices(indices, model.label_map.state_masks)
        return [replace(batch, constraints=constraints.intersect_with(batch.constraints))]


def _count_labelled(model: Model, batch: Batch) -> Counts:
    return model.trellis(batch).counts()


def _count_unlabelled(model: Model, batch: Batch) -> Counts:
    return model.trellis(replace(batch, constraints=None)).counts()


def _is_array_or_plugin(value: Any) -> bool:
    return isinstance(value, np.ndarray) or is_plugin(value)


def _get_encoding_key(path: str, value: Any) -> Any:
    """Return all that an emission's `encode` may depend on: everything but the trained values."""
    if isinstance(value, np.ndarray):
        return value.shape
    options = {
        name: getattr(value, name) for name in (*get_options(type(value)), *value.runtime_options)
    }
    return type(value), map_nested(options, _is_array_or_plugin, _get_encoding_key)


def _select_sample(rows: NDArray[Any], keys: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Keep the rows with the lowest random keys, and those with a column's extreme value."""
    if len(rows) <= _SAMPLE_SIZE:
        return rows, keys
    is_kept = keys < np.partition(keys, _SAMPLE_SIZE)[_SAMPLE_SIZE]
    for column in rows.reshape(len(rows), -1).T:
        for extreme in np.fmin.reduce(column), np.fmax.reduce(column):
            is_kept[np.argmax(column == extreme)] = True
    return rows[is_kept], keys[is_kept]


def _validate_label_entries(labels: Iterable[Any], sequence_count: int) -> list[Any]:
    entries = list(labels)
    if not all(entry is None or np.iterable(entry) for entry in entries):
        raise SeqlabelError(
            "labels needs a list for each sequence; for concatenated sequences and their lengths, "
            "write np.split(x, np.cumsum(lengths)[:-1])"
        )
    if len(entries) != sequence_count:
        raise SeqlabelError(
            f"there are {len(entries)} lists of labels for {sequence_count} sequences"
        )
    return [entry if isinstance(entry, np.ndarray | None) else list(entry) for entry in entries]


def _is_span_list(entry: Any) -> bool:
    return entry is not None and (len(entry) == 0 or isinstance(entry[0], Span))


def _attach_spans(sequence: Any, entry: Any) -> Any:
    """If `entry` holds spans, return the sequence as a record that is background outside them."""
    if not _is_span_list(entry):
        return sequence
    record = as_record(sequence)
    return replace(record, known=[*(record.known or ()), *entry], is_fully_labelled=True)


def reject_single_sequence(sequences: Any, batch: Batch) -> None:
    """Raise SeqlabelError if `sequences` may be the rows of one sequence, and not many short ones."""
    if len(batch) == len(batch.bounds) - 1 > 1 and np.diff(batch.bounds).all():
        raise SeqlabelError(f"{_EXPECTED_LIST}. Each of these has only one observation")
    if isinstance(sequences, np.ndarray) and sequences.ndim == batch.observations.ndim > 1:
        raise SeqlabelError(f"{_EXPECTED_LIST}, and for one in each row, list(x)")
