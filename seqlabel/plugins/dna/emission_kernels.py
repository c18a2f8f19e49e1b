"""Kernels that validate, scan and encode DNA letters.

Nearly all letters are A, C, G or T, whose indices follow from their ASCII codes by arithmetic that
vectorizes. Each kernel therefore tests whether a chunk is all ACGT, and uses the lookup table only
if it is not. Indexing with np.uint64 avoids numba's check for negative indices.
"""

import numpy as np
from numpy.typing import NDArray

from seqlabel.toolkit import Floats, draw_index, kernel

Letters = NDArray[np.uint8]

ALPHABET = "ACGTRYSWKMBDHVN"
LETTER_INDICES = np.full(256, -1, np.int8)
"""The index of each byte in ALPHABET, ignoring case and reading U as T; -1 for any other byte."""
LETTER_INDICES[list(ALPHABET.encode() + ALPHABET.lower().encode())] = [*range(len(ALPHABET))] * 2
LETTER_INDICES[list(b"Uu")] = ALPHABET.index("T")

_CHUNK_SIZE = 512
_LOWERCASE_BIT = 32
_A, _C, _G, _T, _N = b"acgtn"
_UPPERCASE_N = ord("N")


@kernel
def _is_all_acgt(letters: Letters) -> bool:
    has_other = np.uint8(0)
    for position in range(len(letters)):
        letter = np.uint8(letters[position] | _LOWERCASE_BIT)
        has_other |= np.uint8((letter != _A) & (letter != _C) & (letter != _G) & (letter != _T))
    return bool(has_other == 0)


@kernel
def find_invalid_letter(letters: Letters) -> int:
    """Return the position of the first byte of `letters` that is not an IUPAC letter, or -1."""
    for start in range(0, len(letters), _CHUNK_SIZE):
        if not _is_all_acgt(letters[start : start + _CHUNK_SIZE]):
            for position in range(start, min(start + _CHUNK_SIZE, len(letters))):
                if LETTER_INDICES[letters[position]] < 0:
                    return position
    return -1


@kernel
def find_gaps(
    letters: Letters, bounds: NDArray[np.int64], min_length: int, gaps: NDArray[np.int64]
) -> int:
    """Find the runs of at least `min_length` N that lie within one sequence.

    Args:
        letters: The concatenated sequences.
        bounds: The sequence boundaries, in shape (sequences + 1,).
        min_length: The length of the shortest gap.
        gaps: Receives the start and end of each gap that fits, in shape (capacity, 2).

    Returns:
        The number of gaps, which may exceed the capacity.
    """
    gap_count = 0
    for sequence in range(len(bounds) - 1):
        sequence_start = bounds[sequence]
        sequence_end = bounds[sequence + 1]
        position = sequence_start + min_length - 1
        while position < sequence_end:  # a stride of min_length cannot skip a gap
            if letters[np.uint64(position)] | _LOWERCASE_BIT == _N:
                start = position
                while start > sequence_start and letters[start - 1] | _LOWERCASE_BIT == _N:
                    start -= 1
                while (
                    position < sequence_end and letters[np.uint64(position)] | _LOWERCASE_BIT == _N
                ):
                    position += 1
                if position - start >= min_length:
                    if gap_count < len(gaps):
                        gaps[gap_count, 0] = start
                        gaps[gap_count, 1] = position
                    gap_count += 1
            position += min_length
    return gap_count


@kernel
def mask_lowercase(letters: Letters, out: Letters) -> None:
    """Copy `letters` to `out`, of the same length, replacing lowercase letters with N."""
    for position in range(len(letters)):
        out[position] = _UPPERCASE_N if letters[position] & _LOWERCASE_BIT else letters[position]


@kernel
def encode_kmers(
    letters: Letters, bounds: NDArray[np.int64], start: int, order: int, codes: NDArray[np.uint32]
) -> None:
    """Compute each letter's row in the score table of a DNA emission.

    A context is the run of up to `order` unambiguous bases before a letter, oldest first. Contexts
    are indexed from the longest to the shortest. An unambiguous base has row 4 * context + base,
    which for a full context is the k-mer's base-4 value. An ambiguous letter has row
    letter * context_count + context.

    Args:
        letters: The concatenated sequences.
        bounds: The boundaries of the sequences that overlap the encoded interval.
        start: The first position to encode.
        order: The maximum context length.
        codes: Receives the rows for positions `start` to `start + len(codes)`.
    """
    context_count = (4 ** (order + 1) - 1) // 3
    for sequence in range(len(bounds) - 1):
        sequence_start = bounds[sequence]
        end = min(bounds[sequence + 1], start + len(codes))
        chunk_start = max(sequence_start, start)
        while chunk_start < end:
            context_start = chunk_start - order
            has_full_context = context_start >= sequence_start
            chunk_end = min(
                chunk_start + _CHUNK_SIZE if has_full_context else sequence_start + order, end
            )
            out = codes[chunk_start - start : chunk_end - start]
            if has_full_context and _is_all_acgt(letters[context_start:chunk_end]):
                for offset in range(order + 1):
                    source = letters[context_start + offset : chunk_end]
                    prefix_mask = np.uint32(-1 if offset else 0)
                    for index in range(len(out)):
                        # This maps the ASCII codes of A, C, G and T to 0, 1, 2 and 3 in either case.
                        base = (source[index] >> 1 ^ source[index] >> 2) & 3
                        out[index] = (out[index] & prefix_mask) << 2 | base
            else:
                context_length = 0
                context_bits = 0
                for position in range(max(context_start, sequence_start), chunk_end):
                    letter = LETTER_INDICES[letters[position]]
                    context = context_count - ((4 << 2 * context_length) - 1) // 3 + context_bits
                    if position >= chunk_start:
                        out[position - chunk_start] = (
                            4 * context + letter if letter < 4 else letter * context_count + context
                        )
                    context_length = min(context_length + 1, order) if letter < 4 else 0
                    context_bits = (context_bits << 2 | letter) & (1 << 2 * context_length) - 1
            chunk_start = chunk_end


@kernel
def sample_bases(
    cumulative: Floats, path: NDArray[np.int32], order: int, uniforms: Floats
) -> Letters:
    """Sample a base for each state of `path`, by inverse transform sampling.

    Args:
        cumulative: Cumulative probabilities, in shape (states, contexts, 4). Contexts are indexed
            as in `encode_kmers`.
        path: The states, in shape (positions,).
        order: The maximum context length.
        uniforms: Uniform variates in [0, 1), in shape (positions,).

    Returns:
        Indices into "ACGT", in shape (positions,).
    """
    bases = np.empty(len(path), np.uint8)
    context_length = 0
    context_bits = 0
    for position in range(len(path)):
        context = cumulative.shape[1] - ((4 << 2 * context_length) - 1) // 3 + context_bits
        base = draw_index(cumulative[path[position], context], uniforms[position])
        bases[position] = base
        context_length = min(context_length + 1, order)
        context_bits = (context_bits << 2 | base) & (1 << 2 * context_length) - 1
    return bases
