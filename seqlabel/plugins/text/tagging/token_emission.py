"""The `tokens` emission: CRF features of words, their affixes and shapes, and their neighbors."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from seqlabel import Batch, Block, ObservationError, Record
from seqlabel.plugins.text.crf.linear_emission import FeatureRows, LinearEmission, TrainingFeatures
from seqlabel.plugins.text.kernels.hash_table import (
    HashTable,
    assign_ids,
    create_hash_table,
    insert_items,
    lookup_values,
)
from seqlabel.plugins.text.kernels.linear import Weights
from seqlabel.plugins.text.kernels.token_features import hash_templates
from seqlabel.plugins.text.tagging.schemes import infer_topology
from seqlabel.plugins.text.tagging.tokenizer import find_token_offsets
from seqlabel.toolkit import Integers, ModelT

_ATTRIBUTE_COUNT = 11
_WORD, _LOWERCASE, _SHAPE, _LONG_SHAPE, *_AFFIXES = range(_ATTRIBUTE_COUNT)
_TRIGRAM_SUFFIX = _AFFIXES[-2]
_PRUNING_THRESHOLD = 1e-4
"""A feature is pruned unless the squared norm of its weights exceeds this."""
_REPEATED_CHARACTER = re.compile(r"(.)\1+", re.DOTALL)


class _FeatureTemplate(NamedTuple):
    first_attribute: int
    first_offset: int
    second_attribute: int
    second_offset: int


def _make_unigram(attribute: int, offset: int) -> _FeatureTemplate:
    return _FeatureTemplate(attribute, offset, attribute, offset)


# The keys in saved models depend on the templates and their order, so both are fixed.
_CHARACTER_TEMPLATES = [
    *(_make_unigram(_LOWERCASE, offset) for offset in (-2, -1, 0, 1, 2)),
    *(_FeatureTemplate(_LOWERCASE, offset, _LOWERCASE, offset + 1) for offset in (-2, -1, 0, 1)),
    *(_FeatureTemplate(_SHAPE, offset, _SHAPE, offset + 1) for offset in (-1, 0)),
    _FeatureTemplate(_LOWERCASE, -1, _LOWERCASE, 1),
]
_WORD_TEMPLATES = [
    *_CHARACTER_TEMPLATES,
    *(_make_unigram(attribute, 0) for attribute in (_WORD, _SHAPE, _LONG_SHAPE, *_AFFIXES)),
    *(_make_unigram(_SHAPE, offset) for offset in (-1, 1)),
    *(_make_unigram(_TRIGRAM_SUFFIX, offset) for offset in (-1, 1)),
    _FeatureTemplate(_LOWERCASE, -1, _SHAPE, 0),
    _FeatureTemplate(_SHAPE, 0, _LOWERCASE, 1),
]


@cache
def _get_character_shape(character: str) -> str:
    if character.isupper():
        return "X"
    if character.islower():
        return "x"
    if character.isnumeric():
        return "d"
    return "c" if character.isalpha() else character


@lru_cache(1 << 16)
def _hash_attributes(token: str) -> bytes:
    """Return the little-endian CRC-32 of each attribute of `token`, concatenated."""
    word = unicodedata.normalize("NFC", token)
    lowercase = word.lower()
    shape = "".join(map(_get_character_shape, word))
    prefixes = lowercase[:1], lowercase[:2], lowercase[:3]
    suffixes = lowercase[-1:], lowercase[-2:], lowercase[-3:], lowercase[-4:]
    texts = word, lowercase, _REPEATED_CHARACTER.sub(r"\1", shape), shape[:5], *prefixes, *suffixes
    return b"".join([crc32(text.encode(errors="replace")).to_bytes(4, "little") for text in texts])


@dataclass(frozen=True, eq=False)
class Tokens(LinearEmission):
    """Scores tags by a token's spelling, affixes and shape, and by the tokens on each side."""

    by_character: bool = False
    """Whether raw text is split into characters, as the training data was, and not into words."""
    keys: NDArray[np.int64] | Any = None
    """The hash of each feature that has a weight."""

    @property
    def default_reader(self) -> str:
        """The name of the default reader."""
        return "columns"

    @property
    def context_length(self) -> int:
        """The number of tokens on each side that affect a score."""
        return 2

    @property
    def row_count(self) -> int:
        """The number of weight rows, including row 0."""
        return np.size(self.keys) + 1

    def encode(self, sequence: Any) -> NDArray[np.uint32]:
        """Return the attribute hashes (tokens, 11) of `sequence`, a string or a list of tokens."""
        if isinstance(sequence, str):
            offsets = find_token_offsets(sequence, self.by_character)
            sequence = [sequence[start:end] for start, end in offsets]
        try:
            hashes = b"".join(map(_hash_attributes, sequence))
        except TypeError as error:
            raise ObservationError(0, "expected a string, or a list of tokens") from error
        return np.frombuffer(hashes, "<u4").reshape(-1, _ATTRIBUTE_COUNT)

    @cached_property
    def _templates(self) -> NDArray[np.int64]:
        return np.array(_CHARACTER_TEMPLATES if self.by_character else _WORD_TEMPLATES)

    @cached_property
    def _row_by_key(self) -> HashTable:
        table = create_hash_table(self.row_count)
        insert_items(table, np.array(self.keys, np.int64).ravel(), np.arange(1, self.row_count))
        return table

    def _compute_keys(self, block: Block) -> NDArray[np.int64]:
        keys = np.empty((block.stop - block.start, len(self._templates)), np.int64)
        attributes = block.observations.view()
        attributes.flags.writeable = False  # avoids a second numba specialization
        hash_templates(attributes, block.bounds, block.start, self._templates, keys)
        return keys

    def extract_features(self, block: Block) -> FeatureRows:
        """Return the features (positions, templates) of `block`. Unknown features are row 0."""
        keys = self._compute_keys(block)
        features = np.empty(keys.shape, np.int32)
        lookup_values(self._row_by_key, keys.ravel(), features.ravel())
        return features

    def adapt_model(self, hmm: ModelT, records: Sequence[Record]) -> ModelT:
        """Return `hmm` with an untrained emission, and a state for each tag in `records`."""
        tokens = [token for record in records for token in record.sequence]
        by_character = 100 * sum(len(token) > 1 for token in tokens) < len(tokens)
        topology = infer_topology([record.path for record in records if record.path])
        return hmm.replace(emission=type(self)(by_character=by_character), **topology)

    def extract_training_features(self, batch: Batch, path: Integers) -> TrainingFeatures:
        """Return the features of `batch`, with a row for each distinct key. `path` is unused."""
        keys = self._compute_keys(batch.get_block(0, len(batch)))
        features = np.empty(keys.shape, np.int32)
        table = create_hash_table(keys.size * 3 // 4 + 1)
        key_count = assign_ids(table, keys.ravel(), features.ravel())
        key_by_row = np.zeros(key_count + 1, np.int64)
        key_by_row[features] = keys

        def build_emission(weights: Weights) -> LinearEmission:
            is_kept = np.einsum("fs,fs->f", weights, weights) > _PRUNING_THRESHOLD
            is_kept[0] = True  # the row for absent features, which has no key
            kept_weights = weights[is_kept].astype(np.float16)
            return replace(self, keys=key_by_row[is_kept][1:], weights=kept_weights)

        return TrainingFeatures(features, build_emission)
