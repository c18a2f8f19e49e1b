"""Parse the lines of BED, GFF and bedGraph, which have a record id, a start and an end."""

import re
from collections.abc import Iterator
from contextlib import suppress

from seqlabel import SeqlabelError
from seqlabel.plugins.readers.cells import is_value, parse_position, reject_total_row
from seqlabel.toolkit import detect_delimiter, split_row

_BROWSER_LINE = re.compile(r"(?i)(?:track|browser)(?:\s+[a-z]|\s*$)")
_DELIMITED_NUMBER = re.compile(r'([,; ])[ "]{0,9}\d[\d.,eE+]{0,30}[ "]{0,9}\1')
_SAMPLE_LINE_COUNT = 200


def split_interval_line(line: str, min_cell_count: int) -> list[str]:
    """Return the cells of `line`, or [] for a blank, `track` or `browser` line.

    `min_cell_count` is the format's minimum, which guides delimiter detection.
    """
    if _BROWSER_LINE.match(line):
        return []
    delimiter = detect_delimiter("\t,;", lambda each: line.count(each) >= min_cell_count - 1)
    # A name may contain any delimiter but a tab, so the one around a number takes precedence.
    if delimiter != "\t" and (match := _DELIMITED_NUMBER.search(line)):
        delimiter = match[1]
    row = split_row(line, delimiter or " ")
    return row if any(row) else []


def sample_interval_rows(head: bytes, min_cell_count: int) -> Iterator[list[str]]:
    """Yield the cells of the first non-comment lines of `head`, for format detection."""
    data_lines = [line for line in head.splitlines() if line and not line.startswith(b"#")]
    for line in data_lines[:_SAMPLE_LINE_COUNT]:
        with suppress(SeqlabelError):
            if row := split_interval_line(line.decode(errors="replace"), min_cell_count):
                yield row


def is_heading(coordinate_cells: list[str]) -> bool:
    """Return whether a row with these start and end cells is a title or a header."""
    return len(coordinate_cells) < 2 or not any(map(is_value, coordinate_cells))


def parse_interval(
    record_id: str, start_cell: str, end_cell: str, origin: int = 0
) -> tuple[int, int]:
    """Return a row's 0-based start and end. The format numbers its first position `origin`."""
    if not record_id:
        raise SeqlabelError("the record's id is missing")
    reject_total_row(record_id)
    start = parse_position(start_cell)
    end = parse_position(end_cell)
    if not origin <= start <= end:
        raise SeqlabelError(
            f"no span can start at {start_cell} and end at {end_cell}; "
            f"expected {origin} <= start <= end"
        )
    return start - origin, end
