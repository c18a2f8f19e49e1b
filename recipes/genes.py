"""Make the bundled `genes` model from annotated genomes.

    python recipes/genes.py DIRECTORY seqlabel/plugins/models/genes.npz

DIRECTORY holds NAME.fa.gz and NAME.cds.bed for each of `GENOMES`, and NAME.verified.bed where there
are experimentally verified starts. The tables are regressions on GC content across the genomes. The
feature weights maximize the conditional likelihood of the annotation, with each genome scored by
tables that were estimated without it.
"""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array

import seqlabel
from seqlabel import HMM, Spans
from seqlabel.plugins.dna.genes import estimation
from seqlabel.plugins.dna.genes import feature_kernels as features
from seqlabel.plugins.dna.genes.emission import AMINO_ACIDS, Genes, normalize_rows
from seqlabel.plugins.dna.genes.inference import find_candidates
from seqlabel.plugins.dna.genes.strands import Strands, pad_codon_axis
from seqlabel.plugins.dna.genetic_codes import load_genetic_code
from seqlabel.toolkit import compute_bounds, compute_span_posteriors, find_interval_index

GENOMES = {  # the genetic code, and the penalty for a start that differs from the annotation's
    "mycoplasma_genitalium_G37": (4, 3.0),
    "bacillus_subtilis_BEST7003": (11, 3.0),
    "synechocystis_PCC6803": (11, 0.5),
    "ecoli_K12_MG1655": (11, 3.0),
    "mycobacterium_tuberculosis_H37Rv": (11, 0.5),
    "halobacterium_salinarum_R1": (11, 3.0),
    "caulobacter_CB15": (11, 0.5),
}
GC_KNOTS = np.array([0.24, 0.5, 0.76])
INITIAL_WEIGHTS = np.zeros(features.FEATURE_COUNT)
for feature, weight in {
    features.BIAS: -7.5,
    features.CODING: 1,
    features.CODON_COUNT: 1,
    features.LOG_LENGTH: -1,
    features.LOG_LENGTH_SQUARED: -0.89,
    features.SHORTNESS: -1,
    features.IS_OPEN_5: 4,
    features.IS_OPEN_3: 4,
    features.START_CODON: 1.2,
    features.STOP_CODON: 0.5,
    features.MOTIF: 0.9,
    features.UPSTREAM: 0.4,
    features.DOWNSTREAM: 0.7,
}.items():
    INITIAL_WEIGHTS[feature] = weight
RECALL_BIAS = 0.5
"""Added to every gene's score, or half of it after self-training, which trades precision for recall."""


@dataclass
class Genome:
    """Sequences and their annotated genes, whose labels are 0 for + and 1 for -."""

    sequences: list[bytes]
    genes: Spans
    verified: Spans
    genetic_code: int = 11
    start_penalty: float = 0.0

    @cached_property
    def strands(self):
        letters = np.frombuffer(b"".join(self.sequences), np.uint8)
        return Strands(letters, compute_bounds(list(map(len, self.sequences))))

    @cached_property
    def statistics(self):
        strands, genes = self.strands, self.genes
        offsets = strands.convert_to_offsets(np.array([genes.starts, genes.ends]), genes.labels > 0)
        is_start = pad_codon_axis(load_genetic_code(self.genetic_code).is_start) > 0
        is_long = genes.ends - genes.starts >= estimation.MIN_TRAINING_LENGTH
        long = offsets[:, is_long & is_start[strands.codons[offsets[0]]]]
        return {
            "gc": strands.mean_gc,
            "pairs": strands.count_hexamers(long[0] + 3, long[1] - 3, 3),
            "background": estimation.estimate_background(strands, offsets),
            "gaps": normalize_rows(estimation.count_gaps(genes, strands.bounds).ravel()),
            **estimation.estimate_gene_ends(strands, long, self.genetic_code, None, 12),
        }

    def cut_fragments(self, total_length, seed):
        """Return consecutive fragments of 1 to 10 kb from the middle of the first sequence."""
        sequence = self.sequences[0]
        bounds = compute_bounds(np.random.default_rng(seed).integers(1000, 10000, 2000))
        bounds = bounds[bounds <= min(len(sequence), total_length)]
        offset = (len(sequence) - bounds[-1]) // 2
        rows = []
        genes = self.genes.shift_by(-offset)
        for start, end, label in zip(genes.starts, genes.ends, genes.labels, strict=True):
            first, last = find_interval_index(bounds, [start, end - 1])
            for index in range(max(first, 0), min(last + 1, len(bounds) - 1)):
                left, right = bounds[index : index + 2]
                own_start = start if start >= left else left + (start - left) % 3
                own_end = end if end <= right else right - (right - end) % 3
                if own_end - own_start >= 60:
                    rows.append((own_start, own_end, label))
        fragments = [
            sequence[a:b] for a, b in zip(bounds[:-1] + offset, bounds[1:] + offset, strict=True)
        ]
        return replace(self, sequences=fragments, genes=to_spans(rows), verified=to_spans([]))


