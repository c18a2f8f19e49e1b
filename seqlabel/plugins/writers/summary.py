"""A table with a row for each record and label."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np

from seqlabel import Result, Writer
from seqlabel.toolkit import Positions, row


def _count_new_positions(groups: Positions, starts: Positions, ends: Positions) -> Positions:
    """Return, for each span, how many positions no earlier-starting span of its group covers."""
    order = np.lexsort((starts, groups))
    # Offset each group past the previous one, so that one running maximum serves all groups.
    group_ranks = np.unique(groups, return_inverse=True)[1][order]
    offsets = group_ranks * int(ends.max(initial=0))
    covered_ends = np.maximum.accumulate(np.append(0, ends[order] + offsets))
    counts = np.empty_like(ends)
    counts[order] = covered_ends[1:] - np.maximum(covered_ends[:-1], starts[order] + offsets)
    return counts


@dataclass(frozen=True)
class SummaryWriter(Writer):
    """For each record and label: the span count, and the count and fraction of covered positions."""

    endings = (".tsv",)

    def write(self, results: Iterable[Result], stream: BinaryIO) -> None:
        stream.write(row("record", "length", "label", "spans", "positions", "share"))
        for result in results:
            stream.writelines(_format_rows(result))


def _format_rows(result: Result) -> Iterator[bytes]:
    names = result.labels.names
    spans, record_bounds = result.spans
    record_indices = np.repeat(np.arange(len(result.records)), np.diff(record_bounds))
    span_counts = np.zeros((len(result.records), len(names)), np.int64)
    np.add.at(span_counts, (record_indices, spans.labels), 1)
    groups = record_indices * len(names) + spans.labels
    new_position_counts = _count_new_positions(groups, spans.starts, spans.ends)
    position_counts = np.zeros_like(span_counts)
    np.add.at(position_counts, (record_indices, spans.labels), new_position_counts)
    foreground_labels = np.flatnonzero(~result.labels.is_background).tolist()
    for record, counts, coverage in zip(
        result.records, span_counts.tolist(), position_counts.tolist(), strict=True
    ):
        length = record.end - record.start
        for label in foreground_labels:
            fraction = round(coverage[label] / max(length, 1), 6)
            yield row(record.id, length, names[label], counts[label], coverage[label], fraction)
