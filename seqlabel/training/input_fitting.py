"""Models with `fit_to_input`, which are trained on each input before they label it."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from operator import attrgetter

from seqlabel.data.record import Record

MAX_FITTING_LENGTH = 20_000_000
"""A model is fitted to an input's records up to the one that reaches this many observations."""


def split_inputs(records: Iterable[Record]) -> Iterator[tuple[list[Record], Iterator[Record]]]:
    """For each source file, yield the records to fit to, and then an iterator of all its records.

    Each file is read only once, so it may be a pipe.
    """
    for _, own_records in groupby(records, attrgetter("source")):
        buffered: list[Record] = []
        length = 0
        while length < MAX_FITTING_LENGTH and (record := next(own_records, None)):
            buffered.append(record)
            length += len(record.sequence)
        yield buffered, chain(buffered, own_records)
