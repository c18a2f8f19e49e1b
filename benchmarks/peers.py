"""An adapter for each benchmarked library, at its fastest setting and in float64.

An adapter is constructed from a `Workload`, and converts the data before timing starts. It has a
method for each operation that it supports, whose result `engine.py` compares:

    score, viterbi           the total log probability
    posteriors               the last position's posteriors, in shape (states,)
    baum_welch, supervised   the maximum-likelihood transitions, in shape (states, states)
    sample                   the number of sampled positions

If computing that result is not part of the operation, the method returns a function for it.
"""

import logging
from functools import cached_property
from itertools import groupby

import numpy as np

MAX_BATCH_SIZE = 20_000
_TABLE_COUNTS = {"score": 2, "viterbi": 3, "posteriors": 5, "baum_welch": 5}
"""The approximate number of (positions, states) arrays that a peer allocates."""


class Peer:
    """The memory estimate for a third-party library."""

    @classmethod
    def estimate_bytes(cls, operation, state_count, sequences):
        """Return the approximate peak memory of `operation`."""
        return (
            8
            * cls.count_resident_positions(sequences)
            * state_count
            * _TABLE_COUNTS.get(operation, 0)
        )

    @staticmethod
    def count_resident_positions(sequences):
        """Return the maximum number of positions processed at a time."""
        return min(sum(map(len, sequences)), max(map(len, sequences)) * MAX_BATCH_SIZE)


class Seqlabel:
    """seqlabel's single-sequence or batch API."""

    def __init__(self, hmm, sequences, paths):
        self.hmm = hmm
        self.sequences = sequences
        self.paths = paths
        self.single_sequence = sequences[0] if len(sequences) == 1 else None

    def score(self):
        if self.single_sequence is not None:
            return self.hmm.score(self.single_sequence)
        return self.hmm.score_each(self.sequences).sum()

    def viterbi(self):
        if self.single_sequence is not None:
            return self.hmm.decode(self.single_sequence).score
        return self.hmm.decode_each(self.sequences).scores.sum()

    def posteriors(self):
        if self.single_sequence is not None:
            return self.hmm.posterior(self.single_sequence)[-1].copy()
        return self.hmm.posterior_each(self.sequences)[-1][-1].copy()

    def baum_welch(self):
        return self.hmm.fit(self.sequences, max_iter=1, pseudocount=0).transitions

    def supervised(self):
        return self.hmm.fit(
            self.sequences, self.paths, trainer="supervised", pseudocount=0
        ).transitions

    def sample(self):
        return len(self.hmm.sample(len(self.single_sequence), 0).path)


class Hmmlearn(Peer):
    """hmmlearn with scaled probabilities."""

    implementation = "scaling"

    @staticmethod
    def count_resident_positions(sequences):
        return max(map(len, sequences))

    def __init__(self, hmm, sequences, paths):
        logging.getLogger("hmmlearn").setLevel(logging.ERROR)
        self.hmm = hmm
        self.lengths = [len(sequence) for sequence in sequences]
        self.observations = np.concatenate(sequences)[:, None]
        self.model = self._build_model()

    def _build_model(self):
        from hmmlearn.hmm import CategoricalHMM

        state_count, symbol_count = self.hmm.emission.probabilities.shape
        model = CategoricalHMM(
            state_count,
            n_features=symbol_count,
            n_iter=1,
            init_params="",
            implementation=self.implementation,
        )
        model.startprob_ = self.hmm.start.copy()
        model.transmat_ = self.hmm.transitions.copy()
        model.emissionprob_ = self.hmm.emission.probabilities.copy()
        return model

    def score(self):
        return self.model.score(self.observations, self.lengths)

    def viterbi(self):
        return self.model.decode(self.observations, self.lengths)[0]

    def posteriors(self):
        posteriors = self.model.predict_proba(self.observations, self.lengths)
        # Underflow can give NaN at the first positions only, so propagate it to the result.
        return posteriors[-1] + 0 * posteriors[0]

    def baum_welch(self):
        return self._build_model().fit(self.observations, self.lengths).transmat_

    def sample(self):
        return len(self.model.sample(len(self.observations), random_state=0)[1])


class HmmlearnLog(Hmmlearn):
    """hmmlearn in log space, which is slower but cannot underflow."""

    implementation = "log"


class Numpy(Peer):
    """Counting with numpy, since hmmlearn has no supervised training."""

    def __init__(self, hmm, sequences, paths):
        self.shape = hmm.emission.probabilities.shape
        self.sequences = sequences
        self.paths = paths

    def supervised(self):
        state_count, symbol_count = self.shape
        pair_indices = np.concatenate([path[:-1] * state_count + path[1:] for path in self.paths])
        transitions = np.bincount(pair_indices, minlength=state_count**2).reshape(
            state_count, state_count
        )
        np.bincount(np.concatenate(self.paths) * symbol_count + np.concatenate(self.sequences))
        return transitions / np.maximum(transitions.sum(1, keepdims=True), 1)


