"""Tokenization of raw text, and conversion of token spans to character offsets."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

from seqlabel import Emission, Span
from seqlabel.plugins.text.segmentation.encoding import EMAIL_PATTERN

TokenOffsets = list[tuple[int, int]]
"""The half-open (start, end) character interval of each token."""

_CJK = "\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_MARKS = (
    "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0981-\u0dff\ufe0f\U0001f3fb-\U0001f3ff"
)
_TOKEN = re.compile(
    rf"""(?:https?://|www\.)\S*[\w/]            # a URL
    | {EMAIL_PATTERN}
    | (?:[^\W\d{_CJK}]\.){{2,}}                 # U.S.
    | \d++(?:[.,:]\d+)+                         # 3.5
    | n['’]t\b | (?<=\w)['’](?:s|m|d|re|ve|ll)\b
    | [@\#]?(?:(?!n['’]t\b)[^\W{_CJK}]|[{_MARKS}])+
    | \.{{2,}} | \S(?:[{_MARKS}]|\u200d\S)*
    """,
    re.VERBOSE | re.IGNORECASE,
)
_CHARACTER = re.compile(r"\S")


class TokenizedText(NamedTuple):
    """A text, and the offsets of its tokens."""

    text: str
    offsets: TokenOffsets


def find_token_offsets(text: str, by_character: bool = False) -> TokenOffsets:
    """Return the offsets of the words in `text`, or of its non-space characters if `by_character`.

    Each Chinese or Japanese character is always a separate token.
    """
    return [match.span() for match in (_CHARACTER if by_character else _TOKEN).finditer(text)]


def tokenize_sequence(emission: Emission, sequence: Any) -> TokenizedText:
    """Return a record's `sequence` as text, with one token for each observation of `emission`."""
    by_character = getattr(emission, "by_character", None)
    if isinstance(sequence, str):
        return TokenizedText(sequence, find_token_offsets(sequence, bool(by_character)))
    if isinstance(sequence, bytes | bytearray):
        return _join_tokens(sequence.decode("latin-1"), "")
    is_string_like = hasattr(sequence, "isupper")  # such as Biopython's Seq
    return _join_tokens(map(str, sequence), "" if by_character or is_string_like else " ")


def _join_tokens(tokens: Iterable[str], separator: str) -> TokenizedText:
    token_list = list(tokens)
    offsets = []
    start = 0
    for token in token_list:
        offsets.append((start, start + len(token)))
        start += len(token) + len(separator)
    return TokenizedText(separator.join(token_list), offsets)


def map_to_character_offsets(spans: Iterable[Span], offsets: TokenOffsets) -> list[Span]:
    """Return `spans` with their token indices replaced by the tokens' character `offsets`."""
    return [
        replace(span, start=offsets[span.start][0], end=offsets[span.end - 1][1]) for span in spans
    ]
