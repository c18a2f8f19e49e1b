"""FASTA: the spans' sequences, or whole records with the spans in lower case."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import BinaryIO, Literal, Self

from seqlabel import Emission, Record, Result, SeqlabelError, Writer
from seqlabel.plugins.dna.nucleotides import NucleotideEmission
from seqlabel.plugins.dna.strands import extract_letters
from seqlabel.plugins.emissions.discrete import Discrete
from seqlabel.plugins.readers.fasta import LINE_WIDTH, FastaReader, wrap_letters
from seqlabel.plugins.writers.coding import translate_span
from seqlabel.toolkit import split_at_origin

Alphabet = Literal["nucleotide", "protein"]

SUFFIX_ALPHABETS: dict[str, Alphabet] = {".fna": "nucleotide", ".faa": "protein"}
_CHUNK_SIZE = LINE_WIDTH << 16
_AMINO_ACID_ONLY = re.compile(rb"(?i)[EFIJLOPQZ]")


def detect_alphabet(emission: Emission, record: Record) -> Alphabet:
    """Return the alphabet of the emission's symbols or, if it lists none, of the record's letters."""
    if isinstance(emission, NucleotideEmission):
        return "nucleotide"
    letters = "".join(emission.names) if isinstance(emission, Discrete) else record.sequence
    letters = letters.encode() if isinstance(letters, str) else letters
    return "protein" if _AMINO_ACID_ONLY.search(letters) else "nucleotide"


def _validate_record(record: Record) -> None:
    if not isinstance(record.sequence, bytes | bytearray):
        raise SeqlabelError(
            f"{record.format_location()}: only sequences of letters can be written as FASTA"
        )
    if record.id.split() != [record.id]:
        raise SeqlabelError(
            f"{record.format_location()}: a FASTA id cannot be empty or contain whitespace"
        )


@dataclass(frozen=True)
class FastaWriter(Writer):
    """The base of the FASTA writers, which checks the output alphabet."""

    alphabet: Alphabet | None = None
    """The output alphabet. The suffixes .fna and .faa set it. By default, the input's alphabet."""

    def configure_for_suffix(self, suffix: str) -> Self:
        alphabet = SUFFIX_ALPHABETS.get(suffix, self.alphabet)
        if self.alphabet not in (None, alphabet):
            raise SeqlabelError(f"format.alphabet is {self.alphabet}, but {suffix} is {alphabet}")
        return replace(self, alphabet=alphabet)

    def validate_sample(self, emission: Emission, record: Record) -> None:
        if self.alphabet and isinstance(record.sequence, str):
            alphabet = detect_alphabet(emission, record)
            if alphabet != self.alphabet:
                raise SeqlabelError(f"its suffix is not for {alphabet}; use .fa")

    def requires_translation(self, emission: Emission, record: Record) -> bool:
        """Return whether `record` is DNA and the output is protein. The reverse is an error."""
        if self.alphabet is None or self.alphabet == detect_alphabet(emission, record):
            return False
        if self.alphabet == "nucleotide":
            raise SeqlabelError(
                f"{record.format_location()}: protein cannot be written as nucleotide FASTA; "
                "use a .faa or .fa file"
            )
        return True


@dataclass(frozen=True)
class SpanFastaWriter(FastaWriter):
    """Each span's sequence on its own strand, or its translation, named by its id or NAME:START-END."""

    endings = ".fa", ".fasta", *SUFFIX_ALPHABETS

    def write(self, results: Iterable[Result], stream: BinaryIO) -> None:
        for result in results:
            for record, spans in result:
                if not spans:
                    continue
                _validate_record(record)
                translate = self.requires_translation(result.hmm.emission, record)
                id_counts: Counter[str] = Counter()
                for span in spans:
                    letters = (translate_span if translate else extract_letters)(record, span)
                    name = region = f"{record.id}:{span.start + 1}-{span.end}"
                    description = span.stranded_label
                    if span.id:
                        name, description = span.id, f"{region} {description}"
                    id_counts[name] += 1
                    if id_counts[name] > 1:  # several paths can have the same interval
                        name = f"{name}_{id_counts[name]}"
                    stream.write(f">{name} {description}\n".encode() + wrap_letters(letters))


@dataclass(frozen=True)
class MaskedFastaWriter(FastaWriter):
    """The records, with the spans in lower case and all else in upper case."""

    def write(self, results: Iterable[Result], stream: BinaryIO) -> None:
        for result in results:
            for record, spans in result:
                _validate_record(record)
                if self.requires_translation(result.hmm.emission, record):
                    raise SeqlabelError(
                        f"{record.format_location()}: masked DNA cannot be written "
                        "as protein FASTA; use a .fna or .fa file"
                    )
                letters = record.sequence.upper()
                letters = letters if isinstance(letters, bytearray) else bytearray(letters)
                for span in split_at_origin(spans, record.end):
                    span_slice = slice(span.start - record.start, span.end - record.start)
                    letters[span_slice] = letters[span_slice].lower()
                name = record.id + record.region_suffix
                stream.write(FastaReader().format(Record(name, b"", record.description)))
                for start in range(0, len(letters), _CHUNK_SIZE):
                    stream.write(wrap_letters(letters[start : start + _CHUNK_SIZE]))
