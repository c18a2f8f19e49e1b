"""Circular records: decoded with their ends repeated, so that a span can cross the origin."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from seqlabel.data.record import Record
from seqlabel.data.result import RecordSpans
from seqlabel.data.span import Span, clip_spans


def unroll_record(record: Record, wrap_length: int) -> Record:
    """Return `record` with `wrap_length` letters of each end, at most all, added beyond the other."""
    if not wrap_length:
        return record
    sequence = record.sequence
    length = len(sequence)
    record.validate_spans(length)

    def unroll_spans(spans: Sequence[Span]) -> list[Span]:
        copies = (
            replace(span, start=span.start + shift, end=span.end + shift)
            for shift in (wrap_length - length, wrap_length, wrap_length + length)
            for span in spans
        )
        return clip_spans(copies, 0, length + 2 * wrap_length)

    return replace(
        record,
        sequence=sequence[-wrap_length:] + sequence + sequence[:wrap_length],
        known=record.known and unroll_spans(record.known),
        forbidden=unroll_spans(record.forbidden),
    )


def fold_spans(
    unrolled: RecordSpans, records: Sequence[Record], wrap_lengths: Sequence[int]
) -> RecordSpans:
    """Keep the spans that start inside each original record. Their ends may exceed its length."""
    indices = np.repeat(np.arange(len(records)), np.diff(unrolled.bounds))
    shifts = np.array(wrap_lengths)[indices]
    lengths = np.array([len(record.sequence) for record in records])[indices]
    spans = unrolled.spans.shift_by(-shifts)
    is_kept = (
        (spans.starts >= 0) & (spans.starts < lengths) & (spans.ends - spans.starts <= lengths)
    )
    is_kept |= shifts == 0
    return RecordSpans(spans[is_kept], indices[is_kept].searchsorted(np.arange(len(records) + 1)))
