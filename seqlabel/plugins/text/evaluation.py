"""Comparison of predicted words or tags with a reference."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence, Sized
from itertools import accumulate, pairwise, zip_longest
from typing import Any

from seqlabel import Record, SeqlabelError
from seqlabel.plugins.text.formats.readers import ColumnReader, TextReader
from seqlabel.plugins.text.tagging.schemes import TagScheme
from seqlabel.toolkit import Agreement, open_input

AgreementTable = dict[str, dict[str, Agreement]]
"""Agreement by label, and then by unit (word, tag or span)."""


def read_words(path: str, encoding: str) -> list[str]:
    """Return all the words of the segmented corpus at `path`."""
    with open_input(path) as stream:
        sentences = TextReader(encoding).read_sentences(stream)
        return [word for sentence in sentences for word in sentence.words]


def read_tags(path: str, reader: ColumnReader) -> list[Record]:
    """Return the tagged sentences that `reader` finds in the column file at `path`."""
    with open_input(path) as stream:
        return list(reader.read_examples(stream, ""))


def _validate_same_text(predicted: Sequence[Any], reference: Sequence[Any], unit: str) -> None:
    if predicted == reference:
        return
    pairs = enumerate(zip_longest(predicted, reference))
    index = next(index for index, (left, right) in pairs if left != right)
    raise SeqlabelError(
        f"the two files differ from {unit} {index + 1} on: "
        f"{predicted[index : index + 8]!r} and {reference[index : index + 8]!r}"
    )


def _compute_offsets(parts: Iterable[Sized]) -> Iterator[tuple[int, int]]:
    """Yield the (start, end) of each of `parts` in their concatenation."""
    return pairwise(accumulate(map(len, parts), initial=0))


def score_words(
    predicted: list[str], reference: list[str], vocabulary: Collection[str] | None
) -> AgreementTable:
    """Compare two segmentations of the same text.

    Returns:
        The word agreement under `all` and, given the training `vocabulary`, the agreement on
        out-of-vocabulary words under `unseen`.
    """
    _validate_same_text("".join(predicted), "".join(reference), "character")
    predicted_set = set(zip(_compute_offsets(predicted), predicted, strict=True))
    reference_set = set(zip(_compute_offsets(reference), reference, strict=True))
    word_sets = predicted_set, reference_set, predicted_set & reference_set
    results = {"all": {"word": Agreement(*map(len, word_sets))}}
    if vocabulary is not None:
        unseen_counts = (sum(word not in vocabulary for _, word in words) for words in word_sets)
        results["unseen"] = {"word": Agreement(*unseen_counts)}
    return results


def _flatten_tokens(records: Sequence[Record]) -> list[str]:
    return [token for record in records for token in record.sequence]


def _flatten_tags(records: Sequence[Record]) -> list[str]:
    return [tag for record in records for tag in record.path or ()]


def _extract_spans(
    tags: list[str], boundaries: list[int], scheme: TagScheme
) -> set[tuple[int, int, str]]:
    """Return the start, end and label of each span, with offsets into `tags`."""
    return {
        (start + span.start, start + span.end, span.label)
        for start, end in pairwise(boundaries)
        for span in scheme.extract_spans(tags[start:end])
    }


def score_tags(predicted: Sequence[Record], reference: Sequence[Record]) -> AgreementTable:
    """Compare `predicted` sentences with `reference` ones. A boundary in either applies to both.

    Returns:
        Under `all`, the tag accuracy (`tag`) and the exact-span agreement (`span`). Under each
        label, its exact-span agreement.
    """
    _validate_same_text(_flatten_tokens(predicted), _flatten_tokens(reference), "token")
    predicted_tags = _flatten_tags(predicted)
    reference_tags = _flatten_tags(reference)
    scheme = TagScheme.from_tags({*predicted_tags, *reference_tags})
    sentence_ends = {
        end
        for records in (predicted, reference)
        for end in accumulate(len(record.sequence) for record in records)
    }
    boundaries = sorted({0, *sentence_ends})
    predicted_spans = _extract_spans(predicted_tags, boundaries, scheme)
    reference_spans = _extract_spans(reference_tags, boundaries, scheme)
    span_sets = predicted_spans, reference_spans, predicted_spans & reference_spans
    counts = [Counter(label for _, _, label in spans) for spans in span_sets]
    labels = sorted(counts[0] | counts[1])
    if "all" in labels:
        raise SeqlabelError("the label 'all' is also the name of the total row; rename it")
    correct_count = sum(a == b for a, b in zip(predicted_tags, reference_tags, strict=True))
    totals = {
        "tag": Agreement(len(predicted_tags), len(reference_tags), correct_count),
        "span": Agreement(*map(len, span_sets)),
    }
    by_label = {name: {"span": Agreement(*(count[name] for count in counts))} for name in labels}
    return {"all": totals} | by_label
