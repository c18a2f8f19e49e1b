"""Span rules: how a decoder's spans are merged, filtered and measured before they are reported."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Annotated

import numpy as np
from msgspec import Meta

from seqlabel.data.arrays import Floats, Positions, find_interval_index
from seqlabel.data.batch import Batch
from seqlabel.data.span import Spans
from seqlabel.engine.trellis import Trellis
from seqlabel.kernels.labels import sum_span_posteriors
from seqlabel.model.label_map import LabelMap
from seqlabel.registry.manager import get_registry


@dataclass(frozen=True)
class SpanRules:
    """The rules, which apply in this order to the spans that are not background."""

    split_at_gaps: bool = True
    """Label the intervals between the emission's gaps as separate sequences."""
    merge_gap: Annotated[int, Meta(ge=0)] = 0
    """Merge adjacent spans of one label that are fewer positions apart than this, except genes."""
    min_length: Annotated[int, Meta(ge=0)] = 0
    """Drop shorter spans."""
    min_confidence: Annotated[float, Meta(ge=0, le=1)] = 0.0
    """Drop spans whose mean posterior is lower."""
    confidence: bool = False
    """Report each span's mean posterior, even with no minimum."""
    measures: list[str] = field(default_factory=list)
    """The names of the measures to report for each span."""
    ids: bool = False
    """Give each span the id RECORD_N, where N counts a record's spans from 1."""

    def __post_init__(self) -> None:
        for name in self.measures:
            get_registry().find_entry("measure", name)

    def apply_to(
        self,
        spans: Spans,
        batch: Batch,
        label_map: LabelMap,
        make_trellis: Callable[[Batch], Trellis],
    ) -> Spans:
        """Return the spans to report.

        Args:
            spans: A decoder's spans, in the positions of `batch`.
            batch: The observations that were decoded.
            label_map: The model's labels.
            make_trellis: The model's `trellis`, which is called only if confidences are needed.
        """
        is_background = label_map.is_background[spans.labels]
        if is_background.any():
            spans = spans[~is_background]
        if self.merge_gap and len(spans) and "phase" not in spans.columns:
            spans = _merge_spans(spans, self.merge_gap, batch.bounds)
        if self.min_length:
            spans = spans[spans.ends - spans.starts >= self.min_length]
        if (self.confidence or self.min_confidence) and "confidence" not in spans.columns:
            values = (
                _compute_confidences(spans, label_map, make_trellis(batch))
                if len(spans)
                else np.empty(0)
            )
            spans = spans.with_columns(confidence=values)
        if self.min_confidence:
            spans = spans[spans.columns["confidence"] >= self.min_confidence]
        for name in self.measures:
            measure = get_registry().find_entry("measure", name).load()
            spans = spans.with_columns(
                **{name: measure(batch.observations, spans.starts, spans.ends)}
            )
        return spans


def _merge_spans(spans: Spans, merge_gap: int, bounds: Positions) -> Spans:
    """Merge neighbours that have the same sequence, label and values, and are close enough."""
    distances = spans.starts[1:] - spans.ends[:-1]
    sequences = find_interval_index(bounds, spans.starts)
    is_merged = (distances >= 0) & (distances < merge_gap)
    is_merged &= (np.diff(spans.labels) == 0) & (np.diff(sequences) == 0)
    for name, column in spans.columns.items():
        if name != "confidence":
            is_merged &= column[1:] == column[:-1]
    merged = replace(
        spans[np.append(True, ~is_merged)], ends=spans.ends[np.append(~is_merged, True)]
    )
    if "confidence" in merged.columns and is_merged.any():
        del merged.columns["confidence"]  # it is computed again for the longer spans
    return merged


def _compute_confidences(spans: Spans, label_map: LabelMap, trellis: Trellis) -> Floats:
    """Return the mean posterior of each span's label."""
    order = np.argsort(spans.starts, kind="stable")
    starts = spans.starts[order]
    ends = spans.ends[order]
    labels = spans.labels[order].astype(np.int32)
    running_ends = np.maximum.accumulate(ends)  # sorted, even where spans overlap

    def sum_block(block: range, posteriors: Floats) -> tuple[slice, Floats]:
        rows = slice(
            running_ends.searchsorted(block.start, "right"), starts.searchsorted(block.stop)
        )
        local_starts = starts[rows] - block.start
        local_ends = ends[rows] - block.start
        return rows, sum_span_posteriors(
            posteriors, label_map.state_labels, local_starts, local_ends, labels[rows]
        )

    sums = np.zeros(len(spans))
    for rows, block_sums in trellis.posteriors(sum_block):
        sums[order[rows]] += block_sums
    return np.minimum(sums / (spans.ends - spans.starts), 1)
