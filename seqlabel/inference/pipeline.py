"""The labelling pipeline. A record flows one way:

reader -> encoding -> engine and decoder -> span rules -> `Result` -> writer
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from seqlabel.data.arrays import expand_intervals, find_interval_index
from seqlabel.data.batch import Batch
from seqlabel.data.coordinates import convert_to_positions
from seqlabel.data.record import Record
from seqlabel.data.record_streams import group_records
from seqlabel.data.result import Output, PosteriorBlock, RecordSpans, Result, StatePath
from seqlabel.data.span import Spans
from seqlabel.inference.circular import fold_spans, unroll_record
from seqlabel.inference.decoder import Decoder, decode_path, decode_spans
from seqlabel.inference.encoding import Segments, encode_records, generate_segments
from seqlabel.inference.model import Model
from seqlabel.threads import map_parallel

MapFunction = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]
"""A function like `map`, which may run on other machines. Its results are in order."""


@dataclass(frozen=True)
class Pipeline:
    """Labels records with one model and one decoder."""

    hmm: Model
    decoder: Decoder
    outputs: tuple[Output, ...] = ("spans",)
    """The parts of each `Result` to compute, such as a writer's `requires`."""

    def label_records(
        self, records: Iterable[Record], map_function: MapFunction = map
    ) -> Iterator[Result]:
        """Yield a result for each group of `records`, as they are read.

        `map_function` computes the spans. Paths and posteriors are too large to transfer, so they
        are always computed in this process.
        """
        # No loop variable refers to a group, or it would stay in memory while the next is read.
        groups = group_records(records)
        if "spans" not in self.outputs:
            return map(self.label_group, groups)
        pending: deque[list[Record]] = deque()

        def enqueue_group(group: list[Record]) -> list[Record]:
            pending.append(group)
            return group

        all_spans = map_function(self.find_spans, map(enqueue_group, groups))
        return (self.label_group(pending.popleft(), spans) for spans in all_spans)

    def label_group(self, records: Sequence[Record], spans: RecordSpans | None = None) -> Result:
        """Return the result for one group of records, whose `spans` may be known already."""
        outputs: dict[Output, Any] = {}
        if "spans" in self.outputs:
            outputs["spans"] = spans or self.find_spans(records)
        if "path" in self.outputs:
            outputs["path"] = self._find_path(records)
        if "posteriors" in self.outputs:
            outputs["posteriors"] = self._generate_posteriors(records)
        return Result(self.hmm, self.hmm.label_map, records, outputs)

    def _encode_group(self, records: Sequence[Record]) -> tuple[Batch, Iterator[Segments]]:
        batch = encode_records(self.hmm, records)
        return batch, generate_segments(self.hmm.emission, batch, self.hmm.spans.split_at_gaps)

    def find_spans(self, records: Sequence[Record]) -> RecordSpans:
        """Decode a group of records, apply the span rules, and convert to each record's coordinates."""
        get_wrap_length = self.decoder.get_wrap_length
        if not get_wrap_length(True):
            return self._find_linear_spans(records)
        wrap_lengths = [
            0
            if record.is_region
            else min(get_wrap_length(record.is_circular), len(record.sequence))
            for record in records
        ]
        unrolled = self._find_linear_spans(list(map(unroll_record, records, wrap_lengths)))
        return fold_spans(unrolled, records, wrap_lengths)

    def _find_linear_spans(self, records: Sequence[Record]) -> RecordSpans:
        batch, all_segments = self._encode_group(records)
        spans = Spans.concatenate([self._decode_segments(segments) for segments in all_segments])
        record_indices = find_interval_index(batch.bounds, spans.starts)
        indices = np.array([spans.starts, spans.ends]) - batch.bounds[record_indices]
        coordinates = [record.coordinates for record in records]
        starts, ends = convert_to_positions(coordinates, record_indices, indices)
        bounds = record_indices.searchsorted(np.arange(len(batch.bounds)))
        return RecordSpans(Spans(starts, ends, spans.labels, spans.columns), bounds)

    def _decode_segments(self, segments: Segments) -> Spans:
        hmm = self.hmm
        spans = decode_spans(self.decoder, hmm, segments.batch)
        reported: Spans = hmm.spans.apply_to(spans, segments.batch, hmm.label_map, hmm.trellis)
        return reported.shift_by(segments.get_parent_offsets(reported.starts))

    def _find_path(self, records: Sequence[Record]) -> StatePath:
        batch, all_segments = self._encode_group(records)
        path = np.full(len(batch), -1, np.int32)
        for segments in all_segments:
            states = decode_path(self.decoder, self.hmm, segments.batch)
            if len(states) == len(batch):
                return StatePath(batch.observations, states.astype(np.int32, copy=False))
            ends = segments.parent_starts + np.diff(segments.batch.bounds)
            path[expand_intervals(segments.parent_starts, ends)] = states
        return StatePath(batch.observations, path)

    def _generate_posteriors(self, records: Sequence[Record]) -> Iterator[PosteriorBlock]:
        """Yield label posteriors a block at a time, so that memory does not grow with the length."""
        batch, all_segments = self._encode_group(records)
        sum_posteriors = self.hmm.label_map.sum_posteriors
        for segments in all_segments:
            trellis = self.hmm.trellis(segments.batch)
            blocks, compute_block = trellis.plan_posteriors(
                lambda rows: sum_posteriors(rows).copy()
            )
            for block, posteriors in zip(blocks, map_parallel(compute_block, blocks), strict=True):
                bounds = segments.batch.get_block(block.start, block.stop).bounds
                bounds = np.unique(bounds.clip(block.start, block.stop))
                starts = bounds[:-1] + segments.get_parent_offsets(bounds[:-1])
                record_indices = find_interval_index(batch.bounds, starts)
                parts = np.split(posteriors, bounds[1:-1] - block.start)
                for index, start, rows in zip(record_indices, starts, parts, strict=True):
                    yield PosteriorBlock(records[index], int(start - batch.bounds[index]), rows)
