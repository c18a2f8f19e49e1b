"""GenBank flat files, written by Biopython."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, BinaryIO

from seqlabel import Record, Result, SeqlabelError, Span, Writer
from seqlabel.plugins.writers.coding import CDS_LABELS, get_phase, translate_span
from seqlabel.plugins.writers.fasta import detect_alphabet
from seqlabel.toolkit import to_seq_feature


@dataclass(frozen=True)
class GenBankWriter(Writer):
    """DNA records with a feature for each span: a CDS with its translation, or a misc_feature."""

    endings = ".gbk", ".gb", ".gbff"

    def write(self, results: Iterable[Result], stream: BinaryIO) -> None:
        for result in results:
            for record, spans in result:
                is_letters = isinstance(record.sequence, bytes | bytearray)
                if not is_letters or detect_alphabet(result.hmm.emission, record) == "protein":
                    raise SeqlabelError(f"{record.format_location()}: GenBank output needs DNA")
                if not (record.id.isascii() and record.id.split() == [record.id]):
                    raise SeqlabelError(
                        f"{record.format_location()}: a GenBank id must be ASCII without spaces"
                    )
                stream.write(_format_record(record, spans).encode("ascii", "backslashreplace"))


def _format_record(record: Record, spans: list[Span]) -> str:
    from Bio import BiopythonWarning
    from Bio.Seq import Seq
    from Bio.SeqRecord import SeqRecord

    name = record.id + record.region_suffix
    is_circular = record.is_circular and not record.is_region
    is_circular |= any(span.end > record.end for span in spans)
    entry = SeqRecord(
        Seq(bytes(record.sequence)),
        name,
        name,
        " ".join(record.description.split()),
        features=[_convert_span(record, span) for span in spans],
        annotations={"molecule_type": "DNA", "topology": "circular" if is_circular else "linear"},
    )
    with warnings.catch_warnings(
        action="ignore", category=BiopythonWarning
    ):  # of a long LOCUS line
        return str(entry.format("genbank"))


def _convert_span(record: Record, span: Span) -> Any:
    """Return a feature whose key and qualifiers are INSDC's. Other values become notes."""
    shifted = replace(span, start=span.start - record.start, end=span.end - record.start)
    feature = to_seq_feature(shifted, len(record.sequence))
    values = feature.qualifiers
    feature.qualifiers = {"locus_tag": values.pop("locus_tag")} if span.id else {}
    if span.label in CDS_LABELS and span.strand:
        feature.type = "CDS"
        values.pop("transl_table", None)
        feature.qualifiers |= {
            "codon_start": [get_phase(record, span) + 1],
            "transl_table": [span.values.get("transl_table", 1)],
            "translation": [translate_span(record, span).decode()],
        }
    else:
        feature.type = "misc_feature"
        values = {"label": [span.label]} | values
    if notes := [" ".join(f"{name}={text}".split()) for name, [text] in values.items()]:
        feature.qualifiers["note"] = notes
    return feature
