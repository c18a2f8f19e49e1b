"""Records: named sequences with their coordinates and constraints, as readers yield them."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Any

from seqlabel.data.coordinates import IDENTITY, Coordinates
from seqlabel.data.span import Span, clip_spans
from seqlabel.errors import SeqlabelError


@dataclass(slots=True)
class Record:
    """One sequence. All its spans are in the positions that `coordinates` defines."""

    id: str
    sequence: Any
    """Anything that the model's emission can encode: bytes of letters, a list of words, an array."""
    description: str = ""
    source: str = ""
    """The name of the file that holds the record."""
    coordinates: Coordinates = IDENTITY
    parent_length: int | None = None
    """For a region of a longer record, that record's length; otherwise None."""
    line: int = 0
    """The first line's number from 1, in a text file whose records have no ids."""
    path: Sequence[str] | None = None
    """The required state at each observation, by name."""
    known: Sequence[Span] | None = None
    """Spans whose labels are required."""
    forbidden: Sequence[Span] = ()
    """Spans whose labels are not allowed."""
    is_fully_labelled: bool = False
    """Whether every position outside the `known` spans is background."""
    is_circular: bool = False
    """Whether the sequence's end joins its start. Only some decoders use this."""

    @property
    def start(self) -> int:
        """The position at which the first observation starts."""
        return self.coordinates.offset

    @property
    def end(self) -> int:
        """The position at which the last observation ends."""
        return int(self.coordinates.to_positions(len(self.sequence)))

    @property
    def is_region(self) -> bool:
        """Whether this is a part of a longer record."""
        return self.parent_length is not None

    @property
    def region_suffix(self) -> str:
        """What follows `id` in the name of a region, `:START-END` from 1; else the empty string."""
        return f":{self.start + 1}-{self.end}" if self.is_region else ""

    def get_full_length(self) -> int:
        """Return the length of the sequence that `id` names, even if this is only a region of it."""
        return self.end if self.parent_length is None else self.parent_length

    def format_location(self, index: int | None = None) -> str:
        """Describe the record, and its observation at `index` if given, for an error message."""
        parts = [self.source] if self.source else []
        if self.id:
            parts.append(f"record {self.id!r}")
        if self.line:
            parts.append(f"line {self.line}")
        if index is not None:
            parts.append(f"position {self.coordinates.to_positions(index) + 1}")
        return ", ".join(parts)

    def select_regions(self, intervals: Sequence[tuple[int, int]]) -> list["Record"]:
        """Return a record for each of the sorted, disjoint `intervals` that overlaps this one.

        Each has every bin that its interval overlaps, and its part of the constraints.
        """
        record_end = self.end
        regions = [
            (max(start, self.start), min(end, record_end))
            for start, end in intervals
            if start < record_end and end > self.start
        ]
        all_known = _distribute_spans(self.known or (), regions)
        all_forbidden = _distribute_spans(self.forbidden, regions)
        records = []
        for region, known, forbidden in zip(regions, all_known, all_forbidden, strict=True):
            indices, coordinates = self.coordinates.select_region(*region)
            records.append(
                replace(
                    self,
                    sequence=self.sequence[indices],
                    coordinates=coordinates,
                    parent_length=self.get_full_length(),
                    path=None if self.path is None else self.path[indices],
                    known=None if self.known is None else known,
                    forbidden=forbidden,
                )
            )
        return records

    def validate_spans(self, observation_count: int) -> None:
        """Raise SeqlabelError unless all `known` and `forbidden` spans lie inside the record."""
        end = self.coordinates.to_positions(observation_count)
        for span in *(self.known or ()), *self.forbidden:
            if not isinstance(span, Span):
                raise SeqlabelError(f"expected a Span(start, end, label), not {span!r:.40}")
            if not self.start <= span.start <= span.end <= end:
                raise SeqlabelError(
                    f"the label {span.label!r} at {span.start}-{span.end} lies outside "
                    f"{self.format_location() or 'the sequence'}, which ends at {end}"
                )


def _distribute_spans(
    spans: Sequence[Span], regions: Sequence[tuple[int, int]]
) -> list[list[Span]]:
    """Return the parts of `spans` that lie in each of the sorted, disjoint `regions`."""
    parts: list[list[Span]] = [[] for _ in regions]
    for span in spans:
        index = bisect_right(regions, span.start, key=itemgetter(1))
        while index < len(regions) and regions[index][0] < span.end:
            parts[index] += clip_spans([span], *regions[index])
            index += 1
    return parts


def is_record(x: Any) -> bool:
    """Return whether `x` is a `Record` or a Biopython SeqRecord, and not a bare sequence."""
    return isinstance(x, Record) or hasattr(x, "letter_annotations")


def as_record(x: Any) -> Record:
    """Return a `Record`, a SeqRecord or a bare sequence as a `Record`."""
    if isinstance(x, Record):
        return x
    if not is_record(x):
        return Record("", x)
    return Record(x.id, x.seq, is_circular=x.annotations.get("topology") == "circular")
