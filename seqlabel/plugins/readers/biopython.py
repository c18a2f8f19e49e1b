"""Adapters for Biopython's parsers: their input streams and their exceptions."""

from collections.abc import Iterator
from io import BufferedReader, StringIO
from itertools import chain, dropwhile
from typing import Any

from seqlabel import SeqlabelError
from seqlabel.toolkit import read_text_chunks

_PARSER_ERRORS = (
    ValueError,
    AssertionError,
    IndexError,
    KeyError,
    RuntimeError,
    MemoryError,
    Warning,
)
"""The exceptions that Biopython's parsers raise for a corrupt file."""


class LineStream(StringIO):
    """A text stream over an iterator of `lines`, each of which may contain line feeds."""

    def __init__(self, lines: Iterator[str]) -> None:
        super().__init__()
        self._lines = lines

    def __iter__(self) -> Any:
        return self._lines

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        return next(self._lines, "")


def read_terminated_lines(stream: BufferedReader) -> Iterator[str]:
    """Return the lines of `stream`, with their terminators, from the first non-blank one."""
    lines = chain.from_iterable(StringIO(chunk) for _, chunk in read_text_chunks(stream))
    return dropwhile(str.isspace, lines)


def convert_parser_errors(entries: Iterator[Any], format_name: str) -> Iterator[Any]:
    """Yield `entries`. Raise SeqlabelError, naming `format_name`, if parsing fails or finds none."""
    entry_count = 0
    try:
        for entry in entries:
            entry_count += 1
            yield entry
    except _PARSER_ERRORS as error:
        cause = " ".join(str(error).split())[:200] or "it is malformed"
        raise SeqlabelError(f"{format_name} record {entry_count + 1}: {cause}") from error
    if not entry_count:
        raise SeqlabelError(f"the file contains no {format_name} record")
