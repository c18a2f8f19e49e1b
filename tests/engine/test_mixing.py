"""The mixing test agrees with its definition by matrix powers."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seqlabel.engine.mixing import is_mixing


def is_mixing_by_powers(adjacency):
    """Return whether all rows are equal in a Boolean power beyond Wielandt's bound."""
    power = adjacency.astype(np.float32)
    for _ in range(2 * len(adjacency).bit_length()):
        power = np.sign(power @ power)
    return bool((power == power[0]).all())


@st.composite
def draw_adjacency(draw):
    state_count = draw(st.integers(1, 7))
    states = st.integers(0, state_count - 1)
    adjacency = np.zeros((state_count, state_count), bool)
    if draw(st.booleans()):  # give every state a successor, as in a stochastic matrix
        for source in range(state_count):
            adjacency[source, draw(states)] = True
    for source, target in draw(st.lists(st.tuples(states, states), max_size=2 * state_count)):
        adjacency[source, target] = True
    if draw(st.booleans()):  # without self-loops, scipy decides
        np.fill_diagonal(adjacency, False)
    return adjacency


@settings(derandomize=True, deadline=None, max_examples=600)
@given(draw_adjacency())
def test_matches_matrix_powers(adjacency):
    assert is_mixing(adjacency) == is_mixing_by_powers(adjacency)


@pytest.mark.parametrize(
    ("chord_target", "expected"), [(1, False), (0, True), (2, True), (3, False), (351, False)]
)
def test_large_cycle_with_chord(chord_target, expected):
    adjacency = np.roll(np.eye(700, dtype=bool), 1, axis=1)
    adjacency[0, chord_target] = True
    assert is_mixing(adjacency) == expected


def test_large_left_to_right_model():
    assert not is_mixing(np.eye(700, dtype=bool) | np.eye(700, k=1, dtype=bool))


def test_bundled_models_do_not_import_scipy_sparse():
    script = (
        "import sys, seqlabel\n"
        "for name in 'cpg', 'cpg-durbin', 'zh-words', 'bmes', 'tagger':\n"
        "    assert seqlabel.load(name).chain.sparsity.is_mixing, name\n"
        "assert 'scipy.sparse' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
