"""The sparsity pattern of a transition matrix, and the edge lists that the kernels traverse.

The edge lists are a block compressed sparse row format. Consecutive target states form a group, and
an edge connects one source state to every state of a group, with weight zero where the matrix has no
transition.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqlabel.data.arrays import Floats
from seqlabel.engine.mixing import is_mixing
from seqlabel.kernels.layout import LANE_COUNT

_MAX_SINGLE_GROUP_STATES = 6
"""The most states whose sums all fit in registers at once."""
_MAX_CACHED_STATES = 256


@dataclass(frozen=True, eq=False)
class GroupedEdges:
    """The edges into each group of states.

    Attributes:
        state_count: The number of states, without padding.
        group_size: The number of target states in a group.
        offsets: Shape (groups + 1,): each group's range in `sources`.
        sources: Shape (edges,): the source state of each edge.
        matrix_indices: Shape (edges * group_size,): for each edge and target, the index in the
            flat transition matrix, or state_count ** 2 for a padding state.
    """

    state_count: int
    group_size: int
    offsets: NDArray[np.uint32]
    sources: NDArray[np.uint32]
    matrix_indices: NDArray[np.int32]

    @property
    def padded_state_count(self) -> int:
        """The number of states, rounded up to a multiple of `group_size`."""
        return (len(self.offsets) - 1) * self.group_size

    def to_matrix(self, edge_values: Floats) -> Floats:
        """Convert values in the order of `matrix_indices` to shape (states, states)."""
        flat_matrix = np.bincount(self.matrix_indices, edge_values, self.state_count**2 + 1)
        return np.asarray(flat_matrix[:-1].reshape(self.state_count, -1), np.float64)


class SparsityPattern:
    """The nonzero entries of a transition matrix.

    Args:
        state_count: The number of states.
        adjacency_bytes: A boolean matrix of shape (states, states), as hashable bytes.
    """

    def __init__(self, state_count: int, adjacency_bytes: bytes) -> None:
        self.state_count = state_count
        self.adjacency = np.frombuffer(adjacency_bytes, np.bool_).reshape(state_count, state_count)
        self.transition_count = int(np.count_nonzero(self.adjacency))
        self._edges: dict[tuple[int, int, bool], GroupedEdges] = {}

    @cached_property
    def is_mixing(self) -> bool:
        """Whether speculation can be expected to converge; see `mixing`."""
        return self.transition_count == self.state_count**2 or is_mixing(self.adjacency)

    def get_edges(self, component_count: int, lane_count: int, backward: bool) -> GroupedEdges:
        """Return the edges for one kernel variant. Both directions have the same group size.

        Args:
            component_count: The number of float64 components in a semiring number.
            lane_count: The number of lanes.
            backward: Whether to reverse every edge.
        """
        key = component_count, lane_count, backward
        if key not in self._edges:
            if backward:
                group_size = self.get_edges(component_count, lane_count, False).group_size
            else:
                group_size = self._select_group_size(component_count, lane_count)
            # `setdefault` gives racing threads the same object, which callers use as a key.
            self._edges.setdefault(key, self._build_edges(group_size, backward))
        return self._edges[key]

    def _find_group_sources(self, group_size: int, backward: bool) -> NDArray[np.bool_]:
        """Return whether each state is a source of each group, in shape (groups, states)."""
        by_target = self.adjacency if backward else self.adjacency.T
        is_source = np.logical_or.reduceat(by_target, range(0, self.state_count, group_size))
        # The kernel requires a source for every group, and all sources for a single group.
        is_source[:, 0] |= ~is_source.any(1)
        return np.asarray(is_source | (group_size == self.state_count))

    def _select_group_size(self, component_count: int, lane_count: int) -> int:
        """Return the cheapest group size. Larger groups need fewer loads but hold more zeros."""

        def estimate_step_cost(group_size: int) -> int:
            is_source = self._find_group_sources(group_size, False)
            register_count = -(-2 * group_size * lane_count // LANE_COUNT)
            edge_cost = register_count + 1
            group_cost = 3 * register_count + lane_count + 2
            return int(is_source.sum()) * edge_cost + len(is_source) * group_cost

        if lane_count > 1 and component_count > 1:
            return 1
        if lane_count > 1 and self.state_count <= _MAX_SINGLE_GROUP_STATES:
            return self.state_count
        sizes = (1, 2, 4, 16) if lane_count == 1 else (1, 2, 3, 4)
        return min((size for size in sizes if size <= self.state_count), key=estimate_step_cost)

    def _build_edges(self, group_size: int, backward: bool) -> GroupedEdges:
        state_count = self.state_count
        is_source = self._find_group_sources(group_size, backward)
        groups, sources = (axis.astype(np.int32)[:, None] for axis in is_source.nonzero())
        targets = groups * group_size + np.arange(group_size, dtype=np.int32)
        matrix_indices: NDArray[Any] = (
            targets * state_count + sources if backward else sources * state_count + targets
        )
        matrix_indices[targets >= state_count] = state_count**2
        return GroupedEdges(
            state_count=state_count,
            group_size=group_size,
            offsets=np.append(0, is_source.sum(1).cumsum()).astype(np.uint32),
            sources=sources.ravel().astype(np.uint32),
            matrix_indices=matrix_indices.ravel(),
        )


_get_cached_pattern = lru_cache(16)(SparsityPattern)


def get_sparsity_pattern(transitions: Floats) -> SparsityPattern:
    """Return the pattern of `transitions`, shape (states, states).

    Small patterns are cached, because training creates many models with the same one.
    """
    state_count = len(transitions)
    get_pattern = _get_cached_pattern if state_count <= _MAX_CACHED_STATES else SparsityPattern
    return get_pattern(state_count, (transitions > 0).tobytes())
