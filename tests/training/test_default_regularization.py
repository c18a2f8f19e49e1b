"""Default training gives a model that generalizes to held-out data."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from support import HUMAN, ROOT

import seqlabel
from seqlabel import DNA, HMM, Discrete, Gaussian, Poisson, Record, SeqlabelError

TRANSITIONS = [[0.995, 0.005], [0.03, 0.97]]
STATIONARY = [6 / 7, 1 / 7]
BASES = np.array([[0.38, 0.12, 0.12, 0.38], [0.1, 0.4, 0.4, 0.1]])
EMISSIONS = {
    "discrete": (Discrete([[0.7, 0.2, 0.1], [0.1, 0.3, 0.6]]), Discrete(symbols=3)),
    "dna": (DNA(BASES[:, None].repeat(4, 1), 1), DNA(order=1)),
    "gaussian": (Gaussian([0, 2], [1, 1]), Gaussian()),
    "poisson": (Poisson([2, 6]), Poisson()),
}
UNSUPERVISED_TRAINERS = ["baum-welch", "viterbi", "gibbs"]
TRAINER_CASES = [(name, False) for name in UNSUPERVISED_TRAINERS] + [
    (name, True) for name in [*UNSUPERVISED_TRAINERS, "supervised", "discriminative"]
]
SEEDS = st.integers(0, 2**32 - 1)


def make_seeded_settings(example_count):
    return settings(
        max_examples=example_count, derandomize=True, deadline=None, phases=[Phase.generate]
    )


def measure_accuracy(hmm, sequences, paths, allow_swap=True):
    """Return the accuracy overall and at the first position."""
    is_correct = np.array([best.path for best in hmm.decode_each(sequences)]) == paths
    if allow_swap and is_correct.mean() < 0.5:
        is_correct = ~is_correct
    return is_correct.mean(), is_correct[:, 0].mean()


@pytest.mark.parametrize(("trainer", "is_labelled"), TRAINER_CASES)
@pytest.mark.parametrize("emission", EMISSIONS)
@make_seeded_settings(3)
@given(seed=SEEDS)
def test_one_sequence_gives_held_out_accuracy(emission, trainer, is_labelled, seed):
    true_emission, untrained_emission = EMISSIONS[emission]
    true_model = HMM(STATIONARY, TRANSITIONS, true_emission)
    untrained = HMM(None, None, untrained_emission, states=2)
    options = {"trainer": trainer}
    if emission == "gaussian" and trainer in ("gibbs", "discriminative"):
        untrained = untrained.replace(emission=true_emission)
        options["frozen"] = ["emission"]
    random = np.random.default_rng(seed)
    sequence, path = true_model.replace(start=[0, 1]).sample(
        6000, random
    )  # begins in the rare state
    trained = untrained.fit([sequence], [path] if is_labelled else None, **options)
    sequences, paths = zip(*(true_model.sample(60, random) for _ in range(300)), strict=True)
    accuracy, first_accuracy = measure_accuracy(
        trained, sequences, paths, allow_swap=not is_labelled
    )
    true_accuracy, true_first_accuracy = measure_accuracy(true_model, sequences, paths)
    assert accuracy > true_accuracy - 0.03
    assert first_accuracy > true_first_accuracy - 0.04


@pytest.mark.parametrize("flags", ["", "--pseudocount 1", "--trainer supervised --both-strands"])
def test_start_probabilities_are_not_biased_toward_islands(cli, human, flags):
    Path("untrained.toml").write_text(
        'states = ["other", "island"]\nbackground = ["other"]\nemission = { kind = "dna", order = 2 }'
    )
    inputs = HUMAN, "--labels", ROOT / "examples" / "human.islands.bed"
    cli("train -m untrained.toml -o trained.toml", *inputs, flags)
    contigs = [human[start : start + 500] for start in range(0, 209_000, 500)]
    paths = seqlabel.load("trained.toml").decode_each(contigs).joined.reshape(-1, 500)
    assert paths[:, 0].mean() == pytest.approx(paths.mean(), rel=0.25)


def test_many_sequences_determine_the_start():
    true_model = HMM([0.05, 0.95], TRANSITIONS, EMISSIONS["discrete"][0])
    sequences, paths = zip(*(true_model.sample(300, seed) for seed in range(100)), strict=True)
    trained = true_model.replace(start=None).fit(sequences, paths, trainer="supervised")
    first_states = np.bincount([path[0] for path in paths])
    assert_allclose(trained.start, (first_states + 1) / 102)


@pytest.mark.parametrize("trainer", ["baum-welch", "viterbi"])
@pytest.mark.parametrize(
    ("emission", "seen", "unseen"),
    [
        (DNA(order=2), "ACTTACAT" * 20, "ACG"),
        (Discrete(symbols="abc"), "abba" * 40, "c"),
        (Poisson(), [0] * 160, [1]),
    ],
)
def test_unseen_observation_has_bounded_penalty(trainer, emission, seen, unseen):
    assert HMM(None, None, emission, states=2).fit([seen], trainer=trainer).score(unseen) > -12


def make_outlier_inserter(count, value):
    def insert_outliers(sequence, random):
        sequence = sequence.copy()
        sequence[random.choice(len(sequence), count, replace=False)] = value
        return sequence

    return insert_outliers


def make_column_appender(draw_values):
    return lambda sequence, random: np.column_stack([sequence, draw_values(random, len(sequence))])


CONTAMINATIONS = {
    "sentinel": make_outlier_inserter(1, -9999),
    "several sentinels": make_outlier_inserter(10, -9999),
    "moderate outlier": make_outlier_inserter(2, 60),
    "float32 maximum": make_outlier_inserter(1, 3.4e38),
    "count column": make_column_appender(lambda random, size: random.poisson(0.3, size)),
    "binary column": make_column_appender(lambda random, size: random.integers(0, 2, size)),
    "rare flag column": make_column_appender(lambda random, size: random.random(size) < 0.02),
    "log count column": make_column_appender(
        lambda random, size: np.log1p(random.poisson(1, size))
    ),
    "zero-inflated column": make_column_appender(
        lambda random, size: random.exponential(1, size) * (random.random(size) < 0.3)
    ),
    "constant column": make_column_appender(lambda random, size: np.full(size, 7.0)),
}
TWO_GAUSSIAN_MODEL = HMM(None, [[0.98, 0.02], [0.02, 0.98]], Gaussian([0, 3], [1, 1]))


@pytest.mark.parametrize(
    ("trainer", "covariance"),
    [
        ("baum-welch", "diagonal"),
        ("baum-welch", "full"),
        ("viterbi", "diagonal"),
        ("supervised", "diagonal"),
    ],
)
@pytest.mark.parametrize("contamination", CONTAMINATIONS)
@make_seeded_settings(2)
@given(seed=SEEDS, scale=st.sampled_from([1, 1e-30, 1e25]))
def test_no_gaussian_state_collapses(contamination, trainer, covariance, seed, scale):
    random = np.random.default_rng(seed)
    sequence, path = TWO_GAUSSIAN_MODEL.sample(3000, random)
    held_out, held_out_path = TWO_GAUSSIAN_MODEL.sample(3000, random)
    sequence = scale * CONTAMINATIONS[contamination](sequence, random)
    held_out = scale * CONTAMINATIONS[contamination](held_out, random)
    untrained = HMM(None, None, Gaussian(covariance=covariance), states=2)
    trained = untrained.fit(
        [sequence], [path] if trainer == "supervised" else None, trainer=trainer
    )
    assert measure_accuracy(trained, [held_out], [held_out_path])[0] > 0.98
    assert (np.diff(trained.training.objectives) > -1e-6).all()


@pytest.mark.parametrize(("emission", "outlier"), [("gaussian", -9999), ("poisson", 10**6)])
def test_outlier_does_not_change_trained_parameters(emission, outlier):
    true_model = HMM(STATIONARY, TRANSITIONS, EMISSIONS[emission][0])
    sequence = true_model.sample(5000, 0).observations
    expected = true_model.fit([sequence]).emission.parameters
    sequence[1234] = outlier
    for name, array in true_model.fit([sequence]).emission.parameters.items():
        assert_allclose(array, expected[name], atol=0.01)


@pytest.mark.parametrize("trainer", ["baum-welch", "supervised"])
@pytest.mark.parametrize("emission", [Gaussian([0, 200], [1, 25]), Poisson([3, 300])])
def test_rare_extreme_state_is_not_discounted(trainer, emission):
    sequence, path = HMM([1, 0], [[0.99, 0.01], [0.99, 0.01]], emission).sample(4000, 0)
    untrained = HMM(None, None, type(emission)(), states=2)
    trained = untrained.fit(
        [sequence], [path] if trainer == "supervised" else None, trainer=trainer
    )
    assert measure_accuracy(trained, [sequence], [path])[0] == 1


@pytest.mark.parametrize("contamination", ["sentinel", "count column"])
def test_results_do_not_depend_on_units(contamination):
    sequence = TWO_GAUSSIAN_MODEL.sample(2000, 0).observations
    sequence = CONTAMINATIONS[contamination](sequence, np.random.default_rng(0)).reshape(2000, -1)
    untrained = HMM(None, None, Gaussian(), states=2)
    expected = untrained.fit([sequence])
    for scale, offset in (1e-100, 0), (3e100, 0), ([0.3, 700][: sequence.shape[1]], 273.15):
        trained = untrained.fit([sequence * scale + offset])
        assert_array_equal(
            trained.decode(sequence * scale + offset).path, expected.decode(sequence).path
        )
        assert_allclose(
            trained.emission.covariances / np.square(scale), expected.emission.covariances, 1e-5
        )


@pytest.mark.parametrize("scale", [1e160, 1e-170])
@pytest.mark.parametrize("options", [{}, {"pseudocount": 0}])
def test_unrepresentable_variance_is_rejected(scale, options):
    sequence = TWO_GAUSSIAN_MODEL.sample(500, 0).observations * scale
    with pytest.raises(SeqlabelError, match="rescale"):
        HMM(None, None, Gaussian(), states=2).fit([sequence], **options)


def sample_words(random, count):
    """Return words that need no context to segment."""
    vocabulary = ["天地", "玄黄", "宇宙洪", "荒", "日", "月盈"]
    return [vocabulary[index] for index in random.integers(0, len(vocabulary), count)]


@pytest.mark.parametrize("model", ["bmes", "bmes-plain"])
@make_seeded_settings(2)
@given(seed=SEEDS)
def test_one_sentence_trains_a_segmenter(model, seed):
    random = np.random.default_rng(seed)
    words = sample_words(random, 400)
    states = "".join("S" if len(word) == 1 else "B" + "M" * (len(word) - 2) + "E" for word in words)
    segmenter = seqlabel.Segmenter(
        seqlabel.load(model).fit([Record("", "".join(words), path=states)])
    )
    for _ in range(40):
        expected = sample_words(random, 8)
        assert segmenter.cut("".join(expected)) == expected


@make_seeded_settings(3)
@given(seed=SEEDS)
def test_one_sentence_trains_a_tagger(seed):
    random = np.random.default_rng(seed)
    emission = Discrete([[0.7, 0.2, 0.1], [0.1, 0.3, 0.6]], ["red", "green", "blue"])
    true_model = HMM([0.7, 0.3], [[0.88, 0.12], [0.28, 0.72]], emission, states=["X", "Y"])
    tokens, path = true_model.replace(start=[0, 1]).sample(3000, random)
    trained = seqlabel.load("tagger").fit(
        [Record("", tokens, path=["XY"[state] for state in path])]
    )
    sequences, paths = zip(*(true_model.sample(20, random) for _ in range(400)), strict=True)
    accuracy, first_accuracy = measure_accuracy(trained, sequences, paths, allow_swap=False)
    true_accuracy, true_first_accuracy = measure_accuracy(true_model, sequences, paths)
    assert accuracy > true_accuracy - 0.05
    assert first_accuracy > true_first_accuracy - 0.06
