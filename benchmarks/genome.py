"""Compare `seqlabel label -m cpg` on large files with only parsing them in Biopython.

    python benchmarks/genome.py DNA_DIRECTORY

It builds its inputs from copies of the directory's two long chromosomes, and needs 2 GB of disk.
"""

import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from timing import SEQLABEL_COMMAND, print_header, print_row, time_process
from xopen import xopen

import seqlabel
from seqlabel.plugins.readers.fasta import wrap_letters

SEQIO_SCRIPT = """
import gzip, sys
from Bio import SeqIO
for record in SeqIO.parse((gzip.open if sys.argv[1].endswith("gz") else open)(sys.argv[1], "rt"), "fasta"):
    pass
"""


def write_fasta(path, letters, lengths):
    """Write a record of each of `lengths`, sliced from `letters`, and return `path`."""
    with path.open("wb") as stream:
        for index, length in enumerate(lengths):
            start = index * 9973 % (len(letters) - length + 1)
            stream.write(b">sequence%d\n" % index + wrap_letters(letters[start : start + length]))
    return path


def main(data_directory):
    """Build the inputs from the chromosomes in `data_directory`, and print the timings."""
    letters = b"".join(
        next(seqlabel.read(data_directory / f"hg19_chr{name}.fa.gz")).sequence for name in ("X", 20)
    )
    contig_lengths = np.random.default_rng(0).lognormal(8, 1, 100_000).astype(int) + 200
    print_header("Input", "SeqIO loop, s", "seqlabel, s", "Ratio", "Peak MB", "Bound, MB")
    with tempfile.TemporaryDirectory() as temporary:
        directory = Path(temporary)
        genome = write_fasta(
            directory / "genome.fa", letters * 3, [250_000_000] * 2 + [100_000_000] * 5
        )
        with genome.open("rb") as source, xopen(directory / "genome.fa.gz", "wb") as compressed:
            shutil.copyfileobj(source, compressed)
        inputs = {
            "1 Gb in 7 records": (genome, 250e6),
            "the same, gzip": (directory / "genome.fa.gz", 250e6),
            f"{contig_lengths.sum() / 1e6:.0f} Mb in 100,000 contigs": (
                write_fasta(directory / "contigs.fa", letters, contig_lengths),
                contig_lengths.max(),
            ),
        }
        for name, (path, max_length) in inputs.items():
            peer_seconds = time_process([sys.executable, "-c", SEQIO_SCRIPT, path], 2).seconds
            seconds, megabytes, _ = time_process(
                [*SEQLABEL_COMMAND, "label", "-m", "cpg", path, "-o", directory / "out.bed"]
            )
            print_row(
                name,
                peer_seconds,
                seconds,
                seconds / peer_seconds,
                megabytes,
                250 + 2 * max_length / 1e6,
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
