"""A trie of words, stored in a hash table that is keyed by (parent node, character).

The node of a first character is the character itself. Any other node is its slot plus
FIRST_SLOT_NODE. A node's value is:

    bits 25 and up: a bigram id    bit 24: HAS_CHILDREN    bits 0-23: a word's value, or 0
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from seqlabel.plugins.text.kernels.boundaries import CODE_POINT_MASK, CodePoints
from seqlabel.plugins.text.kernels.hash_table import HashTable, find_slot
from seqlabel.toolkit import inline_kernel, kernel

WORD_VALUE_MASK = (1 << 24) - 1
HAS_CHILDREN = 1 << 24
BIGRAM_SHIFT = 25
FIRST_SLOT_NODE = CODE_POINT_MASK + 1


@inline_kernel
def make_child_key(node: int, character: int) -> int:
    """Return the hash-table key of the child of `node` for `character`."""
    return (node + 1) << 21 | character


@kernel
def _insert_words(
    trie: HashTable, characters: CodePoints, ends: NDArray[np.int64], values: Any
) -> None:
    start = 0
    for word in range(len(ends)):
        node = characters[start] + 0  # widens the node to int64
        for index in range(start + 1, ends[word]):
            slot = find_slot(trie, make_child_key(node, characters[index]))
            trie[slot, 0] = make_child_key(node, characters[index])
            trie[slot, 1] |= HAS_CHILDREN if index + 1 < ends[word] else values[word]
            node = slot + FIRST_SLOT_NODE
        start = ends[word]


def insert_words(
    trie: HashTable, characters: ArrayLike, lengths: ArrayLike, values: ArrayLike
) -> None:
    """Insert words of at least two characters.

    Args:
        trie: The table to modify.
        characters: The concatenated words, shape (sum(lengths),).
        lengths: The length of each word, shape (words,).
        values: Bits to OR into each word's last node, shape (words,).
    """
    ends = np.cumsum(lengths, dtype=np.int64)
    _insert_words(trie, np.array(characters, np.uint32), ends, np.array(values, np.int64))


@kernel
def _collect_matches(trie: HashTable, characters: CodePoints, matches: NDArray[np.int64]) -> int:
    """Write as many matches as fit in `matches`, and return the total number."""
    match_count = 0
    for start in range(len(characters)):
        node = characters[start] & CODE_POINT_MASK
        for index in range(start + 1, len(characters)):
            slot = find_slot(trie, make_child_key(node, characters[index] & CODE_POINT_MASK))
            if trie[slot, 1] & WORD_VALUE_MASK:
                if match_count < len(matches):
                    matches[match_count, 0] = start
                    matches[match_count, 1] = index + 1
                    matches[match_count, 2] = trie[slot, 1] & WORD_VALUE_MASK
                match_count += 1
            if not trie[slot, 1] & HAS_CHILDREN:
                break
            node = slot + FIRST_SLOT_NODE
    return match_count


def find_matches(trie: HashTable, characters: CodePoints) -> NDArray[np.int64]:
    """Return a (start, end, value) row for each word in `characters` (n,), by start and end."""
    matches = np.empty((len(characters), 3), np.int64)
    while (match_count := _collect_matches(trie, characters, matches)) > len(matches):
        matches = np.empty((match_count, 3), np.int64)
    return matches[:match_count]
