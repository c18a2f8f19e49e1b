"""Feature extraction for word segmentation.

Each position has FEATURE_COUNT features, each the index of a row of weights:

    0-4    characters at offsets -2..2        11-13  position profiles at offsets -1..1
    5-8    bigrams at offsets -2..1           14-17  the character with an adjacent word's length
    9      the category trigram               18-24  classes of the lexicon words at the position
    10     which neighbors repeat the character

The rows of one character or bigram are adjacent, so that they occupy one cache line. Indices in the
inner loops are unsigned, so that numba omits its check for negative indices.
"""

import numpy as np
from numpy.typing import NDArray

from seqlabel.plugins.text.kernels.boundaries import CATEGORY_COUNT, CODE_POINT_MASK, CodePoints
from seqlabel.plugins.text.kernels.hash_table import HashTable, find_slot, hash_to_bucket
from seqlabel.plugins.text.kernels.trie import (
    BIGRAM_SHIFT,
    FIRST_SLOT_NODE,
    HAS_CHILDREN,
    WORD_VALUE_MASK,
    make_child_key,
)
from seqlabel.toolkit import kernel, prefetch

MAX_WORD_LENGTH = 8
"""Longer lexicon words produce no features."""
CLASSES_PER_LENGTH = 275
"""Word classes count from 1, with this many for each of four length bins."""
FEATURE_COUNT = 25
WORD_FEATURE_COUNT = 7

_PREFETCH_DISTANCE = 64


@kernel
def _match_bigrams_and_words(
    characters: NDArray[np.uint32], trie: HashTable
) -> tuple[NDArray[np.uint32], NDArray[np.uint16]]:
    """Return the bigram id (n,) and the word classes (n, 8) at each of the `characters` (n,).

    Columns 0-2 hold the longest word that starts at, spans and ends at the position. Columns 3-4
    hold the two-character words that start and end there, and 5-6 the three-character words.

    The trie exceeds the CPU cache, so all searches advance in lockstep and prefetch their slots.
    """
    bigrams = np.empty(len(characters), np.uint32)
    classes = np.zeros((len(characters), 8), np.uint16)
    starts = np.empty(len(characters), np.uint32)
    keys = np.empty(len(characters), np.int64)
    search_count = len(characters) - 1
    for search in range(search_count):
        starts[search] = search
        keys[search] = make_child_key(characters[search], characters[search + 1])
    for length in range(2, MAX_WORD_LENGTH + 1):
        active_count = 0
        for search in range(search_count):
            upcoming_key = keys[np.uint64(min(search + _PREFETCH_DISTANCE, search_count - 1))]
            prefetch(trie, 2 * np.int64(hash_to_bucket(trie, upcoming_key)))
            start = np.uint64(starts[search])
            slot = find_slot(trie, keys[search])
            value = trie[np.uint64(slot), 1]
            last = start + np.uint64(length - 1)
            word_class = value & WORD_VALUE_MASK
            classes[start, 0] = max(classes[start, 0], word_class)
            classes[last, 2] = max(classes[last, 2], word_class)
            for inner in range(start + np.uint64(1), last):
                classes[inner, 1] = max(classes[inner, 1], word_class)
            if length <= 3:
                classes[start, 2 * length - 1] = word_class
                classes[last, 2 * length] = word_class
            if length == 2:
                bigrams[start] = value >> BIGRAM_SHIFT
            following = characters[min(last + np.uint64(1), np.uint64(len(characters) - 1))]
            # Branchless compaction: the entry is overwritten unless `active_count` advances.
            starts[np.uint64(active_count)] = start
            keys[np.uint64(active_count)] = make_child_key(slot + FIRST_SLOT_NODE, following)
            active_count += (value & HAS_CHILDREN != 0) & (following != 0)
        search_count = active_count
    return bigrams, classes


@kernel
def _gather_padded_characters(
    observations: CodePoints,
    bounds: NDArray[np.int64],
    start: int,
    end: int,
    character_ids: NDArray[np.int32],
) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
    """Return the character ids of `start:end` with context, and each position's index in them.

    Two zeros pad each side of a sequence.
    """
    characters = np.empty(end - start + 2 * (MAX_WORD_LENGTH + len(bounds) + 1), np.uint32)
    indices = np.empty(end - start, np.uint32)
    length = 0
    for sequence in range(len(bounds)):
        characters[length] = 0
        characters[length + 1] = 0
        length += 2
        context_end = min(bounds[min(sequence + 1, len(bounds) - 1)], end + MAX_WORD_LENGTH)
        for position in range(max(bounds[sequence], start - MAX_WORD_LENGTH), context_end):
            code_point = np.uint32(observations[np.uint64(position)] & CODE_POINT_MASK)
            characters[np.uint64(length)] = character_ids[code_point]
            if start <= position < end:
                indices[np.uint64(position - start)] = length
            length += 1
    return characters[:length], indices


@kernel
def extract_character_features(
    observations: CodePoints,
    bounds: NDArray[np.int64],
    start: int,
    character_ids: NDArray[np.int32],
    attributes: NDArray[np.int32],
    trie: HashTable,
    row_offsets: NDArray[np.int64],
    features: NDArray[np.int32],
) -> None:
    """Write the features of the positions `start : start + n`.

    Args:
        observations: Flagged code points, including the context of those positions.
        bounds: Sequence boundaries in `observations`, shape (sequences + 1,).
        start: The first position.
        character_ids: The id of every Unicode code point. Id 0 is padding.
        attributes: The category and position profile of each id, shape (ids, 2).
        trie: Word classes and bigram ids, keyed by character ids.
        row_offsets: The first row of each feature family, and the row count, shape (8,).
        features: Output, shape (n, FEATURE_COUNT).
    """
    characters, indices = _gather_padded_characters(
        observations, bounds, start, start + len(features), character_ids
    )
    bigrams, classes = _match_bigrams_and_words(characters, trie)
    one = np.uint64(1)
    two = np.uint64(2)
    unigram_row, bigram_row, category_row, repeat_row, profile_row, affix_row, word_row = (
        row_offsets[:-1]
    )
    for position in range(len(features)):
        index = np.uint64(indices[position])
        window = (
            characters[index - two],
            characters[index - one],
            characters[index],
            characters[index + one],
            characters[index + two],
        )
        for k in range(5):
            features[position, k] = unigram_row + 5 * window[k] + k
        for k in range(4):
            features[position, 5 + k] = bigram_row + 4 * bigrams[index - two + np.uint64(k)] + k
        category_trigram = 0
        for k in range(3):
            category_trigram = CATEGORY_COUNT * category_trigram + attributes[window[k + 1], 0]
            features[position, 11 + k] = profile_row + 3 * attributes[window[k + 1], 1] + k
        features[position, 9] = category_row + category_trigram
        repeat_bits = 0
        for neighbor in window[0], window[1], window[3], window[4]:
            repeat_bits = 2 * repeat_bits + (neighbor == window[2])
        features[position, 10] = repeat_row + repeat_bits
        # Pairing the character with adjacent words lets it be learned as a prefix or a suffix.
        adjacent = (
            classes[index - one, 2],
            classes[index, 0],
            classes[index, 2],
            classes[index + one, 0],
        )
        for k in range(4):
            rounded_class = np.uint32(adjacent[k] + CLASSES_PER_LENGTH - 1)
            length_bin = rounded_class // np.uint32(CLASSES_PER_LENGTH)
            features[position, 14 + k] = affix_row + 20 * window[2] + 4 * length_bin + k
        for k in range(WORD_FEATURE_COUNT):
            features[position, 18 + k] = word_row + WORD_FEATURE_COUNT * classes[index, k] + k
