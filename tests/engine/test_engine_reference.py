"""Enumeration verifies the reference implementation, and the reference verifies the engine."""

import numpy as np
import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp
from support.reference import (
    Reference,
    enumerate_paths,
    get_log_parameters,
    make_random_model,
    score_path,
)

import seqlabel

SEEDS = st.integers(0, 2**32 - 1)
STATE_COUNTS = [1, 2, 3, 4, 5, 6, 7, 8, 9, 17]
BATCH_LENGTHS = {
    "one long": [4000],
    "around alignments": [1, 2, 15, 16, 17, 255, 256, 257, 2048],
    "many short": np.random.default_rng(0).integers(1, 90, 50).tolist(),
}
NON_CONVERGING_TRANSITIONS = {
    "left-to-right": 0.999 * np.eye(4) + 0.001 * np.eye(4)[[1, 2, 3, 3]],
    "periodic": np.eye(4)[[1, 2, 3, 0]],
    "identity": np.eye(4),
    "slowly mixing": np.eye(4) + 1e-12 * (1 - 4 * np.eye(4)),
    "underflowing": np.eye(4) + 1e-200,
}


def sample_or_reject(hmm, length, random):
    """Sample observations, rejecting the example if the model cannot end at `length`."""
    try:
        return hmm.sample(length, random).observations
    except seqlabel.SeqlabelError as error:
        if "may end" in str(error):
            reject()
        raise


def assert_matches_reference(hmm, sequences, block_size=512):
    """Compare every engine result with the reference. Small blocks force block boundaries."""
    parameters = [get_log_parameters(hmm, x) for x in sequences]
    references = [Reference(*log_parameters) for log_parameters in parameters]
    with seqlabel.settings(block=block_size):
        scores = hmm.score_each(sequences)
        decoded = hmm.decode_each(sequences)
        posteriors = hmm.posterior_each(sequences)
        counts = hmm.trellis(hmm.encode_batch(sequences)).counts()
    assert_allclose(scores, [r.score for r in references], rtol=1e-11, atol=1e-11)
    assert_allclose([d.score for d in decoded], [r.best for r in references], rtol=1e-9, atol=1e-8)
    for log_parameters, best in zip(parameters, decoded, strict=True):
        assert_allclose(best.score, score_path(best.path, *log_parameters), rtol=1e-12, atol=1e-12)
    expected_posteriors = np.concatenate([r.posterior for r in references])
    assert_allclose(np.concatenate(posteriors), expected_posteriors, atol=2e-7)
    one_hot = np.eye(hmm.emission.probabilities.shape[1])[np.concatenate(sequences)]
    tolerances = {"rtol": 1e-6, "atol": 1e-7}
    assert_allclose(counts.emission, expected_posteriors.T @ one_hot, **tolerances)
    assert_allclose(counts.transitions, sum(r.transitions for r in references), **tolerances)
    assert_allclose(counts.start, sum(r.posterior[0] for r in references), **tolerances)
    assert_allclose(counts.score, scores.sum())


@settings(derandomize=True, deadline=None, max_examples=12)
@given(seed=SEEDS, has_end=st.booleans())
def test_reference_matches_enumeration(seed, has_end):
    random = np.random.default_rng(seed)
    hmm = make_random_model(random, 3, end=has_end)
    parameters = get_log_parameters(hmm, sample_or_reject(hmm, 6, random))
    paths = enumerate_paths(*parameters)
    reference = Reference(*parameters)
    total_score = logsumexp([scored.score for scored in paths])
    posterior = np.zeros((6, 3))
    transitions = np.zeros((3, 3))
    for path, score in paths:
        posterior[range(6), path] += np.exp(score - total_score)
        np.add.at(transitions, (path[:-1], path[1:]), np.exp(score - total_score))
    assert_allclose([reference.score, reference.best], [total_score, paths[0].score])
    assert_allclose(reference.posterior, posterior, atol=1e-12)
    assert_allclose(reference.transitions, transitions, atol=1e-12)