def to_spans(rows):
    """Return (start, end, is_reverse) rows as sorted spans."""
    return Spans(*np.array(sorted(rows), np.int64).reshape(-1, 3).T)


def read_genome(directory, name):
    """Return the genome NAME.fa.gz with its annotation."""
    records = list(seqlabel.read(directory / f"{name}.fa.gz"))
    bounds = compute_bounds([len(record.sequence) for record in records])
    offsets = {record.id: offset for record, offset in zip(records, bounds, strict=False)}

    def read_genes(path):
        rows = map(str.split, path.read_text().splitlines() if path.exists() else [])
        return to_spans(
            (int(row[1]) + offsets[row[0]], int(row[2]) + offsets[row[0]], row[5] == "-")
            for row in rows
        )

    return Genome(
        [bytes(record.sequence) for record in records],
        read_genes(directory / f"{name}.cds.bed"),
        read_genes(directory / f"{name}.verified.bed"),
        *GENOMES.get(name, ()),
    )


def get_stop_keys(genes):
    """Return an integer that identifies each gene's strand and 3' end."""
    return np.where(genes.labels, -genes.starts - 1, genes.ends)


def get_exact_keys(genes):
    """Return an integer that identifies each gene's strand and both ends."""
    return (genes.starts << 32) + 2 * genes.ends + genes.labels


def regress_on_gc(distributions, gc_fractions):
    """Return log probabilities at `GC_KNOTS`: a linear trend in GC, plus the pooled residual."""
    design = np.column_stack([np.ones(len(gc_fractions)), gc_fractions - 0.5])
    projection = np.linalg.solve(design.T @ design + np.diag([0, 0.002]), design.T)
    slope = np.tensordot(projection[1], np.log(distributions), 1)
    residuals = normalize_rows(distributions * np.exp(-np.multiply.outer(design[:, 1], slope)))
    return np.log(residuals.mean(0)) + np.multiply.outer(GC_KNOTS - 0.5, slope)


def estimate_tables(genomes: Sequence[Genome], weights, fitted_weights):
    """Return a model that suits any genome, with the tables of `genomes` and the given weights."""
    pooled = {key: np.array([g.statistics[key] for g in genomes]) for key in genomes[0].statistics}
    is_stop = load_genetic_code(11).is_stop
    usage = normalize_rows(pooled["pairs"].sum(1) + 1)
    amino_acids = [
        np.bincount(list(load_genetic_code(genome.genetic_code).amino_acids), row)[
            list(AMINO_ACIDS)
        ]
        for genome, row in zip(genomes, usage, strict=True)
    ]
    usage[:, is_stop] = 1e-4
    context = np.mean(normalize_rows(pooled["pairs"] + 800 * usage[:, None]) / usage[:, None], 0)
    context[:, is_stop] = 1
    motif_weights = normalize_rows(pooled["spacers"].sum(2).T)
    return Genes(
        gc_knots=GC_KNOTS,
        coding=regress_on_gc(usage, pooled["gc"])[:, None] + np.log(context),
        background=regress_on_gc(np.exp(pooled["background"]), pooled["gc"]),
        amino_acids=np.mean(amino_acids, 0),
        start_codons=np.log(np.exp(pooled["start_codons"]).mean(0)),
        stop_codons=np.zeros(64),
        motifs=np.einsum("mg,gmpb->mpb", motif_weights, pooled["motifs"]),
        spacers=pooled["spacers"].mean(0) * [[1], [0], [0]],  # promoters differ between species
        upstream=pooled["upstream"].mean(0),
        downstream=pooled["downstream"].mean(0),
        gaps=estimation.estimate_gaps(3000 * pooled["gaps"].sum(0).reshape(3, -1)),
        weights=weights,
        fitted_weights=fitted_weights,
    )


