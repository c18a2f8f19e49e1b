"""Markov chains with observed states."""

from collections.abc import Hashable, Iterable, Sized
from math import ceil, log
from typing import Any, TypeVar

import numpy as np

from seqlabel.data.arrays import Floats
from seqlabel.errors import SeqlabelError, format_truncated_list, located, validate_integer
from seqlabel.model.probabilities import distributions, propagate_distribution

Page = TypeVar("Page", bound=Hashable)

_MAX_DAMPING = 0.9999
"""The number of iterations grows as 1 / (1 - damping)."""
_RANK_TOLERANCE = 1e-14


class MarkovChain:
    """A Markov chain.

    Args:
        transitions: Shape (states, states), from row to column.
        start: Shape (states,). By default, uniform.
    """

    def __init__(self, transitions: Any, start: Any = None) -> None:
        count = len(transitions)
        with located("transitions"):
            self.transitions = distributions(transitions, (count, count))
        with located("start"):
            self.start = distributions(np.ones(count) / count if start is None else start, (count,))

    def distribution(self, steps: int) -> Floats:
        """Return the state's distribution after `steps` transitions, in shape (states,)."""
        return propagate_distribution(
            self.start, self.transitions, validate_integer("steps", steps)
        )

    def stationary_distributions(self) -> Floats:
        """Return one row for each closed class. Every stationary distribution is a mixture of them."""
        from scipy.sparse.csgraph import connected_components

        edges = self.transitions > 0
        class_count, classes = connected_components(edges, connection="strong")
        leaves_class = (edges & (classes[:, None] != classes)).any(1)
        closed_classes = set(range(class_count)) - set(classes[leaves_class])
        result = np.zeros((len(closed_classes), len(edges)))
        for row, closed_class in zip(
            result, sorted(closed_classes, key=list(classes).index), strict=True
        ):
            is_member = classes == closed_class
            row[is_member] = _solve_stationary(self.transitions[np.ix_(is_member, is_member)])
        return result

    def stationary(self) -> Floats:
        """Return the unique stationary distribution, in shape (states,), or raise SeqlabelError."""
        rows = self.stationary_distributions()
        if len(rows) > 1:
            classes = (f"{{{format_truncated_list(np.flatnonzero(row))}}}" for row in rows)
            raise SeqlabelError(
                "the stationary distribution is not unique, since the chain never leaves the states "
                f"{format_truncated_list(classes)}; stationary_distributions() gives one for each"
            )
        return np.asarray(rows[0])


def _solve_stationary(matrix: Floats) -> Floats:
    """Grassmann-Taksar-Heyman elimination, in place. It never subtracts, so it has no cancellation."""
    for last in range(len(matrix) - 1, 0, -1):
        matrix[:last, last] /= max(matrix[last, :last].sum(), 1e-300)
        sources = np.flatnonzero(matrix[:last, last])
        matrix[sources, :last] += np.outer(matrix[sources, last], matrix[last, :last])
    weights = np.ones(len(matrix))
    for state in range(1, len(matrix)):
        weights[state] = weights[:state] @ matrix[:state, state]
        weights[: state + 1] /= weights[: state + 1].sum()
    return weights


def pagerank(links: Iterable[tuple[Page, Page]], damping: float = 0.85) -> dict[Page, float]:
    """Return each page's rank. The ranks sum to 1.

    Args:
        links: Pairs of a source and a target. A repeated link counts once, and a page with no
            outgoing link links to all pages.
        damping: The probability of following a link, from 0 to 0.9999.
    """
    from scipy.sparse import csr_array

    if not 0 <= damping <= _MAX_DAMPING:
        raise SeqlabelError(f"damping must be from 0 to {_MAX_DAMPING}, not {damping}")
    indices: dict[Page, int] = {}
    endpoints = [
        indices.setdefault(page, len(indices)) for link in links for page in _validate_link(link)
    ]
    count = len(indices)
    if not count:
        return {}
    edges = np.ones(len(endpoints) // 2, bool), (endpoints[1::2], endpoints[::2])
    incoming = csr_array(edges, (count, count)).astype(float)
    link_weights = damping / np.maximum(incoming.sum(0), 1)
    ranks = np.full(count, 1 / count)
    for _ in range(ceil(log(_RANK_TOLERANCE) / log(damping)) if damping else 0):
        previous = ranks
        ranks = incoming @ (ranks * link_weights)
        ranks += (1 - ranks.sum()) / count
        if abs(ranks - previous).sum() < _RANK_TOLERANCE:
            break
    return dict(zip(indices, ranks.tolist(), strict=True))


def _validate_link(link: tuple[Page, Page]) -> tuple[Page, Page]:
    if isinstance(link, str) or not isinstance(link, Sized) or len(link) != 2:
        raise SeqlabelError(f"a link is a pair of pages, not {link!r}")
    return link
