"""The script that seqlabel replaces: Biopython and hmmlearn, with the textbook CpG model.

hmmlearn's emissions cannot depend on the previous base, so each label has one state per base.

    python hmmlearn_islands.py MODEL.toml GENOME.fa.gz > islands.bed
"""

import gzip
import sys
import tomllib
from pathlib import Path

import numpy as np
from Bio import SeqIO
from hmmlearn.hmm import CategoricalHMM

model = tomllib.loads(Path(sys.argv[1]).read_text())
base_transitions = np.array(
    [list(model["emission"]["probabilities"][state].values()) for state in model["states"]]
)
hmm = CategoricalHMM(8, n_features=5, implementation="scaling")
hmm.startprob_ = (np.array(model["start"])[:, None] * base_transitions.mean(1)).ravel()
hmm.transmat_ = np.einsum("ij,jab->iajb", model["transitions"], base_transitions).reshape(8, 8)
# The fifth symbol, N, is equally likely in every state.
hmm.emissionprob_ = np.tile(np.hstack([np.eye(4), np.ones((4, 1))]) / 2, (2, 1))
codes = np.full(256, 4)
codes[list(b"ACGTacgt")] = [0, 1, 2, 3] * 2

with (gzip.open if sys.argv[2].endswith(".gz") else open)(sys.argv[2], "rt") as stream:
    for record in SeqIO.parse(stream, "fasta"):
        path = hmm.predict(codes[np.frombuffer(bytes(record.seq), np.uint8)][:, None])
        for start, end in np.flatnonzero(np.diff(path >= 4, prepend=0, append=0)).reshape(-1, 2):
            print(record.id, start, end, sep="\t")
