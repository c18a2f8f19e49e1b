"""Classify and parse numeric cells, in the notations of R, pandas and spreadsheets."""

import re
from collections.abc import Iterable
from decimal import Decimal
from math import nan

from seqlabel import SeqlabelError

_MISSING_VALUES = {"", "na", "n/a", "#n/a", "<na>", "null", "none", "."}
_NUMERAL = re.compile(r"[-+−(]?[.,]?\d[\d.,eE+\-\s]*\)?|(?i:[-+]?inf(inity)?|nan)")
_ERROR_CELL = r"#(?:N/A|[A-Z/0]+[!?])"
_COMMENT = re.compile(rf"(?!{_ERROR_CELL}(?:[\t,;]|$))#")
_DECIMAL_COMMA = re.compile(r"[-+]?\d*,\d+(?:[eE][-+]?\d+)?")
_GROUPED_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_FLOAT = re.compile(r"[0-9]{1,18}(?:\.[0-9]{1,30})?(?:[eE]\+?[0-9]{1,2})?")
_R_SCIENTIFIC = re.compile(r"[1-9](?:\.[0-9]*[1-9])?e\+[0-9]{2}")
_MAX_POSITION_DIGITS = 18


def is_comment(line: str) -> bool:
    """Return whether `line` starts with a `#` that is not part of an error cell such as #N/A."""
    return bool(_COMMENT.match(line))


def is_numeral(cell: str) -> bool:
    """Return whether `cell` resembles a number, even a malformed one."""
    return bool(_NUMERAL.fullmatch(cell))


def is_value(cell: str) -> bool:
    """Return whether `cell` is a numeral, a missing-value marker or an error cell."""
    is_placeholder = cell.lower() in _MISSING_VALUES or re.fullmatch(_ERROR_CELL, cell)
    return bool(cell and (is_placeholder or is_numeral(cell)))


def reject_total_row(first_cell: str) -> None:
    """Raise SeqlabelError if `first_cell` marks a spreadsheet's total row."""
    if first_cell.lower() in ("total", "grand total"):
        raise SeqlabelError(
            f"this may be a spreadsheet's total row; delete it or rename {first_cell!r}"
        )


def detect_decimal_mark(cells: Iterable[str]) -> str:
    """Return "," if any of `cells` has a comma that cannot separate thousands, or else "."."""
    has_decimal_comma = any(
        _DECIMAL_COMMA.fullmatch(cell) and not _GROUPED_THOUSANDS.fullmatch(cell) for cell in cells
    )
    return "," if has_decimal_comma else "."


def parse_number(cell: str, decimal_mark: str) -> float:
    """Return the value of `cell` in a file with `decimal_mark`, or NaN if it is missing."""
    try:
        if decimal_mark == ".":
            return float(cell)
        if "." not in cell:
            return float(cell.replace(",", "."))
    except ValueError:
        pass
    if cell.lower() in _MISSING_VALUES:
        return nan
    context = " in a file with decimal commas" if decimal_mark == "," else ""
    raise SeqlabelError(f"{cell[:40]!r} is not a plain number{context}")


def parse_position(cell: str) -> int:
    """Return the non-negative integer in `cell`, which may be an exact float such as 1e+05."""
    if cell.isascii() and cell.isdigit() and len(cell) <= _MAX_POSITION_DIGITS:
        return int(cell)
    if _FLOAT.fullmatch(cell) and not _GROUPED_THOUSANDS.fullmatch(cell):
        value = Decimal(cell)
        if value == int(value) < 10**_MAX_POSITION_DIGITS:
            has_all_digits = int(value.as_tuple().exponent) <= 0
            # R omits only zeros, and only if that is shorter. A spreadsheet's 1.23E+08 is rounded.
            is_r_notation = _R_SCIENTIFIC.fullmatch(cell) and len(cell) < len(str(int(value)))
            if has_all_digits or is_r_notation:
                return int(value)
            raise SeqlabelError(f"the position {cell} may have been rounded; write all its digits")
    raise SeqlabelError(f"{cell[:40]!r} is not a position")
