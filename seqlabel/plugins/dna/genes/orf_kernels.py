"""Kernels that encode both strands of DNA, and find their open reading frames (ORFs).

Both strands lie in one array, so that every loop reads from 5' to 3' and knows of no strand:

    | pad | sequence 0 | pad | sequence 1 | pad | reverse of 1 | pad | reverse of 0 | pad |

`bases[i]` is 0 to 3 for A, C, G and T, or a special code. `codons[i]` is the index of the codon
that starts at i, or 60 plus the highest special code among its three bases.
"""

import numpy as np
from numpy.typing import NDArray

from seqlabel.plugins.dna.genetic_codes import AMBIGUOUS_BASE
from seqlabel.toolkit import Floats, Positions, kernel

Codes = NDArray[np.uint8]
Rows = NDArray[np.int32]

BLOCKED_BASE, PADDING_BASE = 5, 6
"""A base that no gene may cover, and the space between sequences."""
AMBIGUOUS_CODON, BLOCKED_CODON, PADDING_CODON = 64, 65, 66
CODON_CODE_COUNT = 67
SENSE, START, STOP = range(3)
"""The role of a codon under a genetic code. Blocked and padding codons count as `STOP`."""
ORF_START, ORF_END, ORF_IS_OPEN_5, ORF_IS_OPEN_3 = range(4)
"""An ORF's columns: its first start, its end, and whether each is the end of a sequence."""

MIN_GENE_LENGTH = 90
MIN_PARTIAL_LENGTH = 60
PADDING_LENGTH = 48
"""Enough that the upstream context of any start lies inside the array."""


@kernel
def encode_strands(
    letters: Codes, bounds: Positions, base_indices: Codes, bases: Codes, gc_fractions: Floats
) -> None:
    """Fill `bases`, which holds `PADDING_BASE`, with each sequence and its reverse complement.

    `gc_fractions` receives each sequence's GC fraction among its unambiguous bases.
    """
    for sequence in range(len(bounds) - 1):
        source = letters[bounds[sequence] : bounds[sequence + 1]]
        start = bounds[sequence] + (sequence + 1) * PADDING_LENGTH
        forward = bases[start : start + len(source)]
        reverse = bases[len(bases) - start - len(source) : len(bases) - start]
        for index in range(len(source)):
            forward[index] = base_indices[source[index]]
        gc_count = base_count = 0
        for index in range(len(source)):  # a separate loop, which vectorizes
            base = forward[np.uint64(len(source) - 1 - index)]
            reverse[index] = np.uint8(3) - base if base < AMBIGUOUS_BASE else base
            gc_count += (base == 1) | (base == 2)
            base_count += base < AMBIGUOUS_BASE
        gc_fractions[sequence] = (gc_count + 0.5) / (base_count + 1)


@kernel
def encode_codons(bases: Codes, codons: Codes) -> None:
    """Fill `codons`, which is two shorter than `bases`."""
    for index in range(len(codons)):
        first, second, third = bases[index], bases[index + 1], bases[index + 2]
        highest = max(first, second, third)
        special = np.uint8(highest + (AMBIGUOUS_CODON - AMBIGUOUS_BASE))
        plain = np.uint8(16 * first + 4 * second + third)
        codons[index] = plain if highest < AMBIGUOUS_BASE else special


@kernel
def find_orfs(codons: Codes, roles: Codes, frame: int, orfs: Rows) -> int:
    """Write each ORF of `frame` that is long enough as a row of `orfs`, and return their number."""
    count = 0
    no_start = len(codons) + MIN_GENE_LENGTH
    start = no_start
    open_start = -1  # the first codon of the current sequence
    for position in range(frame, len(codons), 3):
        codon = codons[np.uint64(position)]
        role = roles[codon]
        start = min(start, position if role == START else no_start)
        if role != STOP:
            continue
        is_open_5, is_open_3 = start == open_start, codon == PADDING_CODON
        end = position if is_open_3 else position + 3
        min_length = MIN_PARTIAL_LENGTH if is_open_5 | is_open_3 else MIN_GENE_LENGTH
        row = np.uint64(count)  # always written, and kept by counting, to avoid a branch
        orfs[row, ORF_START], orfs[row, ORF_END] = start, end
        orfs[row, ORF_IS_OPEN_5], orfs[row, ORF_IS_OPEN_3] = is_open_5, is_open_3
        count += (end - start >= min_length) & (codon != BLOCKED_CODON)
        start = no_start
        if is_open_3:
            start = open_start = position + 3
    return count


@kernel
def count_codon_pairs(
    codons: Codes, starts: Positions, ends: Positions, step: int, counts: Floats
) -> None:
    """Count the hexamer at every `step`-th position of the intervals, by its two codons."""
    for index in range(len(starts)):
        for position in range(starts[index], ends[index] - 5, step):
            counts[codons[np.uint64(position)], codons[np.uint64(position + 3)]] += 1