@pytest.mark.parametrize("batch_name", BATCH_LENGTHS)
@settings(derandomize=True, deadline=None, max_examples=16)
@given(
    seed=SEEDS,
    state_count=st.sampled_from(STATE_COUNTS),
    zero_fraction=st.sampled_from([0, 0.3, 0.8]),
    self_transition=st.sampled_from([0, 0.9, 0.999]),
    has_end=st.booleans(),
    block_size=st.sampled_from([512, 1500, 10**6]),
)
def test_random_models_and_batches(
    batch_name, seed, state_count, zero_fraction, self_transition, has_end, block_size
):
    random = np.random.default_rng(seed)
    hmm = make_random_model(
        random, state_count, zeros=zero_fraction, stay=self_transition, end=has_end
    )
    min_length = state_count + 1 if has_end else 1
    lengths = [max(length, min_length) for length in BATCH_LENGTHS[batch_name]]
    sequences = [sample_or_reject(hmm, length, random) for length in lengths]
    assert_matches_reference(hmm, sequences, block_size)


@pytest.mark.parametrize("state_count", STATE_COUNTS)
def test_every_group_size(state_count):
    random = np.random.default_rng(state_count)
    hmm = make_random_model(random, state_count, stay=0.5, end=state_count % 2)
    sequences = [hmm.sample(length, random).observations for length in (1500, 20, 257)]
    assert_matches_reference(hmm, sequences)


@pytest.mark.parametrize("length", [1, 15, 16, 17, 255, 256, 257, 767, 768, 1023, 1024, 1025, 1536])
def test_lengths_around_every_boundary(length):
    hmm = make_random_model(np.random.default_rng(length), 3, zeros=0)
    assert_matches_reference(hmm, [hmm.sample(length, 0).observations])


