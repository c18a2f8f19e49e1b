"""The contract of a decoder."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar, TypeVar

import numpy as np

from seqlabel.data.arrays import Integers
from seqlabel.data.batch import Batch
from seqlabel.data.span import Spans
from seqlabel.errors import SeqlabelError
from seqlabel.inference.model import Model

Value = TypeVar("Value")


class Decoder:
    """Chooses labels. Write one as a dataclass of its options, with either `path` or `spans`.

    A batch may hold several sequences, and `hmm.trellis(batch)` obeys its constraints.
    """

    plugin_kind: ClassVar[str] = "decoder"
    uses_parameters: ClassVar[bool] = True
    """False for a fixed rule, which also works with an untrained model."""

    def get_wrap_length(self, is_circular: bool) -> int:
        """Return how far a span may extend across the origin of a record. 0 treats it as linear."""
        return 0

    def path(self, hmm: Model, batch: Batch) -> Integers:
        """Return a state index for each position, or -1 for none, in shape (len(batch),)."""
        raise SeqlabelError(f"the {type(self).__name__} decoder gives spans, not a path of states")

    def spans(self, hmm: Model, batch: Batch) -> Spans:
        """Return spans in the positions of `batch`. None may cross a boundary between sequences."""
        return hmm.label_map.convert_path(decode_path(self, hmm, batch), batch.bounds)


class BlockDecoder(Decoder, ABC):
    """A decoder that finds its path block by block, so that labelling never holds all of it."""

    @abstractmethod
    def visit_blocks(
        self, hmm: Model, batch: Batch, visit: Callable[[range, Integers], Value]
    ) -> list[Value]:
        """Return `visit(positions, states)` for each block of the path, in order."""

    def path(self, hmm: Model, batch: Batch) -> Integers:
        """Return the states of all blocks, in shape (len(batch),)."""
        path = np.empty(len(batch), np.int32)
        self.visit_blocks(
            hmm, batch, lambda block, states: np.copyto(path[block.start : block.stop], states)
        )
        return path

    def spans(self, hmm: Model, batch: Batch) -> Spans:
        """Return the label runs of all blocks."""
        runs = self.visit_blocks(hmm, batch, hmm.label_map.find_runs)
        return hmm.label_map.merge_runs(runs, batch.bounds)


def decode_path(decoder: Decoder, hmm: Model, batch: Batch) -> Integers:
    """Return `decoder.path(hmm, batch)`, validated so that it is safe to pass to a kernel."""
    path = np.asarray(decoder.path(hmm, batch))
    has_valid_shape = path.shape == (len(batch),) and path.dtype.kind in "iu"
    if not (has_valid_shape and -1 <= path.min() <= path.max() < len(hmm.states)):
        raise SeqlabelError(
            f"the {type(decoder).__name__} decoder must give one state from 0 to "
            f"{len(hmm.states) - 1}, or -1, for each of the {len(batch)} positions"
        )
    return path


def decode_spans(decoder: Decoder, hmm: Model, batch: Batch) -> Spans:
    """Return `decoder.spans(hmm, batch)`, validated likewise."""
    spans = decoder.spans(hmm, batch)
    is_valid = (spans.starts >= 0) & (spans.starts < spans.ends) & (spans.ends <= len(batch))
    is_valid &= (spans.labels >= -1) & (spans.labels < len(hmm.label_map.names))
    if not is_valid.all():
        raise SeqlabelError(
            f"the {type(decoder).__name__} decoder gave a span or a label that is out of range"
        )
    return spans
