"""Conversion between strings and observations: code points with word-boundary flags."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqlabel.plugins.text.kernels import boundaries
from seqlabel.plugins.text.kernels.boundaries import NO_BREAK, CodePoints

STATES = "B", "M", "E", "S"
CODE_POINT_COUNT = 0x110000
EMAIL_PATTERN = r"(?<![\w.+-])[\w.+-]++@[\w-]++(?:\.[\w-]++)+"

_MAJOR_CATEGORIES = {
    "L": boundaries.LETTER,
    "M": boundaries.MARK,
    "P": boundaries.PUNCTUATION,
    "Z": boundaries.SPACE,
}
_HAN_NUMERALS = "〇○零一二三四五六七八九十百千万亿两萬億兩"
_URL_PATTERN = r"(?:(?<![a-z])[a-z]{2,9}://|www\.)[!#-;=?-~]*[\w/=#&%+~-]"
_ADDRESS = re.compile(f"{_URL_PATTERN}|{EMAIL_PATTERN}", re.ASCII | re.IGNORECASE)
_ASCII_RUN = re.compile(r"[!-~]{6,}")


class SegmentedText(NamedTuple):
    """A sentence, and the state (B, M, E or S) of each of its characters."""

    text: str
    states: str


def encode_code_points(text: str) -> CodePoints:
    """Return the code points of `text` as a read-only array, shape (len(text),)."""
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def decode_code_points(code_points: CodePoints) -> str:
    """Return the string for contiguous `code_points` (n,) without flags."""
    return str(code_points.data, "utf-32-le", "surrogatepass")


@cache
def get_category_table() -> NDArray[np.uint8]:
    """Return the category of every code point, shape (CODE_POINT_COUNT,)."""
    table = np.zeros(CODE_POINT_COUNT, np.uint8)
    for code_point in *range(0x3400), *range(0xA4D0, 0xAC00), *range(0xFB00, 0x10000):
        category = unicodedata.category(chr(code_point))
        if category == "Nd":
            table[code_point] = boundaries.DIGIT
        else:
            table[code_point] = _MAJOR_CATEGORIES.get(category[0], boundaries.OTHER)
    for start, end in (0x3005, 0x3008), (0x3400, 0xA000), (0xF900, 0xFB00), (0x20000, 0x40000):
        table[start:end] = boundaries.HAN
    # Kana and bopomofo are written without spaces, so a run of them is not one word.
    table[0x3041:0x3099] = boundaries.OTHER
    table[0x309D:0x3130] = boundaries.OTHER
    table[0xAC00:0xD7A4] = boundaries.LETTER  # Hangul syllables
    table[0x1F3FB:0x1F400] = boundaries.MARK  # skin tones
    table[0xE0020:0xE01F0] = boundaries.MARK  # tags and variation selectors
    table[0x1F1E6:0x1F200] = boundaries.REGIONAL_INDICATOR
    table[0x200D] = boundaries.JOINER
    table[encode_code_points("\t\n\v\f\r\x1c\x1d\x1e\x1f\x85")] = boundaries.SPACE
    table[ord("‰")] = boundaries.PUNCTUATION
    table[encode_code_points(_HAN_NUMERALS)] = boundaries.NUMERAL
    return table


def _may_contain_address(text: str) -> bool:
    """Prefilter for `_ADDRESS`. Single-character searches come first because they are fastest."""
    return (
        "@" in text
        or ("/" in text and "://" in text)
        or ("." in text and ("ww." in text or "WW." in text))
    )


def encode_with_flags(text: str) -> CodePoints:
    """Return the code points of `text` with their boundary flags, shape (len(text),)."""
    observations = np.empty(len(text), np.uint32)
    boundaries.flag_boundaries(encode_code_points(text), get_category_table(), observations)
    if _may_contain_address(text):
        for run in _ASCII_RUN.finditer(text):
            for match in _ADDRESS.finditer(text, *run.span()):
                observations[match.start() + 1 : match.end()] |= NO_BREAK
    return observations


def join_words(observations: CodePoints, path: NDArray[np.int32], delimiter: str) -> str:
    """Return the words that `path` (n,) marks in `observations` (n,), joined by `delimiter`.

    `delimiter` is one character. Newlines are kept, and other white space is dropped.
    """
    output = np.empty(2 * len(observations) + 1, np.uint32)
    length = boundaries.write_delimited_words(
        observations, path, get_category_table(), ord(delimiter), output
    )
    return decode_code_points(output[:length])


def encode_segmentation(words: Sequence[str]) -> SegmentedText:
    """Return the text and states of `words`, with a space wherever a break would be forbidden."""
    while True:
        text = "".join(words)
        starts = np.cumsum([0, *map(len, words)])[:-1]
        conflicts = np.flatnonzero(encode_with_flags(text)[starts] & NO_BREAK)
        if not len(conflicts):
            return SegmentedText(text, "".join(map(_encode_word_states, words)))
        words = list(words)
        for index in reversed(conflicts):
            words.insert(index, " ")


def _encode_word_states(word: str) -> str:
    return "S" if len(word) == 1 else "B" + "M" * (len(word) - 2) + "E"
