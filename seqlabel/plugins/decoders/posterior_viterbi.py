"""Posterior-Viterbi decoding (Fariselli, Martelli and Casadio, 2005)."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from operator import attrgetter

import numpy as np

from seqlabel import Batch, Block, BlockDecoder, Model
from seqlabel.toolkit import (
    Chain,
    Floats,
    Integers,
    Scorer,
    ScoreSource,
    Trellis,
    Value,
    get_thread_count,
    log,
)

_TIE_BREAK_WEIGHT = 1e-7
"""The weight of the state log posteriors, which break ties between paths with equal labels."""


class _LabelPosteriors(ScoreSource):
    """Scores a state by its label's log posterior, or -inf where the state is impossible."""

    def __init__(self, hmm: Model, batch: Batch) -> None:
        self.hmm = hmm
        self.batch = batch
        self.blocks, compute_posteriors = hmm.trellis(batch).plan_posteriors(np.copy)
        # Adjacent Viterbi windows overlap, so they request the same blocks.
        self.get_block_posteriors = lru_cache(3 * get_thread_count())(compute_posteriors)

    def _get_state_posteriors(self, start: int, end: int) -> Floats:
        first_index = bisect_right(self.blocks, start, key=attrgetter("start")) - 1
        end_index = bisect_right(self.blocks, end - 1, key=attrgetter("start"))
        return np.concatenate(
            [
                self.get_block_posteriors(block)[max(start - block.start, 0) : end - block.start]
                for block in self.blocks[first_index:end_index]
            ]
        )

    def scores(self, block: Block) -> tuple[Floats, Integers]:
        """Return the scores (positions, states) of `block`, and one code per row."""
        label_map = self.hmm.label_map
        emission_scores = self.hmm.scorer.compute_log_scores(self.batch, block.start, block.stop)
        # A posterior that underflows to zero must not leave a possible sequence without a path.
        state_posteriors = np.maximum(self._get_state_posteriors(block.start, block.stop), 1e-300)
        table = log(label_map.sum_posteriors(state_posteriors))[:, label_map.state_labels[:-1]]
        table += _TIE_BREAK_WEIGHT * log(state_posteriors)
        table[emission_scores == -np.inf] = -np.inf
        return table, np.arange(len(table))


@dataclass(frozen=True)
class PosteriorViterbi(BlockDecoder):
    """The valid path whose labels have the highest product of posteriors."""

    def visit_blocks(
        self, hmm: Model, batch: Batch, visit: Callable[[range, Integers], Value]
    ) -> list[Value]:
        """Return `visit(positions, states)` for each block of `batch`, in order."""
        # Every allowed start, transition and end has weight 1.
        start = np.sign(hmm.start)
        transitions = np.sign(hmm.transitions)
        end = None if hmm.end is None else np.sign(hmm.end)
        scorer = Scorer(_LabelPosteriors(hmm, batch), len(hmm.states))
        return Trellis(Chain(log(start), transitions, end), scorer, batch).viterbi(visit)[0]
