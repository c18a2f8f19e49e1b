"""The graph test that decides whether speculative execution is attempted.

A chain is mixing if, for large n, the set of states that are reachable in exactly n transitions is
the same from every state: all rows of the nth Boolean power of the adjacency matrix are equal.
Otherwise the state vector depends on its start indefinitely, as in a left-to-right or a periodic
model, and rank convergence cannot be expected. The answer affects speed only, since every
speculation is verified.

Equivalently, either the graph has no cycle (every row becomes empty), or exactly one strongly
connected component has a cycle, every state reaches that component, and it is aperiodic.
"""

import numpy as np
from numpy.typing import NDArray


def is_mixing(adjacency: NDArray[np.bool_]) -> bool:
    """Return whether the graph with `adjacency`, shape (states, states), is mixing."""
    # Importing scipy.sparse takes 0.2 s, and a self-loop decides most models without it: its state
    # is in an aperiodic component, which must then be the only component with a cycle.
    looping_states = np.flatnonzero(adjacency.diagonal())
    if len(looping_states):
        root = int(looping_states[0])
        if not _find_reachable_states(adjacency.T, root).all():
            return False
        in_component = _find_reachable_states(adjacency, root)
        if not in_component[looping_states].all():
            return False
        if adjacency[~in_component][:, ~in_component].sum() == 0:  # no cycle outside it
            return True
    return _is_mixing_by_components(adjacency)


def _find_reachable_states(adjacency: NDArray[np.bool_], root: int) -> NDArray[np.bool_]:
    """Return a mask of `root` and the states that it reaches, by breadth-first search."""
    reached: NDArray[np.bool_] = np.arange(len(adjacency)) == root
    frontier = reached.copy()
    while frontier.any():
        frontier = adjacency[frontier].any(0) & ~reached
        reached |= frontier
    return reached


def _is_mixing_by_components(adjacency: NDArray[np.bool_]) -> bool:
    from scipy.sparse import csgraph, csr_matrix  # slow to import

    graph = csr_matrix(adjacency)
    _, components = csgraph.connected_components(graph, connection="strong")
    sources, targets = adjacency.nonzero()
    on_cycle = components[sources] == components[targets]
    sources = sources[on_cycle]
    targets = targets[on_cycle]
    if not len(sources):
        return True
    root = int(sources[0])
    if (components[sources] != components[root]).any():
        return False
    ancestors = csgraph.breadth_first_order(graph.T, root, return_predecessors=False)
    if len(ancestors) < len(adjacency):
        return False
    # The period is the gcd, over the component's edges, of level[source] + 1 - level[target].
    levels = csgraph.dijkstra(graph, indices=root, unweighted=True)
    return bool(np.gcd.reduce((levels[sources] + 1 - levels[targets]).astype(np.int64)) == 1)
