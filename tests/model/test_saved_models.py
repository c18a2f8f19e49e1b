"""Models saved by a release. All later versions must load them, so never regenerate the files."""

import json

import pytest
from support import ROOT

import seqlabel
from seqlabel.registry.manager import get_registry

MODEL_DIRECTORY = ROOT / "tests" / "format-1"
MODEL_PATHS = sorted(path for path in MODEL_DIRECTORY.iterdir() if path.suffix != ".json")
EXPECTED = {
    name: entry
    for path in MODEL_DIRECTORY.glob("*.json")
    for name, entry in json.loads(path.read_text("utf-8")).items()
}


@pytest.mark.parametrize("path", MODEL_PATHS, ids=lambda path: path.name)
def test_saved_model_reproduces_score_and_spans(path):
    hmm = seqlabel.load(path)
    expected = EXPECTED[path.stem]
    if hmm.emission.scores_positions:
        assert hmm.score(expected["input"]) == pytest.approx(expected["score"], rel=1e-6)
    spans = hmm.label(expected["input"])
    assert [[span.start, span.end, span.stranded_label] for span in spans] == expected["spans"]


def test_every_builtin_emission_has_saved_model():
    assert {
        entry.name
        for entry in get_registry().list_entries("emission")
        if entry.package == "seqlabel"
    } <= {path.stem for path in MODEL_PATHS}
