"""The conformance kit. Each `check_` function raises AssertionError if a plugin breaks its contract."""

import gzip
import tempfile
from collections.abc import Sequence
from io import BytesIO
from itertools import pairwise, product
from pathlib import Path
from typing import Any

import numpy as np
from numpy.testing import assert_allclose, assert_equal

from seqlabel.api import load
from seqlabel.data.batch import Batch
from seqlabel.data.record import Record, as_record
from seqlabel.engine.paths import path_counts
from seqlabel.errors import SeqlabelError
from seqlabel.hmm import HMM
from seqlabel.inference.decoder import Decoder
from seqlabel.inference.pipeline import Pipeline
from seqlabel.io.files import open_input
from seqlabel.io.reader import Reader
from seqlabel.io.writer import Writer
from seqlabel.model.emission import Emission
from seqlabel.model.serialization import describe_model
from seqlabel.registry.manager import get_registry
from seqlabel.registry.options import build_dataclass, get_changed_options
from seqlabel.runtime import settings
from seqlabel.training.dataset import Data
from seqlabel.training.trainer import Trainer

_MAX_ENUMERATED_PATHS = 2000
_SMALL_BLOCK = 512


def _assert_true(condition: Any, message: str) -> None:
    if not condition:
        raise AssertionError(message)


def _assert_close(actual: Any, expected: Any, message: str, tolerance: float = 1e-9) -> None:
    assert_allclose(actual, expected, rtol=tolerance, atol=tolerance, err_msg=message)


def _fill_defaults(hmm: HMM | None, sequences: Sequence[Any] | None) -> tuple[HMM, Sequence[Any]]:
    """Default to a bundled two-state model, and to sequences sampled from the model."""
    hmm = hmm or load("cpg-durbin").replace(transitions=[[0.995, 0.005], [0.004, 0.996]])
    return hmm, sequences or [hmm.sample(length, length).observations for length in (3000, 1, 900)]


def _check_options(plugin: object) -> None:
    options = get_changed_options(plugin)
    rebuilt = build_dataclass(type(plugin), options)
    assert_equal(get_changed_options(rebuilt), options, "the options do not round-trip")


def _check_saving(hmm: HMM, sequences: Sequence[Any]) -> None:
    with tempfile.TemporaryDirectory() as directory:
        for path in Path(directory, "model.toml"), Path(directory, "model.npz"):
            hmm.save(path)
            loaded = load(path)
            assert_equal(
                describe_model(loaded), describe_model(hmm), f"{path.name} loads as another model"
            )
            if not hmm.emission.scores_positions:
                continue
            assert_equal(
                loaded.score_each(sequences),
                hmm.score_each(sequences),
                f"{path.name} gives other scores",
            )


def check_emission(emission: Emission | HMM, sequences: Sequence[Any] | None = None) -> None:
    """Check an emission's scores, its saving and, if it has `updated`, its training.

    Args:
        emission: A trained emission of a registered class, or a model that has one.
        sequences: Valid inputs. By default, they are sampled from the emission.
    """
    if isinstance(emission, Emission):
        state_count = len(next(iter(emission.parameters.values())))
        emission = HMM(None, 0.8 * np.eye(state_count) + 0.2 / state_count, emission)
    hmm, sequences = _fill_defaults(emission, sequences)
    batch = hmm.encode_batch(sequences)
    _check_scores(hmm, batch, sequences)
    _check_enumeration(hmm, batch)
    _check_saving(hmm, sequences)
    if type(hmm.emission).updated is not Emission.updated:
        _check_statistics(hmm, batch)
        _check_training(hmm, sequences)


