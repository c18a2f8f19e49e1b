"""The parameters of the gene model, and their conversion to the kernel's tables."""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from seqlabel import Block, SeqlabelError
from seqlabel.plugins.dna.genes.feature_kernels import (
    DOWNSTREAM_CODON_COUNT,
    FEATURE_COUNT,
    MOTIF_LENGTH,
    SPACER_RANGES,
    UPSTREAM_LENGTH,
    Singles,
    Tables,
)
from seqlabel.plugins.dna.genes.orf_kernels import CODON_CODE_COUNT
from seqlabel.plugins.dna.genes.strands import get_codon_roles, pad_codon_axis
from seqlabel.plugins.dna.genetic_codes import CODON_BASES, load_genetic_code
from seqlabel.plugins.dna.nucleotides import NucleotideEmission
from seqlabel.toolkit import Floats, GapScores, to_float_array

AMINO_ACIDS = b"ACDEFGHIKLMNPQRSTVWY"
DEFAULT_CODE = 11
MAX_OVERLAP = 120
MAX_GAP = 150
GAP_LENGTHS = np.arange(-MAX_OVERLAP, MAX_GAP + 1)
ORIENTATIONS = np.array([[0, 1], [2, 0]])
"""By the strands of two neighbours: 0 for the same strand, 1 for convergent, 2 for divergent."""
SPACER_COUNT = max(stop for _, stop in SPACER_RANGES)

_GC_COUNTS = np.isin(CODON_BASES, [1, 2]).sum(1)
_GC_STRATA = np.linspace(0.24, 0.76, 27)


def normalize_rows(counts: Floats) -> Floats:
    """Return `counts` divided by their sums over the last axis."""
    return np.asarray(counts / counts.sum(-1, keepdims=True))


def compute_triplet_odds(motifs: Floats) -> Singles:
    """Convert log odds by base (motifs, 6, 4) to odds by triplet (motifs, 2, codon codes)."""
    by_triplet = motifs.reshape(-1, 2, 3, 4)[:, :, np.arange(3), CODON_BASES].sum(-1)
    return pad_codon_axis(np.exp(by_triplet), 1)


