"""The `tags` and `words` evaluators."""

import re
from dataclasses import replace

from seqlabel import Evaluator
from seqlabel.plugins.evaluators import FileSample
from seqlabel.plugins.text.evaluation import (
    AgreementTable,
    read_tags,
    read_words,
    score_tags,
    score_words,
)
from seqlabel.plugins.text.formats.column_schema import ColumnSchema
from seqlabel.plugins.text.formats.readers import ColumnReader, is_column_format
from seqlabel.plugins.text.options import get_encoding
from seqlabel.toolkit import build_dataclass, is_stream, open_input

_SPAN_TAG = re.compile(r"\s[BI]-\S+$")
_SAMPLE_LINE_COUNT = 300


def _detect_text_unit(head: bytes) -> str | None:
    """Return `tags` or `words` if a file that begins with `head` may hold them, else None."""
    sample = FileSample(head)
    if sample.has_span_format or not sample.rows:
        return None
    if not sample.resembles_bed:
        return "tags" if is_column_format(sample.lines[:_SAMPLE_LINE_COUNT]) else "words"
    # Tokens with character offsets, and sentences with two numbers, also have the form of BED.
    has_outside_tag = any(row.split()[-1:] == ["O"] for row in sample.rows)
    if has_outside_tag and any(map(_SPAN_TAG.search, sample.rows)):
        return "tags"
    has_other_rows = len(sample.bed_rows) < len(sample.rows)
    return "words" if has_other_rows and not re.search("[\t,;]", sample.bed_rows[0]) else None


def _count_columns(path: str) -> int:
    """Return the column count of the file at `path`; 0 for a pipe, which cannot be read twice."""
    if is_stream(path):
        return 0
    with open_input(path) as stream:
        lines = stream.peek().decode("utf-8-sig", "replace").splitlines()
    return ColumnSchema.from_sample(lines[:_SAMPLE_LINE_COUNT]).column_count


class TagEvaluator(Evaluator):
    """Compare the tags of two column files, by token and by span."""

    is_fallback = True
    content_name = "text"

    @classmethod
    def recognises(cls, head: bytes) -> bool:
        """Return whether `head` has a token and a tag on each line."""
        return _detect_text_unit(head) == "tags"

    def compare_files(self, predicted: str, reference: str) -> AgreementTable:
        """Compare tags. Column options apply to `predicted` too, if it has 3 or more columns."""
        keys = "encoding", "token_column", "tag_column"
        options = {key: self.job_values[key] for key in keys if self.job_values[key] is not None}
        reader = build_dataclass(ColumnReader, options)
        reference_records = read_tags(reference, reader)
        has_options = reader.token_column or reader.tag_column
        predicted_reader = ColumnReader()
        if has_options and _count_columns(predicted) >= max(3, reader.tag_column or 0):
            predicted_reader = replace(reader, encoding="utf-8")
        predicted_records = read_tags(predicted, predicted_reader)
        return score_tags(predicted_records, reference_records)


class WordEvaluator(Evaluator):
    """Compare two word segmentations of the same text."""

    exclusive_keys = ("vocabulary",)
    is_fallback = True
    content_name = "text"

    @classmethod
    def recognises(cls, head: bytes) -> bool:
        """Return whether `head` is text that is not in columns."""
        return _detect_text_unit(head) == "words"

    def compare_files(self, predicted: str, reference: str) -> AgreementTable:
        """Return the word agreement. `predicted` is always UTF-8, as seqlabel writes it."""
        encoding = get_encoding(self.job_values)
        vocabulary_path = self.job_values["vocabulary"]
        vocabulary = set(read_words(vocabulary_path, encoding)) if vocabulary_path else None
        predicted_words = read_words(predicted, "utf-8")
        return score_words(predicted_words, read_words(reference, encoding), vocabulary)
