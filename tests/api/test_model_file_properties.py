"""Property tests of `load` on generated, edited and corrupted model files."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from support import ROOT, write_file
from support.fuzzing import NEUTRAL_EDITS, SEEDED, check_corruptions

import seqlabel
from seqlabel import SeqlabelError


def draw_stochastic_matrix(data, row_count, column_count):
    row = st.lists(st.integers(1, 99), min_size=column_count, max_size=column_count)
    weights = np.array([data.draw(row) for _ in range(row_count)])
    return (weights / weights.sum(1, keepdims=True)).tolist()


def test_generated_file_gives_its_parameters_before_and_after_neutral_edits(tmp_path):
    @SEEDED
    @given(st.data(), st.integers(1, 4), st.integers(2, 4))
    def check_model(data, state_count, symbol_count):
        states = [f"state{index}" for index in range(state_count)]
        [start] = draw_stochastic_matrix(data, 1, state_count)
        transitions = draw_stochastic_matrix(data, state_count, state_count)
        probabilities = draw_stochastic_matrix(data, state_count, symbol_count)
        text = (
            f"states = {states}\nstart = {start}\ntransitions = {transitions}\n"
            f"[emission]\nkind = 'discrete'\nprobabilities = {probabilities}\n"
        )
        for content in text, *(edit(text) for edit in NEUTRAL_EDITS.values()):
            hmm = seqlabel.load(write_file(tmp_path / "model.toml", content))
            assert list(hmm.states) == states
            assert_allclose(hmm.start, start)
            assert_allclose(hmm.transitions, transitions)
            assert_allclose(hmm.emission.probabilities, probabilities)

    check_model()


@pytest.mark.parametrize(
    "name", ["discrete.toml", "dna.toml", "gaussian.toml", "poisson.toml", "dna.npz"]
)
def test_corrupted_file_is_rejected_or_gives_a_valid_model(tmp_path, name):
    def is_accepted(content):
        try:
            hmm = seqlabel.load(write_file(tmp_path / name, content))
            # A truncated file can be a valid untrained model, which cannot be sampled.
            observations = hmm.sample(9, 0).observations
        except SeqlabelError:
            return False
        assert_allclose(hmm.start.sum(), 1)
        assert_allclose(hmm.transitions.sum(1), 1)
        assert np.isfinite(hmm.score(observations))
        return True

    check_corruptions((ROOT / "tests/format-1" / name).read_bytes(), is_accepted)
