"""Both strands of a batch of DNA, as the codon array that `orf_kernels` describes."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqlabel.plugins.dna.genes import orf_kernels as orfs
from seqlabel.plugins.dna.genes.orf_kernels import PADDING_LENGTH, Codes, Rows
from seqlabel.plugins.dna.genetic_codes import BASE_INDICES, load_genetic_code
from seqlabel.toolkit import (
    Booleans,
    Floats,
    Positions,
    find_interval_index,
    map_parallel,
)


def pad_codon_axis(table: Any, value: float = 0) -> NDArray[np.float32]:
    """Extend a last axis of 64 codons with `value` for each special code."""
    padded = np.full((*np.shape(table)[:-1], orfs.CODON_CODE_COUNT), value, np.float32)
    padded[..., :64] = table
    return padded


def get_codon_roles(genetic_code: int) -> Codes:
    """Return `SENSE`, `START` or `STOP` for each codon code."""
    code = load_genetic_code(genetic_code)
    roles = pad_codon_axis(orfs.START * code.is_start + orfs.STOP * code.is_stop, orfs.STOP)
    roles[orfs.AMBIGUOUS_CODON] = orfs.SENSE
    return roles.astype(np.uint8)


class Strands:
    """Encoded sequences. An *offset* indexes `codons`; a *position* indexes `letters`.

    Args:
        letters: The concatenated ASCII codes, in shape (positions,).
        bounds: The start of each sequence, and the end of the last.
        is_blocked: Where no gene may lie, in shape (positions,).
    """

    def __init__(self, letters: Codes, bounds: Positions, is_blocked: Booleans | None = None):
        self.bounds = bounds
        self.size = 2 * len(letters) + (2 * len(bounds) - 1) * PADDING_LENGTH
        self.first_offsets = bounds[:-1] + PADDING_LENGTH * np.arange(1, len(bounds))
        bases = np.full(self.size, orfs.PADDING_BASE, np.uint8)
        letters = letters.view()
        letters.flags.writeable = False  # so that one compiled variant serves all callers
        self.gc_fractions: Floats = np.empty(len(bounds) - 1)
        orfs.encode_strands(letters, bounds, BASE_INDICES, bases, self.gc_fractions)
        if is_blocked is not None:
            positions = np.flatnonzero(is_blocked)
            offsets = positions + self._get_shifts(positions)
            bases[offsets] = bases[::-1][offsets] = orfs.BLOCKED_BASE
        self.codons = np.empty(self.size - 2, np.uint8)
        orfs.encode_codons(bases, self.codons)

    @property
    def mean_gc(self) -> float:
        """The GC fraction of all the sequences, weighted by their lengths."""
        return float(np.average(self.gc_fractions, weights=np.diff(self.bounds)))

    def _get_shifts(self, positions: Positions) -> Positions:
        return np.asarray(PADDING_LENGTH * (find_interval_index(self.bounds[:-1], positions) + 1))

    def find_orfs(self, genetic_code: int) -> Rows:
        """Return the ORFs under `genetic_code`, in shape (ORFs, 4)."""
        find = partial(self._find_frame_orfs, get_codon_roles(genetic_code))
        return np.concatenate(list(map_parallel(find, range(3))))

    def _find_frame_orfs(self, roles: Codes, frame: int) -> Rows:
        rows = np.empty((self.size // orfs.MIN_PARTIAL_LENGTH + 1, 4), np.int32)
        return rows[: orfs.find_orfs(self.codons, roles, frame, rows)]

    def find_sequences(self, offsets: NDArray[Any]) -> Positions:
        """Return the index of the sequence that holds each offset, on either strand."""
        forward_offsets = np.minimum(offsets, self.size - 1 - offsets)
        return np.asarray(find_interval_index(self.first_offsets, forward_offsets))

    def convert_to_positions(self, offsets: Positions) -> tuple[Positions, Booleans]:
        """Return intervals of offsets (2, intervals) as positions, and whether each is reversed."""
        is_reverse = offsets[0] > self.size // 2
        shifts = PADDING_LENGTH * (self.find_sequences(offsets[0]) + 1)
        return np.where(is_reverse, self.size - offsets[::-1], offsets) - shifts, is_reverse

    def convert_to_offsets(self, positions: Positions, is_reverse: Booleans) -> Positions:
        """Invert `convert_to_positions`."""
        offsets = positions + self._get_shifts(positions[0])
        return np.where(is_reverse, self.size - offsets[::-1], offsets)

    def count_hexamers(self, starts: Positions, ends: Positions, step: int) -> Floats:
        """Count every `step`-th hexamer of the intervals of offsets, in shape (64, 64)."""
        counts = np.zeros((orfs.CODON_CODE_COUNT, orfs.CODON_CODE_COUNT))
        orfs.count_codon_pairs(self.codons, np.array(starts), np.array(ends), step, counts)
        return counts[:64, :64]
