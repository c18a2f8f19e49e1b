"""Estimates of the gene model's tables from a set of genes."""

from typing import Any

import numpy as np

from seqlabel import Spans
from seqlabel.plugins.dna.genes.emission import (
    GAP_LENGTHS,
    MAX_GAP,
    MAX_OVERLAP,
    ORIENTATIONS,
    SPACER_COUNT,
    compute_triplet_odds,
    normalize_rows,
)
from seqlabel.plugins.dna.genes.feature_kernels import (
    DOWNSTREAM_CODON_COUNT,
    SPACER_RANGES,
    UPSTREAM_LENGTH,
)
from seqlabel.plugins.dna.genes.orf_kernels import CODON_CODE_COUNT, Codes
from seqlabel.plugins.dna.genes.strands import Strands
from seqlabel.plugins.dna.genetic_codes import CODON_BASES, load_genetic_code
from seqlabel.toolkit import Booleans, Floats, Positions, find_interval_index

MIN_TRAINING_LENGTH = 240
"""Shorter genes are too often false to train on."""

_SEED_MOTIFS = "AGGAGG", "TATAAT", "TTTAAA"
_SEED_PRIORS = 0.4, 0.1, 0.1
_DOWNSTREAM_BINS = np.repeat(np.arange(5), [1, 2, 3, 6, 8])
"""The codons after a start share their counts within these bins."""
_FAR_GAP_WIDTH = 150
"""The probability of all gaps from `MAX_GAP` up is spread over this many lengths."""
_MOTIF_PSEUDOCOUNT = 20
_SPACER_PSEUDOCOUNT = 10
_UPSTREAM_PSEUDOCOUNT = 40
_DOWNSTREAM_PSEUDOCOUNT = 300
_GAP_PSEUDOCOUNT = 200


def estimate_dicodons(counts: Floats, pseudocount: float) -> Floats:
    """Return P(codon | previous codon), each row shrunk to the codon usage. Shapes are (64, 64)."""
    return normalize_rows(counts + pseudocount * normalize_rows(counts.sum(0) + 1))


def estimate_background(strands: Strands, offsets: Positions) -> Floats:
    """Return log P(triplet | previous triplet) under an order-3 chain for DNA outside the genes."""
    starts, ends = np.hstack([offsets, strands.size - offsets[::-1], [[0], [0]]])
    order = np.argsort(starts)
    hexamers = strands.count_hexamers(
        np.maximum.accumulate(ends[order]), np.append(starts[order][1:], strands.size), 1
    )
    tetramers = hexamers.reshape(64, 4, 16).sum(2)
    chain = np.log(estimate_dicodons(tetramers, 20)).ravel()
    codes = np.arange(4096).reshape(64, 64)
    return np.asarray(chain[codes >> 4] + chain[codes >> 2 & 255] + chain[codes & 255])


def _count_by_column(codons: Codes) -> Floats:
    """Return the counts (columns, 64) of a table of codon codes (rows, columns)."""
    column_count = codons.shape[1]
    cells = codons + CODON_CODE_COUNT * np.arange(column_count)
    counts = np.bincount(cells.ravel(), minlength=CODON_CODE_COUNT * column_count)
    return counts.reshape(column_count, -1)[:, :64].astype(np.float64)


def _estimate_codon_odds(codons: Codes, is_allowed: Booleans) -> Floats:
    """Return the log odds of the allowed codons against their uniform use, and 0 for the rest."""
    frequencies = normalize_rows((_count_by_column(codons[:, None])[0] + 1) * is_allowed)
    return np.log(np.where(is_allowed, frequencies * is_allowed.sum(), 1))


def _fit_motifs(
    upstream: Codes, initial: tuple[Floats, Floats] | None, iteration_count: int
) -> tuple[Floats, Floats]:
    """Fit a mixture of no motif and of each motif at each spacer length, by EM.

    `upstream[gene, k]` is the triplet that ends k bases before the gene's start codon.
    """
    composition = normalize_rows(_count_by_column(upstream).sum(0).reshape(4, 16).sum(1) + 1)
    seeds = 0.1 + 0.6 * np.array([[[b == c for c in "ACGT"] for b in m] for m in _SEED_MOTIFS])
    seed_spacers = np.zeros((len(seeds), SPACER_COUNT))
    for row, prior, (first, stop) in zip(seed_spacers, _SEED_PRIORS, SPACER_RANGES, strict=True):
        row[first:stop] = prior / (stop - first)
    motifs, spacers = initial or (np.log(seeds / composition), seed_spacers)
    triplets = [
        [upstream[:, first + shift : stop + shift].astype(np.intp) for shift in (3, 0)]
        for first, stop in SPACER_RANGES
    ]
    for _ in range(iteration_count):
        odds = compute_triplet_odds(motifs)
        joint = [
            odds[motif, 0][left]
            * odds[motif, 1][right]
            * spacers[motif, slice(*SPACER_RANGES[motif])]
            for motif, (left, right) in enumerate(triplets)
        ]
        totals = 1 - spacers.sum() + sum(each.sum(1, keepdims=True) for each in joint)
        base_counts = _MOTIF_PSEUDOCOUNT * seeds
        spacer_counts = _SPACER_PSEUDOCOUNT * seed_spacers
        for motif, halves in enumerate(triplets):
            posteriors = joint[motif] / totals
            spacer_counts[motif, slice(*SPACER_RANGES[motif])] += posteriors.sum(0)
            for half, codons in enumerate(halves):
                counts = np.bincount(codons.ravel(), posteriors.ravel(), CODON_CODE_COUNT)[:64]
                for index in range(3):
                    base_counts[motif, 3 * half + index] += np.bincount(
                        CODON_BASES[:, index], counts
                    )
        motifs = np.log(normalize_rows(base_counts) / composition)
        spacers = spacer_counts / (len(upstream) + _SPACER_PSEUDOCOUNT)
    return motifs, spacers


