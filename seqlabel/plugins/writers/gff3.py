"""GFF3, with the percent-encoding of its specification."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import count
from typing import BinaryIO
from urllib.parse import quote

from seqlabel import Record, Result, SeqlabelError, Span, Writer
from seqlabel.plugins.writers.coding import CDS_LABELS, get_phase
from seqlabel.toolkit import format_value

_RESERVED = re.compile(r"[\x00-\x1f\x7f%]")
_RESERVED_IN_ATTRIBUTES = re.compile(f"{_RESERVED.pattern}|[;=&,]")
_FREE_TEXT_ATTRIBUTES = "Name", "Alias", "Note", "Dbxref", "Ontology_term"
"""The predefined attributes that a span's values may set. Other capitalized names are reserved."""


@dataclass(frozen=True)
class Gff3Writer(Writer):
    """GFF3, with the label as the type, the confidence as the score, and values as attributes."""

    endings = ".gff3", ".gff"

    def write(self, results: Iterable[Result], stream: BinaryIO) -> None:
        stream.write(b"##gff-version 3\n")
        stream.writelines(map(partial(_format_result, count(1)), results))


def _format_result(span_numbers: Iterator[int], result: Result) -> bytes:
    lines = []
    for record, spans in result:
        if spans:
            if not record.id:
                raise SeqlabelError(
                    f"{record.format_location()}: GFF3 needs a record id; use --format jsonl"
                )
            seqid = quote(record.id, safe=":^*$@!+?|").replace("~", "%7E")
            lines.append(f"##sequence-region {seqid} 1 {record.get_full_length()}\n")
            if max(span.end for span in spans) > record.end:
                lines.append(
                    f"{seqid}\tseqlabel\tregion\t1\t{record.end}\t.\t.\t.\tIs_circular=true\n"
                )
            lines += (_format_feature(seqid, record, span, next(span_numbers)) for span in spans)
    return "".join(lines).encode()


def _escape_text(text: str, reserved: re.Pattern[str] = _RESERVED_IN_ATTRIBUTES) -> str:
    return reserved.sub(_encode_match, text)


def _encode_match(match: re.Match[str]) -> str:
    return f"%{ord(match[0]):02X}"


@lru_cache(64)
def _get_prefixes(*keys: str) -> list[str]:
    """Return `NAME=` for the attributes ID and Name, and then for the other `keys`."""
    for key in keys:
        if not key or (key[0].isupper() and key not in _FREE_TEXT_ATTRIBUTES):
            raise SeqlabelError(
                f"{key!r} cannot name a GFF3 attribute; begin the name of the measure or value "
                "with a lower-case letter"
            )
    return [f"{_escape_text(key)}=" for key in dict.fromkeys(["ID", "Name", *keys])]


def _format_cell(value: object) -> str:
    text = format_value(value)
    return text if isinstance(value, int | float) else _escape_text(text)


def _format_feature(seqid: str, record: Record, span: Span, span_number: int) -> str:
    score = "." if span.confidence is None else format_value(span.confidence)
    phase = get_phase(record, span) if span.label in CDS_LABELS else "."
    values = {"ID": span.id or f"span{span_number}", "Name": span.label} | span.values
    attributes = ";".join(
        [
            prefix + _format_cell(value)
            for prefix, value in zip(_get_prefixes(*span.values), values.values(), strict=True)
            if value != ""
        ]
    )
    if span.is_partial_start or span.is_partial_end:  # as NCBI marks partial features
        attributes += ";partial=true"
        attributes += f";start_range=.,{span.start + 1}" * span.is_partial_start
        attributes += f";end_range={span.end},." * span.is_partial_end
    location_fields = f"{span.start + 1}\t{span.end}\t{score}\t{span.strand or '.'}\t{phase}"
    return f"{seqid}\tseqlabel\t{_escape_text(span.label, _RESERVED)}\t{location_fields}\t{attributes}\n"
