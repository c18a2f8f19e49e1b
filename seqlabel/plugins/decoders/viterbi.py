"""Decoders for the most probable state paths."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated

import numpy as np
from msgspec import Meta

from seqlabel import Batch, BlockDecoder, Decoder, Model, Spans
from seqlabel.toolkit import Integers, Value, find_best_paths


@dataclass(frozen=True)
class Viterbi(BlockDecoder):
    """The single most probable path."""

    def visit_blocks(
        self, hmm: Model, batch: Batch, visit: Callable[[range, Integers], Value]
    ) -> list[Value]:
        """Return `visit(positions, states)` for each block of `batch`, in order."""
        return hmm.trellis(batch).viterbi(visit)[0]


@dataclass(frozen=True)
class KBest(Decoder):
    """The spans of the k most probable paths, each with its path's rank and log probability."""

    k: Annotated[int, Meta(ge=1)] = 3
    """The number of paths per sequence."""

    def spans(self, hmm: Model, batch: Batch) -> Spans:
        """Return the spans of `batch`, by sequence and rank, with columns `rank` and `score`."""
        parts = []
        for start, end in pairwise(np.unique(batch.bounds)):
            sequence = batch.select_intervals(np.array([start]), np.array([end]))
            for rank, (path, score) in enumerate(find_best_paths(hmm.trellis(sequence), self.k), 1):
                runs = hmm.label_map.find_runs(range(len(path)), path)
                spans = hmm.label_map.merge_runs([runs], sequence.bounds).shift_by(start)
                ranks = np.full(len(spans), rank)
                scores = np.full(len(spans), score)
                parts.append(spans.with_columns(rank=ranks, score=scores))
        return Spans.concatenate(parts)
