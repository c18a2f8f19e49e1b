"""Decoders that choose each position's label independently, from its posteriors."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from msgspec import Meta

from seqlabel import Batch, BlockDecoder, Model
from seqlabel.toolkit import Floats, Integers, Value, select_best_states


@dataclass(frozen=True)
class Posterior(BlockDecoder):
    """The most probable label at each position. The path may contain forbidden transitions."""

    def _get_thresholds_and_bonuses(self, hmm: Model) -> tuple[Floats, Floats]:
        """Return the posterior that each label must exceed, and the bonus added if it does."""
        label_count = len(hmm.label_map.names)
        return np.full(label_count, -1.0), np.zeros(label_count)

    def visit_blocks(
        self, hmm: Model, batch: Batch, visit: Callable[[range, Integers], Value]
    ) -> list[Value]:
        """Return `visit(positions, states)` for each block of `batch`, in order."""
        state_labels = hmm.label_map.state_labels
        thresholds, bonuses = self._get_thresholds_and_bonuses(hmm)

        def decode_block(positions: range, posteriors: Floats) -> Value:
            label_posteriors = hmm.label_map.sum_posteriors(posteriors)
            states = select_best_states(
                posteriors, label_posteriors, state_labels, thresholds, bonuses
            )
            return visit(positions, states)

        return hmm.trellis(batch).posteriors(decode_block)


@dataclass(frozen=True)
class Threshold(Posterior):
    """The most probable label whose posterior exceeds the threshold, and otherwise background."""

    threshold: Annotated[float, Meta(ge=0, lt=1)] = 0.5
    """The posterior that a non-background label must exceed."""

    def _get_thresholds_and_bonuses(self, hmm: Model) -> tuple[Floats, Floats]:
        is_background = hmm.label_map.is_background[:-1]
        # A bonus above 1 ranks every label that exceeds the threshold above the background.
        return np.where(is_background, -1.0, self.threshold), np.where(is_background, 0.0, 2.0)
