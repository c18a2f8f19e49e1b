"""Posteriors as genome-browser tracks."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path
from typing import Annotated, Any, BinaryIO

import numpy as np
from msgspec import Meta

from seqlabel import Record, Result, SeqlabelError, Writer
from seqlabel.plugins.writers.bed import get_bed_chrom, get_chrom
from seqlabel.toolkit import import_extra

_MAX_BIGWIG_RECORD_COUNT = 2**16 - 1
"""pybigtools writes the chromosome index as one B+ tree node, whose item count has 16 bits."""


@dataclass(frozen=True)
class PosteriorTrackWriter(Writer):
    """The base of the writers of run-length encoded posteriors."""

    requires = ("posteriors",)

    label: str | int | None = None
    """The label whose posterior to write. By default, the sum over all non-background labels."""
    digits: Annotated[int, Meta(ge=1, le=9)] = 3
    """Decimal places. Adjacent positions with the same rounded value form one interval."""

    def encode_runs(self, result: Result) -> Iterator[tuple[Record, Any, Any, Any]]:
        """Yield, for each block of `result`, its record and its runs' starts, ends and values."""
        label_map = result.labels
        if self.label is None and not label_map.is_background[:-1].any():
            raise SeqlabelError(
                "the model has no background, so name the label to write, "
                f"as in --set format.label={label_map.names[-1]}"
            )
        labels = (
            np.flatnonzero(~label_map.is_background)
            if self.label is None
            else label_map.find_indices(str(self.label))
        )
        for record, start, posteriors in result.posteriors:
            values = posteriors[:, labels].sum(1).round(self.digits)
            change_indices = np.flatnonzero(np.diff(values, prepend=-1, append=-1))
            bounds = record.coordinates.to_positions(start + change_indices)
            yield record, bounds[:-1], bounds[1:], values[change_indices[:-1]]


@dataclass(frozen=True)
class BedGraphWriter(PosteriorTrackWriter):
    """The posterior at each position, as bedGraph. Gaps have none."""

    endings = ".bedgraph", ".bg", ".bdg"

    def write(self, results: Iterable[Result], stream: BinaryIO) -> None:
        line_format = f"%s\t%d\t%d\t%.{self.digits}f\n"
        for result in results:
            for record, *columns in self.encode_runs(result):
                rows = zip(repeat(get_bed_chrom(record)), *(column.tolist() for column in columns))
                stream.write("".join([line_format % row for row in rows]).encode())


@dataclass(frozen=True)
class BigWigWriter(PosteriorTrackWriter):
    """The posterior at each position, as bigWig."""

    endings = ".bw", ".bigwig"

    def write(self, results: Iterable[Result], stream: BinaryIO) -> None:
        pybigtools = import_extra("pybigtools", "bigwig")
        # The library needs every record's size first, and the records in sorted order.
        sizes: dict[str, int] = {}
        spool_offsets: dict[str, list[int]] = {}
        with (
            tempfile.TemporaryDirectory() as temporary_directory,
            Path(temporary_directory, "runs").open("w+b") as spool,
        ):
            for result in results:
                for record, *columns in self.encode_runs(result):
                    sizes[get_chrom(record)] = record.get_full_length()
                    if len(sizes) > _MAX_BIGWIG_RECORD_COUNT:
                        raise SeqlabelError(
                            f"{record.format_location()}: bigWig output is limited to "
                            f"{_MAX_BIGWIG_RECORD_COUNT:,} records; use --format bedgraph"
                        )
                    spool_offsets.setdefault(record.id, []).append(spool.tell())
                    np.save(spool, np.rec.fromarrays(columns))
            if not sizes or max(sizes.values()) >= 2**32:
                raise SeqlabelError(
                    "bigWig needs at least one value, and record lengths below 2^32"
                )

            def read_intervals() -> Iterator[tuple[Any, ...]]:
                for name in sorted(spool_offsets):
                    for offset in spool_offsets[name]:
                        spool.seek(offset)
                        yield from ((name, *run) for run in np.load(spool).tolist())

            path = Path(temporary_directory, "track.bw")
            pybigtools.open(str(path), "w").write(sizes, read_intervals())
            _validate_bigwig(pybigtools, path, sizes)
            with path.open("rb") as bigwig_file:
                shutil.copyfileobj(bigwig_file, stream)


def _validate_bigwig(pybigtools: Any, path: Path, sizes: dict[str, int]) -> None:
    """Read back the index at `path`, since pybigtools can return normally from a failed write."""
    message = f"pybigtools wrote an incomplete bigWig file in {path.parent.parent}"
    try:
        written_sizes = pybigtools.open(str(path)).chroms()
    except Exception as error:
        raise SeqlabelError(message) from error
    if written_sizes != sizes:
        raise SeqlabelError(message)
