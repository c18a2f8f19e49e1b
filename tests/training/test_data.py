"""A reused `Data` object never returns stale batches."""

from numpy.testing import assert_allclose, assert_array_equal
from support.example_models import COIN_MODEL

from seqlabel import HMM, Data, Discrete, Record, Span


def test_reused_data_is_reencoded_for_each_model():
    records = [Record("r", "xxxxyy", known=[Span(0, 4, "a"), Span(4, 6, "b")])]
    data = Data(lambda: records)
    for states, symbols in ("ab", "xy"), ("ba", "xy"), ("ba", "yx"):
        untrained = HMM(None, None, Discrete(symbols=symbols), states=list(states))
        reused, fresh = (untrained.fit(source, trainer="supervised") for source in (data, records))
        assert_array_equal(reused.emission.probabilities, fresh.emission.probabilities)
        assert_allclose(data.counts(fresh).emission, Data(lambda: records).counts(fresh).emission)


def test_reused_data_rereads_its_records():
    records = [Record("r", [0] * 9)]
    data = Data(lambda: records)
    COIN_MODEL.fit(data)
    records[0] = Record("r", [1] * 9)
    assert COIN_MODEL.fit(data).score([1]) == COIN_MODEL.fit(records).score([1])
