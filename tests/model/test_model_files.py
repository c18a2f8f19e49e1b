"""Saving, loading and validating model files."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_equal
from support import ROOT, write_file
from support.reference import make_random_model

import seqlabel
from seqlabel import DNA, HMM, Discrete, SeqlabelError
from seqlabel.model.serialization import describe_model

THREE_STATE_TOML = (ROOT / "configs" / "three-states.model.toml").read_text()


def generate_models():
    random = np.random.default_rng(0)
    yield make_random_model(random, 40, zeros=0.95, end=True)
    yield HMM(
        [1, 0],
        np.eye(2),
        Discrete([[0.1, 0.2, 0.7, 0], [0, 0, 1e-310, 1]], ["10", ".", '"', "字"]),
        states=["a.b", "[\\"],
    )
    yield HMM(None, None, DNA(order=2), states=3)
    yield HMM(None, None, Discrete(symbols=[1, 2, 6]), states=2).fit(
        [[1, 6, 6, 2]], trainer="gibbs", max_iter=4
    )
    yield seqlabel.load("cpg-durbin").replace(
        decoder={"kind": "threshold", "threshold": 0.7}, spans={"min_length": 5}
    )


@pytest.mark.parametrize("suffix", [".toml", ".npz", ".toml.gz"])
def test_models_round_trip_exactly(suffix, tmp_path):
    for hmm in generate_models():
        hmm.save(tmp_path / f"model{suffix}")
        assert_equal(
            describe_model(seqlabel.load(tmp_path / f"model{suffix}")), describe_model(hmm)
        )


def test_models_can_be_pickled():
    for hmm in generate_models():
        assert_equal(describe_model(pickle.loads(pickle.dumps(hmm))), describe_model(hmm))


def test_probabilities_can_be_keyed_by_name(tmp_path):
    text = """
        states = ["a", "b"]
        start = { b = 1 }
        transitions = { b = { a = 0.25, b = 0.75 }, a = { a = 1 } }
        emission = { kind = "discrete", symbols = "xy", probabilities = { b = { y = 1 }, a = [0.5, 0.5] } }
    """
    hmm = seqlabel.load(write_file(tmp_path / "m.toml", "\ufeff" + text.replace("\n", "\r\n")))
    assert hmm.start.tolist() == [0, 1]
    assert hmm.transitions.tolist() == [[1, 0], [0.25, 0.75]]
    assert hmm.emission.probabilities.tolist() == [[0.5, 0.5], [0, 1]]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[0.3, 0.5, 0.2]", "[0.3, 0.5, 0.1]", r"transitions: row 2 \(state 'b'\) sums to 0.9,"),
        ("[0.4, 0.6]", "[1.4, -0.4]", "probabilities: row 2: 1.4 is not a probability"),
        ("[0.4, 0.6]", "[nan, 1]", "nan is not a probability"),
        ("[0.4, 0.6]", "[1]", "rows of equal length"),
        ("[0.4, 0.6], ", "", "has 2 rows for 3 states"),
        ("[0.2, 0.4, 0.4]", "{ d = 1 }", "start: unknown state 'd'"),
        ("transitions", "transition", "did you mean 'transitions'"),
        ("symbols", "symbol", "did you mean 'symbols'"),
        ('"discrete"', '"discreet"', "did you mean 'discrete'"),
        ('"c"]', '"a"]', "'a' occurs twice"),
        ("format = 1", "format = 2", "format is 2"),
        ("probabilities =", "probabilities = 3 #", "probabilities: expected a list of numbers"),
        ("[0.4, 0.6]", "[.4, .6]", "not valid TOML.* line 10"),
        ("[0.2, 0.4, 0.4]", '"0.2 0.4 0.4"', "start: expected a list of numbers"),
        pytest.param(
            "format = 1", "format = " + "1" * 5000, "not valid TOML", id="oversized integer"
        ),
        ("format = 1", "format 1", "line 2"),
        ("format = 1", "background = ['z']", "unknown label 'z'"),
        ('["a", "b", "c"]', "1000000", "1 to 10,000 states"),
    ],
)
def test_errors_name_file_and_key(old, new, message, tmp_path):
    with pytest.raises(SeqlabelError, match=rf"^\S*bad\.toml: .*{message}"):
        seqlabel.load(write_file(tmp_path / "bad.toml", THREE_STATE_TOML.replace(old, new)))


@pytest.mark.parametrize(
    ("limit", "name"),
    [("io.toml.MAX_TOML_BYTES", "m.toml.gz"), ("model.serialization.MAX_ARRAY_BYTES", "m.npz")],
)
def test_size_limits_apply_to_decompressed_bytes(limit, name, three, tmp_path, monkeypatch):
    three.replace(description="x" * 20_000).save(tmp_path / name)
    monkeypatch.setattr(f"seqlabel.{limit}", 10_000)
    with pytest.raises(SeqlabelError, match=r"the limit of .* [MG]B"):
        seqlabel.load(tmp_path / name)


def test_npz_with_pickled_objects_is_rejected(tmp_path):
    np.savez(tmp_path / "m.npz", description=np.array([print], object))
    with pytest.raises(SeqlabelError, match="not a model file"):
        seqlabel.load(tmp_path / "m.npz")
