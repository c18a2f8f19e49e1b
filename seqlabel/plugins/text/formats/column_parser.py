"""Parsing and validation of the sentences in a column file, including CoNLL-U."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from seqlabel import Record, SeqlabelError
from seqlabel.plugins.text.formats.column_schema import (
    ENTITY_TAG,
    ColumnSchema,
    parse_column_declaration,
)
from seqlabel.toolkit import NumberedText, split_token_row, unquote_token_row

_MULTIWORD_ID = re.compile(r"(\d{1,9})-(\d{1,9})")
_EMPTY_NODE_ID = re.compile(r"\d+\.[1-9]\d*")
_DOCUMENT_START = "-DOCSTART-"
_MISTYPED_TAG = re.compile(r"[bi]-[A-Za-z]+|[BI]-|[BI]-? \w+")
_MISTYPED_OUTSIDE = "0", "o"


def _get_cell(row: list[str], index: int) -> str:
    """Return the cell at `index`, or "" if the row is shorter."""
    return row[index] if index < len(row) else ""


@dataclass(frozen=True)
class ColumnParser:
    """Groups the rows of a column file into sentences.

    Attributes:
        schema: The structure of the file.
        token_index: The token column, from 0.
        tag_index: The tag column, from 0, or None to ignore tags.
    """

    schema: ColumnSchema
    token_index: int
    tag_index: int | None

    def parse_sentences(self, lines: Iterable[NumberedText]) -> Iterator[Record]:
        """Yield a record for each sentence in `lines`, with its tags as the path."""
        rows: list[list[str]] = []
        first_line_number = 0
        group_ids: dict[int, str] = {}
        title_rows = list(self.schema.title_rows)
        for line_number, line in lines:
            try:
                row = self._split_row(line)
                if title_rows and row == title_rows[0]:
                    del title_rows[0]
                    continue
                if row and (row == self.schema.header or self._is_comment(line, row, len(rows))):
                    continue
                if rows and self._ends_sentence(row, rows[0], group_ids):
                    yield self._build_record(rows, first_line_number)
                    rows = []
                if row and self._is_word(row, len(rows)):
                    self._validate_row(row, len(rows))
                    first_line_number = first_line_number if rows else line_number
                    rows.append(row)
                    for index in self.schema.group_columns:
                        group_ids[index] = _get_cell(row, index) or group_ids.get(index, "")
            except SeqlabelError as error:
                raise SeqlabelError(f"line {line_number}: {error}") from error
        if rows:
            yield self._build_record(rows, first_line_number)

    def _ends_sentence(
        self, row: list[str], first_row: list[str], group_ids: dict[int, str]
    ) -> bool:
        """Whether `row` is outside the sentence that began with `first_row` and has `group_ids`."""
        if not row:
            return not self.schema.sentence_columns
        for index, group_id in group_ids.items():
            if _get_cell(row, index) not in ("", group_id):
                return True
        for index in self.schema.word_index_columns:
            if _get_cell(row, index) == _get_cell(first_row, index):
                return True
        return _get_cell(row, self.token_index) == _DOCUMENT_START

    def _build_record(self, rows: list[list[str]], line_number: int) -> Record:
        tags = None if self.tag_index is None else [row[self.tag_index] for row in rows]
        return Record("", [row[self.token_index] for row in rows], line=line_number, path=tags)

    @cached_property
    def _column_count(self) -> int:
        return max(self.schema.column_count, self.token_index + 1, (self.tag_index or 0) + 1)

    @cached_property
    def _sample_tags(self) -> set[str]:
        """The tags that occur in the sample."""
        return set(self.schema.get_column(self.schema.likely_tag_index))

    def _split_row(self, line: str) -> list[str]:
        if self._column_count == 1 and " " not in line.strip() and "\t" not in line.strip():
            return unquote_token_row([line.strip()]) if line.strip() else []
        if line.startswith("# ") and self.schema.delimiter:
            # A comment may have an unbalanced quote, so it is not split.
            return [line]
        row = split_token_row(line, self.schema.delimiter)
        if (
            len(row) == self._column_count - 1
            and row
            and line[0].isspace()
            and row[-1] in self._sample_tags
        ):
            return [line[0].strip("\t"), *row]  # in a character corpus, a space can be a token
        return row

    @cached_property
    def _id_column(self) -> int | None:
        """The index of the column with CoNLL-U word ids, or with other row numbers."""
        if "ID" in self.schema.conllu_names:
            return self.schema.conllu_names.index("ID")
        is_id = (
            self.schema.is_numbered and self.token_index != 0 and 0 not in self.schema.group_columns
        )
        return 0 if is_id else None

    def _is_comment(self, line: str, row: list[str], word_count: int) -> bool:
        """Whether `line` is a comment. `word_count` words of its sentence have been read."""
        if not row[0].lstrip('"').startswith("#"):
            return False
        if parse_column_declaration(line) not in ([], self.schema.declared_names):
            raise SeqlabelError("global.columns differs from the first line's; split the file")
        if self.schema.is_numbered:
            return True
        if word_count and not self.schema.sentence_columns:
            return False
        if len(row) != self._column_count or " " in row[0] or " = " in line:
            return line.startswith("# ") or self.schema.is_conllu
        tag = _get_cell(
            row, self.schema.likely_tag_index if self.tag_index is None else self.tag_index
        )
        if "\t" in line or self.schema.delimiter or self._column_count == 1:
            return False
        if tag in self._sample_tags or tag == "#" or ENTITY_TAG.fullmatch(tag):
            return False
        if self.schema.is_tab_delimited or self.schema.has_entity_tags(
            self.schema.likely_tag_index
        ):
            return True
        if row[0] == "#" and not tag.isupper():
            raise SeqlabelError(
                f"{line!r} may be a comment or the token #; delete it, or separate it with a tab"
            )
        return False

    def _is_word(self, row: list[str], word_count: int) -> bool:
        """Whether `row` is a word, and not a multiword token, an empty node or a document start."""
        if self._id_column is None:
            return _get_cell(row, self.token_index) != _DOCUMENT_START
        word_id = _get_cell(row, self._id_column)
        if match := _MULTIWORD_ID.fullmatch(word_id):
            if not word_count + 1 == int(match[1]) < int(match[2]):
                raise SeqlabelError(f"{word_id!r} is not a range from word {word_count + 1}")
            return False
        return not _EMPTY_NODE_ID.fullmatch(word_id)

    def _validate_row(self, row: list[str], word_count: int) -> None:
        lacks_tags = self.tag_index is None and not self.schema.is_numbered
        if (
            not (self.token_index + 1 if lacks_tags else self._column_count)
            <= len(row)
            <= self._column_count
        ):
            noun = "columns" if self._column_count > 1 else "column"
            raise SeqlabelError(f"expected {self._column_count} {noun}, but found {len(row)}")
        if self._id_column is not None:
            self._validate_word_id(_get_cell(row, self._id_column), word_count)
        if not row[self.token_index]:
            raise SeqlabelError("the token is missing")
        if self.tag_index is not None:
            self._validate_tag(row[self.tag_index])

    def _validate_word_id(self, word_id: str, word_count: int) -> None:
        if not word_id.isdigit():
            raise SeqlabelError(f"{word_id!r} is not a word id")
        if self.schema.is_conllu and word_id != str(word_count + 1):
            raise SeqlabelError(
                f"expected word {word_count + 1} of a sentence, but found {word_id}; "
                "a blank line belongs after each sentence and nowhere else"
            )

    @cached_property
    def _has_entities(self) -> bool:
        return self.tag_index is not None and any(
            tag[:2] in ("B-", "I-", "E-", "S-", "U-")
            for tag in self.schema.get_column(self.tag_index)
        )

    def _validate_tag(self, tag: str) -> None:
        if not tag or (
            tag == "_" and self.schema.is_conllu and self.tag_index == self.schema.likely_tag_index
        ):
            raise SeqlabelError("the tag is missing; --tag-column chooses another column")
        if _MISTYPED_TAG.fullmatch(tag) or (tag in _MISTYPED_OUTSIDE and self._has_entities):
            raise SeqlabelError(f"{tag!r} is not a tag such as B-PER, I-PER or the letter O")