def estimate_gene_ends(
    strands: Strands,
    offsets: Positions,
    genetic_code: int,
    initial_motifs: tuple[Floats, Floats] | None,
    iteration_count: int,
) -> dict[str, Any]:
    """Return the fields of `Genes` that describe start and stop codons and their context.

    Args:
        strands: The sequences.
        offsets: The start and end of complete genes of at least `MIN_TRAINING_LENGTH`: (2, genes).
        genetic_code: The number of the translation table.
        initial_motifs: The `motifs` and `spacers` from which EM starts. None uses the seeds.
        iteration_count: The number of EM iterations for the motifs.
    """
    starts, ends = offsets
    code = load_genetic_code(genetic_code)
    upstream = strands.codons[starts[:, None] - 3 - np.arange(UPSTREAM_LENGTH)]
    pairs = _count_by_column(upstream).reshape(-1, 4, 4, 4).sum(1)  # a base given its predecessor
    far_pairs = normalize_rows(pairs[20:].sum(0) + 1)
    upstream_odds = normalize_rows(pairs + _UPSTREAM_PSEUDOCOUNT * far_pairs) / far_pairs

    downstream = strands.codons[starts[:, None] + 3 + 3 * np.arange(DOWNSTREAM_CODON_COUNT)]
    binned = np.add.reduceat(_count_by_column(downstream), _DOWNSTREAM_BINS.searchsorted(range(5)))
    body_starts = starts + 3 + 3 * DOWNSTREAM_CODON_COUNT
    usage = normalize_rows(strands.count_hexamers(body_starts, ends - 3, 3).sum(0) + 1)
    downstream_odds = normalize_rows(binned + _DOWNSTREAM_PSEUDOCOUNT * usage) / usage

    motifs, spacers = _fit_motifs(upstream, initial_motifs, iteration_count)
    return {
        "start_codons": _estimate_codon_odds(strands.codons[starts], code.is_start),
        "stop_codons": _estimate_codon_odds(strands.codons[ends - 3], code.is_stop),
        "upstream": np.tile(np.log(upstream_odds).reshape(-1, 16), 4),
        "downstream": np.log(downstream_odds)[_DOWNSTREAM_BINS],
        "motifs": motifs,
        "spacers": spacers,
    }


def count_gaps(genes: Spans, bounds: Positions) -> Floats:
    """Count the gaps between sorted neighbouring `genes`, in the shape of `Genes.gaps`."""
    is_adjacent = np.diff(find_interval_index(bounds, genes.starts)) == 0
    gaps = (genes.starts[1:] - genes.ends[:-1]).clip(-MAX_OVERLAP, MAX_GAP) + MAX_OVERLAP
    cells = ORIENTATIONS[genes.labels[:-1], genes.labels[1:]] * len(GAP_LENGTHS) + gaps
    counts = np.bincount(cells[is_adjacent], minlength=3 * len(GAP_LENGTHS))
    return counts.reshape(3, -1).astype(np.float64)


def estimate_gaps(counts: Floats, prior: Floats | None = None) -> Floats:
    """Return smoothed log odds against a far gap, shrunk to the log odds `prior` if it is given."""
    lengths = GAP_LENGTHS[:-1, None]
    bandwidths = 0.2 + 0.25 * np.maximum(abs(lengths) - 4, 0)
    smoothing = normalize_rows(
        np.exp(-0.5 * np.minimum(((lengths - lengths.T) / bandwidths) ** 2, 99))
    )
    widths = np.ones_like(counts)  # the number of (strands, length) cases that each cell pools
    widths[:, -1] = _FAR_GAP_WIDTH
    widths[0] *= 2
    near = np.einsum("og,gh->oh", counts[:, :-1], smoothing) + 0.02
    densities = np.column_stack([near, counts[:, -1] + 1]) / widths
    if prior is not None:
        densities += _GAP_PSEUDOCOUNT * np.exp(prior) / (np.exp(prior) * widths).sum()
    return np.asarray(np.log(densities / densities[:, -1].mean()))
