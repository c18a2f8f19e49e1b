"""A model's Markov chain, and its encoding as the weighted graphs that the kernels read."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from seqlabel.data.arrays import Floats, log
from seqlabel.engine.sparsity import GroupedEdges, get_sparsity_pattern
from seqlabel.kernels.semirings import SEMIRINGS, Semiring


class KernelVariant(NamedTuple):
    """The arguments of `kernels.sweep.make_sweep_kernel`."""

    semiring_index: int
    group_size: int
    lane_count: int
    single_group: int


@dataclass(frozen=True, eq=False)
class Graph:
    """A chain encoded for one semiring, lane count and direction.

    Attributes:
        variant: Selects the compiled kernel.
        edges: The edges, in the direction of the sweep.
        weights: Shape (components, edges * group_size).
        initial_weights: Shape (components, padded states): the start weights for a forward sweep,
            and the end weights for a backward sweep.
        final_weights: The other of those two.
    """

    variant: KernelVariant
    edges: GroupedEdges
    weights: Floats
    initial_weights: Floats
    final_weights: Floats


class Chain:
    """Start, transition and end weights. They need not be normalized.

    Args:
        log_start: Log start weights, shape (states,).
        transitions: Weights (not logs) from source to target, shape (states, states).
        end: End weights (not logs), shape (states,). None lets every state end a sequence.
    """

    def __init__(self, log_start: Floats, transitions: Floats, end: Floats | None = None) -> None:
        self.state_count = len(transitions)
        self.transitions = transitions
        self.log_start = log_start
        self.log_end = np.zeros(self.state_count) if end is None else log(end)
        self.sparsity = get_sparsity_pattern(transitions)
        self._graphs: dict[tuple[Semiring, int, bool], Graph] = {}

    @cached_property
    def log_transitions(self) -> Floats:
        """The log of `transitions`, shape (states, states)."""
        return np.ascontiguousarray(log(self.transitions))

    @property
    def allows_every_path(self) -> bool:
        """Whether no start, transition or end weight is zero."""
        log_weights = self.log_start, self.log_transitions, self.log_end
        return all(np.isfinite(array).all() for array in log_weights)

    def get_edges(
        self, semiring: Semiring, lane_count: int, backward: bool = False
    ) -> GroupedEdges:
        """Return the edges, grouped for `semiring` and `lane_count`; reversed if `backward`."""
        return self.sparsity.get_edges(len(semiring.zero), lane_count, backward)

    def get_graph(self, semiring: Semiring, lane_count: int, backward: bool) -> Graph:
        """Return the result of `get_edges` with its encoded weights. It is built on first use."""
        key = semiring, lane_count, backward
        if key not in self._graphs:
            self._graphs[key] = self._build_graph(semiring, lane_count, backward)
        return self._graphs[key]

    def _build_graph(self, semiring: Semiring, lane_count: int, backward: bool) -> Graph:
        edges = self.get_edges(semiring, lane_count, backward)
        log_weights = np.concatenate([self.log_transitions.ravel(), [-np.inf]])
        log_initial, log_final = np.full((2, edges.padded_state_count), -np.inf)
        log_initial[: self.state_count] = self.log_end if backward else self.log_start
        log_final[: self.state_count] = self.log_start if backward else self.log_end
        single_group = int(edges.group_size == self.state_count)
        return Graph(
            KernelVariant(SEMIRINGS.index(semiring), edges.group_size, lane_count, single_group),
            edges,
            semiring.encode(
                log_weights[edges.matrix_indices], edges.sources.repeat(edges.group_size)
            ),
            semiring.encode(log_initial),
            semiring.encode(log_final, np.arange(edges.padded_state_count)),
        )
