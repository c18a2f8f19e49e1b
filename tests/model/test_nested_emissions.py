"""An emission that holds other emissions is saved, frozen, tied and trained like any other."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import seqlabel
from seqlabel import HMM, Block, Gaussian, Poisson, SeqlabelError
from seqlabel.registry.manager import get_registry
from seqlabel.testing import check_emission


@dataclass(frozen=True, eq=False)
class Product(seqlabel.Emission):
    """One independent emission for each column."""

    factors: list[seqlabel.Emission]
    note: object = None

    def split_columns(self, block):
        for index, factor in enumerate(self.factors):
            yield (
                factor,
                Block(block.observations[:, [index]], block.bounds, block.start, block.stop),
            )

    def scores(self, block):
        tables = (factor.scores(column) for factor, column in self.split_columns(block))
        return sum(table[codes] for table, codes in tables), np.arange(len(block.values))

    def statistics(self, block, counts):
        columns = self.split_columns(block)
        return np.stack([factor.statistics(column, counts) for factor, column in columns], 1)

    def updated(self, statistics, pseudocount):
        parts = zip(self.factors, statistics.swapaxes(0, 1), strict=True)
        return replace(self, factors=[factor.updated(part, pseudocount) for factor, part in parts])

    def sample(self, path, random):
        return np.hstack([factor.sample(path, random) for factor in self.factors])


class ProductPlugin:
    @seqlabel.hookimpl
    def seqlabel_emissions(self):
        return {"product": Product}


@pytest.fixture(autouse=True)
def register_product():
    seqlabel.register(ProductPlugin())
    yield
    get_registry().unregister_plugin("ProductPlugin")


def make_model(*factors, **options):
    return HMM(None, [[0.9, 0.1], [0.2, 0.8]], Product(list(factors), **options))


@pytest.mark.parametrize("suffix", [".toml", ".npz"])
def test_nested_emissions_round_trip(suffix, tmp_path):
    hmm = make_model(Gaussian([0, 3], [1, 2]), Product([Poisson([1, 9])]))
    hmm.save(tmp_path / f"model{suffix}")
    loaded = seqlabel.load(tmp_path / f"model{suffix}")
    x = hmm.sample(50, 0).observations
    assert loaded.score(x) == hmm.score(x)
    assert_array_equal(loaded.emission.factors[1].factors[0].rates, [[1], [9]])


@pytest.mark.parametrize("suffix", [".toml", ".npz"])
def test_a_value_that_cannot_be_loaded_is_not_saved(suffix, tmp_path):
    with pytest.raises(SeqlabelError, match="cannot be saved"):
        make_model(Poisson([1, 9]), note=object()).save(tmp_path / f"model{suffix}")
    assert not list(tmp_path.iterdir())


def test_nested_parameters_are_counted_frozen_and_tied():
    hmm = make_model(Gaussian([0, 3], [1, 2]), Gaussian([5, 1], [1, 1]))
    check_emission(hmm)
    x = hmm.sample(500, 0).observations
    assert hmm.evidence([x]).parameters == 1 + 2 + 8
    assert not make_model(Gaussian()).trained
    means = hmm.fit([x], frozen=["emission:0"]).emission.factors[1].means
    assert means[0] == 5
    assert means[1] != 1
    tied = hmm.fit([x], tied=[["0", "1"]]).emission.factors[0].means
    assert_allclose(tied, x[:, 0].mean())
