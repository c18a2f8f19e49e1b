"""The kernel that computes the features of candidate genes. Log odds are natural logarithms."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqlabel.plugins.dna.genes.orf_kernels import (
    MIN_GENE_LENGTH,
    MIN_PARTIAL_LENGTH,
    ORF_END,
    ORF_IS_OPEN_3,
    ORF_IS_OPEN_5,
    ORF_START,
    START,
    Codes,
    Rows,
)
from seqlabel.toolkit import Floats, Positions, inline_kernel, kernel

Singles = NDArray[np.float32]

UPSTREAM_LENGTH = 45
DOWNSTREAM_CODON_COUNT = 20
MOTIF_LENGTH = 6
SPACER_RANGES = (3, 15), (3, 13), (18, 33)
"""For each motif, the range of the number of bases between it and the start codon."""

BIAS = 0
CODING = 1  # the log odds of a mixture of the typical and the atypical coding model
TYPICAL_DIFFERENCE = 2  # the typical log odds, less those of the ORF's best start
ATYPICAL_MARGIN = 3  # the ORF's atypical log odds, less its typical ones
CODON_COUNT = 4
LOG_LENGTH = 5
LOG_LENGTH_SQUARED = 6
SHORTNESS = 7  # the number of codons fewer than 60
IS_OPEN_5 = 8
IS_OPEN_3 = 9
PARTIAL_LOG_LENGTH = 10
BEST_CODING = 11  # `CODING` at the ORF's best start
BEST_CODING_DENSITY = 12
LOSS_TO_BEST = 13  # in `CODING`, against the ORF's best start
IS_LONGEST = 14
START_CODON = 15
STOP_CODON = 16
MOTIF = 17
UPSTREAM = 18
DOWNSTREAM = 19
GC_EXCESS = 20  # the ORF's GC fraction, less its sequence's
GC_DEFICIT = 21
LOSS_TO_SHORTER = 22  # in `CODING`, against the best shorter start
FEATURE_COUNT = 23

_TEMPERING = 0.55
"""Scales the coding log odds, since codons are less independent than the models assume."""
_LOG_ATYPICAL_PRIOR = -1.6
_MEDIAN_CODON_COUNT = 260
_TYPICAL, _ATYPICAL, _MIXED, _BEST_SO_FAR = range(4)
"""The columns of the scores of an ORF's starts."""


class Tables(NamedTuple):
    """A gene model in the kernel's form. Each codon axis includes the special codes."""

    roles: Codes
    gc_counts: Codes
    """The number of G and C in each codon."""
    dicodons: Singles
    """By GC stratum, previous codon and codon: the typical log odds, and the log background."""
    atypical: Singles
    """By the ORF's GC percentage and codon: the log probability in a gene, and in random DNA."""
    start_codons: Singles
    stop_codons: Singles
    motifs: Singles
    """The odds of each motif's first and second triplet, in shape (motifs, 2, codons)."""
    spacers: Singles
    """The prior of each motif and spacer length."""
    no_motif_prior: float
    upstream: Singles
    downstream: Singles
    weights: Singles


@inline_kernel
def _score_motifs(
    codons: Codes, start: int, odds: Singles, spacers: Singles, no_motif_prior: float
) -> float:
    total = no_motif_prior
    for motif in range(len(SPACER_RANGES)):
        for spacer in range(SPACER_RANGES[motif][0], SPACER_RANGES[motif][1]):
            offset = start - spacer - MOTIF_LENGTH
            first = odds[motif, 0, codons[np.uint64(offset)]]
            total += spacers[motif, spacer] * first * odds[motif, 1, codons[np.uint64(offset + 3)]]
    log_odds: float = np.log(total)
    return log_odds


@inline_kernel
def _score_starts(
    codons: Codes,
    orf: Rows,
    roles: Codes,
    dicodons: Singles,
    atypical_table: Singles,
    starts: Positions,
    scores: Singles,
) -> int:
    """Write the ORF's start codons from 3' to 5' with their coding scores; return their number.

    The row after them describes the ORF's first codon.
    """
    end = orf[ORF_END]
    last_codon = end - (3 if orf[ORF_IS_OPEN_3] else 6)
    max_start = end - (MIN_PARTIAL_LENGTH if orf[ORF_IS_OPEN_3] else MIN_GENE_LENGTH)
    typical = background = atypical = uniform = np.float32(0)
    count = 0
    codon = codons[last_codon]
    for offset in range(last_codon, orf[ORF_START] - 1, -3):
        row = np.uint64(count)  # always written, and kept by counting, to avoid a branch
        starts[row] = offset
        scores[row, _TYPICAL] = typical
        scores[row, _ATYPICAL] = atypical - max(background, uniform)
        count += (roles[codon] == START) & (offset <= max_start)
        previous = codons[np.uint64(offset - 3)]
        typical += dicodons[previous, codon, 0]
        background += dicodons[previous, codon, 1]
        atypical += atypical_table[codon, 0]
        uniform += atypical_table[codon, 1]
        codon = previous
    starts[count] = orf[ORF_START]
    scores[count, _TYPICAL] = typical
    scores[count, _ATYPICAL] = atypical - max(background, uniform)
    return count


@inline_kernel
def _mix_coding_scores(scores: Singles, count: int) -> int:
    """Fill the remaining columns of the first `count` rows, and return the best row's index."""
    best_index = 0
    for index in range(count):
        typical = _TEMPERING * scores[index, _TYPICAL]
        atypical = _TEMPERING * scores[index, _ATYPICAL] + _LOG_ATYPICAL_PRIOR
        mixed = max(typical, atypical)
        if mixed > -12 and abs(typical - atypical) < 12:
            mixed += np.log1p(np.exp(-abs(typical - atypical)))
        scores[index, _MIXED] = mixed
        if mixed > scores[best_index, _MIXED]:
            best_index = index
        scores[index, _BEST_SO_FAR] = scores[best_index, _MIXED]
    return best_index