def build_model(emission):
    """Return the model around `emission`."""
    return HMM(
        None,
        np.full((3, 3), 1 / 3),
        emission,
        description="Protein-coding genes of bacteria, archaea and phages; trains itself on each input",
        states=["intergenic", "CDS(+)", "CDS(-)"],
        background=["intergenic"],
        spans={"ids": True},
        decoder="genes",
        trainer="genes",
        writer={"kind": "bed", "values": False},
        fit_to_input=True,
    )


class Objective:
    """The negative log probability of parses that resemble one genome's annotation."""

    def __init__(self, genome, model, scale=1.0):
        self.candidates, rows = find_candidates(
            genome.strands, model, genome.genetic_code, -7.0, with_features=True
        )
        self.features = rows.astype(np.float64)
        self.arguments = genome.strands.bounds, model.gap_scores
        self.scale = scale
        stops, exact = get_stop_keys(self.candidates), get_exact_keys(self.candidates)
        self.evidence = np.where(np.isin(stops, get_stop_keys(genome.genes)), 8.0, -3.0)
        for reference, penalty in (genome.genes, genome.start_penalty), (genome.verified, 8.0):
            is_exact = np.isin(exact, get_exact_keys(reference))
            is_covered = np.isin(stops, stops[is_exact])
            self.evidence = np.where(is_covered, 8 - penalty * ~is_exact, self.evidence)

    def compute_posteriors(self, scores):
        return compute_span_posteriors(self.candidates, scores, *self.arguments)

    def compute_loss(self, weights):
        """Return the loss, followed by its gradient."""
        scores = self.features @ weights
        free, clamped = map(self.compute_posteriors, (scores, scores + self.evidence))
        loss = free.log_partitions.sum() - clamped.log_partitions.sum()
        return self.scale * np.append(loss, (free.posteriors - clamped.posteriors) @ self.features)

    def approximate_hessian(self, weights):
        """Return the covariance of the features, as if the ORFs were independent."""
        posteriors = self.compute_posteriors(self.features @ weights).posteriors
        cells = self.candidates.columns["orf"], np.arange(len(posteriors))
        means = csr_array((posteriors, cells)) @ self.features
        return self.scale * ((self.features.T * posteriors) @ self.features - means.T @ means)


def fit_weights(objectives, weights, l2_penalty):
    """Return the weights after a few preconditioned L-BFGS steps from `weights`.

    `l2_penalty` pulls them to `INITIAL_WEIGHTS`. It matters because genomes differ, and are few.
    """
    penalties = np.full(len(weights), l2_penalty)
    penalties[[features.BIAS, features.IS_OPEN_5, features.IS_OPEN_3]] = 1
    hessian = sum(each.approximate_hessian(weights) for each in objectives)
    basis = np.linalg.inv(np.linalg.cholesky(hessian + np.diag(penalties))).T

    def compute_total(step):
        current = weights + basis @ step
        total = sum(each.compute_loss(current) for each in objectives)
        deviation = current - INITIAL_WEIGHTS
        loss = total[0] + penalties * deviation @ deviation / 2
        return loss, (total[1:] + penalties * deviation) @ basis

    options = {"maxiter": 10, "maxcor": 30, "ftol": 1e-13}
    result = minimize(compute_total, 0 * weights, jac=True, method="L-BFGS-B", options=options)
    return weights + basis @ result.x


def train_model(genomes: Sequence[Genome]):
    """Return the model that `genomes` give."""
    weights = fitted_weights = INITIAL_WEIGHTS
    fragments = [genome.cut_fragments(600_000, seed=1) for genome in genomes]

    def list_held_out_models():
        others = ([each for each in genomes if each is not genome] for genome in genomes)
        return [estimate_tables(each, weights, fitted_weights) for each in others]

    for _ in range(2):
        weights = fit_weights(list(map(Objective, fragments, list_held_out_models())), weights, 3.0)
    for _ in range(2):
        objectives = []
        for genome, pieces, model in zip(genomes, fragments, list_held_out_models(), strict=True):
            fitted = build_model(model).fit(genome.sequences, mode="single").emission
            objectives += [Objective(genome, fitted), Objective(pieces, fitted, 0.3)]
        fitted_weights = fit_weights(objectives, fitted_weights, 120.0)
    bias = RECALL_BIAS * (np.arange(features.FEATURE_COUNT) == features.BIAS)
    return build_model(estimate_tables(genomes, weights + bias, fitted_weights + bias / 2))


if __name__ == "__main__":
    train_model([read_genome(Path(sys.argv[1]), name) for name in GENOMES]).save(sys.argv[2])
