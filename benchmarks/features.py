"""Time the features that no peer has, on a small and a large input of an 8-state model.

    python benchmarks/features.py

The last column is the time as a multiple of hmmlearn's `predict_proba` on the same data.
"""

from collections import deque
from functools import partial

import networkx
import numpy as np
from cases import BenchmarkCase
from peers import Hmmlearn
from timing import print_header, print_row, time_call

import seqlabel
from seqlabel import Span


def make_feature_calls(hmm, sequence, path):
    """Return a function for each feature's name, which runs it on `sequence` and its `path`."""
    known = [Span(0, len(sequence) // 2, "1")]
    threshold = {"kind": "threshold", "threshold": 0.9}
    return {
        "forward table": lambda: hmm.forward(sequence),
        "backward table": lambda: hmm.backward(sequence),
        "Viterbi table": lambda: hmm.viterbi(sequence),
        "score of a path": lambda: hmm.score_path(sequence, path),
        "belief, and a prediction": lambda: hmm.belief(sequence).predict_observation(10),
        "a path from the posterior": lambda: hmm.sample_paths(sequence, 1, 0),
        "5 best paths": lambda: hmm.best_paths(sequence, 5),
        "posterior decoder": lambda: hmm.decode(sequence, "posterior"),
        "posterior-Viterbi": lambda: hmm.decode(sequence, "posterior-viterbi"),
        "threshold spans, with confidence": lambda: hmm.label(
            sequence, decoder=threshold, confidence=True
        ),
        "Viterbi with constraints": lambda: hmm.decode(seqlabel.Record("", sequence, known=known)),
        "supervised training": lambda: hmm.fit([sequence], [path], trainer="supervised"),
        "Baum-Welch iteration, labelled": lambda: hmm.fit([sequence], [path], max_iter=1),
        "Viterbi training iteration": lambda: hmm.fit([sequence], trainer="viterbi", max_iter=1),
        "Gibbs iteration": lambda: hmm.fit([sequence], trainer="gibbs", max_iter=1),
        "discriminative, first iteration": lambda: hmm.fit(
            [sequence], [path], trainer="discriminative", max_iter=1
        ),
        "AIC and BIC": lambda: hmm.evidence([sequence]).bic,
    }


def main():
    """Print the timing tables."""
    times = {}
    for length in 1000, 1_000_000:
        workload = BenchmarkCase(8, "sticky", data_shape=f"1 x {length}").make_workload()
        hmm, [sequence], [path] = workload
        peer_seconds, _ = time_call(Hmmlearn(*workload).posteriors, 0.2)
        for name, function in make_feature_calls(hmm, sequence, path).items():
            times.setdefault(name, []).append(time_call(function, 0.2).seconds * 1e3)
    print_header("Feature", "1,000 symbols, ms", "1,000,000 symbols, ms", "/ hmmlearn's posteriors")
    for name, (small, large) in times.items():
        print_row(name, small, large, large / 1e3 / peer_seconds)

    print_header("Feature", "Small, ms", "Large, ms", "/ networkx")
    online_calls = {
        "belief, one at a time: 100 and 10,000": lambda length: deque(
            map(hmm.belief().update, sequence[:length, None]), 0
        ),
        "1,000 particles: 100 and 10,000 symbols": lambda length: hmm.particle_filter(
            1000, 0
        ).update(sequence[:length]),
    }
    for name, function in online_calls.items():
        print_row(
            name,
            *(time_call(partial(function, length), 0.2).seconds * 1e3 for length in (100, 10_000)),
            "",
        )
    chains = [
        BenchmarkCase(state_count).make_model(np.random.default_rng(0)).markov_chain
        for state_count in (8, 512)
    ]
    print_row(
        "stationary: 8 and 512 states",
        *(time_call(chain.stationary, 0.2).seconds * 1e3 for chain in chains),
        "",
    )
    print_row(
        "10^9 steps: 8 and 512 states",
        *(time_call(partial(chain.distribution, 10**9), 0.2).seconds * 1e3 for chain in chains),
        "",
    )
    graphs = [
        np.random.default_rng(0).integers(0, link_count // 10, (link_count, 2)).tolist()
        for link_count in (1000, 1_000_000)
    ]
    small, large = (time_call(partial(seqlabel.pagerank, links), 0.2).seconds for links in graphs)
    peer_seconds, _ = time_call(
        lambda: networkx.pagerank(networkx.DiGraph(graphs[1]), tol=1e-14), 0, 1
    )
    print_row("PageRank: 1,000 and 1,000,000 links", small * 1e3, large * 1e3, large / peer_seconds)


if __name__ == "__main__":
    main()
