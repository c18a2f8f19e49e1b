"""Dialects of delimited text: delimiter detection, splitting and unquoting."""

import csv
import re
from collections.abc import Callable, Iterable

from seqlabel.errors import SeqlabelError

_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*+"')
_NEEDS_QUOTES = re.compile(r'[",;]')


def detect_delimiter(candidates: Iterable[str], is_delimiter: Callable[[str], bool]) -> str | None:
    """Return the first of `candidates`, in preference order, for which `is_delimiter` holds."""
    return next(filter(is_delimiter, candidates), None)


def split_row(line: str, delimiter: str) -> list[str]:
    """Return the unquoted, stripped cells of `line`. The `delimiter` " " matches any whitespace."""
    if delimiter == " ":
        line = " ".join(line.split())
    row = line.split(delimiter)
    if '"' in line and any(cell.lstrip().startswith('"') for cell in row):
        if line.count('"') % 2:
            raise SeqlabelError("a quote is not closed on this line")
        try:
            row = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        except csv.Error as error:
            raise SeqlabelError(str(error)) from error
    return [cell.strip() for cell in row]


def split_token_row(line: str, delimiter: str | None = None) -> list[str]:
    """Return the unquoted cells of a `line` of tokens, up to the last non-empty cell.

    With no `delimiter`, split at tabs, or else at ASCII spaces, or else at any whitespace. A token
    may therefore contain a no-break space, or be an ideographic space.
    """
    if delimiter:
        row = split_row(line, delimiter)
        while row and not row[-1]:
            row.pop()
        return row
    content = line.strip()
    if "\t" in content:
        row = [cell.strip() or cell[:1] for cell in line.rstrip().split("\t")]
    elif " " in content:
        row = [cell.strip() for cell in content.split(" ") if cell.strip()]
    else:
        row = content.split()
    return unquote_token_row(row) if '"' in line else row


def unquote_cell(cell: str) -> str:
    """Return `cell` without its enclosing quotes, if any, and with doubled quotes unescaped."""
    is_quoted = len(cell) > 1 and cell[0] == cell[-1] == '"'
    return cell[1:-1].replace('""', '"') if is_quoted else cell


def unquote_token_row(row: list[str]) -> list[str]:
    """Return `row` without spreadsheet quoting, keeping the quotation marks that are tokens.

    Spreadsheets quote either all text cells, or those that contain a quote or a delimiter.
    """
    all_quoted = all(_QUOTED_CELL.fullmatch(cell) or cell.isdigit() for cell in row if cell)

    def is_quoted(cell: str) -> bool:
        if len(cell) <= 2 or not _QUOTED_CELL.fullmatch(cell):
            return False
        return all_quoted or bool(_NEEDS_QUOTES.search(cell[1:-1]))

    return [unquote_cell(cell) if is_quoted(cell) else cell for cell in row]
