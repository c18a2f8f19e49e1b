"""Encoding of symbols by the discrete emission."""

import numpy as np
import pytest

from seqlabel import HMM, Discrete, SeqlabelError


@pytest.mark.parametrize(
    "sequence", [[0, 2], [0, -1], [0, 2**32], [0, 0.5], [0, np.nan], ["eat", "wach"]]
)
def test_symbol_outside_alphabet_is_rejected(three, sequence):
    with pytest.raises(SeqlabelError, match="position 2"):
        three.score(sequence)


def test_all_sequence_types_have_equal_scores(three):
    sequence = np.array([0, 1, 1, 0])
    forms = (
        sequence.tolist(),
        sequence[:, None],
        sequence.astype(">i2"),
        sequence.astype(float),
        sequence > 0,
        np.repeat(sequence, 2)[::2],
    )
    for form in *forms, "eat watch WATCH Eat", np.array(["eat", "watch"])[sequence]:
        assert three.score(form) == three.score(sequence)


def test_integers_are_rejected_for_digit_string_symbols():
    die = HMM([1], [[1]], Discrete([[0.5, 0.3, 0.2]], "123"))
    assert die.score("12") == pytest.approx(np.log(0.15))
    with pytest.raises(SeqlabelError, match="index or its name"):
        die.score([1, 2])
