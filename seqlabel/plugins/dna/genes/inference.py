"""From strands to candidate genes, and from their posteriors to calls."""

from typing import NamedTuple

import numpy as np

from seqlabel import Spans
from seqlabel.plugins.dna.genes.emission import Genes
from seqlabel.plugins.dna.genes.feature_kernels import FEATURE_COUNT, Singles, compute_features
from seqlabel.plugins.dna.genes.orf_kernels import ORF_END, ORF_IS_OPEN_3, ORF_START, Rows
from seqlabel.plugins.dna.genes.strands import Strands
from seqlabel.toolkit import Booleans, Floats, compute_span_posteriors, map_parallel

_ORFS_PER_TASK = 4096


class Calls(NamedTuple):
    """The result of `call_genes`."""

    genes: Spans
    """Sorted by start, with the labels and columns of `find_candidates`, and also `confidence`
    (the ORF's posterior) and `start_confidence` (the start's, given the ORF)."""
    log_odds: Floats
    """Each sequence's log odds against having no genes, in shape (sequences,)."""


def find_candidates(
    strands: Strands,
    model: Genes,
    genetic_code: int,
    min_score: float = -4.0,
    with_features: bool = False,
) -> tuple[Spans, Singles]:
    """Return the candidate genes that score above `min_score`, and their features if requested.

    A candidate's label is 0 on the + strand and 1 on the - strand. Its columns are `orf`, an index
    that candidates with the same stop share, `score`, `is_open_5` and `is_open_3`.
    """
    orfs = strands.find_orfs(genetic_code)
    tables = model.build_tables(genetic_code)
    sequences = strands.find_sequences(orfs[:, ORF_START])
    strata = abs(strands.gc_fractions[:, None] - model.gc_strata).argmin(1)

    def score_orfs(first: int) -> tuple[Rows, Singles, Singles]:
        own_orfs = orfs[first : first + _ORFS_PER_TASK]
        own_sequences = sequences[first : first + _ORFS_PER_TASK]
        capacity = (own_orfs[:, ORF_END] - own_orfs[:, ORF_START]).sum() // 3
        rows = np.empty((capacity, 3), np.int32)
        scores = np.empty(capacity, np.float32)
        features = np.empty((capacity if with_features else 1, FEATURE_COUNT), np.float32)
        gc_fractions = strands.gc_fractions[own_sequences]
        count = compute_features(
            strands.codons,
            own_orfs,
            strata[own_sequences],
            gc_fractions,
            tables,
            min_score,
            rows,
            scores,
            features,
        )
        return (
            rows[:count] + np.array([first, 0, 0]),
            scores[:count].copy(),
            features[: count * with_features],
        )

    parts = map_parallel(score_orfs, range(0, max(len(orfs), 1), _ORFS_PER_TASK))
    rows, scores, features = map(np.concatenate, zip(*parts, strict=True))
    orf_indices, start_offsets, is_open_5 = rows.T
    offsets = np.array([start_offsets, orfs[orf_indices, ORF_END]])
    (starts, ends), is_reverse = strands.convert_to_positions(offsets)
    columns = {
        "orf": orf_indices,
        "score": scores,
        "is_open_5": is_open_5 > 0,
        "is_open_3": orfs[orf_indices, ORF_IS_OPEN_3] > 0,
    }
    return Spans(starts, ends, is_reverse.astype(np.int64), columns), features


def call_genes(strands: Strands, model: Genes, genetic_code: int, threshold: float = 0.5) -> Calls:
    """Return each ORF whose posterior is above `threshold`, at its most probable start."""
    candidates, _ = find_candidates(strands, model, genetic_code)
    scores = candidates.columns["score"]
    posteriors, log_odds = compute_span_posteriors(
        candidates, scores, strands.bounds, model.gap_scores
    )
    orfs = candidates.columns["orf"]
    orf_posteriors = np.bincount(orfs, posteriors)[orfs]
    rows = np.flatnonzero(orf_posteriors > threshold)
    rows = rows[np.lexsort((-posteriors[rows], orfs[rows]))]
    rows = rows[np.diff(orfs[rows], prepend=-1) > 0]
    rows = rows[np.argsort(candidates.starts[rows], kind="stable")]
    genes = candidates[rows].with_columns(
        confidence=np.minimum(orf_posteriors[rows], 1.0),
        start_confidence=posteriors[rows] / orf_posteriors[rows],
    )
    return Calls(genes, log_odds)


def prefers_code_4(log_odds_11: Floats, log_odds_4: Floats) -> Booleans:
    """Return whether each sequence's log odds show that TGA encodes tryptophan, as in Mycoplasma."""
    return np.asarray(log_odds_4 > 1.08 * log_odds_11 + 5)
