"""Conversion of spans to Biopython's objects."""

from typing import Any

from seqlabel.data.span import Span, split_at_origin
from seqlabel.io.tables import format_value


def to_seq_feature(span: Span, sequence_length: int) -> Any:
    """Return `span` as a SeqFeature, with its id, its values and its confidence as qualifiers.

    A span that ends beyond `sequence_length` crosses the origin, and gets a compound location.
    """
    from Bio.SeqFeature import AfterPosition, BeforePosition, SeqFeature, SimpleLocation

    values = span.values | ({} if span.confidence is None else {"confidence": span.confidence})
    if span.id:
        values["locus_tag"] = span.id
    parts = [
        SimpleLocation(
            BeforePosition(part.start) if part.is_partial_start else part.start,
            AfterPosition(part.end) if part.is_partial_end else part.end,
            {"+": 1, "-": -1}.get(span.strand or ""),
        )
        for part in split_at_origin([span], sequence_length)
    ]
    location = sum(parts[::-1] if span.strand == "-" else parts)
    qualifiers = {name: [format_value(value)] for name, value in values.items()}
    return SeqFeature(location, span.label, qualifiers=qualifiers)
