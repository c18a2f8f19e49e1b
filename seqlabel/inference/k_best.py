"""The k best paths, by best-first enumeration of deviations (Lawler; Eppstein's sidetracks).

The backward Viterbi table gives the best continuation from any state. Every path other than the
best is therefore a prefix of a better path, one deviation to another state, and the best
continuation from there; and the table gives the cost of each deviation. Expanding the cheapest
remaining deviation each time lists the paths in order.
"""

import heapq
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqlabel.data.arrays import Floats
from seqlabel.engine.paths import compute_path_scores
from seqlabel.engine.tables import compute_best_suffix_scores
from seqlabel.engine.trellis import Trellis
from seqlabel.errors import SeqlabelError, validate_integer
from seqlabel.kernels.traceback import complete_best_path

MAX_TABLE_SIZE = 2**28


class _Deviation(NamedTuple):
    """A path that follows path `parent_rank` before `position`, and then enters `state`."""

    cost: float
    """The best path's log probability minus this path's."""
    parent_rank: int
    position: int
    state: int


def find_best_paths(trellis: Trellis, k: int) -> Iterator[tuple[NDArray[np.int32], float]]:
    """List the `k` most probable paths, or all possible paths if there are fewer.

    Args:
        trellis: The model and a batch of one sequence.
        k: The maximum number of paths.

    Yields:
        Each path, shape (positions,), with log P(x, path), in order of decreasing probability.

    Raises:
        SeqlabelError: If `k` is invalid, the tables are too large, or the sequence is impossible.
    """
    chain = trellis.chain
    length = len(trellis.batch)
    k = validate_integer("k", k, 1)
    if length * max(chain.state_count, k) > MAX_TABLE_SIZE:
        raise SeqlabelError(
            f"for the k best paths, length * max(k, states) must be at most {MAX_TABLE_SIZE:,}; "
            f"length is {length:,}, k is {k:,} and there are {chain.state_count:,} states"
        )
    if not length:
        yield np.empty(0, np.int32), 0.0
        return
    trellis.compute_possible_scores()
    suffix_scores = compute_best_suffix_scores(trellis)
    log_weights = np.vstack([chain.log_transitions, chain.log_start])  # row -1 precedes position 0
    paths: list[NDArray[np.int32]] = []
    heap = [_Deviation(cost=0.0, parent_rank=-1, position=-1, state=-1)]  # the best path
    while heap and len(paths) < k:
        deviation = heapq.heappop(heap)
        path = paths[deviation.parent_rank].copy() if paths else np.empty(length, np.int32)
        path[deviation.position] = deviation.state
        suffix_start = deviation.position + 1
        complete_best_path(suffix_scores, log_weights, suffix_start, path)
        rank = len(paths)
        paths.append(path)
        if rank == 0:
            best_score = float(compute_path_scores(trellis, path)[0])
        yield path, best_score - deviation.cost

        # Deviations before `suffix_start` belong to this path's ancestors.
        score_changes = _compute_score_changes(suffix_scores, log_weights, suffix_start, path)
        count = min(k - len(paths), len(score_changes))
        for index in np.argpartition(score_changes, -count)[-count:].tolist() if count else ():
            if score_changes[index] > -np.inf:
                offset, state = divmod(index, chain.state_count)
                cost = deviation.cost - float(score_changes[index])
                heapq.heappush(heap, _Deviation(cost, rank, suffix_start + offset, state))
        if len(heap) > 2 * k:
            heap = heapq.nsmallest(k, heap)


def _compute_score_changes(
    suffix_scores: Floats, log_weights: Floats, start: int, path: NDArray[np.int32]
) -> Floats:
    """Return the change in log probability for each deviation from `path` at or after `start`.

    The result is flattened from shape (positions - start, states). The path's own states are -inf.
    """
    positions = np.arange(start, len(path))
    changes = log_weights[np.where(positions > 0, path[positions - 1], -1)] + suffix_scores[start:]
    on_path = np.arange(len(positions)), path[positions]
    changes -= changes[on_path][:, None]
    changes[on_path] = -np.inf
    return np.asarray(changes.ravel())
