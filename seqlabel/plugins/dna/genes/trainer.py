"""Self-training: call genes, estimate the tables from the calls, and repeat."""

import logging
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from seqlabel import Batch, Data, Model, Trainer, Training
from seqlabel.plugins.dna.genes import estimation
from seqlabel.plugins.dna.genes.decoder import (
    MAX_CODE_4_GC,
    build_strands,
    find_forbidden_positions,
    get_gene_model,
)
from seqlabel.plugins.dna.genes.emission import DEFAULT_CODE, Genes
from seqlabel.plugins.dna.genes.inference import Calls, call_genes, prefers_code_4
from seqlabel.plugins.dna.genes.mixture import is_mixture
from seqlabel.plugins.dna.genes.strands import Strands
from seqlabel.toolkit import ModelT, compute_bounds

_logger = logging.getLogger(__name__)

MIN_GENOME_LENGTH = 100_000
MAX_GENOME_LENGTH = 18_000_000
_MIN_GENE_COUNT = 50
_ROUND_LENGTHS = 500_000, 6_000_000
"""The number of bases that each round of training decodes."""
_PIECE_LENGTH = 50_000
_DICODON_PSEUDOCOUNT = 1600


@dataclass(frozen=True)
class GeneTrainer(Trainer):
    """Fits the gene model to one genome without labels. Other input keeps the given parameters."""

    mode: Literal["auto", "single", "meta"] = "auto"
    """`single` treats the input as one genome, and `meta` never trains. `auto` tests the input."""

    def train(self, hmm: ModelT, data: Data) -> ModelT:
        """Return `hmm` with its emission fitted to `data`, and log which parameters it has."""
        initial = get_gene_model(hmm)
        batch = _concatenate_batches(hmm, data)
        source = batch.format_location(0)
        reason = self._find_skip_reason(batch)
        if not reason and (model := _train_model(hmm, batch)):
            message = "%s: trained on one genome of %s bases, with genetic code %d"
            _logger.info(message, source, f"{len(batch):,}", model.genetic_code)
            return hmm.replace(emission=model, training=Training([], "max_iter"))
        _logger.info(
            "%s: not trained, since %s; using the model's parameters, with genetic code %s",
            source,
            reason or "the input has too few genes",
            initial.genetic_code or "11 or 4 by sequence",
        )
        return hmm.replace(training=Training([], "counted"))

    def _find_skip_reason(self, batch: Batch) -> str | None:
        """Return why `batch` is not to be trained on, if there is a reason."""
        if self.mode != "auto":
            return "mode is meta" if self.mode == "meta" else None
        if len(batch) < MIN_GENOME_LENGTH:
            return f"{len(batch):,} bases are too few"
        if len(batch) > MAX_GENOME_LENGTH:
            return "the input is longer than one genome"
        return "the input is a mixture of species" if is_mixture(batch) else None


def _train_model(hmm: Model, batch: Batch) -> Genes | None:
    """Return the emission of `hmm` fitted to `batch`, or None if it finds too few genes."""
    model = initial = get_gene_model(hmm)
    for length in _ROUND_LENGTHS:
        strands = build_strands(hmm, _select_pieces(batch, length))
        code = model.genetic_code
        if code is None:
            code, calls = _detect_genetic_code(strands, model)
        else:
            calls = call_genes(strands, model, code)
        lengths = calls.genes.ends - calls.genes.starts
        if np.count_nonzero(lengths >= estimation.MIN_TRAINING_LENGTH) < _MIN_GENE_COUNT:
            return None
        model = _estimate_model(model, strands, calls, code, initial)
    return model


def _concatenate_batches(hmm: Model, data: Data) -> Batch:
    """Return the data as one batch, up to just over `MAX_GENOME_LENGTH`, with N where it is blocked."""
    source = next((record.source for record in data.records()), "") or "the input"
    parts = []
    lengths = []
    for batch in data.iterate_batches(hmm):
        letters = batch.observations
        if batch.constraints is not None:
            letters = np.where(find_forbidden_positions(hmm, batch), np.uint8(ord("N")), letters)
        parts.append(letters)
        lengths.append(np.diff(batch.bounds))
        if sum(map(len, parts)) > MAX_GENOME_LENGTH:
            break
    all_lengths = np.concatenate(lengths)
    bounds = compute_bounds(all_lengths[all_lengths > 0])
    return Batch(np.concatenate(parts), bounds, lambda _: source)


def _select_pieces(batch: Batch, length: int) -> Batch:
    """Return evenly spaced pieces of `batch` with a total of about `length` bases."""
    if len(batch) <= 1.2 * length:
        return batch
    starts = np.linspace(0, len(batch) - _PIECE_LENGTH, length // _PIECE_LENGTH).astype(np.int64)
    cuts = np.unique(np.concatenate([batch.bounds, starts, starts + _PIECE_LENGTH]))
    is_selected = cuts[:-1] < starts[starts.searchsorted(cuts[:-1], "right") - 1] + _PIECE_LENGTH
    return batch.select_intervals(cuts[:-1][is_selected], cuts[1:][is_selected])


def _detect_genetic_code(strands: Strands, model: Genes) -> tuple[int, Calls]:
    calls = call_genes(strands, model, DEFAULT_CODE)
    if strands.mean_gc < MAX_CODE_4_GC:
        other_calls = call_genes(strands, model, 4)
        if prefers_code_4(calls.log_odds.sum(), other_calls.log_odds.sum()):
            return 4, other_calls
    return DEFAULT_CODE, calls


def _estimate_model(model: Genes, strands: Strands, calls: Calls, code: int, prior: Genes) -> Genes:
    is_first_round = model is prior
    genes = calls.genes
    offsets = strands.convert_to_offsets(np.array([genes.starts, genes.ends]), genes.labels > 0)
    is_long = genes.ends - genes.starts >= estimation.MIN_TRAINING_LENGTH
    is_complete = ~genes.columns["is_open_5"] & ~genes.columns["is_open_3"]
    pairs = strands.count_hexamers(offsets[0, is_long] + 3, offsets[1, is_long] - 3, 3)
    ends = estimation.estimate_gene_ends(
        strands,
        offsets[:, is_long & is_complete],
        code,
        None if is_first_round else (model.motifs, model.spacers),
        8 if is_first_round else 4,
    )
    return replace(
        model,
        gc_knots=np.array([strands.mean_gc]),
        coding=np.log(estimation.estimate_dicodons(pairs, _DICODON_PSEUDOCOUNT))[None],
        background=estimation.estimate_background(strands, offsets)[None],
        gaps=estimation.estimate_gaps(estimation.count_gaps(genes, strands.bounds), prior.gaps),
        weights=model.fitted_weights,
        genetic_code=code,
        **ends,
    )
