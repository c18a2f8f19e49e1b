"""Binned numeric sequences in bedGraph."""

from array import array
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from io import BufferedReader
from itertools import pairwise
from math import nan
from typing import Annotated

import numpy as np
from msgspec import Meta

from seqlabel import Coordinates, Reader, Record, SeqlabelError
from seqlabel.plugins.readers.cells import detect_decimal_mark, is_value, parse_number
from seqlabel.plugins.readers.intervals import (
    is_heading,
    parse_interval,
    sample_interval_rows,
    split_interval_line,
)
from seqlabel.toolkit import Floats, located, read_lines

_CELL_COUNT = 4
_DETECTION_SIZE = 4096
_MAX_BIN_COUNT = 2**29


@dataclass(frozen=True)
class BedGraphReader(Reader):
    """bedGraph, with one observation for each bin. Bins that no line covers are missing."""

    bin: Annotated[int, Meta(ge=1)] | None = None
    """The bin size; by default, the GCD of the coordinates. A bin has the value at its start."""

    @classmethod
    def recognises(cls, head: bytes) -> bool:
        """Return whether `head` has a bedGraph track line, or mostly consecutive intervals."""
        head = head[:_DETECTION_SIZE]
        rows = [row for row in sample_interval_rows(head, _CELL_COUNT) if not is_heading(row[1:3])]
        pairs = pairwise(filter(_is_bedgraph_row, rows))
        consecutive_count = sum(_are_consecutive(*pair) for pair in pairs)
        return b"type=bedGraph" in head or 2 * consecutive_count >= len(rows) - 1 > 0

    def read(self, stream: BufferedReader, name: str) -> Iterator[Record]:
        intervals_by_id = _read_intervals(stream)
        bin_size = self.bin or _infer_bin_size(list(intervals_by_id.values()))
        for record_id, intervals in intervals_by_id.items():
            with located(f"record {record_id!r}"):
                values = _expand_to_bins(intervals, bin_size)
            coordinates = Coordinates(0, bin_size, int(intervals[-1, 1]))
            yield Record(record_id, values, coordinates=coordinates)

    def format(self, record: Record, first: bool) -> bytes:
        if np.size(record.sequence) != len(record.sequence):
            raise SeqlabelError("bedGraph holds one number for each position; use a table")
        return "".join(
            f"{record.id}\t{start}\t{start + 1}\t{value}\n"
            for start, value in enumerate(np.ravel(record.sequence).tolist())
        ).encode()


def _has_four_cells(row: list[str]) -> bool:
    return len(row) >= _CELL_COUNT and not any(row[_CELL_COUNT:])


def _is_bedgraph_row(row: list[str]) -> bool:
    if not _has_four_cells(row) or (row[3] and not is_value(row[3])):
        return False
    try:
        start, end = parse_interval(row[0], row[1], row[2])
    except SeqlabelError:
        return False
    return start < end


def _are_consecutive(previous: list[str], row: list[str]) -> bool:
    gap = float(row[1]) - float(previous[2])
    # A numeric table may increase by chance, so with a numeric id the intervals must be adjacent.
    return row[0] == previous[0] and (gap == 0 if is_value(row[0]) else gap >= 0)


def _read_intervals(stream: BufferedReader) -> dict[str, Floats]:
    """Return each record's sorted intervals, shape (lines, 3): start, end and value."""
    sample_rows = sample_interval_rows(stream.peek(), _CELL_COUNT)
    decimal_mark = detect_decimal_mark(cell for row in sample_rows for cell in row[3:4])
    buffers: dict[str, array[float]] = defaultdict(lambda: array("d"))
    for line_number, line in read_lines(stream):
        try:
            row = [] if line.startswith("#") else split_interval_line(line, _CELL_COUNT)
            if not row or (not buffers and is_heading(row[1:3])):
                continue
            if not _has_four_cells(row):
                raise SeqlabelError("expected a record's id, a start, an end and a number")
            start, end = parse_interval(row[0], row[1], row[2])
            buffers[row[0]].extend((start, end, parse_number(row[3], decimal_mark)))
        except SeqlabelError as error:
            raise SeqlabelError(f"line {line_number}: {error}") from error
    if not buffers:
        raise SeqlabelError("the file contains no bedGraph lines")
    intervals_by_id = {}
    for record_id, buffer in buffers.items():
        intervals = np.frombuffer(buffer).reshape(-1, 3)
        intervals_by_id[record_id] = intervals[np.lexsort((intervals[:, 1], intervals[:, 0]))]
    return intervals_by_id


def _infer_bin_size(interval_arrays: list[Floats]) -> int:
    """Return the GCD of all coordinates but each record's last end, whose bin may be truncated."""
    starts = np.concatenate([intervals[:, 0] for intervals in interval_arrays]).astype(np.int64)
    ends = np.concatenate([intervals[:-1, 1] for intervals in interval_arrays]).astype(np.int64)
    if len(ends) > 1 and np.gcd.reduce(np.append(starts - 1, ends)) > 2:
        raise SeqlabelError("these bins count from 1; subtract 1 from each start for bedGraph")
    return int(np.gcd.reduce(np.append(starts, ends))) or 1


def _expand_to_bins(intervals: Floats, bin_size: int) -> Floats:
    bounds = intervals[:, :2].astype(np.int64).ravel()  # alternating starts and ends
    if (overlaps := np.flatnonzero(np.diff(bounds) < 0)).size:
        raise SeqlabelError(f"two lines overlap at {bounds[overlaps[0] + 1]}")
    if bounds[-1] // bin_size > _MAX_BIN_COUNT:
        raise SeqlabelError(
            f"it has over {_MAX_BIN_COUNT:,} bins of {bin_size}; use --set reader.bin=1000"
        )
    bin_bounds = (bounds + bin_size - 1) // bin_size
    gaps_and_values = np.column_stack([np.full(len(intervals), nan), intervals[:, 2]]).ravel()
    return gaps_and_values.repeat(np.diff(bin_bounds, prepend=0))
