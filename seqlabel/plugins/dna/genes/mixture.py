"""A test of whether sequences come from one genome, by their oligonucleotide signatures.

A species has characteristic odds ratios of dinucleotides and trinucleotides (Karlin's genomic
signature), which vary little along its genome. So the test measures how much the signature varies
between sequences. Sampling noise and local variation are removed by taking the covariance between
the two halves of each sequence in place of a variance.
"""

import numpy as np

from seqlabel import Batch
from seqlabel.plugins.dna.genes.strands import Strands
from seqlabel.plugins.dna.genetic_codes import CODON_BASES
from seqlabel.toolkit import Floats

_MIN_SEQUENCE_LENGTH = 200
_MAX_SEQUENCE_COUNT = 3000
_MAX_SPREAD = 0.5
"""The recipe's genomes, whole or in fragments, have at most 0.45; equal pairs at least 0.59."""
_MAX_GC_SPREAD = 0.06
"""Those genomes have at most 0.052. Equal parts that differ by 12 points of GC reach this."""
_REVERSE_TRIPLETS = (3 - CODON_BASES) @ [1, 4, 16]


def compute_signatures(triplet_counts: Floats) -> Floats:
    """Return the strand-symmetric signature and then the GC fraction, (..., 81), of counts (..., 64)."""
    counts = triplet_counts + triplet_counts[..., _REVERSE_TRIPLETS] + 2
    triplets = (counts / counts.sum(-1, keepdims=True)).reshape(-1, 4, 4, 4)
    pairs = triplets.sum(3)
    bases = pairs.sum(2)
    pair_odds = pairs / bases[:, :, None] / bases[:, None]
    triplet_odds = triplets * bases[:, None, :, None] / pairs[..., None] / pairs[:, None]
    gc_fractions = bases[:, 1] + bases[:, 2]
    parts = pair_odds.reshape(-1, 16), triplet_odds.reshape(-1, 64), gc_fractions
    return np.column_stack(parts).reshape(*triplet_counts.shape[:-1], -1)


def measure_spread(batch: Batch) -> Floats:
    """Return the standard deviations between sequences: of the signature's principal axis, and of GC."""
    lengths = np.diff(batch.bounds)
    indices = np.flatnonzero(lengths >= _MIN_SEQUENCE_LENGTH)
    if len(indices) < 2:
        return np.zeros(2)
    indices = indices[:: 1 + len(indices) // _MAX_SEQUENCE_COUNT]
    strands = Strands(batch.observations, batch.bounds)
    counts = np.empty((2, len(indices), 64))
    for row, index in enumerate(indices):
        codons = strands.codons[strands.first_offsets[index] :][: lengths[index]]
        for half, part in enumerate(np.array_split(codons, 2)):
            step = 1 + 3 * (len(part) // 100_000)  # not a multiple of 3, so all frames count
            counts[half, row] = np.bincount(part[::step], minlength=64)[:64]
    weights = lengths[indices] / lengths[indices].sum()
    first, second = (each - weights @ each for each in compute_signatures(counts))
    covariance = np.einsum("s,si,sj->ij", weights, first, second)
    covariance = (covariance + covariance.T) / 2
    variances = np.linalg.eigvalsh(covariance[:-1, :-1])[-1], covariance[-1, -1]
    return np.asarray(np.sqrt(np.maximum(variances, 0)))


def is_mixture(batch: Batch) -> bool:
    """Return whether the sequences of `batch` differ more than the contigs of one genome do."""
    return bool((measure_spread(batch) > [_MAX_SPREAD, _MAX_GC_SPREAD]).any())
