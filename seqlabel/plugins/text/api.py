"""The Python API for text: `Segmenter`, `cut`, `cut_many` and `entities`."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import islice
from os import PathLike

import numpy as np

from seqlabel import HMM, Batch, Block, SeqlabelError, Span, load
from seqlabel.plugins.text.formats.dictionary import read_dictionary
from seqlabel.plugins.text.segmentation.base_emission import SegmentationEmission
from seqlabel.plugins.text.segmentation.encoding import join_words
from seqlabel.plugins.text.tagging.tokenizer import map_to_character_offsets, tokenize_sequence

_WORD_DELIMITER = "\U0010ffff"
"""A Unicode noncharacter, which separates words in an intermediate string."""
_TEXTS_PER_BATCH = 20_000


def add_dictionary(hmm: HMM, words: Iterable[str]) -> HMM:
    """Return a copy of the segmentation model `hmm` that outputs each of `words` as one word."""
    if not isinstance(hmm.emission, SegmentationEmission):
        raise SeqlabelError("a dictionary requires a segmentation model")
    dictionary = list(hmm.emission.dictionary)
    for word in words:
        if not isinstance(word, str):
            raise SeqlabelError(f"dictionary words must be strings, not {word!r}")
        dictionary.append(word.strip())
    return hmm.replace(emission=replace(hmm.emission, dictionary=dictionary))


def _is_single_line(text: object) -> bool:
    """Whether `text` can take the fast path, which joins texts with newlines."""
    return isinstance(text, str) and "\n" not in text and _WORD_DELIMITER not in text


class Segmenter:
    """Splits text into words.

    Args:
        model: A segmentation model, or its name or path.
        dictionary: Strings that are always output as one word, or the path of a dictionary file.
    """

    def __init__(
        self,
        model: HMM | str | PathLike[str] = "zh-words",
        dictionary: Iterable[str] | str | PathLike[str] = (),
    ) -> None:
        if isinstance(dictionary, str | PathLike):
            dictionary = [entry.word for entry in read_dictionary(dictionary)]
        self.hmm = add_dictionary(model if isinstance(model, HMM) else load(model), dictionary)

    def cut(self, text: str) -> list[str]:
        """Return the words of `text`, without white space. `hmm.label(text)` gives offsets."""
        if _is_single_line(text):
            return self._segment_lines([text])[0]
        return [text[span.start : span.end] for span in self.hmm.label(text)]

    def cut_many(self, texts: Iterable[str]) -> Iterator[list[str]]:
        """Yield the words of each of `texts`. Batching makes this faster than a loop over `cut`."""
        remaining = iter([texts] if isinstance(texts, str) else texts)
        while batch := list(islice(remaining, _TEXTS_PER_BATCH)):
            results = self._segment_lines([text if _is_single_line(text) else "" for text in batch])
            for text, words in zip(batch, results, strict=True):
                yield words if words or _is_single_line(text) else self.cut(text)

    def _segment_lines(self, lines: list[str]) -> list[list[str]]:
        observations = self.hmm.emission.encode("\n".join(lines))
        if not len(observations):
            return [[]]
        bounds = np.array([0, len(observations)])
        if len(lines) > 1:
            gaps = self.hmm.emission.find_gaps(Block(observations, bounds, 0, len(observations)))
            bounds = np.insert(bounds, 1, gaps[:, 0])
        path = self.hmm.trellis(Batch(observations, bounds, str)).best_path()[0]
        segmented_lines = join_words(observations, path, _WORD_DELIMITER).split("\n")
        return [line.split(_WORD_DELIMITER) if line else [] for line in segmented_lines]


@cache
def _get_default_segmenter() -> Segmenter:
    return Segmenter()


def cut(text: str) -> list[str]:
    """Return the words of the Chinese `text`, using the bundled model `zh-words`."""
    return _get_default_segmenter().cut(text)


def cut_many(texts: Iterable[str]) -> Iterator[list[str]]:
    """Yield the words of each of the Chinese `texts`, using the bundled model `zh-words`."""
    return _get_default_segmenter().cut_many(texts)


def entities(hmm: HMM, text: str) -> list[Span]:
    """Return the spans that the tagger or segmenter `hmm` finds in `text`, in character offsets."""
    spans = hmm.label(text)
    if isinstance(hmm.emission, SegmentationEmission):
        return spans
    return map_to_character_offsets(spans, tokenize_sequence(hmm.emission, text).offsets)
