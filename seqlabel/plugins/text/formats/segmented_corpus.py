"""Segmented corpora: space-separated words, word/tag pairs, and columns of words or characters."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from seqlabel import SeqlabelError
from seqlabel.plugins.text.formats.column_parser import ColumnParser
from seqlabel.plugins.text.formats.column_schema import ColumnSchema
from seqlabel.plugins.text.tagging.schemes import TagScheme
from seqlabel.toolkit import NumberedText, located

_TAGGED_WORD = re.compile(r"\[?(.+?)(?:\{[a-z]+\d\})?[/_]([A-Za-z][A-Za-z\d-]*)(?:\]/?\w*)?")
"""word/tag or word_tag. People's Daily adds [brackets around/n names/n]nt, and readings in braces."""
_INNER_PUNCTUATION = re.compile("[\u3400-\u9fff][，。！？；]|[，。！？；][\u3400-\u9fff]")
_MAX_MEAN_WORD_LENGTH = 6
_MIN_CHARACTER_FRACTION = 0.9
_MIN_TOKEN_COUNT = 50


class Sentence(NamedTuple):
    """The words of a sentence, and the number of its first line."""

    line_number: int
    words: list[str]


class _TaggedSentence(NamedTuple):
    line_number: int
    tokens: list[str]
    tags: Sequence[str]


def _has_columns(schema: ColumnSchema) -> bool:
    return schema.is_conllu or schema.is_tagged or (schema.is_numbered and schema.is_tab_delimited)


def _find_pairs(items: list[str]) -> list[re.Match[str]]:
    """Return the word/tag matches among `items`, or [] if at most a third of them match."""
    pairs = [match for match in map(_TAGGED_WORD.fullmatch, items) if match]
    return pairs if 3 * len(pairs) > len(items) else []


def is_unsegmented(schema: ColumnSchema) -> bool:
    """Return whether `schema` describes raw text, whose spaces do not mark every word boundary."""
    lines = [line.split() for line in schema.sample_lines if line.strip()]
    items = [item for line in lines for item in line]
    if _has_columns(schema) or _find_pairs(items) or schema.is_token_list:
        return False
    punctuated_count = sum(any(map(_INNER_PUNCTUATION.search, line)) for line in lines)
    return (
        len(items) == len(lines)
        or 2 * punctuated_count > len(lines)
        or sum(map(len, items)) > _MAX_MEAN_WORD_LENGTH * len(items)
    )


def parse_corpus(schema: ColumnSchema, lines: Iterable[NumberedText]) -> Iterator[Sentence]:
    """Yield each sentence in the numbered `lines`, whose format `schema` describes."""
    if _has_columns(schema):
        return _parse_columns(schema, lines)
    items = " ".join(schema.sample_lines).split()
    if pairs := _find_pairs(items):
        scheme = _find_scheme([pair[1] for pair in pairs], [pair[2] for pair in pairs])
        return _extract_words(_parse_pairs(lines), scheme)
    _validate_space_separated(items)
    if schema.is_token_list:
        return _parse_columns(schema, lines)
    return _split_lines(lines)


def _split_lines(lines: Iterable[NumberedText]) -> Iterator[Sentence]:
    for line_number, line in lines:
        words = line.split()
        if len(words) > 2 and all(map(_TAGGED_WORD.fullmatch, words)):
            raise SeqlabelError(
                f"line {line_number} has word/tag pairs, but the first lines do not"
            )
        if words:
            yield Sentence(line_number, words)


def _find_scheme(tokens: list[str], tags: list[str]) -> TagScheme | None:
    """Return the scheme by which `tags` join `tokens` into words, or None if those are words."""
    scheme = TagScheme.from_tags(set(tags))
    roles = {scheme.parse_tag(tag)[0] for tag in tags}
    character_count = sum(len(token) == 1 for token in tokens)
    are_characters = character_count >= _MIN_CHARACTER_FRACTION * len(tokens)
    is_bare = scheme.bare and all(len(tag) == 1 for tag in tags)
    if roles & {"B", "I", "E"} and (are_characters or (is_bare and "O" not in roles)):
        return scheme
    if tags and character_count == len(tokens) >= _MIN_TOKEN_COUNT:
        raise SeqlabelError("every token is one character, but the tags are not B, M, E and S")
    return None


def _parse_columns(schema: ColumnSchema, lines: Iterable[NumberedText]) -> Iterator[Sentence]:
    token_index = schema.find_token_column()
    tag_index = schema.likely_tag_index
    scheme = None
    if not schema.is_conllu:
        scheme = _find_scheme(schema.get_column(token_index), schema.get_column(tag_index))
    parser = ColumnParser(schema, token_index, tag_index if scheme else None)
    sentences = (
        _TaggedSentence(record.line, record.sequence, record.path or ())
        for record in parser.parse_sentences(lines)
    )
    return _extract_words(sentences, scheme)


def _parse_pairs(lines: Iterable[NumberedText]) -> Iterator[_TaggedSentence]:
    for line_number, line in lines:
        tokens = []
        tags = []
        for item in line.split():
            if not (pair := _TAGGED_WORD.fullmatch(item)):
                raise SeqlabelError(f"line {line_number}: {item!r} is not word/tag")
            tokens.append(pair[1])
            tags.append(pair[2])
        yield _TaggedSentence(line_number, tokens, tags)


def _extract_words(
    sentences: Iterable[_TaggedSentence], scheme: TagScheme | None
) -> Iterator[Sentence]:
    for line_number, tokens, tags in sentences:
        with located(f"line {line_number}"):
            joined = _join_characters(tokens, tags, scheme) if scheme else tokens
        if words := " ".join(joined).split():  # white space always ends a word
            yield Sentence(line_number, words)


def _join_characters(characters: list[str], tags: Sequence[str], scheme: TagScheme) -> list[str]:
    if "O" in tags or "o" in tags:
        raise SeqlabelError("these tags mark entities and not words; train `tagger` on them")
    return ["".join(characters[span.start : span.end]) for span in scheme.extract_spans(tags)]


def _validate_space_separated(items: list[str]) -> None:
    """Reject `items` that are several words each, or words with tags in an unknown format."""
    text = "".join(items)
    for separator in "/|,;":
        if text.count(separator) > max(len(text) // 5, 1):
            raise SeqlabelError(f"the words are separated by {separator!r}; use spaces")
    for separator in "/|_#\\":
        if 2 * sum(separator in item[1:-1] for item in items) > max(len(items), 2):
            raise SeqlabelError(
                f"most words contain {separator!r}; "
                "separate words with spaces, and write tags in ASCII letters as word/tag"
            )
