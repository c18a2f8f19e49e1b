"""Operations on streams of records, in memory that does not grow with the sequences."""

from array import array
from ast import literal_eval
from collections.abc import Iterable, Iterator
from tempfile import SpooledTemporaryFile

import numpy as np

from seqlabel.data.record import Record
from seqlabel.errors import SeqlabelError

_GROUP_LENGTH = 1 << 21
_MAX_GROUP_SIZE = 1 << 15


def group_records(records: Iterable[Record]) -> Iterator[list[Record]]:
    """Yield short records in groups that amortize a call of the engine, and each long one by itself."""
    group: list[Record] = []
    group_length = 0
    for record in records:
        length = len(record.sequence)
        if group and length > _GROUP_LENGTH:
            yield group
            group = []
            group_length = 0
        group.append(record)
        group_length += length
        del record  # or it would stay in memory while the next is read
        if group_length >= _GROUP_LENGTH or len(group) >= _MAX_GROUP_SIZE:
            yield group
            group = []
            group_length = 0
    if group:
        yield group


def reject_duplicate_ids(records: Iterable[Record]) -> Iterator[Record]:
    """Yield `records`, and then raise SeqlabelError if two of them had the same id.

    Only the ids' hashes stay in memory, since a file may hold very many reads.
    """
    hashes = array("q")
    with SpooledTemporaryFile(1 << 20, "w+", encoding="utf-8", errors="replace") as id_log:

        def log_id(record: Record) -> Record:
            if record.id:
                hashes.append(hash(record.id))
                id_log.write(f"{record.id}\t{record.source!r}\n")
            return record

        yield from map(log_id, records)
        sorted_hashes = np.frombuffer(hashes, np.int64)
        sorted_hashes.sort()
        collisions = set(sorted_hashes[1:][sorted_hashes[1:] == sorted_hashes[:-1]].tolist())
        if collisions:
            id_log.seek(0)
            _compare_colliding_ids(id_log, collisions)


def _compare_colliding_ids(id_log: Iterable[str], collisions: set[int]) -> None:
    sources: dict[str, str] = {}
    for line in id_log:
        record_id, _, source_repr = line.rpartition("\t")
        if hash(record_id) not in collisions:
            continue
        source = literal_eval(source_repr)
        if record_id in sources:
            raise SeqlabelError(
                f"{source}, record {record_id!r}: this id was used before, in {sources[record_id]}; "
                "give each record an id of its own"
            )
        sources[record_id] = source
