"""Kernels for UCSC's CpG-island rule.

A CG scores 17 and every other position -1. The candidate islands are the maximal-scoring segments,
which the Ruzzo-Tompa algorithm finds in one pass. It keeps a stack of the segments that may still
merge, each with the cumulative score at its start and at its end.
"""

import numpy as np
from numpy.typing import NDArray

from seqlabel.plugins.dna.emission_kernels import Letters
from seqlabel.toolkit import kernel

_CHUNK_SIZE = 4096
_CPG_SCORE = 17
_LOWERCASE_BIT = 32
_C, _G = b"cg"
_START, _END, _START_SCORE, _END_SCORE, _PREDECESSOR = range(5)
"""The stack's columns. The predecessor is the nearest earlier row with a lower start score."""


@kernel
def _find_cpg_sites(letters: Letters, flags: Letters, sites: NDArray[np.int64]) -> int:
    """Write the position of each CG to `sites` and return the count. `flags` is scratch space."""
    length = len(letters) - 1
    for position in range(length):
        is_c = letters[position] | _LOWERCASE_BIT == _C
        flags[position] = is_c & (letters[position + 1] | _LOWERCASE_BIT == _G)
    for position in range(length, length + 8):
        flags[position] = 0
    # The loop above vectorizes, and this one skips eight unflagged positions at a time.
    words = flags.view(np.uint64)
    site_count = 0
    for word in range((length + 7) // 8):
        for position in range(8 * word, 8 * word + 8 if words[word] else 0):
            sites[np.uint64(site_count)] = position
            site_count += flags[np.uint64(position)]
    return site_count


@kernel
def _ensure_capacity(array: NDArray[np.int64], row_count: int) -> NDArray[np.int64]:
    """Return `array`, or a larger copy, with capacity for `row_count` rows and one more chunk."""
    if row_count + _CHUNK_SIZE <= len(array):
        return array
    larger = np.empty((2 * (row_count + _CHUNK_SIZE), array.shape[1]), np.int64)
    for row in range(len(array)):
        for column in range(array.shape[1]):
            larger[row, column] = array[row, column]
    return larger


@kernel
def find_maximal_segments(
    letters: Letters, bounds: NDArray[np.int64], min_length: int
) -> NDArray[np.int64]:
    """Find the maximal-scoring segments of each sequence.

    Args:
        letters: The concatenated sequences.
        bounds: The sequence boundaries, in shape (sequences + 1,).
        min_length: The length of the shortest segment to return.

    Returns:
        The start and end of each segment, in shape (segments, 2).
    """
    flags = np.empty(_CHUNK_SIZE + 8, np.uint8)
    sites = np.empty(_CHUNK_SIZE + 8, np.int64)
    stack = np.empty((0, 5), np.int64)
    segments = np.empty((0, 2), np.int64)
    depth = 0
    segment_count = 0
    total_site_count = 0
    for sequence in range(len(bounds) - 1):
        sequence_end = bounds[sequence + 1]
        for chunk_start in range(bounds[sequence], sequence_end, _CHUNK_SIZE):
            stack = _ensure_capacity(stack, depth)
            segments = _ensure_capacity(segments, segment_count + depth)
            chunk = letters[chunk_start : min(chunk_start + _CHUNK_SIZE + 1, sequence_end)]
            site_count = _find_cpg_sites(chunk, flags, sites)
            # The last chunk has one sentinel iteration, which flushes the stack.
            for index in range(site_count + (chunk_start + _CHUNK_SIZE >= sequence_end)):
                start = chunk_start + sites[index]
                end = start + 2
                start_score = (_CPG_SCORE + 1) * total_site_count - start
                end_score = start_score + _CPG_SCORE
                predecessor = depth - 1 if index < site_count else -1
                total_site_count += 1
                while predecessor >= 0:
                    if stack[predecessor, _START_SCORE] >= start_score:
                        predecessor = stack[predecessor, _PREDECESSOR]
                    elif stack[predecessor, _END_SCORE] < end_score:  # merging raises the score
                        start = stack[predecessor, _START]
                        start_score = stack[predecessor, _START_SCORE]
                        depth = predecessor
                        predecessor = stack[predecessor, _PREDECESSOR]
                    else:
                        break
                if predecessor < 0:  # no segment on the stack can be extended
                    for row in range(depth):
                        segments[segment_count, 0] = stack[row, _START]
                        segments[segment_count, 1] = stack[row, _END]
                        segment_count += stack[row, _END] - stack[row, _START] >= min_length
                    depth = 0
                stack[depth, _START] = start
                stack[depth, _END] = end
                stack[depth, _START_SCORE] = start_score
                stack[depth, _END_SCORE] = end_score
                stack[depth, _PREDECESSOR] = predecessor
                depth += index < site_count
    return segments[:segment_count]


@kernel
def count_composition(
    letters: Letters, starts: NDArray[np.int64], ends: NDArray[np.int64]
) -> NDArray[np.int64]:
    """Return the counts of C, G and CG in each `letters[start:end]`, in shape (3, spans)."""
    counts = np.empty((3, len(starts)), np.int64)
    for span in range(len(starts)):
        bases = letters[starts[span] : ends[span]]
        c_count = 0
        g_count = 0
        cpg_count = 0
        for position in range(len(bases)):
            c_count += bases[position] | _LOWERCASE_BIT == _C
            g_count += bases[position] | _LOWERCASE_BIT == _G
        for position in range(len(bases) - 1):
            is_c = bases[position] | _LOWERCASE_BIT == _C
            cpg_count += is_c & (bases[position + 1] | _LOWERCASE_BIT == _G)
        counts[0, span] = c_count
        counts[1, span] = g_count
        counts[2, span] = cpg_count
    return counts
