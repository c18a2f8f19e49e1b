"""Rewrite the GenBank and EMBL header lines that common tools write and Biopython misreads."""

import re
from collections.abc import Iterator
from itertools import dropwhile

from seqlabel import SeqlabelError

_LOCUS = re.compile(r"LOCUS +(?P<name>\S+)(?: +(?P<length>\d+))? bp\b(?P<rest>.*)")
_ENTRY_NAME = re.compile(r"AC \* _?([^\s;]+)")


def normalize_headers(lines: Iterator[str]) -> Iterator[str]:
    """Yield the `lines` of a flat file, with standard LOCUS lines and named ENA submissions."""
    for line in lines:
        if line.startswith("LOCUS") and (locus := _LOCUS.match(line)):
            if locus["length"]:
                yield _format_locus(locus["name"], locus["length"], locus["rest"])
            elif locus["name"].isdigit():  # a length and no name
                yield line
            else:
                body = _read_entry(lines)
                yield _format_locus(*_split_name_and_length(locus["name"], body), locus["rest"])
                yield from body
        elif line.startswith("ID   XXX;"):
            yield from _apply_entry_name([line, *_read_entry(lines)])
        else:
            yield line


def _read_entry(lines: Iterator[str]) -> list[str]:
    """Consume and return `lines` up to and including the terminator `//`."""
    entry = []
    for line in lines:
        entry.append(line)
        if line.startswith("//"):
            break
    return entry


def _format_locus(name: str, length: str, rest: str) -> str:
    """Return a LOCUS line with all fields. Of `rest`, only the topology is used."""
    topology = "circular" if "circular" in rest.lower().split() else "linear"
    return f"LOCUS       {name:16} {length:>11} bp    DNA     {topology:8} UNK 01-JAN-1980\n"


def _split_name_and_length(field: str, body: list[str]) -> tuple[str, str]:
    """Split a LOCUS `field` in which a long name adjoins the length, by counting the bases."""
    sequence_lines = list(dropwhile(lambda line: not line.startswith("ORIGIN"), body))[1:]
    length = str(sum(sum(map(str.isalpha, line)) for line in sequence_lines))
    if not sequence_lines or not field.endswith(length):
        raise SeqlabelError(
            f"the LOCUS line has no space between the name and the length in {field!r}, "
            f"and the sequence has {length} bases; insert the space"
        )
    return field.removesuffix(length), length


def _apply_entry_name(entry: list[str]) -> list[str]:
    """Replace the placeholder accession `XXX` by the name in the entry's `AC *` line, if any."""
    match = next(filter(None, map(_ENTRY_NAME.match, entry)), None)
    if match is None:
        return entry
    return [
        line.replace("XXX", match[1], 1) if line.startswith(("ID   ", "AC   ")) else line
        for line in entry
        if not line.startswith("AC *")
    ]
