"""Formatting values as the cells of a table."""

import re
from collections.abc import Sequence

_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f]")
_FORMULA_PREFIXES = "=", "+", "-", "@", '"'


def has_control_characters(text: str) -> bool:
    """Return whether `text` has a tab, a line end or another character that a cell cannot hold."""
    return bool(_CONTROL_CHARACTER.search(text))


def format_value(value: object) -> str:
    """Return `value` as text; a float has six decimal places at most."""
    return f"{value:.6f}".rstrip("0").rstrip(".") if isinstance(value, float) else str(value)


def row(*cells: object) -> bytes:
    """Return one line of TSV. Text that a spreadsheet would run as a formula gets a leading quote."""
    return ("\t".join(map(_escape_cell, cells)) + "\n").encode()


def _escape_cell(cell: object) -> str:
    if not isinstance(cell, str):
        return str(cell)
    text = _CONTROL_CHARACTER.sub(" ", cell)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_PREFIXES) else text


def align_columns(rows: Sequence[Sequence[object]]) -> list[str]:
    """Return one line for each of the equally long `rows`, with the columns padded by spaces."""
    texts = [
        [f"{cell:.6g}" if isinstance(cell, float) else str(cell) for cell in cells]
        for cells in rows
    ]
    widths = [max(map(len, column)) for column in zip(*texts, strict=True)]
    return ["  ".join(map(str.ljust, cells, widths)).rstrip() for cells in texts]
