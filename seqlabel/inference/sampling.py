"""Sampling of state paths, from the prior and from the posterior."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqlabel.data.arrays import compute_bounds
from seqlabel.data.batch import Batch
from seqlabel.data.score_source import ScoreTable
from seqlabel.engine.chain import Chain
from seqlabel.engine.scorer import Scorer
from seqlabel.engine.tables import iterate_suffix_scores
from seqlabel.engine.trellis import Trellis, retry_on_underflow
from seqlabel.errors import validate_integer
from seqlabel.kernels.sampling import draw_markov_path, draw_posterior_path
from seqlabel.kernels.semirings import EXTENDED, SCALED, Semiring

MAX_SAMPLE_SIZE = 2**31

Seed = int | np.random.Generator | None
"""A non-negative integer, a generator to draw from, or None for operating system entropy."""


def make_generator(seed: Seed) -> np.random.Generator:
    """Return a random generator for `seed`, or `seed` itself if it is a generator."""
    if isinstance(seed, np.random.Generator):
        return seed
    return np.random.default_rng(None if seed is None else validate_integer("seed", seed))


def sample_prior_path(chain: Chain, length: int, random: np.random.Generator) -> NDArray[np.int32]:
    """Draw a state path from `chain`, conditioned on ending after `length` positions.

    Args:
        chain: The start, transition and end probabilities.
        length: The number of positions.
        random: The source of randomness.

    Returns:
        States, shape (length,).

    Raises:
        SeqlabelError: If `length` is invalid, or no path of that length may end.
    """
    length = validate_integer("a sample's length", length, 0, MAX_SAMPLE_SIZE)
    state_count = chain.state_count
    if length and chain.log_end.any():
        # Conditioning on the end is posterior sampling with uninformative observations.
        batch = Batch(
            np.zeros(length, np.uint8), compute_bounds([length]), lambda _: f"length {length}"
        )
        scorer = Scorer(ScoreTable(np.zeros((1, state_count)), fixed_table=True), state_count)
        paths, _ = posterior_paths(Trellis(chain, scorer, batch), 1, random)
        return np.asarray(paths[0])
    cumulative = np.vstack([chain.transitions, np.exp(chain.log_start)]).cumsum(1)
    return draw_markov_path(cumulative, state_count, random.random(length))


def posterior_paths(
    trellis: Trellis, count: int, random: np.random.Generator
) -> tuple[NDArray[Any], float]:
    """Draw independent paths from P(path | x), by backward filtering and forward sampling.

    Args:
        trellis: The model and the batch.
        count: The number of paths.
        random: The source of randomness.

    Returns:
        States in shape (count, positions), and log P(x) summed over the sequences.

    Raises:
        SeqlabelError: If `count` is invalid, or a sequence is impossible.
    """
    batch = trellis.batch
    chain = trellis.chain
    paths = np.zeros((validate_integer("count", count, 0, MAX_SAMPLE_SIZE), len(batch)), np.int32)
    scores = trellis.compute_possible_scores()

    def fill_paths(semiring: Semiring) -> None:
        for block, suffix_scores in iterate_suffix_scores(trellis, semiring):
            bounds = batch.get_block(block.start, block.stop).bounds - block.start
            is_sequence_start = np.zeros(len(block), np.bool_)
            is_sequence_start[bounds[(bounds >= 0) & (bounds < len(block))]] = True
            for path in paths:
                draw_posterior_path(
                    suffix_scores,
                    chain.log_start,
                    chain.log_transitions,
                    is_sequence_start,
                    int(path[block.start - 1]),
                    random.random(len(block)),
                    path[block.start : block.stop],
                )

    if len(batch):
        retry_on_underflow(fill_paths, SCALED, EXTENDED)
    return paths, float(scores.sum())
