"""The peer of gene_speed.py: write the genes and proteins of each genome with pyrodigal.

python benchmarks/pyrodigal_genes.py OUTPUT_DIRECTORY GENOME.fa.gz...
"""

import gzip
import sys
from pathlib import Path

import pyrodigal

for path in map(Path, sys.argv[2:]):
    entries = (
        entry.partition(b"\n") for entry in gzip.decompress(path.read_bytes()).split(b">")[1:]
    )
    sequences = {
        header.split()[0].decode(): body.replace(b"\n", b"") for header, _, body in entries
    }
    finder = pyrodigal.GeneFinder()
    finder.train(*sequences.values(), translation_table=4 if "mycoplasma" in path.name else 11)
    stem = Path(sys.argv[1], path.name)
    with stem.with_suffix(".gff").open("w") as gff, stem.with_suffix(".faa").open("w") as proteins:
        for name, sequence in sequences.items():
            genes = finder.find_genes(sequence)
            genes.write_gff(gff, name)
            genes.write_translations(proteins, name)
