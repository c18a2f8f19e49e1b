"""The spans of a label file, and how they are matched to a model's labels and to records."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from seqlabel.data.labels import LabelSet
from seqlabel.data.record import Record
from seqlabel.data.span import Span, clip_spans, split_strand
from seqlabel.data.span_names import find_identifiers, get_stem, is_placeholder, is_same_series
from seqlabel.errors import SeqlabelError, format_truncated_list, located, unknown

LABEL_HINT = (
    "to give spans one label, use --label (label= of read_labels); "
    "to select spans by name, use --feature-type (feature_types=)"
)
_CHROMOSOME_PREFIX = re.compile(r"^(chr(om(osome)?)?_?)?0*(?=.)")
_VERSION = re.compile(r"\.\d+$")
_VERSIONED_ACCESSION = re.compile(r"([a-z_]+\d{5,})\.\d+")


@dataclass(frozen=True)
class Annotation:
    """Spans by record id."""

    source: str
    spans: dict[str, list[Span]]
    features: bool = False
    """Whether the labels are feature types, of which a model ignores those that it lacks."""
    location_errors: dict[str, str] = field(default_factory=dict)
    """An error message for each feature type that has a feature with no definite location."""

    @classmethod
    def concatenate(cls, parts: Sequence["Annotation"]) -> "Annotation":
        """Return one annotation with the spans of all `parts`."""
        spans: dict[str, list[Span]] = {}
        for part in parts:
            for record_id, record_spans in part.spans.items():
                spans.setdefault(record_id, []).extend(record_spans)
        return cls(format_truncated_list(part.source for part in parts), spans)

    def list_spans(self) -> list[Span]:
        """Return the spans of all records."""
        return [span for spans in self.spans.values() for span in spans]

    def collect_names(self) -> set[str]:
        """Return the distinct span names, including the types in `location_errors`."""
        return {span.label for span in self.list_spans()} | self.location_errors.keys()

    def check_locations(self, names: Collection[str]) -> None:
        """Raise SeqlabelError if a feature whose type is in `names` has no definite location."""
        for name, message in self.location_errors.items():
            if name in names:
                raise SeqlabelError(f"{self.source}: {message}")

    def rename_spans(self, label: str, names: Collection[str] | None = None) -> "Annotation":
        """Return a copy in which the spans with one of `names` (default: all) have `label`."""
        renamed = self.collect_names() if names is None else names
        self.check_locations(renamed)
        spans = {
            record_id: [replace(s, label=label) if s.label in renamed else s for s in record_spans]
            for record_id, record_spans in self.spans.items()
        }
        return replace(self, spans=spans, features=False)

    def select_spans(self, names: Collection[str]) -> "Annotation":
        """Return a copy with only the spans that have one of `names`. Each name must occur."""
        available = self.collect_names()
        if missing := [name for name in names if name not in available]:
            with located(self.source):
                raise unknown("feature type", missing[0], sorted(available))
        self.check_locations(names)
        spans = {
            record_id: selected
            for record_id, record_spans in self.spans.items()
            if (selected := [span for span in record_spans if span.label in names])
        }
        return Annotation(self.source, spans)

    def map_to_labels(self, label_set: LabelSet) -> "Annotation":
        """Return the spans that concern a model, each with one of the model's labels.

        Feature types that the model lacks are dropped. Identifiers are replaced by the model's
        only foreground label. Any other unknown name raises SeqlabelError.
        """
        labels = {split_strand(name)[0] for name in label_set.names} | set(label_set.names)
        background = {
            variant
            for name, is_background in zip(label_set.names, label_set.is_background, strict=False)
            if is_background
            for variant in (name, split_strand(name)[0])
        }
        if self.features:
            result = self._select_model_features(labels, background)
        else:
            result = self._replace_identifiers(labels, background)
        for label, strand in dict.fromkeys((s.label, s.strand) for s in result.list_spans()):
            try:
                label_set.find_indices(label, strand)
            except SeqlabelError as error:
                raise SeqlabelError(f"{self.source}: {error} ({LABEL_HINT})") from error
        return result

    def _select_model_features(self, labels: set[str], background: set[str]) -> "Annotation":
        """Drop the feature types that are not in `labels`, unless they may be meant as labels."""
        names = self.collect_names()
        ignored = names - labels
        if ignored and names.isdisjoint(labels - background):
            raise SeqlabelError(
                f"{self.source}: none of its features ({format_truncated_list(sorted(names), 10)}) "
                "is a foreground label of the model "
                f"({format_truncated_list(sorted(labels - background))}); {LABEL_HINT}"
            )
        stems = set(map(get_stem, labels)) - {""}
        if similar := sorted(name for name in ignored if get_stem(name) in stems):
            raise SeqlabelError(
                f"{self.source}: {unknown('label', similar[0], sorted(labels))} ({LABEL_HINT})"
            )
        return self.select_spans(names & labels)

    def _replace_identifiers(self, labels: set[str], background: set[str]) -> "Annotation":
        """Give the only foreground label to the spans whose names are certainly not classes."""
        identifiers = find_identifiers(self.list_spans(), labels) - labels
        if not identifiers:
            return self
        foreground = sorted({split_strand(name)[0] for name in labels - background})
        if len(foreground) != 1:
            raise SeqlabelError(
                f"{self.source}: spans have no class name, and the model has {len(foreground)} "
                f"foreground labels ({format_truncated_list(foreground)}); {LABEL_HINT}"
            )
        named = {name for name in identifiers if not is_placeholder(name)}
        resembles_background = not set(map(get_stem, background)).isdisjoint(map(get_stem, named))
        if resembles_background or is_same_series(named, foreground[0]):
            identifiers -= named
        return self.rename_spans(foreground[0], identifiers)

    def get_record_spans(self, record: Record) -> list[Span]:
        """Return the spans on `record`, which are clipped if it is a region."""
        spans = self.spans.get(record.id, [])
        if not record.is_region:
            with located(self.source):
                replace(record, known=spans, forbidden=()).validate_spans(len(record.sequence))
            return spans
        return clip_spans(spans, record.start, record.end)

    def get_flanked_intervals(self, record_id: str, flank: int) -> list[tuple[int, int]]:
        """Return the sorted, disjoint intervals within `flank` positions of a record's spans."""
        merged: list[tuple[int, int]] = []
        widened = [(span.start - flank, span.end + flank) for span in self.spans.get(record_id, ())]
        for start, end in sorted(widened):
            if merged and start <= merged[-1][1]:
                merged[-1] = merged[-1][0], max(end, merged[-1][1])
            else:
                merged.append((start, end))
        return merged

    def check_ids(self, ids: Collection[str], source: str) -> None:
        """Raise SeqlabelError if no record id is in `ids`, or one is another spelling of one.

        Args:
            ids: The record ids of the sequences, or of the other label file.
            source: The name of the file that has `ids`, for the message.
        """
        unmatched = [record_id for record_id in self.spans if record_id not in ids]
        if not (unmatched and ids):
            return
        aliases = _find_aliases(unmatched, ids)
        if aliases or len(unmatched) == len(self.spans):
            raise SeqlabelError(
                f"{self.source} has labels on {format_truncated_list(map(repr, aliases or unmatched))}, but "
                f"{source} has {format_truncated_list(map(repr, aliases.values() or ids))}; "
                "the ids must be the same"
            )

    def check_records(self, records: Iterable[Record]) -> Iterator[Record]:
        """Yield `records`, and then apply `check_ids` to their ids."""
        sources: dict[str, str] = {}

        def register_record(record: Record) -> Record:
            sources[record.id] = record.source
            return record

        yield from map(register_record, records)
        self.check_ids(sources, format_truncated_list(dict.fromkeys(sources.values()), 2))

    def attach_spans(
        self, records: Iterable[Record], role: str, complete: bool
    ) -> Iterator[Record]:
        """Yield `records` with their spans in the attribute `role`: `known` or `forbidden`."""

        def attach_spans(record: Record) -> Record:
            setattr(record, role, self.get_record_spans(record))
            record.is_fully_labelled |= complete
            return record

        return map(attach_spans, self.check_records(records))


def _normalize_id(record_id: str) -> str:
    """Remove what differs between UCSC, Ensembl and NCBI: case, `chr`, an accession's version."""
    normalized = _CHROMOSOME_PREFIX.sub("", record_id.lower())
    if match := _VERSIONED_ACCESSION.fullmatch(normalized):
        return match[1]
    return "m" if normalized == "mt" else normalized


def _find_aliases(unmatched: Iterable[str], ids: Iterable[str]) -> Mapping[str, str]:
    """Map each id in `unmatched` that is another spelling of one of `ids` to that id."""
    normalized_ids = {_normalize_id(record_id): record_id for record_id in ids}
    unversioned_ids = {_VERSION.sub("", key): value for key, value in normalized_ids.items()}
    aliases = {}
    for record_id in unmatched:
        key = _normalize_id(record_id)
        # Only one side may have a version: contig.1 and contig.2 are different records.
        matches = (
            normalized_ids.get(key),
            normalized_ids.get(_VERSION.sub("", key)),
            unversioned_ids.get(key),
        )
        if match := next(filter(None, matches), None):
            aliases[record_id] = match
    return aliases