def stack_batches(sequences, max_size=MAX_BATCH_SIZE):
    """Yield consecutive equal-length `sequences` as arrays of at most `max_size` rows."""
    for _, group in groupby(sequences, len):
        stacked = np.array(list(group))
        yield from (stacked[start : start + max_size] for start in range(0, len(stacked), max_size))


class Dynamax(Peer):
    """dynamax, compiled by JAX and vectorized over equal-length sequences."""

    def __init__(self, hmm, sequences, paths):
        import jax

        jax.config.update("jax_enable_x64", True)
        self.jax = jax
        self.hmm = hmm
        self.batches = [jax.numpy.asarray(batch) for batch in stack_batches(sequences)]

    @cached_property
    def compiled(self):
        """The single-sequence and the batched function of each operation."""
        from dynamax.hidden_markov_model import inference

        jax = self.jax
        jnp = jax.numpy
        start = jnp.asarray(self.hmm.start)
        transitions = jnp.asarray(self.hmm.transitions)
        table = jnp.log(jnp.asarray(self.hmm.emission.probabilities.T))

        def decode_sequence(sequence):
            path = inference.hmm_posterior_mode(start, transitions, table[sequence])
            log_transitions = (
                jnp.log(start[path[0]]) + jnp.log(transitions)[path[:-1], path[1:]].sum()
            )
            return log_transitions + table[sequence, path].sum(), path

        def compute_counts(sequence):
            smoothed = inference.hmm_smoother(start, transitions, table[sequence])
            return smoothed.trans_probs, jnp.zeros_like(table).at[sequence].add(
                smoothed.smoothed_probs
            )

        functions = {
            "score": lambda sequence: (
                inference.hmm_filter(start, transitions, table[sequence]).marginal_loglik
            ),
            "viterbi": decode_sequence,
            "posteriors": lambda sequence: (
                inference.hmm_smoother(start, transitions, table[sequence]).smoothed_probs
            ),
            "counts": compute_counts,
        }
        return {
            name: (jax.jit(function), jax.jit(jax.vmap(function)))
            for name, function in functions.items()
        }

    def _run_compiled(self, name):
        single, batched = self.compiled[name]
        return self.jax.block_until_ready(
            [single(batch[0]) if len(batch) == 1 else batched(batch) for batch in self.batches]
        )

    def score(self):
        return sum(np.asarray(scores).sum() for scores in self._run_compiled("score"))

    def viterbi(self):
        return sum(np.asarray(scores).sum() for scores, _ in self._run_compiled("viterbi"))

    def posteriors(self):
        return (
            np.asarray(self._run_compiled("posteriors")[-1])
            .reshape(-1, len(self.hmm.start))[-1]
            .copy()
        )

    def baum_welch(self):
        shape = -1, *self.hmm.transitions.shape
        transitions = sum(
            np.asarray(counts).reshape(shape).sum(0) for counts, _ in self._run_compiled("counts")
        )
        return transitions / transitions.sum(1, keepdims=True)


class Pomegranate(Peer):
    """pomegranate's dense HMM, batched over equal-length sequences."""

    @classmethod
    def estimate_bytes(cls, operation, state_count, sequences):
        """Return the approximate peak memory of `operation`, with its pairwise posteriors."""
        stores_pairs = operation in ("posteriors", "baum_welch")
        return super().estimate_bytes(operation, state_count, sequences) * (
            state_count if stores_pairs else 1
        )

    def __init__(self, hmm, sequences, paths):
        import torch

        torch.set_default_dtype(torch.float64)
        self.torch = torch
        self.hmm = hmm
        self.batches = [torch.tensor(batch[..., None]).long() for batch in stack_batches(sequences)]
        self.model = self._build_model()

    def _build_model(self):
        from pomegranate.distributions import Categorical
        from pomegranate.hmm import DenseHMM

        hmm = self.hmm
        tensor = self.torch.tensor
        emissions = [Categorical(tensor(row[None])) for row in hmm.emission.probabilities]
        model = DenseHMM(emissions, tensor(hmm.transitions), tensor(hmm.start), check_data=False)
        model.ends = self.torch.nn.Parameter(tensor(hmm.start) * 0, requires_grad=False)  # log 1
        return model

    def score(self):
        return sum(float(self.model.log_probability(batch).sum()) for batch in self.batches)

    def viterbi(self):
        paths = [self.model.viterbi(batch).numpy() for batch in self.batches]
        return lambda: sum(map(self._score_paths, self.batches, paths))

    def _score_paths(self, batch, paths):
        hmm = self.hmm
        observations = batch.numpy()[..., 0]
        transitions = hmm.transitions[paths[:, :-1], paths[:, 1:]]
        terms = hmm.start[paths[:, 0]], transitions, hmm.emission.probabilities[paths, observations]
        return sum(np.log(term).sum() for term in terms)

    def posteriors(self):
        return (
            [self.model.predict_proba(batch) for batch in self.batches][-1][-1, -1].numpy().copy()
        )

    def baum_welch(self):
        model = self._build_model()
        for batch in self.batches:
            model.summarize(batch)
        model.from_summaries()
        transitions = model.edges.exp().numpy()
        return transitions / transitions.sum(1, keepdims=True)
