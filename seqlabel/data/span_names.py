"""Distinguish names that identify individual spans from names that may be classes.

Only the listed forms are identifiers. Every other name may be a class, and is never renamed.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import groupby

from seqlabel.data.span import Span

# No name, or the CpG count that UCSC's island track has in the name column.
_PLACEHOLDER = re.compile(r"|CpG:[ _]?\d*")
# Ensembl, RefSeq and UCSC accessions, which repeat on each exon of a transcript.
_ACCESSION = re.compile(r"(ENS[A-Z]*[GTPE]\d+|[NX][MRP]_\d+|[AWY]P_\d+|uc\d{3}[a-z]{3})([._]\S+)?")
_SERIAL_NAME = re.compile(r"(?i)(\S*[_.-])?(peak|gene|transcript|orf)[_.-]?\d+[a-z]?")
_LOCUS_TAG = re.compile(r"[A-Za-z][\w.-]*\d{4}[A-Za-z]?(\.\d+)?")
_SHORT_LOCUS_TAG = re.compile(r"[A-Za-z]{2}[\w.-]*\d{2}[A-Za-z]?(-[A-Z])?")
_MIN_SHORT_LOCUS_TAG_COUNT = 50
# Accessions of families and motifs have the form of a locus tag, but denote classes.
_CLASS_ACCESSION = re.compile(
    r"(?i)(PF|RF|DF|DR|IPR|COG|KOG|OG|K|KO|MA|PS|SM|TIGR|PTHR|SSF|cd|pfam|GO|SO"
    r"|state|class|cluster|type|family|motif|label|group)[_.-]?\d+(\.\d+)?"
)


def is_placeholder(name: str) -> bool:
    """Return whether `name` carries neither a class nor an identity."""
    return bool(_PLACEHOLDER.fullmatch(name))


def get_stem(name: str) -> str:
    """Return the letters of `name` in lower case: `state` for `State_7`."""
    return re.sub(r"[\d\W_]", "", name).casefold()


def find_identifiers(spans: Sequence[Span], labels: Collection[str]) -> set[str]:
    """Find the names that are certainly not classes.

    Args:
        spans: All spans of one file, in the file's order within each record.
        labels: The names in use elsewhere: a model's labels, or the other file's names.

    Returns:
        The placeholders among the names. The other names are included too if all of them are
        gene or peak identifiers, and none is in `labels`.
    """
    names = {span.label for span in spans}
    placeholders = set(filter(is_placeholder, names))
    named_spans = [span for span in spans if span.label not in placeholders]
    if (names - placeholders).isdisjoint(labels) and _are_identifiers(named_spans):
        return names
    return placeholders


def _are_identifiers(spans: Sequence[Span]) -> bool:
    """Return whether every span's name has the form and the frequency of an identifier."""
    span_counts = Counter(span.label for span in spans)
    is_stranded = all(span.strand for span in spans)
    run_count = sum(1 for _ in groupby((span.label, span.strand) for span in spans))
    # The blocks of one BED12 transcript are consecutive spans with the same name and strand.
    is_unique = len(span_counts) == len(spans) or (
        is_stranded and 1 < run_count == len(span_counts)
    )
    forms = [_ACCESSION]
    if is_unique:
        forms += [_SERIAL_NAME, _LOCUS_TAG]
        if is_stranded and len(span_counts) >= _MIN_SHORT_LOCUS_TAG_COUNT:
            forms.append(_SHORT_LOCUS_TAG)
    return all(
        any(form.fullmatch(name) for form in forms) and not _CLASS_ACCESSION.fullmatch(name)
        for name in span_counts
    )


def is_same_series(names: Collection[str], label: str) -> bool:
    """Return whether `label` is numbered, and one of `names` differs only in number or case."""
    return any(map(str.isdigit, label)) and get_stem(label) in map(get_stem, names)