def _check_scores(hmm: HMM, batch: Batch, sequences: Sequence[Any]) -> None:
    compute_scores = hmm.scorer.compute_log_scores
    expected = compute_scores(batch, 0, len(batch))
    _assert_true((expected < np.inf).all(), "a score is NaN or +inf")
    boundaries = sorted(
        {0, len(batch), *np.random.default_rng(0).integers(0, len(batch), 40).tolist()}
    )
    by_block = [compute_scores(batch, start, end) for start, end in pairwise(boundaries)]
    _assert_close(np.concatenate(by_block), expected, "the scores depend on the block boundaries")
    batches = [hmm.encode_batch([x]) for x in sequences]
    by_sequence = [compute_scores(each, 0, len(each)) for each in batches if len(each)]
    _assert_close(np.concatenate(by_sequence), expected, "the scores depend on other sequences")


def _check_enumeration(hmm: HMM, batch: Batch) -> None:
    """Compare the engine with the sum over every path through the first few positions."""
    max_length = max(int(np.log(_MAX_ENUMERATED_PATHS) / np.log(len(hmm.states) + 1)), 1)
    length = min(int(np.diff(batch.bounds)[0]), max_length)
    prefix = batch.select_intervals(np.array([0]), np.array([length]))
    paths = np.array(list(product(range(len(hmm.states)), repeat=length)))
    scores = hmm.scorer.compute_log_scores(prefix, 0, length)[np.arange(length), paths].sum(1)
    scores += hmm.chain.log_start[paths[:, 0]] + hmm.chain.log_end[paths[:, -1]]
    scores += hmm.chain.log_transitions[paths[:, :-1], paths[:, 1:]].sum(1)
    _assert_close(
        hmm.trellis(prefix).scores(), np.logaddexp.reduce(scores), "enumeration gives another score"
    )


def _check_statistics(hmm: HMM, batch: Batch) -> None:
    statistics = hmm.trellis(batch).counts().emission
    _assert_true(len(statistics) == len(hmm.states), "the statistics need one row for each state")
    with settings(block=_SMALL_BLOCK):
        by_block = hmm.trellis(batch).counts().emission
    _assert_close(by_block, statistics, "the statistics do not add up across blocks", 1e-6)
    only_first_state = path_counts(hmm.trellis(batch), np.zeros(len(batch), np.int32)).emission
    for name, array in hmm.emission.updated(only_first_state, 0).parameters.items():
        message = "a state with no evidence must keep its parameters"
        assert_allclose(array[1:], hmm.emission.parameters[name][1:], err_msg=message)


def _check_training(hmm: HMM, sequences: Sequence[Any]) -> None:
    trainer = {
        "kind": "baum-welch",
        "pseudocount": 0,
        "max_iter": 1,
        "frozen": ["start", "transitions"],
    }
    for _ in range(3):
        score = hmm.score_each(sequences).sum()
        trained = hmm.fit(sequences, trainer=trainer)
        without_cache = hmm.replace(emission=hmm.emission)
        _assert_true(
            without_cache.score_each(sequences).sum() == score, "training modified the old emission"
        )
        gain = trained.score_each(sequences).sum() - score
        _assert_true(gain >= -1e-9 * abs(score), "a training step lowered the likelihood")
        hmm = trained


def check_decoder(
    decoder: Decoder, hmm: HMM | None = None, sequences: Sequence[Any] | None = None
) -> None:
    """Check that a decoder's spans depend neither on other sequences nor on the block size.

    Args:
        decoder: An instance of the plugin.
        hmm: The model to decode with. By default, a bundled one of two states.
        sequences: Its inputs. By default, they are sampled from it.
    """
    hmm, sequences = _fill_defaults(hmm, sequences)
    _check_options(decoder)
    pipeline = Pipeline(hmm, decoder)

    def find_spans(group: Sequence[Any]) -> list[list[tuple[int, int, str]]]:
        result = pipeline.label_group(list(map(as_record, group)))
        return [
            [(span.start, span.end, span.stranded_label) for span in spans] for _, spans in result
        ]

    expected = find_spans(sequences)
    _assert_true(
        [find_spans([x])[0] for x in sequences] == expected, "the spans depend on other sequences"
    )
    with settings(block=_SMALL_BLOCK, threads=1):
        _assert_true(find_spans(sequences) == expected, "the spans depend on the block size")


