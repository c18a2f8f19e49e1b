"""Numeric sequences in CSV and TSV tables."""

from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from io import BufferedReader
from itertools import chain, dropwhile, groupby, islice

import numpy as np

from seqlabel import Reader, Record, SeqlabelError
from seqlabel.plugins.readers.cells import (
    detect_decimal_mark,
    is_comment,
    parse_number,
    reject_total_row,
)
from seqlabel.plugins.readers.table_schema import TableSchema
from seqlabel.toolkit import Floats, NumberedText, located, read_lines

_SAMPLE_LINE_COUNT = 1000

_NumberedRow = tuple[int, list[str]]
"""A line number and the cells of that line."""


@dataclass(frozen=True)
class TableReader(Reader):
    """CSV or TSV, with a row for each position. An empty cell, NA or NaN is a missing number."""

    columns: list[str | int] = field(default_factory=list)
    """The columns to read, by header name or 1-based number. By default, all but `record`."""
    record: str | int | None = None
    """The column of record ids. By default, the file is one sequence."""

    def read(self, stream: BufferedReader, name: str) -> Iterator[Record]:
        lines = (line for line in read_lines(stream) if not is_comment(line[1]))
        sample_lines = list(islice(lines, _SAMPLE_LINE_COUNT))
        schema = TableSchema.from_sample([line for line in sample_lines if line[1].strip()])
        id_column = None if self.record is None else schema.find_column(self.record)
        columns = list(map(schema.find_column, self.columns)) or [
            index for index in schema.get_data_columns() if index != id_column
        ]
        if not columns:
            raise SeqlabelError("the table has no column of numbers")
        body = dropwhile(lambda line: line[0] < schema.first_data_line, chain(sample_lines, lines))
        rows = _parse_rows(body, schema)
        sample_rows = list(islice(rows, _SAMPLE_LINE_COUNT))
        decimal_mark = detect_decimal_mark(
            row[index] for _, row in sample_rows for index in columns
        )
        rows = chain(sample_rows, rows)
        if id_column is None:
            yield Record(name, _parse_values(rows, columns, decimal_mark))
            return
        groups = groupby(_require_record_ids(rows, id_column), lambda row: row[1][id_column])
        for record_id, group in groups:
            yield Record(record_id, _parse_values(group, columns, decimal_mark))

    def format(self, record: Record, first: bool) -> bytes:
        if not first:
            raise SeqlabelError("a table holds one sample; write each sample to a separate file")
        rows = np.column_stack([record.sequence]).tolist()
        return "".join("\t".join(map(str, row)) + "\n" for row in rows).encode()


def _parse_rows(body: Iterable[NumberedText], schema: TableSchema) -> Iterator[_NumberedRow]:
    first_blank_line = 0
    last_filled_line = 0
    last_filled_row = [""]
    for line_number, text in body:
        if not text.strip(" " if schema.delimiter == "\t" else None):
            first_blank_line = first_blank_line or line_number
            continue
        if first_blank_line and schema.column_count == 1:  # a spreadsheet's empty cell
            raise SeqlabelError(
                f"line {first_blank_line} is blank: write NA for a missing number, or delete it"
            )
        try:
            row = schema.parse_row(text)
        except SeqlabelError as error:
            raise SeqlabelError(f"line {line_number}: {error}") from error
        if any(row):
            last_filled_line = line_number
            last_filled_row = row
        yield line_number, row
    with located(f"line {last_filled_line}"):
        reject_total_row(last_filled_row[0])


def _require_record_ids(rows: Iterable[_NumberedRow], id_column: int) -> Iterator[_NumberedRow]:
    """Yield the non-empty `rows`, each of which must have a value in `id_column`."""
    for line_number, row in rows:
        if row[id_column]:
            yield line_number, row
        elif any(row):
            raise SeqlabelError(f"line {line_number}: the record's id is missing")


def _parse_values(rows: Iterable[_NumberedRow], columns: list[int], decimal_mark: str) -> Floats:
    """Return the values in `columns`, shape (rows, columns), without trailing empty rows."""
    values = array("d")
    value_count = 0
    for line_number, row in rows:
        try:
            values.extend([parse_number(row[index], decimal_mark) for index in columns])
        except SeqlabelError as error:
            hint = "; --set reader.columns=NAME selects a column" if len(columns) > 1 else ""
            raise SeqlabelError(f"line {line_number}: {error}{hint}") from error
        if any(row):
            value_count = len(values)
    return np.frombuffer(values)[:value_count].reshape(-1, len(columns))
