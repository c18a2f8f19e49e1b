"""The `characters` emission: CRF features of characters, bigrams and lexicon words."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from seqlabel import Batch, Block, SeqlabelError
from seqlabel.plugins.text.crf.linear_emission import (
    FeatureRows,
    LinearEmission,
    TrainingFeatures,
    make_corruption_error,
)
from seqlabel.plugins.text.formats.dictionary import DictionaryEntry
from seqlabel.plugins.text.kernels import boundaries
from seqlabel.plugins.text.kernels.boundaries import (
    CATEGORY_COUNT,
    CODE_POINT_MASK,
    NEWLINE,
    CodePoints,
)
from seqlabel.plugins.text.kernels.character_features import (
    FEATURE_COUNT,
    MAX_WORD_LENGTH,
    WORD_FEATURE_COUNT,
    extract_character_features,
)
from seqlabel.plugins.text.kernels.hash_table import HashTable, create_hash_table
from seqlabel.plugins.text.kernels.linear import Weights
from seqlabel.plugins.text.kernels.trie import (
    BIGRAM_SHIFT,
    WORD_VALUE_MASK,
    find_matches,
    insert_words,
)
from seqlabel.plugins.text.segmentation.base_emission import SegmentationEmission
from seqlabel.plugins.text.segmentation.encoding import (
    CODE_POINT_COUNT,
    decode_code_points,
    encode_code_points,
    get_category_table,
)
from seqlabel.plugins.text.segmentation.word_classes import (
    CLASS_COUNT,
    PROFILE_COUNT,
    Int64Array,
    WordAttributes,
    bin_entry,
    build_backoff_rows,
    compute_corpus_classes,
    compute_position_profiles,
    encode_classes,
)
from seqlabel.toolkit import Floats, Integers

_FIRST_KNOWN_ID = 1 + CATEGORY_COUNT
"""Character id 0 is padding, and an unknown character's id is 1 + its category."""
_FOLD_COUNT = 10
_CATEGORY_REPRESENTATIVES = {boundaries.DIGIT: "0", boundaries.LETTER: "a", boundaries.SPACE: " "}


