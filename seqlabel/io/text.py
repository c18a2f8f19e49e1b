"""Decode a binary stream into numbered lines of text."""

from collections.abc import Iterable, Iterator
from io import BufferedReader, TextIOWrapper

from seqlabel.errors import SeqlabelError

NumberedText = tuple[int, str]
"""A 1-based line number, and the line or the chunk of lines that starts there."""

MAX_LINE_LENGTH = 1 << 28
_CHUNK_SIZE = 1 << 20
_BOM = "\ufeff"


def read_text_chunks(stream: BufferedReader, encoding: str | None = None) -> Iterator[NumberedText]:
    """Yield chunks of complete lines from `stream`. Each chunk ends in a line feed.

    With no `encoding`, decode as UTF-8 and replace invalid bytes by U+FFFD.
    """
    try:
        text = TextIOWrapper(stream, encoding or "utf-8", "strict" if encoding else "replace")
    except LookupError as error:
        raise SeqlabelError(f"unknown encoding {encoding!r}") from error
    line_number = 1
    try:
        while chunk := _read_chunk(text, line_number):
            yield line_number, chunk
            line_number += chunk.count("\n")
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line_number += error.object.count(b"\n", 0, error.start)
        raise SeqlabelError(
            f"line {line_number} or a later one is not {encoding}; "
            "specify the file's encoding, as in --encoding gbk"
        ) from error


def _read_chunk(text: TextIOWrapper, first_line_number: int) -> str:
    if not (chunk := text.read(_CHUNK_SIZE)):
        return ""
    line_remainder = text.readline(MAX_LINE_LENGTH)
    chunk += line_remainder
    if len(line_remainder) == MAX_LINE_LENGTH:
        line_number = first_line_number + chunk.count("\n", 0, -1)
        raise SeqlabelError(f"line {line_number} is longer than {MAX_LINE_LENGTH:,} characters")
    if "\0" in chunk:
        line_number = first_line_number + chunk.count("\n", 0, chunk.index("\0"))
        raise SeqlabelError(f"line {line_number} is not plain text; save the file as UTF-8")
    if _BOM in chunk:  # concatenated files have one at the start of each part
        chunk = chunk.removeprefix(_BOM).replace("\n" + _BOM, "\n")
    return chunk if chunk.endswith("\n") else chunk + "\n"


def read_lines(stream: BufferedReader, encoding: str | None = None) -> Iterator[NumberedText]:
    """Yield the number and the text, without the terminator, of each line of `stream`."""
    return split_text_chunks(read_text_chunks(stream, encoding))


def split_text_chunks(chunks: Iterable[NumberedText]) -> Iterator[NumberedText]:
    """Yield the numbered lines of `chunks`, which come from `read_text_chunks`."""
    for line_number, chunk in chunks:
        yield from enumerate(chunk[:-1].split("\n"), line_number)
