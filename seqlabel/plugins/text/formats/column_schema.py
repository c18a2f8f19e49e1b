"""Schema inference: whether a file is in columns, and which hold tokens, tags and ids."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise
from typing import Self

from seqlabel import SeqlabelError
from seqlabel.plugins.text.formats.id_columns import (
    is_group_id,
    is_id_name,
    is_sentence_name,
    is_word_index,
    may_name_group,
    may_name_word_index,
)
from seqlabel.toolkit import detect_delimiter, split_token_row

_NUMBER = re.compile(r"\d+(?:[-.]\d+)?(?:E\+\d+)?")
ENTITY_TAG = re.compile(r"O|[BIMESLU][-_]\S+")
_UPPERCASE_TAG = re.compile(r"[A-Z]+\$?")
_LOWERCASE_TAG = re.compile(r"[a-z]{1,2}")
_ANY_TAG = re.compile(r"[A-Za-z][!-~]*")
_HAN = re.compile("[\u3400-\u9fff]")
_PROSE = re.compile("\\S\\s+\\S|[\u3400-\u9fff]{6}|[^。！？][。！？]")
_TOKEN_NAMES = {"token", "tokens", "word", "words", "form", "text", "char", "character"}
_GENERIC_TAG_NAMES = {"tag", "tags", "label", "labels"}
_TAG_NAMES = _GENERIC_TAG_NAMES | {"pos", "upos", "ner", "ner_tag", "ner_tags"}
_CONLLU_NAMES = ["ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC"]
_COLUMN_DECLARATION = re.compile(r'"?#\s*global\.columns\s*=(.*)')
_BREAKING_SPACE = re.compile(r"[^\S\xa0\u2007\u202f]")
_MAX_TITLE_ROWS = 3
_MIN_DOUBLE_SPACED_ROWS = 10
_MAX_TOKEN_LENGTH = 80
_MAX_ROW_LENGTH = 10_000


def _is_majority(conditions: Iterable[object]) -> bool:
    values = list(map(bool, conditions))
    return 2 * sum(values) > len(values)


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def parse_column_declaration(line: str) -> list[str]:
    """Return the names in a CoNLL-U Plus `global.columns` comment, or [] for any other line."""
    match = _COLUMN_DECLARATION.match(line)
    return re.findall(r'[^\s",;]+', match[1].upper()) if match else []


@dataclass(frozen=True)
class ColumnSchema:
    """The structure of a text file, inferred from a sample. Column indices count from 0.

    Attributes:
        sample_lines: The first lines of the file.
        delimiter: A comma or a semicolon, or None for tabs or spaces.
    """

    sample_lines: list[str]
    delimiter: str | None = None

    @classmethod
    def from_sample(cls, sample_lines: list[str]) -> Self:
        """Return the schema of a file that starts with `sample_lines`."""
        sample_lines = [line[:_MAX_ROW_LENGTH] for line in sample_lines]
        non_blank = [line for line in sample_lines if line.strip()]
        schemas = {delimiter: cls(sample_lines, delimiter) for delimiter in (",", ";", None)}

        def is_delimiter(delimiter: str) -> bool:
            schema = schemas[delimiter]
            is_frequent = _is_majority(delimiter in line and "\t" not in line for line in non_blank)
            return is_frequent and (schema.is_tagged or schema.is_conllu)

        return schemas[detect_delimiter(",;", is_delimiter)]

    @cached_property
    def declared_names(self) -> list[str]:
        """The column names of a CoNLL-U Plus file, or []."""
        return next(filter(None, map(parse_column_declaration, self.sample_lines)), [])

    @cached_property
    def _all_rows(self) -> list[list[str]]:
        rows = (
            split_token_row(line, self.delimiter)
            for line in self.sample_lines
            if not line.startswith("# ")
        )
        return [row for row in rows if row and not row[0].startswith("#")]

    @cached_property
    def column_count(self) -> int:
        """The declared number of columns, or the most frequent; in a tie, the first row's."""
        widths = Counter(map(len, self._all_rows))
        return len(self.declared_names) or max(widths, key=widths.__getitem__, default=0)

    @cached_property
    def header(self) -> list[str]:
        """The row that names the columns, or []."""
        if self.declared_names:
            return []
        for index, row in enumerate(self._all_rows[: _MAX_TITLE_ROWS + 1]):
            if ENTITY_TAG.fullmatch(row[-1]):
                break
            names = {name.lower() for name in row}
            has_token = bool(names & _TOKEN_NAMES)
            has_tag = bool(names & _TAG_NAMES)
            has_id = any(map(is_id_name, row))
            if len(row) == self.column_count and has_token and (has_tag or has_id):
                return row
            if (
                len(row) == self.column_count
                and (has_token or has_tag)
                and self._precedes_tags(index)
            ):
                return row
            if len(row) == self.column_count and _UPPERCASE_TAG.fullmatch(row[-1]):
                break
        return []

    def _precedes_tags(self, index: int) -> bool:
        """Whether row `index` is the last that does not end in a tag such as B-PER or O."""
        tags = [row[-1] for row in self._all_rows[index + 1 :]]
        return (
            bool(set(tags) - {"O"})
            and all(ENTITY_TAG.fullmatch(tag) or tag in ("B", "I") for tag in tags)
            and len(self._all_rows[index][-1]) > 1
            and not ENTITY_TAG.fullmatch(self._all_rows[index][-1])
        )

    @cached_property
    def title_rows(self) -> list[list[str]]:
        """The rows above the header."""
        return self._all_rows[: self._all_rows.index(self.header)] if self.header else []

    @cached_property
    def _data_rows(self) -> list[list[str]]:
        rows = self._all_rows[len(self.title_rows) :]
        return [row for row in rows if len(row) == self.column_count and row != self.header]

    def get_column(self, index: int) -> list[str]:
        """Return the cells of column `index` in the sample's data rows."""
        return [row[index] for row in self._data_rows if index < len(row)]

    def _find_named_columns(self, names: set[str]) -> list[int]:
        return [index for index, name in enumerate(self.header) if name.lower() in names]

    @cached_property
    def is_numbered(self) -> bool:
        """Whether each row begins with a number that is not its token."""
        if self.declared_names:
            return self.declared_names[0] == "ID"
        first_cells = self.get_column(0)
        has_one = any(re.match(r"1(?!\d)", cell) for cell in first_cells)
        is_token = 0 in self._find_named_columns(_TOKEN_NAMES)
        return (
            self.column_count > 2
            and has_one
            and not is_token
            and _is_majority(map(_NUMBER.fullmatch, first_cells))
        )

    @cached_property
    def conllu_names(self) -> list[str]:
        """The column names of a CoNLL-U or CoNLL-U Plus file, or []."""
        heads = self.get_column(_CONLLU_NAMES.index("HEAD"))
        has_heads = _is_majority(cell.isdigit() or cell == "_" for cell in heads)
        is_basic = self.is_numbered and self.column_count == len(_CONLLU_NAMES) and has_heads
        return self.declared_names or (_CONLLU_NAMES if is_basic else [])

    @property
    def is_conllu(self) -> bool:
        """Whether the file is CoNLL-U or CoNLL-U Plus."""
        return bool(self.conllu_names)

    @cached_property
    def _id_columns(self) -> list[int]:
        """The columns that identify a row or a sentence, and so hold neither tokens nor tags."""
        if self.header:
            return [index for index, name in enumerate(self.header) if is_id_name(name)]
        columns: list[int] = []
        for index in range(0 if self.is_conllu else self.column_count - 2):
            values = self.get_column(index)
            is_id = is_word_index(values) or (is_group_id(values) and _has_digit(values[0]))
            if not (is_id or not any(values) or (index == 0 and self.is_numbered)):
                break
            columns.append(index)
        return columns

    @cached_property
    def sentence_columns(self) -> list[int]:
        """The columns that the header names as sentence ids."""
        return [index for index, name in enumerate(self.header) if is_sentence_name(name)]

    @cached_property
    def word_index_columns(self) -> list[int]:
        """The columns that count the words of each sentence."""
        return [
            index
            for index in self._id_columns
            if index not in self.sentence_columns
            and (not self.header or may_name_word_index(self.header[index]))
            and is_word_index(self.get_column(index))
        ]

    @cached_property
    def group_columns(self) -> list[int]:
        """The columns in which a new value starts a sentence, such as sentence and document ids."""
        return self.sentence_columns + [
            index
            for index in self._id_columns
            if index not in self.sentence_columns + self.word_index_columns
            and (not self.header or may_name_group(self.header[index]))
            and is_group_id(self.get_column(index))
        ]

    @cached_property
    def _unnamed_columns(self) -> list[int]:
        """The columns that neither hold ids nor have a known token or tag name."""
        known_columns = self._id_columns + self._find_named_columns(_TOKEN_NAMES | _TAG_NAMES)
        return [index for index in range(self.column_count) if index not in known_columns]

    @cached_property
    def _token_candidates(self) -> list[int]:
        if self.is_conllu:
            return [index for index, name in enumerate(self.conllu_names) if name == "FORM"]
        if self.header:
            return self._find_named_columns(_TOKEN_NAMES) or self._unnamed_columns
        return [len(self._id_columns)]

    @cached_property
    def _tag_candidates(self) -> list[int]:
        if self.is_conllu:
            return [index for index, name in enumerate(self.conllu_names) if name == "UPOS"]
        if self.header:
            named = self._find_named_columns(_TAG_NAMES)
            # A generic name in last position wins, as in the header Word, POS, Tag.
            if named and self._find_named_columns(_GENERIC_TAG_NAMES) == named[-1:]:
                return named[-1:]
            return named or self._unnamed_columns
        if self.group_columns or len(self._id_columns) > 1:
            return self._unnamed_columns[1:]
        return [2 if self.is_numbered else max(self.column_count - 1, 1)]

    @property
    def likely_token_index(self) -> int:
        """A candidate for the token column, for format detection."""
        return min(self._token_candidates, default=0)

    @property
    def likely_tag_index(self) -> int:
        """A candidate for the tag column, for format detection."""
        return max(self._tag_candidates, default=self.column_count - 1)

    def _select_column(self, candidates: list[int], kind: str) -> int:
        """Return the only one of `candidates`. `kind` is "token" or "tag"."""
        if len(candidates) == 1:
            return candidates[0]
        numbers = " and ".join(str(index + 1) for index in candidates)
        cause = f"columns {numbers} may each hold" if candidates else "no column is named for"
        raise SeqlabelError(f"{cause} the {kind}s; give --{kind}-column")

    def find_token_column(self) -> int:
        """Return the token column's index, or raise SeqlabelError if it is ambiguous."""
        index = self._select_column(self._token_candidates, "token")
        if self.has_entity_tags(index) and not self.has_entity_tags(self.likely_tag_index):
            raise SeqlabelError(
                f"column {index + 1} holds tags and not tokens; "
                "give --token-column and --tag-column"
            )
        if (
            _is_majority(token.count(" ") > 1 for token in self.get_column(index))
            and not self.is_conllu
        ):
            raise SeqlabelError(
                f"column {index + 1} holds sentences and not tokens; "
                "put one token on each line, or give --token-column"
            )
        return index

    def find_tag_column(self) -> int:
        """Return the tag column's index, or raise SeqlabelError if it is ambiguous."""
        index = self._select_column(self._tag_candidates, "tag")
        if self.header or self.is_conllu or self.has_entity_tags(index):
            return index
        tags = self.get_column(index)
        if self._precedes_tags(0) and self._all_rows[0][index:] == tags[:1]:
            raise SeqlabelError(
                f"the first row has {tags[0]!r} where all others have a tag; "
                "if it is a header, name its columns token and tag"
            )
        pairs = zip(self.get_column(self.likely_token_index), tags, strict=False)
        has_lemmas = _is_majority(
            tag == "_" or tag[:1].lower() == word[:1].lower() for word, tag in pairs
        )
        if (
            self.is_numbered
            and self.column_count > 3
            and (has_lemmas or self.column_count >= len(_CONLLU_NAMES))
        ):
            raise SeqlabelError(f"column {index + 1} may hold lemmas; give --tag-column")
        has_values = _is_majority(_NUMBER.fullmatch(tag) or tag in ("_", "-") for tag in tags)
        if has_values and len(self._unnamed_columns) > 2:
            raise SeqlabelError(
                f"column {index + 1} holds numbers or placeholders; give --tag-column"
            )
        return index

    def validate_sentence_boundaries(self, token_index: int, tag_index: int) -> None:
        """Raise SeqlabelError if blank lines or ids leave the boundaries ambiguous.

        `token_index` and `tag_index` are the columns in use.
        """
        if self.sentence_columns:
            return
        non_blank = [bool(line.strip(" \t,;")) for line in self.sample_lines]
        has_continuation_tags = any(
            value[:2] in ("I-", "M-", "E-", "L-") for value in self.get_column(tag_index)
        )
        is_double_spaced = not any(a and b for a, b in pairwise(non_blank))
        if is_double_spaced and has_continuation_tags and sum(non_blank) >= _MIN_DOUBLE_SPACED_ROWS:
            raise SeqlabelError("a blank line follows every token; keep only those after sentences")
        block_count = sum(is_non_blank for is_non_blank, _ in groupby(non_blank))
        if not self.header or self.group_columns or block_count > 1:
            return
        for index in self._unnamed_columns:
            values = self.get_column(index)
            runs = [value for value, _ in groupby(values)]
            has_distinct_runs = 1 < len(runs) == len(set(runs)) and is_group_id(values)
            if (
                index not in (token_index, tag_index)
                and has_distinct_runs
                and _has_digit(values[0])
            ):
                raise SeqlabelError(
                    f"column {self.header[index]!r} may identify sentences; "
                    "name it sentence_id, or put a blank line after each sentence"
                )

    def has_entity_tags(self, index: int) -> bool:
        """Return whether column `index` contains only tags such as B-PER and O."""
        values = self.get_column(index)
        return bool(values) and all(map(ENTITY_TAG.fullmatch, values))

    @cached_property
    def is_tagged(self) -> bool:
        """Whether the rows are unambiguously tokens with their tags, and not sentences."""
        tokens = self.get_column(self.likely_token_index)
        tags = self.get_column(self.likely_tag_index)
        if 2 * (len(tags) + bool(self.header)) <= len(self._all_rows):
            return False
        if self.header or _is_majority(map(ENTITY_TAG.fullmatch, tags)):
            return True
        if len(tags) > 1 and any(map(self.has_entity_tags, range(1, self.column_count))):
            return True
        if len(tags) < 2 or _is_majority(map(_PROSE.search, tokens)):
            return False
        has_few_tags = len(set(tokens)) > max(2 * len(set(tags)), 10) and len(set(tags)) > 1
        return (
            _is_majority(map(_UPPERCASE_TAG.fullmatch, tags))
            or (
                _is_majority(map(_LOWERCASE_TAG.fullmatch, tags))
                and _is_majority(map(_HAN.match, tokens))
            )
            or (_is_majority(map(_ANY_TAG.fullmatch, tags)) and has_few_tags)
        )

    @property
    def is_tab_delimited(self) -> bool:
        """Whether the columns are tab-delimited and contain no sentences."""
        data_lines = [
            line for line in self.sample_lines if line.strip() and not line.startswith("#")
        ]
        has_prose = any(
            _is_majority(map(_PROSE.search, self.get_column(index))) for index in (0, 1)
        )
        return _is_majority("\t" in line.strip() for line in data_lines) and not has_prose

    @property
    def is_columnar(self) -> bool:
        """Whether the file is in any supported column format."""
        return self.is_conllu or self.is_tagged or self.is_tab_delimited

    @property
    def is_token_list(self) -> bool:
        """Whether each line is one token. Chinese words average about two characters."""
        tokens = [
            line.strip() for line in self.sample_lines if line.strip() and not line.startswith("# ")
        ]
        if len(self.sample_lines) < 2 or any(len(token) >= _MAX_TOKEN_LENGTH for token in tokens):
            return False
        are_short = len(_HAN.findall("".join(tokens))) <= 3 * len(tokens)
        are_single_words = not any(map(_BREAKING_SPACE.search, tokens))
        return are_short and are_single_words and not _is_majority(map(_PROSE.search, tokens))
