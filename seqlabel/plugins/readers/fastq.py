"""FASTQ, parsed by Biopython."""

from collections.abc import Iterator
from dataclasses import dataclass
from io import BufferedReader

from seqlabel import Reader, Record
from seqlabel.plugins.readers.biopython import (
    LineStream,
    convert_parser_errors,
    read_terminated_lines,
)

_SAM_HEADERS = b"@HD\t", b"@SQ\t"


@dataclass(frozen=True)
class FastqReader(Reader):
    """FASTQ. The qualities are not used."""

    @classmethod
    def recognises(cls, head: bytes) -> bool:
        return head.lstrip().startswith(b"@") and not head.startswith(_SAM_HEADERS)

    def read(self, stream: BufferedReader, name: str) -> Iterator[Record]:
        from Bio.SeqIO.QualityIO import FastqGeneralIterator

        entries = FastqGeneralIterator(LineStream(read_terminated_lines(stream)))
        for title, letters, _ in convert_parser_errors(entries, "FASTQ"):
            record_id, *description = title.split(None, 1) or [name]
            yield Record(record_id, letters.encode(), "".join(description))
