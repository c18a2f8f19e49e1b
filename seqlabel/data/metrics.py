"""Comparing predicted spans with reference ones."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import astuple, dataclass, replace

from seqlabel.data.annotation import LABEL_HINT, Annotation
from seqlabel.data.span import Span, clip_spans
from seqlabel.data.span_names import find_identifiers, is_placeholder, is_same_series
from seqlabel.errors import SeqlabelError, format_truncated_list, unknown

Interval = tuple[int, int]
GroupKey = tuple[str, str, str]
"""A label, a record id and a strand, which is empty if it is not compared."""
IntervalGroups = defaultdict[GroupKey, set[Interval]]
SpanSource = Annotation | Mapping[str, Iterable[Span]] | Iterable[Span]

_DEFAULT_LABEL = "span"
_MAX_UNMATCHED_CLASS_COUNT = 20
"""More names than this, against a single other label, may be identifiers of an unlisted form."""


@dataclass(frozen=True)
class Agreement:
    """The number of items that were predicted, were in the reference, and were in both."""

    predicted: int = 0
    reference: int = 0
    correct: int = 0

    def __add__(self, other: "Agreement") -> "Agreement":
        return Agreement(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    @property
    def precision(self) -> float:
        """The fraction of the predicted items that are correct."""
        return self.correct / max(self.predicted, 1)

    @property
    def recall(self) -> float:
        """The fraction of the reference items that were predicted."""
        return self.correct / max(self.reference, 1)

    @property
    def f1(self) -> float:
        """The harmonic mean of precision and recall."""
        return 2 * self.correct / max(self.predicted + self.reference, 1)


def evaluate(
    predicted: SpanSource, reference: SpanSource, *, region: tuple[str, int, int] | None = None
) -> dict[str, dict[str, Agreement]]:
    """Compare predicted spans with reference spans.

    Spans with no class name take the other side's label, if it has exactly one. Strands are
    compared for a label that has them on both sides. Identical spans count once.

    Args:
        predicted: The result of `read_labels`, spans by record id, or the spans of one record.
        reference: The true spans, in any of the same forms.
        region: A record id, a 0-based start and an exclusive end, to which spans are clipped.

    Returns:
        For each label of either side, the agreement by `position` and by exact `span`.

    Raises:
        SeqlabelError: The record ids do not match, or a name or a strand is ambiguous.
    """
    sides = _match_records(
        _convert_to_annotation(predicted, "predicted"),
        _convert_to_annotation(reference, "reference"),
    )
    sides = _match_names(*sides)
    stranded_labels = set.intersection(
        *({span.label for span in side.list_spans() if span.strand} for side in sides)
    )
    if region:
        record_ids = [record_id for side in sides for record_id in side.spans]
        if region[0] not in record_ids:
            raise unknown("record", region[0], record_ids)
        sides = _clip_to_region(sides[0], *region), _clip_to_region(sides[1], *region)
    predictions, references = (_group_intervals(side, stranded_labels) for side in sides)
    _check_strands(predictions, references, stranded_labels, sides[0].source)
    _check_strands(references, predictions, stranded_labels, sides[1].source)
    result: dict[str, dict[str, Agreement]] = {}
    for key in sorted(predictions.keys() | references.keys()):
        found = predictions[key]
        expected = references[key]
        totals = result.setdefault(key[0], {"position": Agreement(), "span": Agreement()})
        totals["position"] += Agreement(
            _count_positions(found), _count_positions(expected), _count_overlap(found, expected)
        )
        totals["span"] += Agreement(len(found), len(expected), len(found & expected))
    return result


def _convert_to_annotation(source: SpanSource, parameter: str) -> Annotation:
    """Wrap an argument of `evaluate`. A list of spans gets the empty record id."""
    if isinstance(source, Annotation):
        return source
    by_record = source if isinstance(source, Mapping) else {"": source}
    spans = {
        record_id: list(each) if isinstance(each, Iterable) else [each]
        for record_id, each in by_record.items()
    }
    annotation = Annotation(parameter, spans)
    if not all(isinstance(span, Span) for span in annotation.list_spans()):
        raise SeqlabelError(
            f"{parameter} must be the result of read_labels, a list of Span, or a dict of such "
            f"lists by record id, not {source!r:.40}"
        )
    return annotation


def _match_records(predicted: Annotation, reference: Annotation) -> tuple[Annotation, Annotation]:
    """Return both sides with record ids that are checked against each other."""
    predicted = _infer_record_id(predicted, reference)
    reference = _infer_record_id(reference, predicted)
    reference.check_ids(predicted.spans, predicted.source)
    predicted.check_ids(reference.spans, reference.source)
    return predicted, reference


def _infer_record_id(side: Annotation, other: Annotation) -> Annotation:
    """If `side` is a list of spans, assign it to the only record of `other`."""
    if list(side.spans) != [""] or not other.spans:
        return side
    if len(other.spans) > 1:
        raise SeqlabelError(
            f"{side.source} is a list of spans, but {other.source} has {len(other.spans)} records "
            f"({format_truncated_list(map(repr, other.spans))}); pass a dict of spans by record id"
        )
    return replace(side, spans=dict.fromkeys(other.spans, side.spans[""]))


def _match_names(predicted: Annotation, reference: Annotation) -> tuple[Annotation, Annotation]:
    """Return both sides with identifiers replaced by a label. Class names are unchanged."""
    predicted_names = predicted.collect_names()
    reference_names = reference.collect_names()
    predicted_ids = find_identifiers(predicted.list_spans(), reference_names)
    reference_ids = find_identifiers(reference.list_spans(), predicted_names)
    if predicted_ids == predicted_names and reference_ids == reference_names:
        return predicted.rename_spans(_DEFAULT_LABEL), reference.rename_spans(_DEFAULT_LABEL)
    predicted = _replace_identifiers(predicted, predicted_ids, reference_names, reference.source)
    reference = _replace_identifiers(reference, reference_ids, predicted_names, predicted.source)
    predicted.check_locations({span.label for span in reference.list_spans()})
    reference.check_locations({span.label for span in predicted.list_spans()})
    return predicted, reference


def _replace_identifiers(
    side: Annotation, identifiers: set[str], other_names: set[str], other_source: str
) -> Annotation:
    """Give the only name in `other_names` to the spans of `side` that have `identifiers`."""
    if not other_names:
        return side.rename_spans(_DEFAULT_LABEL, identifiers)
    if len(other_names) > 1:
        if identifiers:
            raise SeqlabelError(
                f"{side.source} has spans with no class name, but {other_source} has "
                f"{len(other_names)} names ({format_truncated_list(map(repr, sorted(other_names)))}); "
                f"{LABEL_HINT}"
            )
        return side
    [label] = other_names
    names = side.collect_names()
    if is_placeholder(label) and identifiers:
        raise SeqlabelError(f"{side.source} has spans with and without a class name; {LABEL_HINT}")
    if is_same_series(names, label):
        identifiers = set(filter(is_placeholder, identifiers))
    elif len(names - identifiers) > _MAX_UNMATCHED_CLASS_COUNT and label not in names:
        raise SeqlabelError(
            f"the {len(names)} names in {side.source} ({format_truncated_list(sorted(names))}) "
            "may be classes or identifiers, "
            f"and none is the label {label!r} of {other_source}; {LABEL_HINT}"
        )
    return side.rename_spans(label, identifiers)


def _clip_to_region(side: Annotation, record_id: str, start: int, end: int) -> Annotation:
    return replace(side, spans={record_id: clip_spans(side.spans.get(record_id, []), start, end)})


def _group_intervals(side: Annotation, stranded_labels: set[str]) -> IntervalGroups:
    groups: IntervalGroups = defaultdict(set)
    for record_id, spans in side.spans.items():
        for span in spans:
            strand = span.strand if span.label in stranded_labels else None
            groups[span.label, record_id, strand or ""].add((span.start, span.end))
    return groups


def _check_strands(
    groups: IntervalGroups, other_groups: IntervalGroups, stranded_labels: set[str], source: str
) -> None:
    """Raise SeqlabelError if the result depends on the strand of a span that has none."""
    for (label, record_id, strand), intervals in groups.items():
        if strand or label not in stranded_labels:
            continue
        unstranded, forward, reverse = (
            other_groups.get((label, record_id, key), set()) for key in ("", "+", "-")
        )
        if _count_overlap(intervals - unstranded, forward | reverse):
            raise SeqlabelError(
                f"{source}, record {record_id!r}: a span of {label!r} has no strand but overlaps "
                "one that has; give a strand to all spans of this label, or to none"
            )


def _count_overlap(first: set[Interval], second: set[Interval]) -> int:
    """Return the number of positions that both sets of intervals cover."""
    return _count_positions(first) + _count_positions(second) - _count_positions(first | second)


def _count_positions(intervals: Iterable[Interval]) -> int:
    """Return the number of positions in the union of `intervals`."""
    position_count = 0
    covered_end = 0
    for start, end in sorted(intervals):
        position_count += max(end - max(start, covered_end), 0)
        covered_end = max(covered_end, end)
    return position_count
