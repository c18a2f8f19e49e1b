"""The `character-frequencies` emission: a generative unigram model for word segmentation."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from seqlabel import Block, Categorical
from seqlabel.plugins.text.kernels.boundaries import (
    CODE_POINT_MASK,
    FORCED_BREAK,
    NO_BREAK,
    mask_forbidden_states,
)
from seqlabel.plugins.text.segmentation.base_emission import SegmentationEmission
from seqlabel.plugins.text.segmentation.encoding import (
    STATES,
    decode_code_points,
    encode_code_points,
)
from seqlabel.toolkit import Floats, Integers, distributions, located, log

_FLAGS = np.array([0, NO_BREAK, FORCED_BREAK], np.uint32)


@dataclass(frozen=True, eq=False)
class CharacterFrequencies(Categorical, SegmentationEmission):
    """Each of B, M, E and S has a categorical distribution over characters."""

    characters: str = ""
    """The alphabet, from the first training text. An extra column covers all other characters."""
    probabilities: Floats | Any = None
    """A row for each state and a column for each character."""

    def __post_init__(self) -> None:
        if self.probabilities is not None:
            shape = len(STATES), len(self.characters) + 1
            with located("probabilities"):
                object.__setattr__(self, "probabilities", distributions(self.probabilities, shape))

    @cached_property
    def _column_by_code_point(self) -> NDArray[np.int32]:
        columns = np.full(CODE_POINT_MASK + 1, len(self.characters), np.int32)
        columns[encode_code_points(self.characters)] = np.arange(len(self.characters))
        return columns

    @cached_property
    def _score_table(self) -> Floats:
        """Log probabilities, with a row for each (character, flag) and a column for each state."""
        table = log(self.probabilities.T).repeat(len(_FLAGS), 0)
        mask_forbidden_states(np.tile(_FLAGS, len(self.characters) + 1), 0, table)
        return table

    def scores(self, block: Block) -> tuple[Floats, Integers]:
        """Return the score table (3 * columns, 4), and the row for each position of `block`."""
        columns = self._column_by_code_point[block.values & CODE_POINT_MASK]
        flag_indices = block.values // NO_BREAK
        return self._score_table, len(_FLAGS) * columns + flag_indices

    def extract_counts(self, statistics: Floats) -> Floats:
        """Return `statistics` (4, 3 * columns) summed over the flags, shape (4, columns)."""
        return np.asarray(statistics.reshape(len(STATES), -1, len(_FLAGS)).sum(2))

    def initialised(
        self, states: int, observations: NDArray[Any], random: np.random.Generator | None
    ) -> Self:
        """Return an emission over the alphabet of `observations`: uniform, perturbed by `random`."""
        alphabet = np.flatnonzero(np.bincount(observations & CODE_POINT_MASK)).astype(np.uint32)
        uniform = np.ones((states, len(alphabet) + 1))
        return replace(self, characters=decode_code_points(alphabet)).with_weights(uniform, random)
