"""Lexicon features of the `characters` emission: word classes and character position profiles.

A word class encodes four bins: length, lexicon frequency, part of speech, and reliability (how often
the string is a word where it occurs in the training text). Class 0 denotes no word. Saved models
hold these numbers, so the encoding is fixed.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqlabel.plugins.text.formats.dictionary import DictionaryEntry
from seqlabel.plugins.text.kernels.boundaries import CODE_POINT_MASK
from seqlabel.plugins.text.kernels.character_features import CLASSES_PER_LENGTH, WORD_FEATURE_COUNT
from seqlabel.plugins.text.segmentation.encoding import decode_code_points, encode_code_points

Int64Array = NDArray[np.int64]

_LENGTH_BINS = 4
_FREQUENCY_BINS = 5
_RELIABILITY_BINS = 5
_POS_GROUPS = CLASSES_PER_LENGTH // (_FREQUENCY_BINS * _RELIABILITY_BINS)
_CLASS_SHAPE = _LENGTH_BINS, _FREQUENCY_BINS, _POS_GROUPS, _RELIABILITY_BINS
CLASS_COUNT = 1 + _LENGTH_BINS * CLASSES_PER_LENGTH

_PROFILE_SHAPE = 4, 4, 4, 4
PROFILE_COUNT = 1 + 4**4

_JIEBA_TAGS = "nr", "nrt", "nrfg", "ns", "nt nz", "i", "l", "m t mq", "n", "v vn"
_POS_GROUP_BY_TAG = {
    tag: group for group, tags in enumerate(_JIEBA_TAGS, 1) for tag in tags.split()
}


class WordAttributes(NamedTuple):
    """The bins of a lexicon entry."""

    frequency_bin: int
    """From 1. Bin 0 is for words that occur only in the training text."""
    pos_group: int
    """The group of parts of speech, or 0 for any other."""


def bin_entry(entry: DictionaryEntry) -> WordAttributes:
    """Return the frequency bin and part-of-speech group of `entry`."""
    frequency_bin = 1 + (entry.frequency > 3) + (entry.frequency > 30) + (entry.frequency > 500)
    return WordAttributes(frequency_bin, _POS_GROUP_BY_TAG.get(entry.part_of_speech, 0))


def encode_classes(
    words: Sequence[str], frequency_bins: Any, pos_groups: Any, reliability_bins: Any = 0
) -> Int64Array:
    """Return the class of each of `words`. The bins broadcast to the result's shape, (words,)."""
    length_bins = np.minimum(np.fromiter(map(len, words), int, len(words)) - 2, _LENGTH_BINS - 1)
    bins = length_bins, frequency_bins, pos_groups, reliability_bins
    return np.asarray(1 + np.ravel_multi_index(bins, _CLASS_SHAPE))


def compute_corpus_classes(
    words: Sequence[str], classes: Any, string_counts: Int64Array, word_counts: Int64Array
) -> Int64Array:
    """Return `classes` with their reliability bins set from a corpus.

    Args:
        words: The lexicon.
        classes: The current classes, shape (words,).
        string_counts: How often each occurs as a substring, shape (words,).
        word_counts: How often each occurs as a word, shape (words,).
    """
    _, frequency_bins, pos_groups, _ = np.unravel_index(np.maximum(classes - 1, 0), _CLASS_SHAPE)
    conditions = [
        string_counts == 0,
        word_counts == 0,
        2 * word_counts < string_counts,
        word_counts < 3,
    ]
    reliability_bins = np.select(conditions, [0, 1, 2, 3], 4)
    is_word = (frequency_bins > 0) | (word_counts > 0)
    return np.where(is_word, encode_classes(words, frequency_bins, pos_groups, reliability_bins), 0)


def compute_position_profiles(
    words: Sequence[str], lexicon: Mapping[str, WordAttributes]
) -> tuple[str, Int64Array]:
    """Return the distinct characters of `words`, and their position profiles (characters,).

    A profile bins how often the character is initial, medial and final in `words`, and its
    frequency as a single-character word in `lexicon`.
    """
    initials = "".join(word[0] for word in words)
    medials = "".join(word[1:-1] for word in words)
    finals = "".join(word[-1] for word in words)
    counts = np.array(
        [
            np.bincount(encode_code_points(text), minlength=CODE_POINT_MASK)
            for text in (initials, medials, finals)
        ]
    )
    code_points = np.flatnonzero(counts.sum(0))
    fractions = counts[:, code_points] / counts[:, code_points].sum(0)
    fraction_bins = np.digitize(fractions, [0.15, 0.35, 0.55])
    characters = decode_code_points(code_points.astype(np.uint32))
    single_bins = np.array(
        [lexicon[word].frequency_bin - 1 if word in lexicon else 0 for word in characters], int
    )
    return characters, 1 + np.ravel_multi_index((*fraction_bins, single_bins), _PROFILE_SHAPE)


def build_backoff_rows(first_row: int) -> list[NDArray[np.int32]]:
    """Return two maps from word-class rows to backoff rows, which are numbered from `first_row`.

    Each has shape (CLASS_COUNT * WORD_FEATURE_COUNT,). Similar classes have the same backoff rows,
    so that rare classes generalize from frequent ones.
    """
    length, frequency, pos_group, reliability = np.unravel_index(
        np.arange(CLASS_COUNT - 1), _CLASS_SHAPE
    )
    by_reliability = (length * _RELIABILITY_BINS + reliability) * 2 + (frequency > 0)
    by_lexicon = (length * _FREQUENCY_BINS + frequency) * _POS_GROUPS + pos_group
    row_maps = []
    for backoff_classes in by_reliability, by_lexicon:
        offsets = WORD_FEATURE_COUNT * np.append(0, backoff_classes + 1)
        rows = first_row + offsets[:, None] + np.arange(WORD_FEATURE_COUNT)
        row_maps.append(rows.ravel().astype(np.int32))
        first_row = rows.max() + 1
    return row_maps
