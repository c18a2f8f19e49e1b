"""The `words`, `columns` and `jsonl` writers."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO

from seqlabel import Model, Record, Result, SeqlabelError, Span, Writer
from seqlabel.plugins.text.segmentation.base_emission import SegmentationEmission
from seqlabel.plugins.text.segmentation.encoding import join_words
from seqlabel.plugins.text.tagging.tokenizer import map_to_character_offsets, tokenize_sequence

_UNICODE_LINE_BREAKS = "\x85\u2028\u2029"
"""Legal in JSON strings, but some parsers split lines at them."""


@dataclass(frozen=True)
class WordWriter(Writer):
    """One line per input line, with a space between words."""

    accepted_suffixes = ".seg", ".words", ".utf8", ".tok"
    requires = ("path",)

    def write(self, results: Iterable[Result], stream: BinaryIO) -> None:
        """Write the segmented text of `results` to `stream` as UTF-8."""
        for result in results:
            if not isinstance(result.hmm.emission, SegmentationEmission):
                raise SeqlabelError("the words format requires a segmentation model")
            observations, path = result.path
            stream.write(join_words(observations, path, " ").encode(errors="replace"))


@dataclass(frozen=True)
class ColumnWriter(Writer):
    """Each token and its state, with a blank line after each sentence."""

    endings = ".conll", ".bio", ".iob", ".iob2", ".bmes"
    accepted_suffixes = ".tsv", ".tags"
    requires = ("path",)

    def write(self, results: Iterable[Result], stream: BinaryIO) -> None:
        """Write the tab-separated tokens and tags of `results` to `stream` as UTF-8."""
        for result in results:
            if isinstance(result.hmm.emission, SegmentationEmission):
                raise SeqlabelError("a segmentation model writes words or jsonl, not columns")
            state_names = [*result.hmm.states, "O"]  # the last is for gaps, whose state is -1
            path = result.path.states
            tags = (state_names[state] for state in path.tolist())
            lines = []
            for record in result.records:
                if tokens := _get_tokens(result.hmm, record):
                    _validate_tokens(tokens, record.line)
                    lines += [f"{token}\t{next(tags)}\n" for token in tokens]
                    lines.append("\n")
            stream.write("".join(lines).encode())


def _validate_tokens(tokens: list[str], line_number: int) -> None:
    """Reject tokens that would add a column or a row to the output."""
    for token in tokens:
        if "\t" in token or "\n" in token:
            raise SeqlabelError(
                f"line {line_number}: the token {token!r} contains a tab or a newline; "
                "use --format jsonl"
            )


def _get_tokens(hmm: Model, record: Record) -> list[str]:
    if isinstance(record.sequence, list):
        return record.sequence
    text, offsets = tokenize_sequence(hmm.emission, record.sequence)
    return [text[start:end] for start, end in offsets]


@dataclass(frozen=True)
class JsonLinesWriter(Writer):
    """An object for each line of text, sentence or record, with its spans' exact offsets."""

    endings = (".jsonl",)

    def write(self, results: Iterable[Result], stream: BinaryIO) -> None:
        """Write `results` to `stream` as one UTF-8 JSON object per line."""
        for result in results:
            for record, spans in result:
                for entry in _serialize_record(result.hmm, record, spans):
                    line = json.dumps(entry, ensure_ascii=False)
                    for line_break in _UNICODE_LINE_BREAKS:
                        line = line.replace(line_break, f"\\u{ord(line_break):04x}")
                    stream.write(line.encode() + b"\n")


def _serialize_record(hmm: Model, record: Record, spans: list[Span]) -> Iterator[dict[str, Any]]:
    if isinstance(hmm.emission, SegmentationEmission):
        yield from _serialize_lines(record, spans)
    elif record.line:
        text, offsets = tokenize_sequence(hmm.emission, record.sequence)
        entries = [_serialize_span(span, text) for span in map_to_character_offsets(spans, offsets)]
        yield {"line": record.line, "text": text, "spans": entries}
    else:
        yield {"id": record.id, "spans": [_serialize_span(span) for span in spans]}


def _serialize_lines(record: Record, spans: list[Span]) -> Iterator[dict[str, Any]]:
    """Yield an object for each line of a multi-line `record`."""
    line_start = 0
    pending = spans[::-1]
    for line_number, line in enumerate(record.sequence.split("\n")[:-1], record.line):
        entries = []
        while pending and pending[-1].start < line_start + len(line):
            entries.append(_serialize_span(pending.pop(), line, line_start))
        yield {"line": line_number, "text": line, "spans": entries}
        line_start += len(line) + 1


def _serialize_span(span: Span, text: str = "", text_start: int = 0) -> dict[str, Any]:
    """Return the fields of `span` relative to `text`, which is at `text_start` in the record."""
    start = span.start - text_start
    end = span.end - text_start
    fields = {
        "start": start,
        "end": end,
        "label": span.label,
        "text": text[start:end] if text else None,
        "strand": span.strand,
        "confidence": span.confidence,
        "id": span.id,
        "phase": span.phase,
        "is_partial_start": span.is_partial_start or None,
        "is_partial_end": span.is_partial_end or None,
    }
    return {key: value for key, value in fields.items() if value is not None} | span.values
