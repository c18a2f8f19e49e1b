"""The models and data of the engine benchmark. Each case varies one property of the default."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

import seqlabel

OPERATIONS = "score", "viterbi", "posteriors", "baum_welch"


class Workload(NamedTuple):
    """A model, and sequences sampled from it. `paths` is None for stacked sequences."""

    hmm: Any
    sequences: Any
    paths: Any


@dataclass
class BenchmarkCase:
    """The specification of a workload, and the operations to time on it."""

    state_count: int
    topology: str = "dense"
    symbol_count: int = 4
    data_shape: str = ""
    """Either "COUNT x LENGTH" or "varied...". The default is one sequence, sized by `state_count`."""
    operations: tuple = OPERATIONS
    is_stacked: bool = False
    """Whether equal-length sequences are one array, as the peers get them, or a list of arrays."""

    def __str__(self):
        alphabet = f", {self.symbol_count:,} symbols" if self.symbol_count != 4 else ""
        data_shape = self.data_shape or f"1 x {self.lengths[0]:,}"
        suffix = " in one array" if self.is_stacked else ""
        return f"{self.state_count} states, {self.topology}{alphabet}, {data_shape}{suffix}"

    @property
    def lengths(self):
        """The length of each sequence."""
        if self.data_shape.startswith("varied"):
            return np.geomspace(100, 100_000, 100).astype(int).tolist()
        if self.data_shape:
            count, length = map(int, self.data_shape.replace(",", "").split(" x "))
            return [length] * count
        if self.state_count <= 32:
            return [1_000_000]
        return [200_000 if self.state_count <= 128 else 30_000]

    def make_model(self, random):
        """Return a model with parameters sampled from the generator `random`."""
        state_count = self.state_count
        identity = np.eye(state_count)
        start = random.dirichlet(np.ones(state_count))
        transitions = random.dirichlet(np.ones(state_count), state_count)
        if self.topology == "sticky":
            transitions = 0.999 * identity + 0.001 * transitions
        elif self.topology == "sparse":  # up to four edges from each state
            transitions *= sum(identity[random.permutation(state_count)] for _ in range(4)) > 0
        elif self.topology == "left-to-right":
            start = identity[0]
            transitions = identity + np.eye(state_count, k=1) * state_count / self.lengths[0]
        emission = seqlabel.Discrete(random.dirichlet(np.ones(self.symbol_count), state_count))
        return seqlabel.HMM(start, transitions / transitions.sum(1, keepdims=True), emission)

    def make_workload(self):
        """Return the case's `Workload`, which is deterministic."""
        random = np.random.default_rng(self.state_count)
        lengths = self.lengths
        hmm = self.make_model(random)
        observations, path = hmm.sample(sum(lengths), random)
        observations = observations.astype(np.int64)
        if self.is_stacked:
            return Workload(hmm, observations.reshape(len(lengths), -1), None)
        bounds = np.cumsum(lengths)[:-1]
        return Workload(hmm, np.split(observations, bounds), np.split(path, bounds))


CASES = [
    *(BenchmarkCase(count) for count in (2, 3, 4, 5, 8, 13, 32, 50, 128, 512)),
    *(BenchmarkCase(count, "sticky") for count in (2, 8, 32)),
    *(BenchmarkCase(count, "sparse") for count in (32, 128, 512)),
    *(BenchmarkCase(count, "left-to-right") for count in (2, 8, 32)),
    BenchmarkCase(8, symbol_count=10_000),
    *(BenchmarkCase(count, data_shape="1 x 100") for count in (2, 8, 32)),
    BenchmarkCase(8, data_shape="1 x 10,000"),
    BenchmarkCase(2, data_shape="1 x 100,000,000"),
    BenchmarkCase(4, data_shape="1,000,000 x 150", is_stacked=True),
    BenchmarkCase(4, data_shape="1,000,000 x 150"),
    BenchmarkCase(8, data_shape="varied, 100 to 100,000"),
    BenchmarkCase(8, data_shape="1 x 200,000", operations=("sample",)),
    BenchmarkCase(8, operations=("supervised",)),
]
