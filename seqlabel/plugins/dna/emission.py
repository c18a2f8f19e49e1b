"""The DNA emission: a Markov chain over bases in each state."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from seqlabel import Block, Categorical, SeqlabelError
from seqlabel.plugins.dna.emission_kernels import (
    LETTER_INDICES,
    encode_kmers,
    sample_bases,
)
from seqlabel.plugins.dna.nucleotides import NucleotideEmission
from seqlabel.toolkit import (
    Floats,
    Integers,
    compute_log_prior,
    count_free_parameters,
    distributions,
    located,
    order_by_name,
    to_float_array,
)

MAX_ORDER = 8

_IUPAC_BASES = "A C G T AG CT CG AT GT AC CGT AGT ACT ACG ACGT"
_BASE_INDICATORS = np.array(
    [[base in bases for base in "ACGT"] for bases in _IUPAC_BASES.split()], float
)
"""1 where a letter of `ALPHABET` includes a base, in shape (letters, 4)."""


def _list_kmers(length: int) -> list[str]:
    return list(map("".join, product("ACGT", repeat=length)))


@dataclass(frozen=True, eq=False)
class DNA(NucleotideEmission, Categorical):
    """Each state emits A, C, G or T, conditional on the preceding `order` bases.

    An IUPAC letter has the summed probability of its bases. Context positions that are ambiguous,
    precede an ambiguous letter or precede the sequence are averaged uniformly over the four bases.
    """

    probabilities: Floats | Any = None
    """In shape (states, contexts, 4). Contexts are in alphabetical order, or keyed by name."""
    order: int | list[int] = 0
    """The context length, for all states or per state. The table has the longest contexts."""

    def __post_init__(self) -> None:
        if not 0 <= np.min(self.order or 0) <= self.context_length <= MAX_ORDER:
            raise SeqlabelError(f"order must be from 0 to {MAX_ORDER}, not {self.order}")
        if self.probabilities is None:
            return
        with located("probabilities"):
            probabilities = self._parse_probabilities()
        if isinstance(self.order, list) and len(self.order) != len(probabilities):
            raise self._make_order_length_error(len(probabilities))
        is_untied = abs(probabilities - self._tie_contexts(probabilities)) > 1e-9
        if is_untied.any():
            state, context, _ = np.argwhere(is_untied)[0]
            raise SeqlabelError(
                f"probabilities: {self._describe_row((state, context))} must equal the rows of all "
                f"contexts with the same suffix, since its order is {np.ravel(self.order)[state]}"
            )
        object.__setattr__(self, "probabilities", probabilities)

    def _parse_probabilities(self) -> Floats:
        rows = self.probabilities
        if isinstance(rows, list):
            names = _list_kmers(self.context_length or 1)
            rows = [
                order_by_name(row, names, "context" if self.context_length else "base")
                for row in rows
            ]
        rows = to_float_array(rows)
        if rows.ndim == 2 and not self.context_length:
            rows = rows[:, None]
        return distributions(rows, (*rows.shape[:1], 4**self.context_length, 4), self._describe_row)

    def _describe_row(self, index: tuple[int, ...]) -> str:
        if not self.context_length:
            return f"state {index[0] + 1}"
        return f"state {index[0] + 1} after {_list_kmers(self.context_length)[index[1]]}"

    def _make_order_length_error(self, state_count: int) -> SeqlabelError:
        return SeqlabelError(
            f"order has length {np.size(self.order)}; expected {state_count} (one per state)"
        )

    @cached_property
    def context_length(self) -> int:
        """The highest order of any state."""
        return int(np.max(self.order or 0))

    @cached_property
    def _canonical_contexts(self) -> NDArray[np.int64]:
        """Each context reduced to its last `order` bases, in shape (states or 1, contexts)."""
        return np.asarray(np.arange(4**self.context_length) % 4 ** np.reshape(self.order, (-1, 1)))

    @property
    def _is_free_row(self) -> NDArray[np.bool_]:
        """Whether a row is not tied to another, in shape (states, contexts)."""
        is_canonical = self._canonical_contexts == np.arange(4**self.context_length)
        return np.broadcast_to(is_canonical, self.probabilities.shape[:2])

    def _tie_contexts(self, probabilities: Floats) -> Floats:
        return np.take_along_axis(probabilities, self._canonical_contexts[..., None], 1)

    def with_probabilities(self, probabilities: Floats) -> Self:
        """Return a copy with `probabilities` (states, contexts, 4), tied as `order` requires."""
        if len(self._canonical_contexts) not in (1, len(probabilities)):
            raise self._make_order_length_error(len(probabilities))
        return super().with_probabilities(self._tie_contexts(probabilities))

    def log_prior(self, pseudocount: float) -> float:
        """Return the Dirichlet log prior of the untied rows."""
        return compute_log_prior(self.probabilities[self._is_free_row], pseudocount)

    def count_free_parameters(self, states: Integers) -> int:
        """Return the number of free parameters in the untied rows of `states`."""
        return count_free_parameters(self.probabilities[states][self._is_free_row[states]])

    @cached_property
    def _backoff_levels(self) -> list[Floats]:
        """The probabilities (states, 4**length, 4) for each context length from `order` to 0."""
        levels = [self.probabilities]
        for _ in range(self.context_length):
            levels.append(levels[-1].reshape(len(levels[0]), 4, -1, 4).mean(1))
        return levels

    @cached_property
    def _score_table(self) -> Floats:
        """The log probabilities, in shape (codes, states); see `encode_kmers`."""
        unambiguous = np.concatenate(self._backoff_levels, 1).transpose(1, 2, 0)
        ambiguous = np.einsum("lb,cbs->lcs", _BASE_INDICATORS[4:], unambiguous)
        ambiguous[-1] = 1  # N, without rounding error
        state_count = unambiguous.shape[2]
        rows = np.concatenate([part.reshape(-1, state_count) for part in (unambiguous, ambiguous)])
        with np.errstate(divide="ignore"):
            return np.ascontiguousarray(np.log(rows))

    def _encode_block(self, block: Block) -> NDArray[np.uint32]:
        letters = block.observations.view()
        letters.flags.writeable = False  # numba would compile a second variant for writable arrays
        codes = np.empty(block.stop - block.start, np.uint32)
        encode_kmers(letters, block.bounds, block.start, self.context_length, codes)
        return codes

    def scores(self, block: Block) -> tuple[Floats, Integers]:
        """Return the score table (codes, states) and the code of each position in `block`."""
        return self._score_table, self._encode_block(block)

    def extract_counts(self, statistics: Floats) -> Floats:
        """Convert `statistics` (states, codes) to expected counts (states, contexts, 4).

        The count of an ambiguous letter or a short context is distributed over the compatible
        k-mers in proportion to their probabilities.
        """
        state_count = len(self.probabilities)
        level_sizes = [level.shape[1] for level in self._backoff_levels]
        context_count = sum(level_sizes)
        # expected count = probability * d(log-likelihood) / d(probability), by the chain rule
        derivatives = statistics / np.maximum(np.exp(self._score_table.T), 1e-280)
        ambiguous = derivatives[:, 4 * context_count :].reshape(state_count, -1, context_count)
        by_base = derivatives[:, : 4 * context_count].reshape(state_count, context_count, 4)
        by_base = by_base + np.einsum("slc,lb->scb", ambiguous[:, :-1], _BASE_INDICATORS[4:-1])
        *longer_levels, total = np.split(by_base, np.cumsum(level_sizes[:-1], dtype=int), 1)
        for level in reversed(longer_levels):
            total = level + np.tile(total, (1, 4, 1)) / 4
        pooled = np.zeros_like(total)
        canonical_rows = np.arange(state_count)[:, None], self._canonical_contexts
        np.add.at(pooled, canonical_rows, total * self.probabilities)
        return pooled

    def initialised(
        self, states: int, observations: NDArray[Any], random: np.random.Generator | None
    ) -> Self:
        """Return a copy with a random base composition per state, or a uniform one for None."""
        composition = random.gamma(16, size=(states, 1, 4)) if random else np.ones((states, 1, 4))
        return self.with_weights(composition.repeat(4**self.context_length, 1), None)

    def sample(self, path: Integers, random: np.random.Generator) -> NDArray[Any]:
        """Return the ASCII code of a sampled base for each state of `path`."""
        cumulative = np.concatenate(self._backoff_levels, 1).cumsum(2)
        bases = sample_bases(
            cumulative, path.astype(np.int32), self.context_length, random.random(len(path))
        )
        return np.frombuffer(b"ACGT", np.uint8)[bases]

    def predict(
        self, states: Floats, transitions: Floats, skip: int, history: NDArray[Any]
    ) -> Floats:
        """Return the distribution over ACGT `skip` positions after the next, in shape (4,).

        The skipped bases are unobserved, so state and context are propagated jointly.
        """
        recent = LETTER_INDICES[history.astype(np.uint8)].tolist()[::-1]
        contexts = np.ones(1)
        for lag in range(self.context_length):
            is_known = lag < len(recent) and max(recent[: lag + 1]) < 4
            bases = _BASE_INDICATORS[recent[lag]] if is_known else _BASE_INDICATORS[-1] / 4
            contexts = np.kron(bases, contexts)
        joint = states[:, None, None] * contexts[:, None] * self.probabilities
        for _ in range(skip):
            next_contexts = transitions.T @ joint.reshape(len(states), 4, -1).sum(1)
            joint = next_contexts[:, :, None] * self.probabilities
        return np.asarray(joint.sum((0, 1)))
