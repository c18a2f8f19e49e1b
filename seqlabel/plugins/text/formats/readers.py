"""The `text` and `columns` readers."""

from collections.abc import Iterator
from dataclasses import dataclass
from io import BufferedReader
from itertools import chain, islice
from typing import Annotated

from msgspec import Meta

from seqlabel import Reader, Record, SeqlabelError
from seqlabel.plugins.text.formats.column_parser import ColumnParser
from seqlabel.plugins.text.formats.column_schema import ColumnSchema
from seqlabel.plugins.text.formats.segmented_corpus import Sentence, is_unsegmented, parse_corpus
from seqlabel.plugins.text.segmentation.encoding import encode_segmentation
from seqlabel.toolkit import NumberedText, read_text_chunks, split_text_chunks

ColumnNumber = Annotated[int, Meta(ge=1)] | None

_SAMPLE_LINE_COUNT = 300


def is_column_format(sample_lines: list[str]) -> bool:
    """Return whether a file that starts with `sample_lines` has a token and a tag on each line."""
    return ColumnSchema.from_sample(sample_lines).is_columnar


def _sniff_stream(
    stream: BufferedReader, encoding: str
) -> tuple[ColumnSchema, Iterator[NumberedText]]:
    """Return the schema inferred from the first lines of `stream`, and all its text chunks."""
    remaining = read_text_chunks(stream, encoding)
    first = list(islice(remaining, 1))
    sample_lines = first[0][1].split("\n", _SAMPLE_LINE_COUNT)[:-1] if first else []
    return ColumnSchema.from_sample(sample_lines), chain(first, remaining)


@dataclass(frozen=True)
class ColumnReader(Reader):
    """One token per line with a blank line after each sentence, or raw text line by line."""

    encoding: str = "utf-8"
    """The file's character encoding."""
    token_column: ColumnNumber = None
    """From 1. By default the column that the header names, or the first without ids."""
    tag_column: ColumnNumber = None
    """From 1. By default the column that the header names, UPOS, a numbered file's third, or the last."""
    raw: bool | None = None
    """Whether the file is raw text. By default this is detected from its content."""

    def read(self, stream: BufferedReader, name: str) -> Iterator[Record]:
        """Yield a record for each sentence of `stream`, or for each line of raw text."""
        schema, text_chunks = _sniff_stream(stream, self.encoding)
        lines = split_text_chunks(text_chunks)
        if self._is_raw(schema):
            return (Record("", line, line=line_number) for line_number, line in lines)
        return ColumnParser(schema, self._get_token_index(schema), None).parse_sentences(lines)

    def read_examples(self, stream: BufferedReader, name: str) -> Iterator[Record]:
        """Yield a record for each sentence of `stream`, with its tags as the path."""
        schema, text_chunks = _sniff_stream(stream, self.encoding)
        tag_index = self.tag_column - 1 if self.tag_column else schema.find_tag_column()
        token_index = self._get_token_index(schema)
        if tag_index == token_index:
            raise SeqlabelError(
                f"column {tag_index + 1} cannot hold both tokens and tags; "
                "give --token-column and --tag-column"
            )
        schema.validate_sentence_boundaries(token_index, tag_index)
        return ColumnParser(schema, token_index, tag_index).parse_sentences(
            split_text_chunks(text_chunks)
        )

    def _is_raw(self, schema: ColumnSchema) -> bool:
        if self.raw is not None:
            return self.raw
        return not (self.token_column or schema.is_columnar or schema.is_token_list)

    def _get_token_index(self, schema: ColumnSchema) -> int:
        return self.token_column - 1 if self.token_column else schema.find_token_column()


@dataclass(frozen=True)
class TextReader(Reader):
    """Lines of text. For training: space-separated words, word/tag pairs, or columns."""

    encoding: str = "utf-8"
    """The file's character encoding."""

    def read(self, stream: BufferedReader, name: str) -> Iterator[Record]:
        """Yield records of many lines each, since a record per line costs more than decoding it."""
        schema, text_chunks = _sniff_stream(stream, self.encoding)
        if schema.is_conllu or (
            schema.is_numbered and any(line.startswith("# text") for line in schema.sample_lines)
        ):
            text_chunks = (
                (sentence.line_number, encode_segmentation(sentence.words).text + "\n")
                for sentence in parse_corpus(schema, split_text_chunks(text_chunks))
            )
        return (Record("", chunk, line=line_number) for line_number, chunk in text_chunks)

    def read_sentences(self, stream: BufferedReader) -> Iterator[Sentence]:
        """Yield the sentences of the segmented corpus in `stream`."""
        schema, text_chunks = _sniff_stream(stream, self.encoding)
        return parse_corpus(schema, split_text_chunks(text_chunks))

    def read_examples(self, stream: BufferedReader, name: str) -> Iterator[Record]:
        """Yield a record for each sentence of `stream`, with a BMES path if it is segmented."""
        schema, text_chunks = _sniff_stream(stream, self.encoding)
        is_raw = is_unsegmented(schema)
        for line_number, words in parse_corpus(schema, split_text_chunks(text_chunks)):
            if is_raw:
                yield Record("", " ".join(words), line=line_number)
            else:
                text, states = encode_segmentation(words)
                yield Record("", text, line=line_number, path=states)
