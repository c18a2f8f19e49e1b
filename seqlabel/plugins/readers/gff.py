"""GFF3 and GTF labels."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from io import BufferedReader
from urllib.parse import unquote

from seqlabel import LabelReader, SeqlabelError, Span
from seqlabel.plugins.readers.cells import is_numeral
from seqlabel.plugins.readers.intervals import (
    is_heading,
    parse_interval,
    sample_interval_rows,
    split_interval_line,
)
from seqlabel.toolkit import located, read_lines

_MIN_CELL_COUNT = 8  # GFF2 may lack the attributes
_DIRECTIVE = re.compile(rb"(?m)^##(gff-version|sequence-region)")
_CIRCULAR = re.compile(r"(?:^|;)\s*Is_circular=true\s*(?:;|$)")
_GTF_TRANSCRIPT_ID = re.compile(r'(?:^|[;\s])transcript_id\s+"?([^";]+)')


@dataclass(frozen=True)
class GffReader(LabelReader):
    """GFF3 or GTF, with the feature's type as the label."""

    features = True

    @classmethod
    def recognises(cls, head: bytes) -> bool:
        return bool(_DIRECTIVE.search(head)) or any(
            map(is_feature, sample_interval_rows(head, _MIN_CELL_COUNT))
        )

    def read(self, stream: BufferedReader) -> Iterator[tuple[str, Span]]:
        features: list[tuple[str, Span]] = []
        circular_lengths: dict[str, int] = {}
        transcripts: defaultdict[tuple[str, str], list[Span]] = defaultdict(list)
        for record_id, span, attributes in _read_features(stream):
            features.append((record_id, span))
            if span.start == 0 and _CIRCULAR.search(attributes):
                circular_lengths[record_id] = max(span.end, circular_lengths.get(record_id, 0))
            is_coding = span.label in ("CDS", "stop_codon")
            if is_coding and (match := _GTF_TRANSCRIPT_ID.search(attributes)):
                transcripts[record_id, match[1]].append(span)
        for (record_id, _), spans in transcripts.items():
            features += [(record_id, span) for span in _include_stop_codon(spans)]
        for record_id, span in features:
            for part in _split_at_origin(span, circular_lengths.get(record_id)):
                yield record_id, part


def _read_features(stream: BufferedReader) -> Iterator[tuple[str, Span, str]]:
    """Yield the record id, the span and the attribute column of each feature line."""
    has_features = False
    first_title_line = 0
    for line_number, line in read_lines(stream):
        if line.startswith(("##FASTA", ">")):
            break
        with located(f"line {line_number}"):
            if line.startswith("#") or not (row := split_interval_line(line, _MIN_CELL_COUNT)):
                continue
            if not has_features and is_heading(row[3:5]):
                first_title_line = first_title_line or line_number
                continue
            record_id, span = _parse_feature(row)
        has_features = True
        yield record_id, span, " ".join(row[_MIN_CELL_COUNT:])
    if first_title_line and not has_features:
        raise SeqlabelError(f"line {first_title_line}: expected GFF's nine columns")


def _include_stop_codon(spans: list[Span]) -> list[Span]:
    """Extend a GTF transcript's CDS over its stop codon, which GFF3 and GenBank include.

    Args:
        spans: The transcript's `CDS` and `stop_codon` spans. A `CDS` is modified in place.

    Returns:
        A new `CDS` span for each part of the stop codon that follows an intron.
    """
    coding_spans = [span for span in spans if span.label == "CDS"]
    new_spans = []
    for codon in (span for span in spans if span.label == "stop_codon"):
        adjacent = [
            span for span in coding_spans if span.start <= codon.end and codon.start <= span.end
        ]
        for span in adjacent:
            span.start = min(span.start, codon.start)
            span.end = max(span.end, codon.end)
        if coding_spans and not adjacent:
            new_spans.append(replace(codon, label="CDS"))
    return new_spans


def is_feature(row: list[str]) -> bool:
    """Return whether `row` has a type, coordinates, a strand and a phase in GFF's columns."""
    if len(row) < _MIN_CELL_COUNT:
        return False
    _, _, feature_type, start, end, _, strand, phase, *_ = row
    has_strand = strand in ("+", "-", ".", "?", "*", "")
    has_phase = phase.removesuffix(".0") in ("0", "1", "2", ".", "", "NA")
    has_coordinates = is_numeral(start) and is_numeral(end)
    return has_strand and has_phase and has_coordinates and not is_numeral(feature_type)


def _parse_feature(row: list[str]) -> tuple[str, Span]:
    if len(row) < _MIN_CELL_COUNT:
        raise SeqlabelError(f"expected GFF's nine columns, but found {len(row)}")
    record_id, _, feature_type, start_cell, end_cell, _, strand, *_ = row
    start, end = parse_interval(record_id, start_cell, end_cell, origin=1)
    span = Span(start, end, unquote(feature_type), strand if strand in ("+", "-") else None)
    return unquote(record_id), span


def _split_at_origin(span: Span, circular_length: int | None) -> list[Span]:
    """Return the parts of `span`, whose end may exceed the length of a circular record."""
    if circular_length is None or span.end <= circular_length:
        return [span]
    wrapped = replace(
        span, start=max(span.start - circular_length, 0), end=span.end - circular_length
    )
    if span.start >= circular_length:
        return [wrapped]
    return [replace(span, end=circular_length), wrapped]
