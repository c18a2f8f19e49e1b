"""Whole commands, from gzipped FASTA to GFF3 and proteins, against a pyrodigal script.

    python benchmarks/gene_speed.py DIRECTORY

DIRECTORY is that of recipes/genes.py.
"""

import resource
import sys
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import SEQLABEL_COMMAND, print_header, print_row, time_process

PEER_COMMAND = [sys.executable, Path(__file__).with_name("pyrodigal_genes.py")]


def measure_command(command, run_count):
    """Return the best wall time, the mean CPU time and the peak megabytes."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    timing = time_process(command, run_count)
    cpu_seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    return timing.seconds, cpu_seconds / run_count, timing.megabytes


def compare_tools(name, paths, output_directory, run_count):
    """Print a row for one job on `paths`."""
    outputs = ["-o", output_directory / "{name}.gff3", "-o", output_directory / "{name}.faa"]
    own = measure_command([*SEQLABEL_COMMAND, "label", "-m", "genes", *paths, *outputs], run_count)
    peer = measure_command([*PEER_COMMAND, output_directory, *paths], run_count)
    print_row(name, own[0], peer[0] / own[0], peer[1] / own[1], own[2])


def main(directory, output_directory):
    """Time each genome alone, and then 20 in one job."""
    genomes = [path for path in sorted(directory.glob("*.fa.gz")) if "lambda" not in path.name]
    time_process([*SEQLABEL_COMMAND, "label", "-m", "genes", genomes[0]], 1)  # compiles the kernels
    print_header("Genome", "Seconds", "Times as fast", "In CPU time", "MB")
    for path in genomes:
        compare_tools(path.name.partition(".")[0], [path], output_directory, 3)
    copies = [
        output_directory / f"{i}_{path.name}" for i, path in enumerate(islice(cycle(genomes), 20))
    ]
    for copy, path in zip(copies, cycle(genomes)):
        copy.write_bytes(path.read_bytes())
    compare_tools("20 genomes", copies, output_directory, 1)


if __name__ == "__main__":
    with TemporaryDirectory() as temporary_directory:
        main(Path(sys.argv[1]), Path(temporary_directory))
