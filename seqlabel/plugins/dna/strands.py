"""The reverse strand of DNA."""

from dataclasses import replace

from seqlabel import Record, Span

_BASES = b"ACGTURYKMBVDH"
_COMPLEMENTS = b"TGCAAYRMKVBHD"
_COMPLEMENT_TABLE = bytes.maketrans(_BASES + _BASES.lower(), _COMPLEMENTS + _COMPLEMENTS.lower())
_OPPOSITE_STRANDS = {"+": "-", "-": "+", None: None}


def reverse_complement(letters: bytes) -> bytes:
    """Return the reverse complement of IUPAC letters, in their own case."""
    return letters.translate(_COMPLEMENT_TABLE)[::-1]


def extract_letters(record: Record, span: Span) -> bytes:
    """Return the letters of `span`, as read on its own strand."""
    letters = bytes(record.sequence[span.start - record.start : span.end - record.start])
    if span.end - span.start > len(letters):  # it crosses the origin
        letters += record.sequence[: span.end - record.end]
    return reverse_complement(letters) if span.strand == "-" else letters


def reverse_record(record: Record) -> Record:
    """Return the reverse complement of `record`, with its spans mirrored."""
    mirror = record.start + record.end

    def mirror_span(span: Span) -> Span:
        return Span(
            mirror - span.end, mirror - span.start, span.label, _OPPOSITE_STRANDS[span.strand]
        )

    return replace(
        record,
        id=f"{record.id}, reversed",
        sequence=reverse_complement(record.sequence),
        known=record.known and list(map(mirror_span, record.known)),
        forbidden=list(map(mirror_span, record.forbidden)),
    )
