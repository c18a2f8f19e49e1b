"""Sequences and features of GenBank and EMBL flat files, parsed by Biopython."""

import re
import warnings
from collections.abc import Iterator
from io import BufferedReader
from typing import Any, ClassVar

from seqlabel import LabelReader, Reader, Record, SeqlabelError, Span
from seqlabel.plugins.readers.biopython import (
    LineStream,
    convert_parser_errors,
    read_terminated_lines,
)
from seqlabel.plugins.readers.flat_file_headers import normalize_headers


class _FlatFileFormat:
    format_name: ClassVar[str]
    header_pattern: ClassVar[re.Pattern[bytes]]

    @classmethod
    def recognises(cls, head: bytes) -> bool:
        return bool(cls.header_pattern.search(head)) and not head.lstrip().startswith(b">")

    def _parse_entries(self, stream: BufferedReader) -> Iterator[Any]:
        from Bio import SeqIO

        lines = LineStream(normalize_headers(read_terminated_lines(stream)))
        entries = SeqIO.parse(lines, self.format_name.lower())
        while True:
            with warnings.catch_warnings():  # Biopython only warns of a truncated sequence
                warnings.simplefilter("ignore")
                warnings.filterwarnings("error", "(?is).*(premature end|expected sequence length)")
                entry = next(entries, None)
            if entry is None:
                return
            yield entry


class _SequenceReader(_FlatFileFormat, Reader):
    def read(self, stream: BufferedReader, name: str) -> Iterator[Record]:
        for entry in convert_parser_errors(self._parse_entries(stream), self.format_name):
            if not entry.seq.defined:
                raise SeqlabelError(
                    f"record {entry.id!r} contains no sequence, only features or a list of contigs"
                )
            record = Record(_get_record_id(entry), bytes(entry.seq), entry.description)
            record.is_circular = entry.annotations.get("topology") == "circular"
            yield record


class _FeatureReader(_FlatFileFormat, LabelReader):
    features = True

    def read(self, stream: BufferedReader) -> Iterator[tuple[str, Span]]:
        for entry in convert_parser_errors(self._parse_entries(stream), self.format_name):
            for number, feature in enumerate(entry.features, 1):
                for span in _convert_feature(feature, number, entry):
                    yield _get_record_id(entry), span


def _convert_feature(feature: Any, number: int, entry: Any) -> list[Span]:
    """Return a span for each part of `feature`, the `number`th of `entry`, that is on `entry`.

    A feature with no definite location gives one span with the value `location_error`, which
    `read_labels` defers and raises only if the feature's type is used.
    """
    from Bio.SeqFeature import AfterPosition, BeforePosition, ExactPosition

    if feature.location is not None:
        parts = [part for part in feature.location.parts if part.ref in (None, entry.id)]
        bounds = [bound for part in parts for bound in (part.start, part.end)]
        if all(
            isinstance(bound, ExactPosition | BeforePosition | AfterPosition) for bound in bounds
        ):
            strands = {1: "+", -1: "-"}
            return [
                Span(int(part.start), int(part.end), feature.type, strands.get(part.strand))
                for part in parts
            ]
    message = (
        f"record {_get_record_id(entry)!r}, feature {number} ({feature.type}): the location is malformed, "
        "has an uncertain end, or crosses the origin of a record that is not marked circular"
    )
    return [Span(0, 0, feature.type, values={"location_error": message})]


def _get_record_id(entry: Any) -> str:
    """Return the accession or, if it is blank as plasmid editors leave it, the locus name."""
    return str(entry.name if entry.id in (".", "", "<unknown id>", "XXX") else entry.id)


class _GenBankFormat(_FlatFileFormat):
    format_name = "GenBank"
    header_pattern = re.compile(rb"(?:^|[\r\n])LOCUS  ")


class _EmblFormat(_FlatFileFormat):
    format_name = "EMBL"
    header_pattern = re.compile(rb"(?:^|[\r\n])ID   \S+[; ].*\d (?:BP|AA)\.")


class GenBankReader(_GenBankFormat, _SequenceReader):
    """GenBank flat files."""


class EmblReader(_EmblFormat, _SequenceReader):
    """EMBL flat files."""


class GenBankFeatureReader(_GenBankFormat, _FeatureReader):
    """A GenBank file's features. Each part of a join is a span of its own."""


class EmblFeatureReader(_EmblFormat, _FeatureReader):
    """An EMBL file's features."""
