"""The phase and the translation of coding sequences."""

import re

from seqlabel import Record, SeqlabelError, Span
from seqlabel.plugins.dna.genetic_codes import translate_bases
from seqlabel.plugins.dna.strands import extract_letters

CDS_LABELS = "CDS", "SO:0000316"
_STOP_CODON = re.compile(rb"(?i)[TU](?:A[AG]|GA)")
_COMPLETE_GENE = re.compile(rb"(?i)[AGTU][TU]G(?:...)*[TU](?:A[AG]|GA)")


def get_phase(record: Record, span: Span) -> int:
    """Return the number of bases (0, 1 or 2) between the 5' end of `span` and its first codon.

    Unless the span has its own `phase`, that is inferred. Whole codons from a start codon to a stop
    codon have phase 0. A partial gene gets the frame with the fewest internal stop codons, and among
    those the one that ends in a stop codon.
    """
    if span.phase is not None:
        return span.phase
    if not isinstance(record.sequence, bytes | bytearray):
        return 0
    bases = extract_letters(record, span)
    if _COMPLETE_GENE.fullmatch(bases):
        return 0
    penalties = [0.0, 0.0, 0.0]
    for stop in _STOP_CODON.finditer(bases):
        penalties[stop.start() % 3] += -0.5 if stop.end() == len(bases) else 1
    return penalties.index(min(penalties))


def translate_span(record: Record, span: Span) -> bytes:
    """Return the amino acids of `span`, without a final stop.

    The genetic code is the span's value `transl_table`, or else the standard one. A span with a
    `phase` is a predicted gene, so its first amino acid is M unless its 5' end is partial.

    Raises:
        SeqlabelError: The span is not a CDS with a strand, or has a letter that is not a base.
    """
    try:
        if span.label not in CDS_LABELS or not span.strand:
            raise SeqlabelError(
                f"it has the label {span.stranded_label!r}, and only CDS(+) and CDS(-) can be "
                "translated to protein; write nucleotides to a .fna or .fa file"
            )
        bases = extract_letters(record, span)[get_phase(record, span) :]
        protein = translate_bases(bases, span.values.get("transl_table", 1))
    except SeqlabelError as error:
        location = f"{record.format_location()}: the span {span.start + 1}-{span.end}"
        raise SeqlabelError(f"{location} cannot be translated: {error}") from error
    if span.phase is None:
        return protein.removesuffix(b"*")
    is_partial = span.is_partial_start, span.is_partial_end
    is_partial_5, is_partial_3 = is_partial if span.strand == "+" else is_partial[::-1]
    return (protein[:1] if is_partial_5 else b"M") + protein[1 : None if is_partial_3 else -1]
