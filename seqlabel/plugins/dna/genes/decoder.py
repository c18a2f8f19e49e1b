"""The decoder that reports genes."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from msgspec import Meta

from seqlabel import Batch, Decoder, Model, SeqlabelError, Spans
from seqlabel.plugins.dna.genes.emission import DEFAULT_CODE, Genes
from seqlabel.plugins.dna.genes.inference import call_genes, prefers_code_4
from seqlabel.plugins.dna.genes.strands import Strands
from seqlabel.toolkit import Booleans, Segments, expand_intervals, find_interval_index

STRAND_LABELS = "CDS(+)", "CDS(-)"
MAX_CODE_4_GC = 0.45
"""Genetic code 4 is considered only below this GC fraction."""
MAX_SEQUENCE_LENGTH = 100_000_000
_WRAP_LENGTH = 120_000
"""Longer than the longest known prokaryotic gene."""


def get_gene_model(hmm: Model) -> Genes:
    """Return the emission of `hmm`, or raise SeqlabelError if `hmm` is not a gene model."""
    if not isinstance(hmm.emission, Genes) or not set(STRAND_LABELS) <= set(hmm.states):
        raise SeqlabelError(
            "the genes decoder and trainer need the genes emission, and the states CDS(+) and CDS(-)"
        )
    return hmm.emission


def find_forbidden_positions(hmm: Model, batch: Batch) -> Booleans:
    """Return where the constraints of `batch` forbid a gene. Raise SeqlabelError if they require one."""
    if batch.constraints is None:
        return np.zeros(len(batch), np.bool_)
    states = hmm.get_state_indices(STRAND_LABELS)
    masks = batch.constraints.masks
    mask_indices = batch.constraints.get_mask_indices(0, len(batch))
    is_required = np.take(~np.delete(masks, states, 1).any(1), mask_indices)
    if is_required.any():
        raise SeqlabelError(
            f"{batch.format_location(int(is_required.argmax()))}: the gene model cannot "
            "require a gene; it takes only regions in which genes are forbidden"
        )
    # Both strands, or the antisense of a forbidden RNA gene would yield a false gene.
    return np.take(~masks[:, states].all(1), mask_indices)


def build_strands(hmm: Model, batch: Batch) -> Strands:
    """Return the strands of `batch`, blocked at runs of N and wherever genes are forbidden."""
    lengths = np.diff(batch.bounds)
    if lengths.max() > MAX_SEQUENCE_LENGTH:
        raise SeqlabelError(
            f"{batch.format_location(batch.bounds[lengths.argmax()])}: a sequence of "
            f"{lengths.max():,} bases is not prokaryotic; the limit is {MAX_SEQUENCE_LENGTH:,}"
        )
    gaps = hmm.emission.find_gaps(batch.get_block(0, len(batch)))
    if batch.constraints is None and not len(gaps):
        return Strands(batch.observations, batch.bounds)
    is_blocked = find_forbidden_positions(hmm, batch)
    is_blocked[expand_intervals(gaps[:, 0], gaps[:, 1])] = True
    return Strands(batch.observations, batch.bounds, is_blocked)


@dataclass(frozen=True)
class GeneDecoder(Decoder):
    """Protein-coding genes of prokaryotes, which may overlap, each with its posterior."""

    threshold: Annotated[float, Meta(gt=0, lt=1)] = 0.5
    """The posterior above which an ORF is reported."""
    circular: bool | None = None
    """Whether every record is circular, or none. By default, those that declare it."""

    def get_wrap_length(self, is_circular: bool) -> int:
        """Return the number of bases to repeat on each side of a circular record."""
        return _WRAP_LENGTH * (is_circular if self.circular is None else self.circular)

    def spans(self, hmm: Model, batch: Batch) -> Spans:
        """Return the genes of `batch`, with their stop codons."""
        model = get_gene_model(hmm)
        strands = build_strands(hmm, batch)
        code = DEFAULT_CODE if model.genetic_code is None else model.genetic_code
        genes, log_odds = call_genes(strands, model, code, self.threshold)
        genes = genes.with_columns(transl_table=np.full(len(genes), code))
        low_gc = np.flatnonzero(strands.gc_fractions < MAX_CODE_4_GC)
        low_gc = low_gc[np.diff(batch.bounds)[low_gc] > 0]
        if model.genetic_code is None and len(low_gc):
            starts = batch.bounds[low_gc]
            subset = Segments(batch.select_intervals(starts, batch.bounds[low_gc + 1]), starts)
            others, log_odds_4 = call_genes(
                build_strands(hmm, subset.batch), model, 4, self.threshold
            )
            others = others.shift_by(subset.get_parent_offsets(others.starts))
            others = others.with_columns(transl_table=np.full(len(others), 4))
            codes = np.full(len(log_odds), code)
            codes[low_gc[prefers_code_4(log_odds[low_gc], log_odds_4)]] = 4
            genes = Spans.concatenate([genes, others])
            genes = genes[np.argsort(genes.starts, kind="stable")]
            sequences = find_interval_index(batch.bounds, genes.starts)
            genes = genes[genes.columns["transl_table"] == codes[sequences]]
        return _format_genes(hmm, genes)


def _format_genes(hmm: Model, genes: Spans) -> Spans:
    """Return the genes with the labels of `hmm`, and with only the columns that users see."""
    labels = hmm.label_map.state_labels[hmm.get_state_indices(STRAND_LABELS)]
    columns = genes.columns
    is_open = np.array([columns["is_open_5"], columns["is_open_3"]])
    is_partial_start, is_partial_end = np.where(genes.labels, is_open[::-1], is_open)
    reported = {
        "phase": np.zeros(len(genes), np.int64),
        "is_partial_start": is_partial_start,
        "is_partial_end": is_partial_end,
    } | {name: columns[name] for name in ("confidence", "start_confidence", "transl_table")}
    return Spans(genes.starts, genes.ends, labels[genes.labels], reported)
