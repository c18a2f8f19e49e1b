"""BED, as the BEDv1 specification defines it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import BinaryIO

from seqlabel import Record, Result, SeqlabelError, Span, Writer
from seqlabel.toolkit import format_value, split_at_origin

# BEDv1 limits chrom to word characters for portability, which would exclude NC_000913.3.
_CHROM = re.compile(r"[!-~]{1,255}")
_NAME = re.compile(r"[ -~]{1,255}")
_CUSTOM_FIELD = re.compile(r"[ -~]*")


@dataclass(frozen=True)
class BedWriter(Writer):
    """BED4; with a confidence or a strand, BED6; with further values, those after column 12."""

    values: bool = True
    """Whether to write the spans' values."""

    endings = (".bed",)

    def write(self, results: Iterable[Result], stream: BinaryIO) -> None:
        # Unlike a loop variable, map keeps no record in memory while the next is read.
        stream.writelines(map(partial(_format_result, set(), self.values), results))


def _format_result(field_counts: set[int], has_values: bool, result: Result) -> bytes:
    """Return the lines of `result`. `field_counts` accumulates their field counts over the file."""
    lines: list[str] = []
    for record, spans in result:
        if spans:
            for span in () if has_values else spans:
                span.values = {}
            is_dna = isinstance(record.sequence, bytes | bytearray)
            parts = split_at_origin(spans, record.end) if is_dna else spans
            lines += format_bed_lines(record, parts, result.hmm.label_map.has_strands)
    field_counts.update(line.count("\t") + 1 for line in lines)
    if len(field_counts) > 1:
        raise SeqlabelError(
            f"every BED line must have the same number of fields, but the spans need from "
            f"{min(field_counts)} to {max(field_counts)}; use --format gff3"
        )
    return "".join(lines).encode()


def format_bed_lines(record: Record, spans: Sequence[Span], stranded: bool) -> list[str]:
    """Return a line for each of the record's `spans`, with a strand field if `stranded`.

    Raises:
        SeqlabelError: BED cannot represent the id, a label, a confidence or a value.
    """
    chrom = get_bed_chrom(record)
    for label in {span.label for span in spans}:
        if not _NAME.fullmatch(label):
            raise SeqlabelError(
                f"the label {label[:80]!r} is not a valid BED name, which has 1 to 255 printable "
                "ASCII characters; use --format gff3"
            )
    for span in spans:
        if span.confidence is not None and not 0 <= round(span.confidence, 4) <= 1:
            raise SeqlabelError(
                f"{record.format_location()}: confidence is {span.confidence}; expected 0 to 1"
            )
        for key, value in span.values.items():
            if isinstance(value, str) and not _CUSTOM_FIELD.fullmatch(value):
                raise SeqlabelError(
                    f"{record.format_location()}: {key} is {value[:80]!r}, "
                    "but a BED field must be printable ASCII; use --format gff3"
                )
    return [format_bed_line(chrom, span, stranded) for span in spans]


def get_chrom(record: Record) -> str:
    """Return the record's id, if it is a valid chromosome name in BED, bedGraph and bigWig."""
    if not _CHROM.fullmatch(record.id):
        raise SeqlabelError(
            f"{record.format_location()}: in BED, bedGraph and bigWig, a record needs "
            "an id of 1 to 255 printable ASCII characters without spaces; rename it or use --format jsonl"
        )
    return record.id


def get_bed_chrom(record: Record) -> str:
    """Return the record's id, if a line of BED or bedGraph can begin with it."""
    if record.id.startswith("#") or record.id in ("track", "browser"):
        raise SeqlabelError(f"{record.format_location()}: in BED, this id would start a comment")
    if record.id.startswith('"'):
        raise SeqlabelError(
            f"{record.format_location()}: in BED, this id would be read without its quotes"
        )
    return get_chrom(record)


def format_bed_line(chrom: str, span: Span, stranded: bool) -> str:
    """Return the unvalidated line for `span` on `chrom`, with a strand field if `stranded`."""
    line = f"{chrom}\t{span.start}\t{span.end}\t{span.label}"
    if stranded or span.values or span.confidence is not None:
        line += f"\t{round(1000 * (span.confidence or 0))}\t{span.strand or '.'}"
    if span.values:  # genome browsers always interpret columns 7 to 12 as BED12 fields
        values = [*span.values.values(), *([] if span.confidence is None else [span.confidence])]
        line += f"\t{span.start}\t{span.end}\t0\t1\t{span.end - span.start}\t0\t"
        line += "\t".join(map(format_value, values))
    return line + "\n"
