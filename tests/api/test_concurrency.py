"""Models give the same results in threads and in child processes."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.commands import TIMEOUT_SECONDS
from support.concurrency import label_in_parallel

import seqlabel


@pytest.fixture
def sequences(human):
    return [human[start : start + 70_000] for start in range(0, 140_000, 20_000)]


def test_concurrent_calls_on_one_model(sequences):
    expected = list(map(label_in_parallel, sequences))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(seqlabel.load("cpg-durbin").label, sequences)) == expected


@pytest.mark.filterwarnings("ignore:This process")  # the test forks with idle threads on purpose
@pytest.mark.parametrize("start_method", ["fork", "spawn"])
def test_child_processes_match_the_parent(sequences, start_method):
    expected = list(map(label_in_parallel, sequences))
    with multiprocessing.get_context(start_method).Pool(2) as pool:
        assert pool.map_async(label_in_parallel, sequences).get(TIMEOUT_SECONDS) == expected