@dataclass(frozen=True, eq=False)
class Characters(LinearEmission, SegmentationEmission):
    """Scores B, M, E and S by the characters and the lexicon words around a position."""

    variants: tuple[str, str] = ("", "")
    """Characters and their normalized forms, such as traditional and simplified ones."""
    characters: str = ""
    """The characters that have weights."""
    habits: NDArray[np.int32] | Any = None
    """Each character's position profile: how often it is initial, medial, final or a word."""
    pairs: str = ""
    """The concatenated bigrams that have weights. A newline denotes a sequence boundary."""
    words: str = ""
    """The lexicon, one word per line."""
    classes: NDArray[np.int32] | Any = None
    """Each word's class."""

    @cached_property
    def _normalization_table(self) -> CodePoints:
        """The normalized form of every code point. Merges widths, letters, digits and variants."""
        table = np.arange(CODE_POINT_COUNT, dtype=np.uint32)
        table[0xFF01:0xFF5F] = np.arange(0x21, 0x7F)
        for category, representative in _CATEGORY_REPRESENTATIVES.items():
            table[:0x10000][get_category_table()[:0x10000] == category] = ord(representative)
        sources, targets = self.variants
        if len(sources) != len(targets):
            raise SeqlabelError(
                f"variants: the strings have lengths {len(sources)} and {len(targets)}; "
                "expected equal lengths"
            )
        table[encode_code_points(sources)] = encode_code_points(targets)
        return table

    @cached_property
    def _character_ids(self) -> NDArray[np.int32]:
        """The character id of every code point, after normalization."""
        ids = np.add(get_category_table(), 1, dtype=np.int32)
        ids[encode_code_points(self.characters)] = np.arange(len(self.characters)) + _FIRST_KNOWN_ID
        return ids.take(self._normalization_table)

    @cached_property
    def _character_attributes(self) -> NDArray[np.int32]:
        """The category and position profile of each character id, shape (ids, 2)."""
        has_valid_shape = np.shape(self.habits) == (len(self.characters),)
        if not has_valid_shape or not np.isin(self.habits, range(PROFILE_COUNT)).all():
            raise make_corruption_error(
                f"habits must have {len(self.characters)} integers (one per character) "
                f"from 0 to {PROFILE_COUNT - 1}"
            )
        attributes = np.zeros((_FIRST_KNOWN_ID + len(self.characters), 2), np.int32)
        attributes[:_FIRST_KNOWN_ID, 0] = boundaries.SPACE, *range(CATEGORY_COUNT)
        attributes[_FIRST_KNOWN_ID:, 0] = get_category_table()[encode_code_points(self.characters)]
        attributes[_FIRST_KNOWN_ID:, 1] = self.habits
        return attributes

    def _build_trie(self, values: Any) -> HashTable:
        """Return a trie that maps the words to `values` (words,), and the bigrams to their ids."""
        text = encode_code_points(self.words)
        characters = text[text != NEWLINE]
        lengths = np.diff(np.flatnonzero(text == NEWLINE), prepend=-1) - 1
        bigram_count, remainder = divmod(len(self.pairs), 2)
        if remainder:
            raise make_corruption_error(f"pairs has the odd length {len(self.pairs)}")
        if len(characters) != lengths.sum() or lengths.min(initial=2) < 2:
            raise make_corruption_error("words must be complete lines of at least 2 characters")
        if np.shape(values) != lengths.shape or np.min(values, initial=0) < 0:
            raise make_corruption_error(
                f"classes must have {len(lengths)} non-negative integers (one per word)"
            )
        trie = create_hash_table(len(characters) - len(lengths) + bigram_count)
        insert_words(trie, self._character_ids[characters], lengths, values)
        bigram_text = encode_code_points(self.pairs)
        bigrams = np.where(bigram_text == NEWLINE, 0, self._character_ids[bigram_text])
        bigram_values = np.arange(1, bigram_count + 1) << BIGRAM_SHIFT
        insert_words(trie, bigrams, np.full(bigram_count, 2), bigram_values)
        return trie

    @cached_property
    def _trie(self) -> HashTable:
        trie = self._build_trie(self.classes)
        values = trie[:, 1]
        max_class = (values & WORD_VALUE_MASK).max()
        if max_class >= CLASS_COUNT or values.max() >> BIGRAM_SHIFT > len(self.pairs) // 2:
            raise make_corruption_error(
                f"words or pairs has a duplicate, or classes has a value above {CLASS_COUNT - 1}"
            )
        return trie

    @cached_property
    def _row_offsets(self) -> Int64Array:
        """The first weight row of each feature family, followed by the row count."""
        id_count = _FIRST_KNOWN_ID + len(self.characters)
        family_sizes = (
            5 * id_count,  # characters at 5 offsets
            4 * (1 + len(self.pairs) // 2),  # bigrams at 4 offsets
            CATEGORY_COUNT**3,  # category trigrams
            2**4,  # which of 4 neighbors repeat the character
            3 * PROFILE_COUNT,  # position profiles at 3 offsets
            20 * id_count,  # 4 adjacent words, each absent or in one of 4 length bins
            WORD_FEATURE_COUNT * CLASS_COUNT,
        )
        return np.cumsum([1, *family_sizes])

    @property
    def row_count(self) -> int:
        """The number of weight rows, including row 0."""
        return int(self._row_offsets[-1])

    @property
    def context_length(self) -> int:
        """The number of positions on each side that affect a score."""
        return MAX_WORD_LENGTH

    def extract_features(self, block: Block, trie: HashTable | None = None) -> FeatureRows:
        """Return the features (positions, 25) of `block`. `trie` overrides the word classes."""
        features = np.empty((block.stop - block.start, FEATURE_COUNT), np.int32)
        extract_character_features(
            block.observations,
            block.bounds,
            block.start,
            self._character_ids,
            self._character_attributes,
            self._trie if trie is None else trie,
            self._row_offsets,
            features,
        )
        return features

    def scores(self, block: Block) -> tuple[Floats, Integers]:
        """Return the scores (positions, 4), -inf for forbidden states, and each position's row."""
        table, codes = super().scores(block)
        boundaries.mask_forbidden_states(block.observations, block.start, table)
        return table, codes

    def with_lexicon(self, entries: Iterable[DictionaryEntry]) -> Self:
        """Return an untrained emission with the word classes and position profiles of `entries`."""
        lexicon = self._normalize_entries(list(entries))
        words = sorted(filter(_is_feature_word, lexicon))
        characters, profiles = compute_position_profiles(words, lexicon)
        bins = np.array([lexicon[word] for word in words], int).reshape(-1, 2)
        return type(self)(
            dictionary=self.dictionary,
            variants=self.variants,
            characters=characters,
            habits=profiles,
            words=_join_lines(words),
            classes=encode_classes(words, frequency_bins=bins[:, 0], pos_groups=bins[:, 1]),
        )

    def _normalize_entries(self, entries: list[DictionaryEntry]) -> dict[str, WordAttributes]:
        """Return the attributes of each normalized word. Of duplicates, the most frequent wins."""
        code_points = encode_code_points("".join(entry.word for entry in entries))
        text = decode_code_points(self._normalization_table[code_points])
        lexicon: dict[str, WordAttributes] = {}
        start = 0
        for entry in entries:
            word = text[start : start + len(entry.word)]
            attributes = bin_entry(entry)
            lexicon[word] = max(attributes, lexicon.get(word, attributes))
            start += len(word)
        return lexicon

    def extract_training_features(self, batch: Batch, path: Integers) -> TrainingFeatures:
        """Return the features of `batch`, whose reference states are `path` (positions,).

        Word-class features are computed out of fold (10 folds) to avoid label leakage.
        """
        text = self._normalization_table[batch.observations & CODE_POINT_MASK]
        starts = np.flatnonzero((path == boundaries.BEGIN) | (path == boundaries.SINGLE))
        ends = np.flatnonzero((path == boundaries.END) | (path == boundaries.SINGLE)) + 1
        emission = self._add_characters(text, batch.bounds)._add_words(text, starts, ends)
        words = emission.words.splitlines()

        first_sentences = np.linspace(0, len(batch.bounds) - 1, _FOLD_COUNT + 1).astype(int)
        fold_bounds = batch.bounds[first_sentences]
        counts = emission._count_words(text, starts, ends, fold_bounds)
        totals = counts.sum(0)
        fold_features = []
        for fold_counts, (start, end) in zip(counts, pairwise(fold_bounds.tolist()), strict=True):
            if start < end:
                classes = compute_corpus_classes(words, emission.classes, *(totals - fold_counts))
                trie = emission._build_trie(classes)
                fold_features.append(emission.extract_features(batch.get_block(start, end), trie))
        classes = compute_corpus_classes(words, emission.classes, *totals)
        emission = replace(emission, classes=classes.astype(np.int16))
        return emission._add_backoff_features(np.concatenate(fold_features))

    def _add_characters(self, text: CodePoints, bounds: Int64Array) -> Self:
        """Return a copy with the bigrams of `text`, and its new characters with profile 0."""
        new_characters = set(decode_code_points(text)) - set(self.characters)
        characters = self.characters + "".join(sorted(new_characters))
        padded = np.insert(text, bounds, NEWLINE).astype(np.int64)
        bigram_keys = np.unique(padded[:-1] * CODE_POINT_MASK + padded[1:])
        bigrams = np.stack(np.divmod(bigram_keys, CODE_POINT_MASK), 1).astype(np.uint32)
        return replace(
            self,
            characters=characters,
            habits=_pad_with_zeros(self.habits, len(characters)).astype(np.int16),
            pairs=decode_code_points(bigrams.ravel()),
        )

    def _add_words(self, text: CodePoints, starts: Int64Array, ends: Int64Array) -> Self:
        """Return a copy with the new words among `text[start:end]`, in class 0."""
        string = decode_code_points(text)
        words = self.words.splitlines()
        intervals = zip(starts.tolist(), ends.tolist(), strict=True)
        corpus_words = {string[start:end] for start, end in intervals}
        words += sorted(filter(_is_feature_word, corpus_words - set(words)))
        classes = _pad_with_zeros(self.classes, len(words))
        return replace(self, words=_join_lines(words), classes=classes)

    def _count_words(
        self, text: CodePoints, starts: Int64Array, ends: Int64Array, fold_bounds: Int64Array
    ) -> Int64Array:
        """Count each word's occurrences as a substring and as a word, shape (folds, 2, words)."""
        word_count = len(self.classes)
        trie = self._build_trie(np.arange(1, word_count + 1))
        matches = find_matches(trie, self._character_ids[text].astype(np.uint32))
        match_starts, match_ends, word_ids = matches.T
        reference_ends = np.zeros(len(text), np.int64)
        reference_ends[starts] = ends
        folds = fold_bounds.searchsorted(match_starts, "right") - 1
        counts = np.zeros((_FOLD_COUNT, 2, word_count), np.int64)
        np.add.at(counts[:, 0], (folds, word_ids - 1), 1)
        np.add.at(counts[:, 1], (folds, word_ids - 1), reference_ends[match_starts] == match_ends)
        return counts

    def _add_backoff_features(self, features: FeatureRows) -> TrainingFeatures:
        """Append backoff features, whose weights are added to the class rows after training."""
        first_class_row = int(self._row_offsets[-2])
        row_maps = build_backoff_rows(self.row_count)
        class_rows = features[:, -WORD_FEATURE_COUNT:] - first_class_row

        def build_emission(weights: Weights) -> LinearEmission:
            missing_row_count = max(row_maps[-1].max() + 1 - len(weights), 0)
            weights = np.pad(weights, [(0, missing_row_count), (0, 0)])
            weights[first_class_row : self.row_count] += sum(weights[rows] for rows in row_maps)
            return replace(self, weights=weights[: self.row_count].astype(np.float16))

        backoff_features = [rows[class_rows] for rows in row_maps]
        return TrainingFeatures(np.hstack([features, *backoff_features]), build_emission)


def _is_feature_word(word: str) -> bool:
    return 2 <= len(word) <= MAX_WORD_LENGTH and " " not in word


def _join_lines(words: list[str]) -> str:
    return "".join(f"{word}\n" for word in words)


def _pad_with_zeros(values: Any, length: int) -> Int64Array:
    """Return `values`, which may be None, extended with zeros to shape (length,)."""
    array = np.asarray([] if values is None else values, np.int64)
    return np.pad(array, (0, length - len(array)))
