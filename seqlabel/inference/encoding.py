"""From records to the batches that the engine takes: encoded, constrained, and split at gaps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from seqlabel.data.arrays import Booleans, Integers, Positions, find_interval_index
from seqlabel.data.batch import Batch
from seqlabel.data.constraints import StateConstraints
from seqlabel.data.coordinates import Coordinates
from seqlabel.data.record import Record, as_record, is_record
from seqlabel.data.span import Span
from seqlabel.errors import SeqlabelError, unknown
from seqlabel.model.emission import Emission
from seqlabel.model.label_map import LabelMap
from seqlabel.model.parameters import Parameters

_LONG_SEGMENT_LENGTH = 1 << 20
"""A segment of this length gets a batch of its own, which avoids copying it."""


@dataclass(frozen=True)
class Segments:
    """Some intervals of a parent batch, as a batch in which each is a sequence."""

    batch: Batch
    parent_starts: Positions
    """Where each sequence starts in the parent batch."""

    def get_parent_offsets(self, positions: Positions) -> Positions:
        """Return what to add to each position of `batch` to get its position in the parent."""
        starts = self.batch.bounds[:-1]
        return np.asarray((self.parent_starts - starts)[find_interval_index(starts, positions)])


def contains_records(sequences: Any) -> bool:
    """Return whether any item of a list or an array is a record. One item of each type is tested."""
    if isinstance(sequences, np.ndarray) and sequences.dtype != object:
        return False
    if len(sequences) == 1:
        return is_record(sequences[0])
    return any(map(is_record, dict(zip(map(type, sequences), sequences, strict=True)).values()))


def encode_sequences(model: Parameters, sequences: Any) -> Batch:
    """Encode a list or an array of bare sequences, of records, or of both."""
    if contains_records(sequences):
        return encode_records(model, list(map(as_record, sequences)))
    return Batch.from_sequences(model.emission.encode, sequences)


def encode_records(model: Parameters, records: Sequence[Record]) -> Batch:
    """Return a batch with one sequence for each record, under all of the records' constraints."""
    # Only what error messages need is kept, so that the batch does not keep the records alive.
    origins = [(record.source, record.id, record.coordinates, record.line) for record in records]
    sequences = [record.sequence for record in records]
    batch = Batch.from_sequences(
        model.emission.encode, sequences, partial(_format_location, origins)
    )
    constraints = _constrain_by_spans(model.label_map, records, batch.bounds)
    if len(batch) and any(record.path is not None for record in records):
        constraints = _constrain_by_paths(model.states, records, batch.bounds).intersect_with(
            constraints
        )
    return replace(batch, constraints=constraints)


def _format_location(
    origins: list[tuple[str, str, Coordinates, int]], record_index: int, index: int
) -> str:
    source, record_id, coordinates, line = origins[record_index]
    return Record(record_id, (), source=source, coordinates=coordinates, line=line).format_location(
        index
    )


def constrain_by_indices(indices: Sequence[Integers], masks: Booleans) -> StateConstraints:
    """Allow `masks[index]` at each position of each sequence; an index of -1 allows all states."""
    mask_indices = np.concatenate(indices, dtype=np.int16, casting="unsafe")
    mask_indices += 1
    return StateConstraints(None, mask_indices, np.vstack([np.ones_like(masks[0]), masks]))


def _constrain_by_paths(
    states: Sequence[str], records: Sequence[Record], bounds: Positions
) -> StateConstraints:
    lookup = {None: -1} | {state: index for index, state in enumerate(states)}
    names: list[str | None] = []
    for record, length in zip(records, np.diff(bounds).tolist(), strict=True):
        if record.path is not None and len(record.path) != length:
            raise SeqlabelError(f"a path has {len(record.path)} states for {length} observations")
        names += [None] * length if record.path is None else record.path
    if unknown_names := set(names) - lookup.keys():
        raise unknown("state", unknown_names.pop(), states)
    indices = np.fromiter(map(lookup.__getitem__, names), np.int16, len(names))
    return constrain_by_indices([indices], np.eye(len(states), dtype=np.bool_))


