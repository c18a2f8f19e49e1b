"""Sizes that would exhaust memory are rejected."""

import pytest

import seqlabel
from seqlabel import SeqlabelError


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: seqlabel.HMM(None, None, seqlabel.DNA(), states=10**9), "10,000 states"),
        (lambda: seqlabel.DNA(order=30), "0 to 8"),
        (lambda: seqlabel.Discrete(symbols=10**12), "16,777,216"),
        (lambda: seqlabel.load("cpg-durbin").sample(10**12), "2,147,483,648"),
        (lambda: seqlabel.load("cpg-durbin").best_paths("ACGT", 10**9), "268,435,456"),
    ],
)
def test_error_names_the_limit(call, message):
    with pytest.raises(SeqlabelError, match=message):
        call()
