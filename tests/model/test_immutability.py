"""Models are immutable."""

from dataclasses import dataclass

import numpy as np
import pytest
from support import ROOT
from support.example_models import COIN_MODEL, COIN_TRANSITIONS

import seqlabel
from seqlabel import DNA, HMM, Discrete, SeqlabelError

SAVED_MODELS = sorted((ROOT / "tests" / "format-1").glob("*.npz"))


@pytest.mark.parametrize("name", ["transitions", "transmat_", "emission", "states", "decoder"])
def test_assignment_error_suggests_replace(name):
    hmm = COIN_MODEL.replace()
    with pytest.raises(SeqlabelError, match=r"replace\("):
        setattr(hmm, name, np.eye(2))
    with pytest.raises(AttributeError, match=r"replace\("):
        delattr(hmm, name)


def test_every_saved_array_is_read_only():
    arrays = [
        value
        for hmm in map(seqlabel.load, SAVED_MODELS)
        for name, value in [*vars(hmm).items(), *vars(hmm.emission).items()]
        if isinstance(value, np.ndarray) and not name.startswith("_")
    ]
    assert len(arrays) > 20
    assert not any(array.flags.writeable for array in arrays)


def test_model_copies_emission_arrays_and_options():
    @dataclass(frozen=True, eq=False)
    class Constant(seqlabel.Emission):
        levels: np.ndarray

        def scores(self, block):
            return self.levels[None], np.zeros(len(block.values), int)

    levels = np.array([-1.0, -1.0])
    decoder = {"kind": "threshold", "threshold": 0.9}
    hmm = HMM(None, COIN_TRANSITIONS, Constant(levels), decoder=decoder)
    levels[:] = -5
    decoder["threshold"] = 0.1
    assert hmm.score([0]) == pytest.approx(-1)
    assert hmm.decoder["threshold"] == 0.9
    with pytest.raises(SeqlabelError, match="immutable"):
        hmm.decoder["threshold"] = 0.1
    with pytest.raises(SeqlabelError, match="immutable"):
        HMM(None, None, DNA(order=[0, 1]), states=2).emission.order[0] = 1


def test_model_copies_start_array():
    start = np.array([1.0, 0.0])
    hmm = HMM(start, np.eye(2), Discrete(np.eye(2)))
    start[:] = 0, 1
    assert hmm.score([0]) == 0
