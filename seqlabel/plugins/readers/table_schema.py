"""Infer the delimiter, header and columns of a numeric table from its first lines."""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

from seqlabel import SeqlabelError
from seqlabel.plugins.readers.cells import is_value
from seqlabel.toolkit import NumberedText, detect_delimiter, located, split_row, unknown

_QUOTED_TEXT = re.compile('"[^"]*"')
_ANY_DELIMITER = re.compile("[\t,;]")
_MALFORMED_NUMBER = re.compile(r"[<>≤≥~]=? ?[-+]?[\d.,]+|[-+]?\d+[.,]\d+[^\w\s]|[-+]?\d\w*\.\d+")
"""A cell such as <0.1, 2.5% or 1O.5 is an invalid value, and not a column name."""
_ZERO_PADDED_FRACTION = re.compile(r"-?\d+,0\d+")
_INDEX_NAMES = "", "Unnamed: 0"
_MIN_EVIDENCE_ROWS = 5
_AMBIGUOUS_COMMA = "is the comma a decimal mark? Use a point, or name both columns"


@dataclass(frozen=True)
class TableSchema:
    """The structure of a numeric table. Column indices count from 0.

    Attributes:
        first_data_line: The number of the first line below any title and header.
        delimiter: A tab, comma or semicolon, or a space for any whitespace.
        column_count: The number of cells in each row.
        header: The column names, or [].
        empty_columns: The columns without a name or values that trailing delimiters create.
        has_index_column: Whether the first column is R's row names or pandas' index.
    """

    first_data_line: int
    delimiter: str
    column_count: int
    header: list[str]
    empty_columns: range
    has_index_column: bool

    @classmethod
    def from_sample(cls, sample: list[NumberedText]) -> Self:
        """Return the schema of a table whose first non-blank lines are `sample`."""
        body_start = _find_first_data_row([text for _, text in sample])
        body = sample[body_start:]
        body_line_number, body_text = body[0]
        preamble = _drop_rows_without_values(
            [(number, text) for number, text in sample[:body_start] if text.strip('\t,;" ')]
        )
        header_line_number, header_text = preamble[-1] if preamble else (0, "")
        delimiter = _detect_table_delimiter(header_text, [text for _, text in body])
        rows = [_split_numbered_line(line, delimiter) for line in body]
        names = _split_numbered_line(preamble[-1], delimiter) if preamble else []
        column_count = len(rows[0])
        if column_count == 1 and len(names) > 1 and delimiter == " ":
            names = [header_text.strip()]
        if len(names) == column_count - 1 > 0 and _has_row_names(body_text, rows, delimiter):
            names = ["", *names]
        if len(names) == 1 and column_count == 2 and delimiter == ",":
            raise SeqlabelError(f"line {body_line_number}: {_AMBIGUOUS_COMMA}")
        if not names:
            _reject_decimal_commas(body)
            _reject_numeric_header(body_line_number, rows)
        is_header = len(names) >= column_count and not any(names[column_count:])
        header = names[:column_count] if is_header else []
        used_count = 1 + max(
            index for row in (header, *rows) for index, cell in enumerate(row) if cell
        )
        # Empty rows below a header are missing values; below a title they are not.
        has_complete_header = header and all(header[1:used_count])
        return cls(
            first_data_line=header_line_number + 1 if has_complete_header else body_line_number,
            delimiter=delimiter,
            column_count=column_count,
            header=header,
            empty_columns=range(used_count, column_count),
            has_index_column=any(header) and header[0] in _INDEX_NAMES,
        )

    def get_data_columns(self) -> range:
        """Return the indices of the columns that are neither the index nor empty."""
        return range(self.has_index_column, self.empty_columns.start)

    def find_column(self, column: str | int) -> int:
        """Return the index of `column`, which is a name or a 1-based number."""
        if isinstance(column, int) and 1 <= column <= self.column_count:
            return column - 1
        if column not in self.header:
            raise unknown("column", column, filter(None, self.header))
        if self.header.count(str(column)) > 1:
            raise SeqlabelError(f"several columns are named {column!r}; give its number")
        return self.header.index(str(column))

    def parse_row(self, text: str) -> list[str]:
        """Return the cells of the line `text`, or raise SeqlabelError if it violates the schema."""
        row = split_row(text, self.delimiter)
        if len(row) != self.column_count:
            raise SeqlabelError(f"expected {self.column_count} cell(s), but found {len(row)}")
        for index in self.empty_columns:
            if row[index]:
                raise SeqlabelError(
                    f"column {index + 1} is empty in all previous rows; name it in a header"
                )
        return row