@kernel
def compute_features(
    codons: Codes,
    orfs: Rows,
    strata: Positions,
    sequence_gc: Floats,
    tables: Tables,
    min_score: float,
    candidates: Rows,
    candidate_scores: Singles,
    features: Singles,
) -> int:
    """Write a row for each plausible start of each ORF, and return the number of rows.

    Args:
        codons: As in `orf_kernels`.
        orfs: Shape (ORFs, 4).
        strata: Each ORF's index into `tables.dicodons`.
        sequence_gc: The GC fraction of each ORF's sequence.
        tables: The model.
        min_score: Candidates whose weighted features are not above this are dropped.
        candidates: Receives the ORF's index, the start's offset, and whether the 5' end is open.
        candidate_scores: Receives the weighted sum of the features.
        features: Receives them, in shape (capacity, `FEATURE_COUNT`). With one row, it is scratch.
    """
    capacity = 0
    for orf_index in range(len(orfs)):
        capacity = max(capacity, (orfs[orf_index, ORF_END] - orfs[orf_index, ORF_START]) // 3 + 1)
    starts = np.empty(capacity, np.int64)
    scores = np.empty((capacity, 4), np.float32)
    count = 0
    for orf_index in range(len(orfs)):
        orf = orfs[orf_index]
        end, is_open_3 = orf[ORF_END], orf[ORF_IS_OPEN_3]
        gc_count = 0
        for offset in range(orf[ORF_START], end, 3):
            gc_count += tables.gc_counts[codons[np.uint64(offset)]]
        gc = gc_count / (end - orf[ORF_START])
        dicodons = tables.dicodons[strata[orf_index]]
        atypical = tables.atypical[int(100 * gc + 0.5)]
        codon_start_count = _score_starts(
            codons, orf, tables.roles, dicodons, atypical, starts, scores
        )
        start_count = codon_start_count + orf[ORF_IS_OPEN_5]
        if not start_count:
            continue
        best_index = _mix_coding_scores(scores, start_count)
        best = scores[best_index, _MIXED]
        for index in range(start_count if best > -4 else 0):
            coding = scores[index, _MIXED]
            # The beam is asymmetric: in high-GC DNA, the best start is often too far upstream.
            if coding < max(scores[index, _BEST_SO_FAR] - 14, best - 60, -6):
                continue
            start = starts[index]
            codon_count = (end - start) // 3
            log_length = np.log(codon_count / _MEDIAN_CODON_COUNT)
            has_start = index < codon_start_count
            row = features[min(count, len(features) - 1)]
            row[:] = 0
            row[BIAS] = 1
            row[CODING] = coding
            row[TYPICAL_DIFFERENCE] = scores[index, _TYPICAL] - scores[best_index, _TYPICAL]
            margin = scores[best_index, _ATYPICAL] - scores[best_index, _TYPICAL]
            row[ATYPICAL_MARGIN] = min(max(margin, -10), 10)
            row[CODON_COUNT] = codon_count / 100
            row[BEST_CODING] = min(best, 12)
            row[BEST_CODING_DENSITY] = 10 * best / ((end - starts[best_index]) // 3 + 10)
            row[LOSS_TO_BEST] = np.log1p(best - coding)
            row[LOSS_TO_SHORTER] = scores[index, _BEST_SO_FAR] - coding
            row[IS_LONGEST] = index == start_count - 1
            row[GC_EXCESS] = 10 * (gc - sequence_gc[orf_index])
            row[GC_DEFICIT] = min(row[GC_EXCESS], 0)
            if has_start and not is_open_3:
                row[LOG_LENGTH] = log_length
                row[LOG_LENGTH_SQUARED] = log_length * log_length
                row[SHORTNESS] = max(60 - codon_count, 0) / 10
            else:
                row[IS_OPEN_5] = not has_start
                row[IS_OPEN_3] = is_open_3
                row[PARTIAL_LOG_LENGTH] = log_length
            if not is_open_3:
                row[STOP_CODON] = tables.stop_codons[codons[end - 3]]
            if has_start:
                row[START_CODON] = tables.start_codons[codons[start]]
                row[MOTIF] = _score_motifs(
                    codons, start, tables.motifs, tables.spacers, tables.no_motif_prior
                )
                upstream = downstream = np.float32(0)
                for step in range(UPSTREAM_LENGTH):
                    upstream += tables.upstream[step, codons[np.uint64(start - 3 - step)]]
                for step in range(min(DOWNSTREAM_CODON_COUNT, codon_count - 2)):
                    downstream += tables.downstream[step, codons[np.uint64(start + 3 + 3 * step)]]
                row[UPSTREAM], row[DOWNSTREAM] = upstream, downstream
                # The start models are estimated from long genes, and fit short ones less well.
                discount = 1 - 0.5 * np.exp(-codon_count / 100)
                for feature in START_CODON, MOTIF, UPSTREAM, DOWNSTREAM:
                    row[feature] *= discount
            score = np.float32(0)
            for feature in range(FEATURE_COUNT):
                score += tables.weights[feature] * row[feature]
            candidates[count, 0], candidates[count, 1] = orf_index, start
            candidates[count, 2] = not has_start
            candidate_scores[count] = score
            count += int(score > min_score)
    return count
