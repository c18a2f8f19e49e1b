"""Functions for child processes. A spawned process cannot import a test module."""

import seqlabel


def label_in_parallel(sequence):
    """Return the CpG islands of `sequence`, decoded in several blocks on two threads."""
    with seqlabel.settings(block=20_000, threads=2):
        return seqlabel.load("cpg-durbin").label(sequence)
