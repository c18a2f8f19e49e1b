"""UCSC's 2bit format, parsed by Biopython."""

from collections.abc import Iterator
from dataclasses import dataclass
from io import BufferedReader
from shutil import copyfileobj
from tempfile import TemporaryFile

from seqlabel import Reader, Record, SeqlabelError
from seqlabel.plugins.readers.biopython import convert_parser_errors

_SIGNATURE = 0x1A412743
_WINDOW_SIZE = 1 << 22


@dataclass(frozen=True)
class TwoBitReader(Reader):
    """UCSC's 2bit. Masked bases are lower case."""

    @classmethod
    def recognises(cls, head: bytes) -> bool:
        return _SIGNATURE in (int.from_bytes(head[:4], "big"), int.from_bytes(head[:4], "little"))

    def read(self, stream: BufferedReader, name: str) -> Iterator[Record]:
        return convert_parser_errors(_parse_records(stream), "2bit")


def _parse_records(stream: BufferedReader) -> Iterator[Record]:
    from Bio import SeqIO

    with TemporaryFile() as seekable_copy:
        head = stream.peek()
        record_count = int.from_bytes(head[8:12], "big" if head.startswith(b"\x1a") else "little")
        copyfileobj(stream, seekable_copy)
        if record_count > seekable_copy.tell():  # the parser would loop past the end of the file
            raise SeqlabelError(f"the file is too short for its {record_count:,} records")
        seekable_copy.seek(0)
        entries = SeqIO.parse(seekable_copy, "twobit")
        if len(entries) != record_count:  # the parser keeps only the last record with each id
            raise SeqlabelError("two records have the same id, or the file is truncated")
        for entry in entries:
            if not entry.id:
                raise SeqlabelError("a record has no id")
            letters = bytearray()
            for start in range(0, len(entry), _WINDOW_SIZE):
                letters += bytes(entry.seq[start : start + _WINDOW_SIZE])
            yield Record(entry.id, letters)