@dataclass(frozen=True, eq=False)
class Genes(NucleotideEmission):
    """Scores whole candidate genes, for the `genes` decoder and trainer."""

    gc_knots: Floats
    """The GC fractions for which `coding` and `background` are given. A fitted model has one."""
    coding: Floats
    """log P(codon | previous codon) in genes, in shape (knots, 64, 64)."""
    background: Floats
    """The same between genes."""
    amino_acids: Floats
    """The frequency of each of the 20 amino acids, for genes with atypical codon usage."""
    start_codons: Floats
    """Log odds, in shape (64,)."""
    stop_codons: Floats
    """Log odds, in shape (64,)."""
    motifs: Floats
    """The log odds of the ribosome binding site and of two promoter motifs, in shape (3, 6, 4)."""
    spacers: Floats
    """The probability of each motif at each distance from the start codon, in shape (3, 33)."""
    upstream: Floats
    """The log odds of each base before the start codon, by the triplet that it ends: (45, 64)."""
    downstream: Floats
    """The log odds of each codon after the start codon, in shape (20, 64)."""
    gaps: Floats
    """The log odds of gaps of -120 to 150 bases, by orientation, in shape (3, 271)."""
    weights: Floats
    """The weight of each feature of a candidate gene."""
    fitted_weights: Floats
    """The weights that replace them once the model is fitted to a genome."""
    genetic_code: int | None = field(default=None, kw_only=True)
    """The number of an NCBI translation table. None chooses 11 or 4 for each sequence."""

    scores_positions = False
    runtime_options = (*NucleotideEmission.runtime_options, "genetic_code")

    def __post_init__(self) -> None:
        knot_count = np.size(self.gc_knots)
        shapes = {
            "gc_knots": (max(knot_count, 1),),
            "coding": (knot_count, 64, 64),
            "background": (knot_count, 64, 64),
            "amino_acids": (len(AMINO_ACIDS),),
            "start_codons": (64,),
            "stop_codons": (64,),
            "motifs": (len(SPACER_RANGES), MOTIF_LENGTH, 4),
            "spacers": (len(SPACER_RANGES), SPACER_COUNT),
            "upstream": (UPSTREAM_LENGTH, 64),
            "downstream": (DOWNSTREAM_CODON_COUNT, 64),
            "gaps": (3, len(GAP_LENGTHS)),
            "weights": (FEATURE_COUNT,),
            "fitted_weights": (FEATURE_COUNT,),
        }
        for name, shape in shapes.items():
            array = to_float_array(getattr(self, name))
            if array.shape != shape or not np.isfinite(array).all():
                raise SeqlabelError(f"{name} must hold finite numbers in shape {shape}")
            object.__setattr__(self, name, array)

    @property
    def parameters(self) -> dict[str, NDArray[Any]]:
        """Nothing, since no array has a row for each state."""
        return {}

    def scores(self, block: Block) -> NoReturn:
        """Raise SeqlabelError: single bases have no scores."""
        raise self._make_unsupported_error("score single bases; use it to label genes")

    @property
    def gc_strata(self) -> Floats:
        """The GC fractions for which `Tables.dicodons` has an entry."""
        return _GC_STRATA if len(self.gc_knots) > 1 else self.gc_knots

    @cached_property
    def gap_scores(self) -> GapScores:
        """The scores of neighbouring genes, with the strands + and - as classes 0 and 1."""
        scores = self.gaps - 0.04 * np.maximum(-GAP_LENGTHS - 4, 0)
        # The overlaps ATGA and TAATG explain their own bases, which the features count again.
        scores[0, MAX_OVERLAP - 4] -= 2
        scores[0, MAX_OVERLAP - 1] -= 1
        return GapScores(scores[ORIENTATIONS], MAX_OVERLAP)

    @cached_property
    def _dicodon_table(self) -> Singles:
        knots = self.gc_knots
        mixing = np.array([np.interp(self.gc_strata, knots, unit) for unit in np.eye(len(knots))])
        coding, background = (
            np.log(normalize_rows(np.exp(np.einsum("ks,kpc->spc", mixing, table))))
            for table in (self.coding, self.background)
        )
        log_odds = coding - background
        if len(knots) > 1:  # these may encode amino acids in the sequence's own genetic code
            log_odds[..., load_genetic_code(DEFAULT_CODE).is_stop] = 0
        table = np.zeros((len(coding), CODON_CODE_COUNT, CODON_CODE_COUNT, 2), np.float32)
        table[:, :64, :64] = np.stack([log_odds, background], -1)
        table[:, 64:, :64, 1] = background.mean(1)[:, None]
        return table

    def build_tables(self, genetic_code: int) -> Tables:
        """Return the model in the kernel's form, for one `genetic_code`."""
        return Tables(
            get_codon_roles(genetic_code),
            pad_codon_axis(_GC_COUNTS).astype(np.uint8),
            self._dicodon_table,
            _build_atypical_table(tuple(self.amino_acids), genetic_code),
            pad_codon_axis(self.start_codons),
            pad_codon_axis(self.stop_codons),
            compute_triplet_odds(self.motifs),
            self.spacers.astype(np.float32),
            float(1 - self.spacers.sum()),
            pad_codon_axis(self.upstream),
            pad_codon_axis(self.downstream),
            self.weights.astype(np.float32),
        )


@lru_cache(8)
def _build_atypical_table(frequencies: tuple[float, ...], genetic_code: int) -> Singles:
    """Weight synonymous codons by exp(beta * GC count), with beta solved for each GC percentage."""
    indices = np.array(list(map(AMINO_ACIDS.find, load_genetic_code(genetic_code).amino_acids)))
    by_codon = np.where(indices >= 0, normalize_rows(np.array(frequencies))[indices], 0)
    is_synonymous = indices[:, None] == indices

    def compute_usage(betas: Floats) -> Floats:
        weights = np.exp(betas[:, None] * _GC_COUNTS)
        return np.asarray(by_codon * weights / np.einsum("bc,cd->bd", weights, is_synonymous))

    betas = np.linspace(-3, 3, 121)
    gc_fractions = np.linspace(0, 1, 101)
    usage = compute_usage(np.interp(gc_fractions, compute_usage(betas) @ _GC_COUNTS / 3, betas))
    gc = gc_fractions.clip(0.1, 0.9)[:, None]
    uniform = _GC_COUNTS * np.log(gc / 2) + (3 - _GC_COUNTS) * np.log((1 - gc) / 2)
    return np.stack([pad_codon_axis(np.log(np.maximum(usage, 1e-9))), pad_codon_axis(uniform)], -1)
