"""FASTA, parsed by Biopython.

Its parser stores a record as a list of lines, at four bytes per base. To bound memory, it receives
one window of text at a time, with each record's lines as one string, and the fragments are joined.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from io import BufferedReader, TextIOWrapper
from typing import Any

from seqlabel import Reader, Record, SeqlabelError
from seqlabel.plugins.readers.biopython import LineStream

LINE_WIDTH = 60
"""The number of letters per output line."""
_WINDOW_SIZE = 1 << 18
_MAX_HEADER_LENGTH = 1 << 24
_COMMENT = re.compile(r"\n[ \t]*[;#!].*")
_HEADER = re.compile(rb"(?:^|[\r\n])[ \t]*>")
_CIRCULAR_TAG = re.compile(r"(?i)\b(?:circular=(?:true|yes|y)|topology=circular)\b")
"""As assemblers and NCBI's submission format mark a circular sequence."""
_COORDINATES = re.compile(rb"\t\d+\t\d+\s")
_HEADERLESS_SEQUENCE = re.compile(
    rb"""\A[*.-]*+[A-Z][A-Z*.-]*+\Z            # residues of any alphabet
    | \A[a-z*-]{30,}\Z
    | (?i: \A[\d*.-]*[ACGTUNRYKMSWBDHV][ACGTUNRYKMSWBDHV\d*.-]*\Z  # bases, numbered or aligned
         | [ACGTUNRYKMSWBDHV]{30} )""",
    re.VERBOSE,
)
"""Matches text before the first header that may be a sequence and not a title."""


@dataclass(frozen=True)
class FastaReader(Reader):
    """FASTA. A file with no header is one record, named after the file."""

    @classmethod
    def recognises(cls, head: bytes) -> bool:
        return bool(_HEADER.search(head))

    def read(self, stream: BufferedReader, name: str) -> Iterator[Record]:
        record = Record(name, bytearray())
        header_count = 0
        head = stream.peek()
        for continuation, *new_entries in map(_parse_window, _read_windows(stream)):
            record.sequence += bytes(continuation.seq)
            for entry in new_entries:
                if header_count:
                    yield record
                elif _HEADERLESS_SEQUENCE.search(record.sequence):
                    raise SeqlabelError(
                        "there are letters before the first '>' line; "
                        "give them a header, or begin a title with '#'"
                    )
                header_count += 1
                if not entry.id:
                    raise SeqlabelError(f"record {header_count} has no id after its '>'")
                description = entry.description.lstrip().removeprefix(entry.id).lstrip()
                record = Record(entry.id, bytearray(bytes(entry.seq)), description)
                record.is_circular = bool(description and _CIRCULAR_TAG.search(description))
        if not header_count and not record.sequence:
            raise SeqlabelError("the file holds no sequence")
        if not header_count and _COORDINATES.search(head):
            raise SeqlabelError("the file holds coordinates, as in BED or GFF, and no sequence")
        yield record

    def format(self, record: Record, first: bool = False) -> bytes:
        letters = record.sequence.encode() if isinstance(record.sequence, str) else record.sequence
        header = f">{record.id} {record.description}".rstrip()
        return header.encode() + b"\n" + wrap_letters(letters)


def wrap_letters(letters: bytes | bytearray) -> bytes:
    """Return `letters` as terminated lines of `LINE_WIDTH`."""
    lines = [letters[start : start + LINE_WIDTH] for start in range(0, len(letters), LINE_WIDTH)]
    return b"\n".join([*lines, b""])


def _read_windows(stream: BufferedReader) -> Iterator[str]:
    """Yield windows of text that never end inside a header or a comment.

    A window has the prefix "\\n" if it starts a line, and " " if it continues one.
    """
    text = TextIOWrapper(stream, "utf-8-sig", "replace")
    prefix = "\n"
    while window := text.read(_WINDOW_SIZE):
        window = "".join([prefix, window, text.readline(_MAX_HEADER_LENGTH)])
        if "\0" in window:
            raise SeqlabelError("this is not plain text; save it as FASTA, in UTF-8")
        prefix = "\n" if window.endswith("\n") else " "
        last_newline = window.rfind("\n")
        if len(window) - last_newline > _MAX_HEADER_LENGTH and window[last_newline + 1] in ">;#!":
            raise SeqlabelError(f"a header or comment is longer than {_MAX_HEADER_LENGTH >> 20} MB")
        yield window.replace("\ufeff", "")  # concatenated files have one BOM each


def _split_window(window: str) -> Iterator[str]:
    """Yield headers and bodies alternately, after a placeholder header for the continued record."""
    yield ">"
    body_start = 0
    index = 0
    while (index := window.find(">", index + 1)) > 0:
        previous_newline = window.rfind("\n", body_start, index)
        if previous_newline >= 0 and not window[previous_newline:index].strip():
            yield _strip_comments(window[body_start : previous_newline + 1])
            line_end = window.find("\n", index)
            body_start = len(window) if line_end < 0 else line_end
            yield window[index:body_start]
            index = body_start
        elif (index := window.find("\n", index)) < 0:  # skip a line with an interior ">"
            break
    yield _strip_comments(window[body_start:]) or " "


def _strip_comments(body: str) -> str:
    return _COMMENT.sub("\n", body) if ";" in body or "#" in body or "!" in body else body


def _parse_window(window: str) -> list[Any]:
    from Bio.SeqIO.FastaIO import FastaIterator

    return list(FastaIterator(LineStream(_split_window(window))))
