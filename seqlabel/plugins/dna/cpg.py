"""Decoders for CpG islands: UCSC's rule, alone or with an HMM in place of a repeat masker."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Annotated, Any

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from seqlabel import Batch, Decoder, Model, SeqlabelError, Spans
from seqlabel.plugins.dna import measures
from seqlabel.plugins.dna.cpg_kernels import find_maximal_segments
from seqlabel.plugins.dna.strands import reverse_complement
from seqlabel.toolkit import Floats, Positions, Segments, find_interval_index

_MIN_ISLAND_LENGTH = 201
_POSITIONS_PER_GROUP = 1 << 20
"""Windows are decoded in groups of about this total length, to bound memory."""
_CANONICAL_LETTERS = bytes(range(256)).upper().replace(b"U", b"T")


@dataclass(frozen=True)
class CpgRule(Decoder):
    """UCSC's CpG-island rule, which uses none of the model's parameters."""

    uses_parameters = False

    def spans(self, hmm: Model, batch: Batch) -> Spans:
        """Return the islands of `batch`, with the non-background label of `hmm`."""
        if batch.constraints is not None:
            raise SeqlabelError(
                "the cpg-rule decoder uses only the bases, and takes no constraints"
            )
        return _find_islands(batch.observations, batch.bounds, _get_island_label(hmm))


@dataclass(frozen=True)
class MaskedCpgRule(Decoder):
    """UCSC's CpG-island rule, reapplied after masking bases with a low island posterior."""

    threshold: Annotated[float, Meta(ge=0, le=1)] = 0.0001
    """Bases with a lower posterior are masked."""
    flank: Annotated[int, Meta(ge=0)] = 300
    """The number of bases that the model scores on each side of a candidate island."""

    def spans(self, hmm: Model, batch: Batch) -> Spans:
        """Return the islands of `batch`, each with its mean posterior as `confidence`."""
        label = _get_island_label(hmm)
        candidates = _find_islands(batch.observations, batch.bounds, label)
        if not len(candidates):
            return candidates.with_columns(confidence=np.empty(0))
        sequence_indices = find_interval_index(batch.bounds, candidates.starts)
        starts = np.maximum(candidates.starts - self.flank, batch.bounds[sequence_indices])
        ends = np.minimum(candidates.ends + self.flank, batch.bounds[sequence_indices + 1])
        # Merge the windows that overlap within a sequence.
        is_separate = (starts[1:] > ends[:-1]) | (np.diff(sequence_indices) > 0)
        starts = starts[np.append(True, is_separate)]
        ends = ends[np.append(is_separate, True)]
        group_bounds = np.flatnonzero(np.diff((ends - starts).cumsum() // _POSITIONS_PER_GROUP)) + 1
        parts = []
        for group_start, group_end in pairwise([0, *group_bounds, len(starts)]):
            group = slice(group_start, group_end)
            windows = Segments(batch.select_intervals(starts[group], ends[group]), starts[group])
            parts.append(self._decode_windows(hmm, windows, label))
        return Spans.concatenate(parts)

    def _decode_windows(self, hmm: Model, windows: Segments, label: int) -> Spans:
        batch = windows.batch
        posteriors = _compute_label_posteriors(hmm, batch, label)
        masked = np.where(posteriors < self.threshold, np.uint8(ord("N")), batch.observations)
        islands = _find_islands(masked, batch.bounds, label)
        interleaved_bounds = np.ravel([islands.starts, islands.ends], "F")
        sums = np.add.reduceat(np.append(posteriors, 0), interleaved_bounds)[::2]
        confidence = np.minimum(sums / (islands.ends - islands.starts), 1)
        islands = islands.with_columns(confidence=confidence)
        return islands.shift_by(windows.get_parent_offsets(islands.starts))


def _get_island_label(hmm: Model) -> int:
    labels = np.flatnonzero(~hmm.label_map.is_background)
    if len(labels) != 1:
        raise SeqlabelError(
            f"a CpG decoder needs exactly one non-background label; the model has {len(labels)}"
        )
    return int(labels[0])


def _find_islands(letters: NDArray[Any], bounds: Positions, label: int) -> Spans:
    """Return the maximal segments with GC content > 0.5 and observed/expected CpG > 0.6."""
    segments = find_maximal_segments(measures.get_letters(letters), bounds, _MIN_ISLAND_LENGTH)
    starts, ends = segments.T.copy()
    lengths = ends - starts
    c_counts, g_counts, cpg_counts = measures.count_span_composition(letters, starts, ends).astype(
        float
    )
    is_gc_rich = 2 * (c_counts + g_counts) > lengths
    is_cpg_rich = 5 * cpg_counts * lengths > 3 * c_counts * g_counts
    return Spans(starts, ends, np.full(len(starts), label))[is_gc_rich & is_cpg_rich]


def _reverse_complement_batch(batch: Batch) -> Batch:
    length = len(batch)
    constraints = batch.constraints
    if constraints is not None:
        constraints = replace(
            constraints, starts=None, mask_indices=constraints.get_mask_indices(0, length)[::-1]
        )
    return Batch(
        np.frombuffer(reverse_complement(batch.observations.tobytes()), np.uint8),
        length - batch.bounds[::-1],
        lambda position: batch.format_location(length - 1 - position),
        constraints,
    )


def _compute_label_posteriors(hmm: Model, batch: Batch, label: int) -> Floats:
    """Return the posterior of `label` at each position of `batch`.

    Each sequence is scored on its lexicographically smaller strand, so that the result does not
    depend on which strand is given.
    """
    length = len(batch)
    reverse_batch = _reverse_complement_batch(batch)
    forward_letters = batch.observations.tobytes().translate(_CANONICAL_LETTERS)
    reverse_letters = reverse_batch.observations.tobytes().translate(_CANONICAL_LETTERS)
    uses_reverse = np.array(
        [
            reverse_letters[length - end : length - start] < forward_letters[start:end]
            for start, end in pairwise(batch.bounds.tolist())
        ]
    )
    sum_by_label = hmm.label_map.sum_posteriors

    def fill_posteriors(strand: Batch, is_selected: NDArray[np.bool_], out: Floats) -> None:
        if is_selected.any():
            selected = strand.select_intervals(
                strand.bounds[:-1][is_selected], strand.bounds[1:][is_selected]
            )
            trellis = hmm.trellis(selected)
            blocks = trellis.posteriors(lambda _, rows: sum_by_label(rows)[:, label].copy())
            out[is_selected.repeat(np.diff(strand.bounds))] = np.concatenate(blocks)

    posteriors = np.empty(length)
    fill_posteriors(batch, ~uses_reverse, posteriors)
    fill_posteriors(reverse_batch, uses_reverse[::-1], posteriors[::-1])
    return posteriors
