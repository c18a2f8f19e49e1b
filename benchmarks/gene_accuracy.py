"""Gene-level accuracy against pyrodigal, leaving each genome out of the model that labels it.

    python benchmarks/gene_accuracy.py DIRECTORY

DIRECTORY is that of recipes/genes.py, and also holds phage_lambda.fa.gz and phage_lambda.cds.bed.
"""

import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pyrodigal

import seqlabel
from seqlabel.toolkit import compute_bounds

recipe = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[1] / "recipes" / "genes.py")))


def call_seqlabel(model, sequences):
    """Return (start, end, is_reverse) for each gene of each sequence."""
    results = seqlabel.label_records(model, (seqlabel.Record("", each) for each in sequences))
    return [[(s.start, s.end, s.strand == "-") for s in spans] for r in results for _, spans in r]


def call_pyrodigal(sequences, genetic_code=None):
    """Return the same from pyrodigal: trained with the true `genetic_code`, or else in meta mode."""
    finder = pyrodigal.GeneFinder(meta=genetic_code is None)
    if genetic_code:
        finder.train(*sequences, translation_table=genetic_code)
    return [[(g.begin - 1, g.end, g.strand < 0) for g in finder.find_genes(s)] for s in sequences]


def score_calls(calls, genome):
    """Return the percentages: F1 by stop, exact F1, recall by stop, and verified starts."""
    offsets = compute_bounds(list(map(len, genome.sequences)))
    genes = recipe.to_spans(
        (start + offset, end + offset, is_reverse)
        for rows, offset in zip(calls, offsets, strict=False)
        for start, end, is_reverse in rows
    )
    stop_count = np.isin(recipe.get_stop_keys(genes), recipe.get_stop_keys(genome.genes)).sum()
    exact = recipe.get_exact_keys(genes)
    exact_count = np.isin(exact, recipe.get_exact_keys(genome.genes)).sum()
    is_verified = np.isin(recipe.get_exact_keys(genome.verified), exact)
    f1_scores = 2 * np.array([stop_count, exact_count]) / (len(genes) + len(genome.genes))
    verified = is_verified.mean() if len(is_verified) else np.nan
    return 100 * np.array([*f1_scores, stop_count / len(genome.genes), verified])


def print_row(name, scores):
    """Print a table row for scores in shape (2 tools, 4)."""
    cells = (
        "" if np.isnan(own) else f"{own:.1f} / {peer:.1f}" for own, peer in np.transpose(scores)
    )
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main(directory):
    """Print a table whose cells are seqlabel / pyrodigal."""
    genomes = {name: recipe.read_genome(directory, name) for name in recipe.GENOMES}
    fragments = {name: genome.cut_fragments(1_000_000, seed=2) for name, genome in genomes.items()}
    pool = [(name, each) for name in genomes for each in fragments[name].sequences]
    order = np.random.default_rng(0).permutation(len(pool))
    genome_scores, fragment_scores = [], []
    print(
        "| Genome | Stop F1 | Exact F1 | Recall | Verified starts |\n| --- | --- | --- | --- | --- |"
    )
    for name, genome in genomes.items():
        model = recipe.train_model([each for each in genomes.values() if each is not genome])
        sequences = genome.sequences
        calls = call_seqlabel(model, sequences), call_pyrodigal(sequences, genome.genetic_code)
        genome_scores.append([score_calls(each, genome) for each in calls])
        print_row(name, genome_scores[-1])
        # The whole mixture is labelled, but only the held-out genome's fragments are scored.
        mixed = call_seqlabel(model, [pool[index][1] for index in order])
        own = [
            mixed[rank]
            for rank, (source, _) in zip(np.argsort(order), pool, strict=True)
            if source == name
        ]
        calls = own, call_pyrodigal(fragments[name].sequences)
        fragment_scores.append([score_calls(each, fragments[name]) for each in calls])
    print_row("Mean", np.nanmean(genome_scores, 0))
    print_row("Mixed fragments, mean", np.mean(fragment_scores, 0))
    phage = recipe.read_genome(directory, "phage_lambda")
    calls = call_seqlabel(seqlabel.load("genes"), phage.sequences), call_pyrodigal(phage.sequences)
    print_row("Phage lambda", [score_calls(each, phage) for each in calls])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
