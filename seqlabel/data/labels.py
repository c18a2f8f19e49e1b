"""The labels that a model can report."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from seqlabel.data.span import split_strand
from seqlabel.errors import unknown


class LabelSet:
    """A model's distinct labels, in order.

    Args:
        labels: The names, with any repeats. `CDS(+)` is CDS on the plus strand.
        background: The labels that are omitted from the output.

    Attributes:
        names: The distinct names.
        is_background: Shape (labels + 1,). Index -1 is for a position with no label.
    """

    def __init__(self, labels: Iterable[str], background: Sequence[str] = ()) -> None:
        self.names = list(dict.fromkeys(labels))
        self._indices = {name: index for index, name in enumerate(self.names)}
        for name in background:
            if name not in self._indices:
                raise unknown("label", name, self.names)
        self.is_background = np.append(np.isin(self.names, background), True)

    @cached_property
    def has_strands(self) -> bool:
        """Whether any label names a strand."""
        return any(split_strand(name)[1] for name in self.names)

    @property
    def foreground_indices(self) -> list[int]:
        """The indices of the labels that are not background."""
        return list(map(int, np.flatnonzero(~self.is_background)))

    def find_indices(self, label: str, strand: str | None = None) -> list[int]:
        """Return the indices that `label` denotes on `strand`; with no strand, on either."""
        for name in f"{label}({strand})", label:
            if name in self._indices:
                return [self._indices[name]]
        stranded = [
            index for name, index in self._indices.items() if split_strand(name)[0] == label
        ]
        if strand or not stranded:
            raise unknown("label", f"{label}({strand})" if stranded else label, self.names)
        return stranded
