"""BED labels."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from io import BufferedReader

from seqlabel import LabelReader, SeqlabelError, Span
from seqlabel.plugins.readers.bed_columns import Columns, Row, find_columns, find_named_columns
from seqlabel.plugins.readers.cells import is_value, parse_position
from seqlabel.plugins.readers.gff import is_feature
from seqlabel.plugins.readers.intervals import parse_interval, split_interval_line
from seqlabel.toolkit import located, read_lines, split_row, unquote_cell

_INVALID_ROW_MESSAGE = "expected BED: a record's id, a start and an end"
_TAB_ROW = re.compile(r"[^\t]+\t *\d+ *\t *\d+ *(?:\t|$)")
_WHITESPACE_ROW = re.compile(r'[ \t]*[^\s",;]+[ \t]+\d+[ \t]+\d+(?:[ \t]|$)')
_INTEGER_LIST = re.compile(r"[\d,]+")
_ONE_BASED_FORMATS = {
    "VCF": ("##fileformat=VCF", "#CHROM\tPOS\t"),
    "a Picard interval list or SAM": ("@HD\t", "@SQ\t"),
    "GFF": ("##gff-version",),
}


@dataclass(frozen=True)
class BedReader(LabelReader):
    """BED, with the name as the label. Each block of a BED12 line is a span of its own."""

    def read(self, stream: BufferedReader) -> Iterator[tuple[str, Span]]:
        preamble, rows = _read_rows(stream)
        if not rows:
            return
        with located(f"line {min(rows)}"):
            columns = find_columns(preamble, list(rows.values()))
        for line_number, row in rows.items():
            with located(f"line {line_number}"):
                yield from _parse_row(row, columns)


def _read_rows(stream: BufferedReader) -> tuple[list[str], dict[int, Row]]:
    """Return the lines before the first data row, and the data rows by line number."""
    preamble: list[str] = []
    rows: dict[int, Row] = {}
    coordinate_indices = [1, 2, 3]
    first_title_line = 0
    for line_number, line in read_lines(stream):
        with located(f"line {line_number}"):
            row = [] if line.startswith("#") else _split_line(line)
            if rows:
                if row:
                    rows[line_number] = row
                continue
            _reject_other_format(line, row)
            names = re.split("[\t,;]", line) if line.startswith("#") else row
            if columns := find_named_columns(names):
                coordinate_indices = list(range(1, max(len(names), 4)))
            coordinates = [row[index] for index in coordinate_indices if index < len(row)]
            if not columns and len(coordinates) >= 2 and any(map(is_value, coordinates)):
                rows[line_number] = row
            elif row or line.startswith("#"):
                preamble.append(line)
                if row:
                    first_title_line = 0 if columns else first_title_line or line_number
    if first_title_line and not rows:
        raise SeqlabelError(f"line {first_title_line}: {_INVALID_ROW_MESSAGE}")
    return preamble, rows


def _reject_other_format(line: str, row: Row) -> None:
    """Raise SeqlabelError if `line`, whose fields are `row`, belongs to a 1-based format."""
    for name, prefixes in _ONE_BASED_FORMATS.items():
        if line.startswith(prefixes):
            raise SeqlabelError(f"this is {name}, which counts from 1; convert it to BED")
    if is_feature(row):
        raise SeqlabelError("this is GFF; make '##gff-version 3' the first line of the file")


def _split_line(line: str) -> Row:
    """Split a line into fields.

    BEDv1 separates fields by any run of spaces and tabs, allows spaces in a name if every
    separator is one tab, and gives quotes no meaning. Other lines are parsed as delimited text.
    """
    fields = line.split()
    if _TAB_ROW.match(line):
        row = [unquote_cell(field.strip()) for field in line.split("\t")]
        return fields if _has_score_and_strand(fields) and not _has_strand(row) else row
    if _WHITESPACE_ROW.match(line):
        with suppress(SeqlabelError):  # an unpaired quote is part of the name
            return split_row(line, " ")
        return fields
    return split_interval_line(line, 3)


def _has_strand(row: Row) -> bool:
    return len(row) > 5 and row[5] in ("+", "-", ".")


def _has_score_and_strand(row: Row) -> bool:
    return _has_strand(row) and row[4].isdigit()


def _parse_row(row: Row, columns: Columns) -> list[tuple[str, Span]]:
    """Return the record id and the span of a data row, or of each of its blocks."""
    fields = {role: row[index] for role, index in columns.items() if index < len(row)}
    if not {"record", "start", "end"} <= fields.keys():
        raise SeqlabelError(_INVALID_ROW_MESSAGE)
    start, end = parse_interval(fields["record"], fields["start"], fields["end"])
    label = "" if fields.get("label", ".") == "." else fields["label"]
    strand = fields["strand"] if fields.get("strand") in ("+", "-") else None
    blocks = _parse_blocks(start, end, fields) if _has_blocks(fields) else [(start, end)]
    return [(fields["record"], Span(*block, label, strand)) for block in blocks]


def _has_blocks(fields: dict[str, str]) -> bool:
    """Return whether the block columns hold a count and lists, and not custom fields.

    Without a comma there is at most one block, which equals the whole span.
    """
    lists = fields.get("block_sizes", ""), fields.get("block_starts", "")
    has_list = any("," in text and _INTEGER_LIST.fullmatch(text) for text in lists)
    has_count = fields.get("block_count", "").removesuffix(".0").isdigit()
    return has_list and has_count and fields.get("strand", ".") in ("+", "-", ".", "*", "")


def _parse_blocks(start: int, end: int, fields: dict[str, str]) -> list[tuple[int, int]]:
    """Return the start and end of each block of the feature from `start` to `end`."""
    sizes, offsets = (
        [parse_position(item) for item in fields.get(role, "").rstrip(",").split(",")]
        for role in ("block_sizes", "block_starts")
    )
    if not len(sizes) == len(offsets) == parse_position(fields["block_count"]):
        raise SeqlabelError(f"expected {fields['block_count']} block sizes and block starts")
    blocks = [
        (start + offset, start + offset + size) for offset, size in zip(offsets, sizes, strict=True)
    ]
    if min(offsets) != 0 or max(block_end for _, block_end in blocks) != end:
        raise SeqlabelError(f"the blocks must extend from the start, {start}, to the end, {end}")
    return blocks