@pytest.mark.parametrize(("state_count", "zero_fraction"), [(70, 0), (300, 0.99), (1100, 0.999)])
def test_many_states(state_count, zero_fraction):
    hmm = make_random_model(np.random.default_rng(0), state_count, zeros=zero_fraction, stay=0.2)
    assert_matches_reference(hmm, [hmm.sample(90_000 // state_count, 0).observations])


@pytest.mark.parametrize("name", NON_CONVERGING_TRANSITIONS)
@pytest.mark.parametrize("contrast", [1.02, 1e3])
def test_models_without_rank_convergence(name, contrast):
    emission = seqlabel.Discrete(np.where(np.eye(4), contrast, 1) / (contrast + 3))
    hmm = seqlabel.HMM([0.4, 0.3, 0.2, 0.1], NON_CONVERGING_TRANSITIONS[name], emission)
    assert_matches_reference(hmm, [np.repeat([3, 1, 0, 2, 0], [700, 900, 1500, 300, 2600])])


def test_boundary_in_uninformative_interval_is_recomputed():
    emission = seqlabel.Discrete([[0.45, 0.05, 0.5], [0.05, 0.45, 0.5]])
    hmm = seqlabel.HMM([0.5, 0.5], [[0.9999, 0.0001], [0.0003, 0.9997]], emission)
    for uninformative_length in 300, 700, 1100, 4000:
        for start in range(2000, 4000, 650):
            x = np.repeat([1, 2, 1, 0], [start, uninformative_length, 20, 2000])
            assert_matches_reference(hmm, [x], block_size=4096)


def test_state_recovers_from_underflow():
    hmm = seqlabel.HMM([0.5, 0.5], np.eye(2), seqlabel.Discrete([[0.9, 0.1], [0.1, 0.9]]))
    x = np.repeat([0, 1], [1000, 2000])
    assert hmm.score(x) == pytest.approx(-2514.0, abs=0.05)
    assert hmm.belief(x[:1000]).update(x[1000:]).probabilities == pytest.approx([0, 1])
    assert_matches_reference(hmm, [x])


def test_probabilities_below_the_floor():
    emission = seqlabel.Discrete([[1, 1e-300, 0], [1e-250, 0.5, 0.5]])
    hmm = seqlabel.HMM([1, 1e-280], [[1, 1e-290], [0.5, 0.5]], emission)
    sequences = [[1], [2], [1, 1, 0], [0] * 15 + [1, 2], [0, 2] * 600]
    assert_matches_reference(hmm, [np.array(x) for x in sequences])


@pytest.mark.parametrize("block_size", [512, 10**6])
@pytest.mark.parametrize("length", [1, 16, 37, 2100])
def test_dynamic_programming_tables(length, block_size):
    hmm = make_random_model(np.random.default_rng(length), 5, symbols=300, end=length > 1)
    x = hmm.sample(length, 0).observations
    reference = Reference(*get_log_parameters(hmm, x))
    with seqlabel.settings(block=block_size):
        for name in "forward", "backward", "viterbi":
            assert_allclose(getattr(hmm, name)(x), getattr(reference, name), rtol=1e-11, atol=1e-11)
    assert_matches_reference(hmm, [x], block_size)


@pytest.mark.parametrize("self_transition", [0, 0.9999])
def test_results_do_not_depend_on_thread_count(self_transition):
    hmm = make_random_model(np.random.default_rng(0), 5, zeros=0, stay=self_transition)
    x = np.random.default_rng(1).integers(0, 4, 100_000)
    results = []
    for thread_count in 1, 2, 7:
        with seqlabel.settings(threads=thread_count, block=4096):
            fitted = hmm.fit([x], max_iter=1)
            results.append([hmm.score(x), *hmm.decode(x), hmm.posterior(x), fitted.transitions])
    for expected, *others in zip(*results, strict=True):
        for actual in others:
            assert_array_equal(actual, expected)


def test_tie_breaking_does_not_depend_on_block_size():
    hmm = seqlabel.HMM(None, [[0.6, 0.4], [0.4, 0.6]], seqlabel.Discrete([[0.6, 0.4], [0.4, 0.6]]))
    x = np.random.default_rng(0).integers(0, 2, 30_000)
    expected = hmm.decode(x).path
    for block_size in 512, 3000:
        with seqlabel.settings(block=block_size):
            assert_array_equal(hmm.decode(x).path, expected)


def test_tie_breaking_does_not_depend_on_semiring():
    transitions = [[0.9, 0.1, 0, 0], [0.1, 0.9, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]
    emissions = [[0.8, 0.2, 0, 0], [0.2, 0.8, 0, 0], [0, 0, 0.5, 0.5], [0, 0, 1e-300, 1]]
    hmm = seqlabel.HMM([0.4, 0.4, 0.1, 0.1], transitions, seqlabel.Discrete(emissions))
    underflowing = [2] * 30  # moves its batch from TAGGED to ROUNDED
    for x in [1, 0, 0, 1], [0, 1, 1, 0]:
        assert hmm.decode_each([x, underflowing])[0].path.tolist() == [0] * 4
        assert hmm.decode(x).path.tolist() == [0] * 4


def test_empty_sequences(three):
    sequences = [np.array(x, int) for x in ([], [0, 1], [], [], [1], [])]
    assert_allclose(three.score_each(sequences), [three.score(x) for x in sequences])
    assert [len(best.path) for best in three.decode_each(sequences)] == [0, 2, 0, 0, 1, 0]
    assert three.score([]) == three.decode([]).score == 0
    assert three.posterior([]).shape == three.forward([]).shape == (0, 3)
    assert three.label([]) == []


@pytest.mark.parametrize("position", [0, 5, 4000, 8999])
def test_error_names_position_of_impossible_symbol(position):
    hmm = seqlabel.HMM([1, 0], np.eye(2), seqlabel.Discrete([[1, 0], [0.5, 0.5]]))
    x = np.zeros(9000, int)
    x[position] = 1
    expected = f"sequence 2, position {position + 1}:"
    with seqlabel.settings(block=1024):
        assert hmm.score(x) == -np.inf
        for method in hmm.decode_each, hmm.posterior_each, hmm.fit:
            with pytest.raises(seqlabel.SeqlabelError, match=expected):
                method([x * 0, x])


def test_error_for_sequence_that_cannot_end():
    hmm = seqlabel.HMM([1, 0], [[0, 1], [1, 0]], seqlabel.Discrete([[1], [1]]), end=[0, 1])
    assert hmm.score([0, 0]) == 0
    with pytest.raises(seqlabel.SeqlabelError, match=r"position 3: .* may end"):
        hmm.decode([0, 0, 0])