def check_trainer(
    trainer: Trainer,
    hmm: HMM | None = None,
    sequences: Sequence[Any] | None = None,
    labels: Any = None,
    *,
    monotone: bool = True,
) -> None:
    """Check that a trainer is reproducible, leaves its input unchanged and gives a model that saves.

    Args:
        trainer: An instance of the plugin.
        hmm: The initial model. By default, a bundled one of two states.
        sequences: The training data. By default, it is sampled from the model.
        labels: As for `HMM.fit`.
        monotone: False for a stochastic trainer, whose objective may decrease.
    """
    hmm, sequences = _fill_defaults(hmm, sequences)
    _check_options(trainer)
    initial_description = repr(describe_model(hmm))
    first, second = (trainer.train(hmm, Data.from_sequences(sequences, labels)) for _ in range(2))
    if not (isinstance(first, HMM) and first.trained and first.training):
        raise AssertionError("train must return a model with a `training`")
    _assert_true(
        repr(describe_model(hmm)) == initial_description, "training modified the old model"
    )
    assert_equal(describe_model(first), describe_model(second), "training twice gives two models")
    if monotone:
        objectives = np.array(first.training.objectives)
        _assert_true(
            (np.diff(objectives) >= -1e-9 * abs(objectives[1:])).all(),
            "a step lowered the objective",
        )
    _check_saving(first, [as_record(x).sequence for x in sequences])


def check_reader(reader: Reader, content: bytes) -> list[Record]:
    """Check that a reader reads compressed input, and raises only SeqlabelError on damaged input.

    Args:
        reader: An instance of the plugin.
        content: A valid file.

    Returns:
        The file's records, for comparison with what it holds.
    """
    _check_options(reader)
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "sample")

        def read_content(data: bytes) -> list[Record]:
            path.write_bytes(data)
            with open_input(path) as stream:
                return list(reader.read(stream, "sample"))

        records = read_content(content)
        are_named = all(
            isinstance(record, Record) and (record.id or record.line) for record in records
        )
        _assert_true(records and are_named, "expected records, each with an id or a line")
        assert_equal(
            [(record.id, record.sequence) for record in read_content(gzip.compress(content))],
            [(record.id, record.sequence) for record in records],
            "a compressed file gives other records",
        )
        random = np.random.default_rng(0)
        for index in random.integers(0, len(content), 60).tolist():
            for damaged in (
                content[:index],
                content[:index] + random.bytes(1) + content[index + 1 :],
            ):
                try:
                    read_content(damaged)
                except SeqlabelError:
                    pass
                except Exception as error:
                    raise AssertionError(
                        f"damage at byte {index} gives {error!r}, and no SeqlabelError"
                    ) from error
    return records


def check_writer(
    writer: Writer, hmm: HMM | None = None, sequences: Sequence[Any] | None = None
) -> None:
    """Check that a writer's output does not depend on how records are grouped.

    Args:
        writer: An instance of the plugin.
        hmm: The model whose results are written. By default, a bundled one of two states.
        sequences: Its inputs. By default, they are sampled from it.
    """
    if hmm is None:
        hmm, texts = _fill_defaults(None, sequences)
        sequences = [x.encode() if isinstance(x, str) else x for x in texts]
    _check_options(writer)
    records = [
        Record(f"record{index}", x) for index, x in enumerate(_fill_defaults(hmm, sequences)[1])
    ]
    pipeline = Pipeline(hmm, get_registry().create_plugin("decoder", hmm.decoder), writer.requires)

    def write_groups(*groups: list[Record]) -> bytes:
        stream = BytesIO()
        writer.write(map(pipeline.label_group, groups), stream)
        _assert_true(not stream.closed, "the writer closed its stream")
        return stream.getvalue()

    output = write_groups(records)
    _assert_true(output, "nothing was written")
    _assert_true(
        write_groups(*([record] for record in records)) == output,
        "the output depends on how records are grouped",
    )
