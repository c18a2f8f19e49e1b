"""Compare the complete `label` command with a Biopython and hmmlearn script.

    python benchmarks/chromosome.py [GENOME.fa.gz ...]

Without a genome, it uses a small and a large sample from the model.
"""

import re
import sys
import tempfile
from pathlib import Path

from timing import SEQLABEL_COMMAND, print_header, print_row, time_process

import seqlabel
from seqlabel.model.serialization import resolve_model_path

GAP_MARGIN = 5000
"""The two tools treat N differently, so islands within this distance of one are not compared."""


def parse_islands_outside_gaps(bed_text, gaps):
    """Return the (record id, start, end) of the islands that are not near `gaps[record id]`."""
    lines = map(str.split, bed_text.splitlines())
    islands = [(record_id, int(start), int(end)) for record_id, start, end, *_ in lines]
    return {
        (record_id, start, end)
        for record_id, start, end in islands
        if not any(
            start < gap_end + GAP_MARGIN and end > gap_start - GAP_MARGIN
            for gap_start, gap_end in gaps[record_id]
        )
    }


def compare_on_genome(genome):
    """Print each tool's time, memory and island count on the FASTA file `genome`."""
    gaps = {
        record.id: [match.span() for match in re.finditer(rb"[Nn]+", record.sequence)]
        for record in seqlabel.read(genome)
    }
    script = Path(__file__).with_name("hmmlearn_islands.py")
    with tempfile.TemporaryDirectory() as directory:
        job = Path(directory, "job.toml")
        job.write_text(
            f"command = 'label'\nmodel = 'cpg-durbin'\ninputs = '{Path(genome).resolve()}'"
        )
        timings = {
            "hmmlearn script": time_process(
                [sys.executable, script, resolve_model_path("cpg-durbin"), genome]
            ),
            "seqlabel label": time_process(
                [*SEQLABEL_COMMAND, "label", "-m", "cpg-durbin", genome], 5
            ),
            "seqlabel run": time_process([*SEQLABEL_COMMAND, "run", job], 5),
        }
    peer = timings["hmmlearn script"]
    expected = parse_islands_outside_gaps(peer.output, gaps)
    print_header(
        Path(genome).name, "Seconds", "Speedup", "Peak MB", "Islands away from N", "Differing"
    )
    for name, (seconds, megabytes, output) in timings.items():
        islands = parse_islands_outside_gaps(output, gaps)
        print_row(
            name, seconds, peer.seconds / seconds, megabytes, len(islands), len(islands ^ expected)
        )


def compare_on_samples():
    """Run `compare_on_genome` on sampled sequences, and print the startup times."""
    with tempfile.TemporaryDirectory() as directory:
        for length in 50_000, 20_000_000:
            bases = seqlabel.load("cpg-durbin").sample(length, 0).observations
            lines = (bases[start : start + 60] for start in range(0, length, 60))
            genome = Path(directory, f"{length}-bases.fa")
            genome.write_text("\n".join([">sample", *lines, ""]))
            compare_on_genome(genome)
    print_header("Command", "Seconds")
    print_row("seqlabel --help", time_process([*SEQLABEL_COMMAND, "--help"]).seconds)
    print_row("import numba", time_process([sys.executable, "-c", "import numba"]).seconds)


if __name__ == "__main__":
    if len(sys.argv) == 1:
        compare_on_samples()
    for path in sys.argv[1:]:
        compare_on_genome(path)
