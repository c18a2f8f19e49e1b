"""Word lists: jieba dictionaries, and tables with the same columns."""

import re
from collections.abc import Iterator
from functools import partial
from os import PathLike
from typing import NamedTuple

from seqlabel import SeqlabelError
from seqlabel.toolkit import (
    detect_delimiter,
    open_input,
    read_lines,
    split_token_row,
    unquote_token_row,
)

_JIEBA_TAG = re.compile("[a-z]g?|a[dn]|df|eng|mq|n(?:r|rfg|rt|[stwxz])|r[rz]|u[djlvz]|v[dinq]|xc")
_TAG = re.compile("[A-Za-z][A-Za-z0-9_]*")
_HAN = re.compile("[\u3400-\u9fff]")
_POSSIBLE_DELIMITER = re.compile(r"[\s;]|(?<!\d),|,(?!\d)")
_INTEGER = re.compile(r"\d{1,18}")
_GROUPED_INTEGER = re.compile(r"\d{1,3}(?:[,.'\s]\d{3}){1,5}")
_DECIMAL = re.compile(r"\d{1,18}(?:\.\d+)?(?:[eE][+-]?\d{1,2})?")


class DictionaryEntry(NamedTuple):
    """A word, with its frequency (0 if unknown) and part of speech (empty if unknown)."""

    word: str
    frequency: int = 0
    part_of_speech: str = ""


def read_dictionary(
    path: str | PathLike[str], encoding: str = "utf-8"
) -> Iterator[DictionaryEntry]:
    """Yield the entries in `path`: one word per line, with an optional frequency and tag."""
    with open_input(path) as stream:
        for line_number, line in read_lines(stream, encoding):
            try:
                entry = _parse_entry(line)
            except SeqlabelError as error:
                raise SeqlabelError(f"line {line_number}: {error}") from error
            if entry:
                yield entry


def _parse_entry(line: str) -> DictionaryEntry | None:
    row = _split_entry(line)
    word, *fields = unquote_token_row(row) if '"' in line else row
    if (not word and any(fields)) or (word.isdigit() and not "".join(fields).isascii()):
        raise SeqlabelError(f"the word must be in the first column, which contains {word!r}")
    frequency = None
    part_of_speech = ""
    for field in fields:
        if _TAG.fullmatch(field):
            part_of_speech = part_of_speech or field
        elif frequency is None:
            frequency = _parse_frequency(field)
    if not word or frequency == 0:  # in jieba's format, frequency 0 deletes a word
        return None
    return DictionaryEntry(word, int(frequency or 0), part_of_speech)


def _parse_frequency(field: str) -> float | None:
    if _GROUPED_INTEGER.fullmatch(field) and field[0] != "0":
        return int(re.sub(r"\D", "", field))
    return float(field) if _DECIMAL.fullmatch(field) else None


def _split_entry(line: str) -> list[str]:
    """Return the word and fields of `line`, split at tabs, commas, semicolons or spaces.

    A word may contain any of these but a tab (1,000 or New York), so they are delimiters only if
    valid fields follow.
    """
    if "\t" in line.lstrip():
        return [cell.strip() for cell in line.split("\t")]
    if delimiter := detect_delimiter(",;，", partial(_is_entry_delimiter, line)):
        return split_token_row(line, delimiter) or [""]
    line = line.strip()
    for field_count in 2, 1:
        word, *fields = line.rsplit(maxsplit=field_count) or [""]
        if len(fields) == field_count and _are_valid_fields(word, fields):
            return [word, *fields]
    if _HAN.search(line) and _POSSIBLE_DELIMITER.search(line) and not line.startswith('"'):
        raise SeqlabelError(
            f"{line[:40]!r} may be one word, or a word and other fields; put a tab after the word"
        )
    return [line]


def _is_entry_delimiter(line: str, delimiter: str) -> bool:
    """Whether `delimiter` splits `line` into a word and valid fields."""
    if delimiter not in line:
        return False
    word, *fields = split_token_row(line, delimiter) or [""]
    is_number = word[-1:].isdigit() and len(fields) == 1 and fields[0].isdigit()
    return not is_number and _are_valid_fields(word, [field for field in fields if field])


def _is_tag(word: str, field: str) -> bool:
    """Whether `field` is the tag of `word`, and not its last part as in "machine learning"."""
    if _HAN.search(word):
        return bool(_TAG.fullmatch(field)) and field.islower()
    return bool(_JIEBA_TAG.fullmatch(field))


def _are_valid_fields(word: str, fields: list[str]) -> bool:
    """Whether `fields` are at most a frequency and a tag for `word`, in either order."""
    match fields:
        case [field]:
            return bool(_INTEGER.fullmatch(field)) or _is_tag(word, field)
        case [first, second]:
            if _parse_frequency(first) is not None:
                return bool(_TAG.fullmatch(second))
            return _is_tag(word, first) and bool(_INTEGER.fullmatch(second))
    return not fields
