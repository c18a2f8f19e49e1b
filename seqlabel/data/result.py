"""What the pipeline hands to a writer."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqlabel.data.arrays import Floats, Positions
from seqlabel.data.labels import LabelSet
from seqlabel.data.record import Record
from seqlabel.data.span import Span, Spans
from seqlabel.errors import SeqlabelError

Output = Literal["spans", "path", "posteriors"]
"""A part of a result. The pipeline computes only the parts that are requested."""


class RecordSpans(NamedTuple):
    """The spans of a group of records, each in its own record's coordinates."""

    spans: Spans
    bounds: Positions
    """Record i has the rows `bounds[i]:bounds[i + 1]`."""


class StatePath(NamedTuple):
    """The decoder's states for a group of records, concatenated."""

    observations: NDArray[Any]
    """The encoded observations, in shape (positions, ...)."""
    states: NDArray[np.int32]
    """Shape (positions,). -1 is no state, as in a gap."""


class PosteriorBlock(NamedTuple):
    """Label posteriors for consecutive observations of one record."""

    record: Record
    start: int
    """The index of the first observation in the record."""
    posteriors: Floats
    """Shape (observations, labels)."""


@dataclass(frozen=True)
class Result:
    """A group of labelled records. Iterating yields each record with its list of `Span`s."""

    hmm: Any
    """The model, for writers that need its state names or its emission's options."""
    labels: LabelSet
    records: Sequence[Record]
    outputs: dict[Output, Any]
    """The parts that were requested; read them through the properties."""

    def _get_output(self, name: Output) -> Any:
        if name not in self.outputs:
            raise SeqlabelError(
                f"this result has no {name}; add {name!r} to the writer's `requires`"
            )
        return self.outputs[name]

    @property
    def spans(self) -> RecordSpans:
        """All spans as columns, which is faster than iterating."""
        spans: RecordSpans = self._get_output("spans")
        return spans

    @property
    def path(self) -> StatePath:
        """The decoder's state at each position."""
        path: StatePath = self._get_output("path")
        return path

    @property
    def posteriors(self) -> Iterable[PosteriorBlock]:
        """A stream of blocks in order, which can be iterated once. Gaps have none."""
        blocks: Iterable[PosteriorBlock] = self._get_output("posteriors")
        return blocks

    def __iter__(self) -> Iterator[tuple[Record, list[Span]]]:
        spans, bounds = self.spans
        objects = spans.to_objects(self.labels.names)
        for record, count in zip(self.records, np.diff(bounds).tolist(), strict=True):
            own_spans = list(islice(objects, count)) if count else []
            if own_spans and self.hmm.spans.ids:
                prefix = (record.id or "span") + record.region_suffix
                for number, span in enumerate(own_spans, 1):
                    span.id = f"{prefix}_{number}"
            yield record, own_spans
