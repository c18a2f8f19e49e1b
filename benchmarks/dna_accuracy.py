"""Measure the accuracy of the DNA and protein models on held-out data.

    python benchmarks/dna_accuracy.py DATA_DIRECTORY

Run recipes/cpg.toml first.
"""

import sys
from bisect import bisect_left
from pathlib import Path

from timing import print_header, print_row

import seqlabel

ROOT = Path(__file__).parents[1]


def compute_metrics(spans, reference, label):
    """Return the per-position precision, recall and F1 of `spans` for `label`."""
    result = seqlabel.evaluate(spans, reference)[label]["position"]
    return result.precision, result.recall, result.f1


def evaluate_islands(data_directory):
    """Compare CpG-island callers with UCSC's track and with transcription start sites (TSS)."""
    [record] = seqlabel.read(data_directory / "hg19_chr20.fa.gz")
    track = seqlabel.read_labels(
        data_directory / "hg19_chr20.islands.bed", label="CpG_island"
    ).spans[record.id]
    sites = sorted(
        span.start
        for span in seqlabel.read_labels(data_directory / "hg19_chr20.tss.bed").spans[record.id]
    )
    callers = {
        "cpg, trained without chr20": seqlabel.load(ROOT / "recipes/out/without-chr20.npz").label(
            record
        ),
        "cpg-ucsc": seqlabel.load("cpg-ucsc").label(record),
        "cpg-durbin, merged and cut at 500": seqlabel.load("cpg-durbin").label(
            record, merge_gap=500, min_length=500
        ),
        "the track": track,
    }
    print_header("Caller", "Calls", "Precision", "Recall", "F1", "TSSs covered", "Calls with a TSS")
    for name, spans in callers.items():
        site_counts = [
            bisect_left(sites, span.end) - bisect_left(sites, span.start) for span in spans
        ]
        print_row(
            name,
            len(spans),
            *compute_metrics(spans, track, "CpG_island"),
            sum(site_counts) / len(sites),
            sum(map(bool, site_counts)) / len(spans),
        )


def evaluate_helices(data_directory, fold_count=5):
    """Cross-validate the transmembrane-helix model."""
    untrained = seqlabel.load(ROOT / "configs/membrane.model.toml")
    known = seqlabel.read_labels(data_directory / "set160.labels.bed")
    records = list(seqlabel.read(data_directory / "set160.fa.gz"))
    predicted = {}
    for fold in range(fold_count):
        training_records = [
            record for index, record in enumerate(records) if index % fold_count != fold
        ]
        hmm = untrained.fit(
            training_records, [known.spans[record.id] for record in training_records]
        )
        predicted |= {record.id: hmm.label(record) for record in records[fold::fold_count]}
    print_header("Membrane residues", "Precision", "Recall", "F1")
    print_row(f"set160, {fold_count}-fold", *compute_metrics(predicted, known.spans, "M"))


if __name__ == "__main__":
    evaluate_islands(Path(sys.argv[1], "dna"))
    evaluate_helices(Path(sys.argv[1], "protein"))
