"""The GC content panel of `seqlabel plot`."""

from typing import Any

import numpy as np

from seqlabel import HMM, PlotPanel, Record
from seqlabel.plugins.dna.nucleotides import NucleotideEmission
from seqlabel.toolkit import Positions

_MIN_WINDOW_LENGTH = 200


class GcContentPanel(PlotPanel):
    """The GC fraction in a sliding window. Ambiguous bases are not counted, and gaps have no value."""

    @classmethod
    def supports_model(cls, hmm: HMM) -> bool:
        """Return whether the emission of `hmm` reads DNA."""
        return isinstance(hmm.emission, NucleotideEmission)

    def draw_record(self, axes: Any, hmm: HMM, record: Record, bin_bounds: Positions) -> None:
        """Draw the GC fraction of a window around each index in `bin_bounds`."""
        bases = hmm.emission.encode(record.sequence)
        radius = max(_MIN_WINDOW_LENGTH, len(bases) // (len(bin_bounds) - 1)) // 2
        fractions = np.full(len(bin_bounds), np.nan)
        for index, center in enumerate(bin_bounds.tolist()):
            window = bases[max(center - radius, 0) : center + radius].tobytes().upper()
            gc_count = sum(map(window.count, b"CGS"))
            at_count = sum(map(window.count, b"ATUW"))
            if gc_count + at_count:
                fractions[index] = gc_count / (gc_count + at_count)
        centers = np.minimum(bin_bounds, len(bases) - 1)
        gaps = hmm.emission.find_gaps(hmm.encode_batch([record.sequence]).get_block(0, len(bases)))
        for start, end in centers.searchsorted(gaps).tolist():
            fractions[start:end] = np.nan
        axes.plot(record.coordinates.to_positions(bin_bounds), fractions, "0.3", linewidth=0.7)
        axes.set(ylabel="GC content")
