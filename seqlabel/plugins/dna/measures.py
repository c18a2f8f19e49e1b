"""The built-in measures. Each maps observations and span starts and ends to a value per span."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqlabel import SeqlabelError
from seqlabel.plugins.dna.cpg_kernels import count_composition
from seqlabel.toolkit import Positions


def get_letters(observations: NDArray[Any]) -> NDArray[np.uint8]:
    """Return a read-only view of DNA `observations`, so that kernels compile for one array type."""
    if observations.dtype != np.uint8 or observations[:1].tobytes() < b"A":
        raise SeqlabelError("counting C and G needs a model with the dna emission")
    letters = observations.view()
    letters.flags.writeable = False
    return letters


def count_span_composition(
    observations: NDArray[Any], starts: Positions, ends: Positions
) -> NDArray[np.int64]:
    """Return the counts of C, G and CG, shape (3, spans)."""
    return count_composition(get_letters(observations), *map(np.ascontiguousarray, (starts, ends)))


def compute_lengths(observations: NDArray[Any], starts: Positions, ends: Positions) -> NDArray[Any]:
    """The number of positions."""
    return ends - starts


def count_cpgs(observations: NDArray[Any], starts: Positions, ends: Positions) -> NDArray[Any]:
    """The number of CG dinucleotides."""
    return np.asarray(count_span_composition(observations, starts, ends)[2])


def compute_gc_content(
    observations: NDArray[Any], starts: Positions, ends: Positions
) -> NDArray[Any]:
    """The GC content: (C + G) / length."""
    return np.asarray(
        count_span_composition(observations, starts, ends)[:2].sum(0) / (ends - starts)
    )


def compute_cpg_ratio(
    observations: NDArray[Any], starts: Positions, ends: Positions
) -> NDArray[Any]:
    """The observed/expected CpG ratio: CG * length / (C * G)."""
    c_counts, g_counts, cpg_counts = count_span_composition(observations, starts, ends).astype(
        float
    )
    return np.asarray(cpg_counts * (ends - starts) / np.maximum(c_counts * g_counts, 1))
