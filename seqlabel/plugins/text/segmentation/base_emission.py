"""The base class of emissions for word segmentation."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqlabel import Block, Emission, ObservationError
from seqlabel.plugins.text.kernels.boundaries import (
    CODE_POINT_MASK,
    FORCED_BREAK,
    NEWLINE,
    CodePoints,
    force_dictionary_words,
)
from seqlabel.plugins.text.kernels.hash_table import HashTable, create_hash_table
from seqlabel.plugins.text.kernels.trie import find_matches, insert_words
from seqlabel.plugins.text.segmentation.encoding import (
    decode_code_points,
    encode_code_points,
    encode_with_flags,
)


@dataclass(frozen=True, eq=False)
class SegmentationEmission(Emission):
    """An emission for the states B, M, E and S, whose observations are flagged code points."""

    dictionary: list[str] = field(default_factory=list)
    """Words that are always output as one word. Of overlapping matches, the leftmost-longest wins."""

    @property
    def default_reader(self) -> str:
        """The name of the default reader."""
        return "text"

    @cached_property
    def _dictionary_trie(self) -> HashTable:
        words = [word for word in self.dictionary if len(word) > 1 and "\n" not in word]
        characters = encode_code_points("".join(words))
        trie = create_hash_table(len(characters))
        insert_words(trie, characters, [len(word) for word in words], np.ones(len(words)))
        return trie

    def encode(self, sequence: Any) -> CodePoints:
        """Return the flagged code points of the string `sequence`, shape (len(sequence),)."""
        if not isinstance(sequence, str):
            raise ObservationError(0, f"expected a string, not {type(sequence).__name__}")
        observations = encode_with_flags(sequence)
        if self.dictionary:
            force_dictionary_words(observations, find_matches(self._dictionary_trie, observations))
        return observations

    def decode(self, observations: CodePoints) -> str:
        """Return the string that `observations` (n,) encode."""
        return decode_code_points(observations & np.uint32(CODE_POINT_MASK))

    def find_gaps(self, block: Block) -> NDArray[np.int64]:
        """Return empty gaps (gaps, 2) around each newline, which make the lines independent."""
        newlines = np.flatnonzero(block.observations == FORCED_BREAK | NEWLINE)
        return np.stack([newlines, newlines, newlines + 1, newlines + 1], 1).reshape(-1, 2)