def _constrain_by_spans(
    label_map: LabelMap, records: Sequence[Record], bounds: Positions
) -> StateConstraints | None:
    """Allow a known label, or any of several that overlap; and never a forbidden one.

    Outside its known spans, a fully labelled record is background, and any other is unconstrained.
    """
    indices = [
        i for i, record in enumerate(records) if record.known is not None or record.forbidden
    ]
    if not indices:
        return None
    known: list[tuple[int, int, Span]] = []
    forbidden: list[tuple[int, int, Span]] = []
    for index in indices:
        record = records[index]
        record.validate_spans(int(bounds[index + 1] - bounds[index]))
        known += _convert_spans(record.known or (), record.coordinates, int(bounds[index]))
        forbidden += _convert_spans(record.forbidden, record.coordinates, int(bounds[index]))

    background = label_map.is_background[label_map.state_labels[:-1]]
    labelled = np.array(
        [i for i in indices if records[i].is_fully_labelled and background.any()], int
    )
    defaults = StateConstraints.from_intervals(
        bounds[labelled], bounds[labelled + 1], np.zeros_like(labelled), background[None]
    )
    defaults = replace(defaults, masks=_fill_empty_masks(defaults.masks, True))
    allowed = _cover_spans(label_map, known).combine_masks(defaults, _fill_empty_masks)
    if not forbidden:
        return allowed
    return allowed.combine_masks(
        _cover_spans(label_map, forbidden), lambda own, other: own & ~other
    )


def _fill_empty_masks(masks: Booleans, defaults: Any) -> Booleans:
    return np.where(masks.any(1, keepdims=True), masks, defaults)


def _convert_spans(
    spans: Sequence[Span], coordinates: Coordinates, record_start: int
) -> Iterator[tuple[int, int, Span]]:
    """Yield each span after its start and end in the batch."""
    for span in spans:
        start = record_start + coordinates.to_indices(span.start)
        yield start, record_start + coordinates.to_indices(span.end), span


def _cover_spans(label_map: LabelMap, spans: list[tuple[int, int, Span]]) -> StateConstraints:
    """Return the states of the labels that cover each position."""
    keys: dict[tuple[str, str | None], int] = {}
    rows = [
        (start, end, keys.setdefault((s.label, s.strand), len(keys))) for start, end, s in spans
    ]
    masks = np.zeros((len(keys), label_map.state_masks.shape[1]), np.bool_)
    for (label, strand), index in keys.items():
        masks[index] = label_map.state_masks[label_map.find_indices(label, strand)].any(0)
    starts, ends, mask_indices = np.array(rows, np.int64).reshape(-1, 3).T
    return StateConstraints.from_intervals(starts, ends, mask_indices, masks)


def preprocess_batch(emission: Emission, batch: Batch) -> Batch:
    """Return the batch after `Emission.preprocess`."""
    observations = emission.preprocess(batch.observations) if len(batch) else batch.observations
    return (
        batch if observations is batch.observations else replace(batch, observations=observations)
    )


def generate_segments(emission: Emission, batch: Batch, split_at_gaps: bool) -> Iterator[Segments]:
    """Yield the preprocessed intervals between the emission's gaps, or else the entire batch."""
    if not len(batch):
        return
    gaps = emission.find_gaps(batch.get_block(0, len(batch))) if split_at_gaps else np.empty(0)
    if not len(gaps):
        yield Segments(preprocess_batch(emission, batch), batch.bounds[:-1])
        return
    starts = np.sort(np.concatenate([batch.bounds[:-1], gaps[:, 1]]))
    ends = np.sort(np.concatenate([batch.bounds[1:], gaps[:, 0]]))
    is_nonempty = starts < ends
    starts = starts[is_nonempty]
    ends = ends[is_nonempty]
    long_indices = np.flatnonzero(ends - starts >= _LONG_SEGMENT_LENGTH)
    for first, last in pairwise(np.unique([0, *long_indices, *long_indices + 1, len(starts)])):
        selected = batch.select_intervals(starts[first:last], ends[first:last])
        yield Segments(preprocess_batch(emission, selected), starts[first:last])