def _drop_rows_without_values(preamble: list[NumberedText]) -> list[NumberedText]:
    """Return `preamble` without the all-missing data rows, such as `chr1,,`, below a header."""
    rows = [_ANY_DELIMITER.split(text) for _, text in preamble]
    for index in reversed(range(len(rows))):
        if len(rows[index]) != len(rows[-1]):
            break
        if all(rows[index][1:]):
            return preamble[: index + 1]
    return preamble


def _reject_decimal_commas(body: list[NumberedText]) -> None:
    """Raise if each line has one comma, and one such as `3,05` suggests a decimal mark."""
    if any(text.count(",") != 1 for _, text in body):
        return
    for line_number, text in body:
        if _ZERO_PADDED_FRACTION.fullmatch(text.strip()):
            raise SeqlabelError(f"line {line_number}: {_AMBIGUOUS_COMMA}")


def _reject_numeric_header(line_number: int, rows: list[list[str]]) -> None:
    """Raise if the first row is pandas' default header (0, 1, ...) above rows of fractions."""
    if len(rows[0]) < 2 or rows[0] != list(map(str, range(len(rows[0])))):
        return
    has_integers = any(cell.isdigit() for row in rows[1:] for cell in row)
    if len(rows) > _MIN_EVIDENCE_ROWS and not has_integers:
        raise SeqlabelError(
            f"line {line_number} may be a header or data; name the columns, or write 0 as 0.0"
        )


def _split_numbered_line(line: NumberedText, delimiter: str) -> list[str]:
    line_number, text = line
    with located(f"line {line_number}"):
        return split_row(text, delimiter)


def _has_row_names(first_line: str, rows: list[list[str]], delimiter: str) -> bool:
    """Return whether column 0 has write.table's row names: 1, 2, 3, or the only quoted numbers."""
    is_sequential = [row[0] for row in rows[:3]] == ["1", "2", "3"] and delimiter != ","
    return is_sequential or bool(re.match(r'"\d+"\W(?!"[-\d])', first_line))


def _find_first_data_row(lines: list[str]) -> int:
    """Return the index of the first of `lines` below any title and header."""
    is_space_delimited = not any(_ANY_DELIMITER.search(line) for line in lines[-2:])
    rows = [line.split() if is_space_delimited else _ANY_DELIMITER.split(line) for line in lines]
    for index, row in enumerate(rows):
        cells = [cell.strip(' "') for cell in row]
        value_count = sum(
            is_value(cell) or bool(_MALFORMED_NUMBER.fullmatch(cell)) for cell in cells
        )
        # If spaces are delimiters, a title such as "Sample 1" is a row that contains a number.
        is_mostly_text = 2 * value_count < len(row)
        is_irregular_first_row = index == 0 and value_count < len(row) != len(rows[-1])
        if value_count and not (is_space_delimited and (is_mostly_text or is_irregular_first_row)):
            return index + _has_numbered_header(lines[index:])
    raise SeqlabelError("the file contains no rows of numbers")


def _has_numbered_header(lines: list[str]) -> bool:
    """Return whether `lines` start with pandas' header `,0,1` above an increasing index."""
    names, *rows = map(_ANY_DELIMITER.split, lines)
    if not rows or len(names) < 2 or names != ["", *map(str, range(len(names) - 1))]:
        return False
    index = [row[0] for row in rows if row[0]]
    if not rows[0][0] or not all(value.isdecimal() for value in index) or index[0] != "0":
        return False
    return all(int(previous) < int(current) for previous, current in pairwise(index))


def _detect_table_delimiter(header_text: str, body: list[str]) -> str:
    first_line = _QUOTED_TEXT.sub("", body[0])
    # A comma that the header and some rows lack is a decimal mark.
    allows_comma = "," in header_text or all("," in line for line in body)
    candidates = "\t;," if allows_comma else "\t;"
    return detect_delimiter(candidates, lambda delimiter: delimiter in first_line) or " "
