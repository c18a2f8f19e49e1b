"""Spans: intervals with one label, as objects and as columns."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import repeat
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from seqlabel.data.arrays import Integers, Positions

_COLUMN_FIELDS = {
    "confidence": None,
    "phase": None,
    "is_partial_start": False,
    "is_partial_end": False,
}
"""The fields of `Span` that a column can supply, in their order, with their defaults."""


@dataclass(slots=True)
class Span:
    """A labelled interval. Positions count from 0, and `end` is excluded.

    On a circular record, a span that crosses the origin has an `end` beyond the record's length.
    """

    start: int
    end: int
    label: str
    strand: str | None = None
    """`+`, `-` or None."""
    confidence: float | None = None
    """The label's mean posterior over the span."""
    values: dict[str, Any] = field(default_factory=dict)
    """The model's measures of the span, and any values from its decoder."""
    id: str | None = None
    """A name that is unique in the input, if the span rule `ids` is set."""
    phase: int | None = None
    """For a coding sequence, the number of bases from its 5' end to its first codon, if known."""
    is_partial_start: bool = False
    """Whether the feature continues before `start`, beyond the sequence or into a gap."""
    is_partial_end: bool = False
    """Whether it continues after `end`."""

    @property
    def stranded_label(self) -> str:
        """The label as a model spells it, such as `CDS(-)`."""
        return f"{self.label}({self.strand})" if self.strand else self.label


def clip_spans(spans: Iterable[Span], start: int, end: int) -> list[Span]:
    """Return the parts of `spans` that lie in the interval `start:end`."""
    return [
        replace(span, start=max(span.start, start), end=min(span.end, end))
        for span in spans
        if span.end > start and span.start < end
    ]


def split_at_origin(spans: list[Span], record_end: int) -> list[Span]:
    """Return `spans`, with two in place of each that crosses the origin of a circular record."""
    parts = []
    for span in spans:
        if span.end > record_end:
            parts.append(replace(span, end=record_end, is_partial_end=False))
            parts.append(replace(span, start=0, end=span.end - record_end, is_partial_start=False))
        else:
            parts.append(span)
    return parts


def split_strand(label: str) -> tuple[str, str | None]:
    """Split a model's label into its name and its strand: `CDS(-)` gives `CDS` and `-`."""
    return (label[:-3], label[-2]) if label.endswith(("(+)", "(-)")) else (label, None)


@dataclass(frozen=True)
class Spans:
    """Many spans as columns, each of shape (spans,). Indexing selects rows, as in numpy."""

    starts: Positions
    ends: Positions
    labels: Integers
    """Indices into the model's `label_map.names`."""
    columns: dict[str, NDArray[Any]] = field(default_factory=dict)
    """Fields of `Span`, such as `confidence`; any other name is an entry of its `values`."""

    @classmethod
    def concatenate(cls, parts: Sequence["Spans"]) -> "Spans":
        """Return the rows of all `parts`, which must have the same columns."""
        if len(parts) == 1:
            return parts[0]
        if not parts:
            return cls(*np.empty((3, 0), np.int64))
        return cls(
            np.concatenate([part.starts for part in parts]),
            np.concatenate([part.ends for part in parts]),
            np.concatenate([part.labels for part in parts]),
            {
                key: np.concatenate([part.columns[key] for part in parts])
                for key in parts[0].columns
            },
        )

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, rows: Any) -> Self:
        columns = {name: column[rows] for name, column in self.columns.items()}
        return type(self)(self.starts[rows], self.ends[rows], self.labels[rows], columns)

    def shift_by(self, offsets: Any) -> Self:
        """Return the spans moved by one offset, or by one for each span."""
        return type(self)(self.starts + offsets, self.ends + offsets, self.labels, self.columns)

    def with_columns(self, **columns: NDArray[Any]) -> Self:
        """Return the spans with these columns added or replaced."""
        return type(self)(self.starts, self.ends, self.labels, self.columns | columns)

    def to_objects(self, label_names: Sequence[str]) -> Iterator[Span]:
        """Return a `Span` for each row, given the names that `labels` indexes."""
        names, strands = np.array(list(map(split_strand, label_names)), object)[self.labels].T
        columns = {name: column.tolist() for name, column in self.columns.items()}
        confidences, *flags = (columns.pop(name, repeat(v)) for name, v in _COLUMN_FIELDS.items())
        rows = zip(*columns.values(), strict=True) if columns else repeat(())
        values = map(dict, map(zip, repeat(list(columns)), rows))
        bounds = self.starts.tolist(), self.ends.tolist()
        return map(
            Span,
            *bounds,
            names.tolist(),
            strands.tolist(),
            confidences,
            values,
            repeat(None),
            *flags,
        )
