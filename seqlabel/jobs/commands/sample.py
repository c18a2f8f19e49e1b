"""The `sample` command."""

import secrets
from collections import deque
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from seqlabel.api import load
from seqlabel.data.arrays import Integers, compute_bounds
from seqlabel.data.record import Record
from seqlabel.data.result import RecordSpans, Result
from seqlabel.errors import SeqlabelError, located
from seqlabel.hmm import HMM
from seqlabel.io.files import get_uncompressed_name, open_output
from seqlabel.io.reader import get_default_id
from seqlabel.jobs.config import SampleJob
from seqlabel.registry.manager import get_registry

_LABEL_WRITER = "bed"
_COMPATIBLE_WRITERS = _LABEL_WRITER, "summary"  # BED is valid as .tsv


def run_job(job: SampleJob) -> dict[str, int]:
    """Write sampled sequences and, if requested, their labels. Return the seed that was used."""
    seed = secrets.randbits(32) if job.seed is None else job.seed
    hmm = load(job.model)
    with located(job.model):
        hmm.require_trained()
    if job.labels:
        _validate_labels_suffix(job.labels)
    with open_output(job.output) as stream:
        samples = _write_samples(job, hmm, seed, stream)
        if job.labels:
            results = (_create_result(hmm, record, path) for record, path in samples if len(path))
            with open_output(job.labels) as label_stream:
                get_registry().create_plugin("writer", _LABEL_WRITER).write(results, label_stream)
        else:
            deque(samples, maxlen=0)
    return {"seed": seed}


def _write_samples(
    job: SampleJob, hmm: HMM, seed: int, stream: BinaryIO
) -> Iterator[tuple[Record, Integers]]:
    """Write each sample to `stream`, and then yield it with its state path."""
    reader = get_registry().create_plugin("reader", hmm.reader or hmm.emission.default_reader)
    generator = np.random.default_rng(seed)
    name = get_default_id(job.output)
    suffix = get_uncompressed_name(job.output).suffix.lower()
    writers = [
        plugin().configure_for_suffix(suffix)
        for _, plugin in get_registry().load_all("writer")
        if suffix in plugin.endings
    ]
    for number in range(1, job.count + 1):
        observations, path = hmm.sample(job.length, generator)
        record = Record(f"{name}_{number}" if job.count > 1 else name, observations)
        for writer in writers:
            with located(job.output):
                writer.validate_sample(hmm.emission, record)
        stream.write(reader.format(record, first=number == 1))
        yield record, path


def _validate_labels_suffix(path: str) -> None:
    """Reject a `path` whose suffix names a format that BED lines are not valid in."""
    suffix = get_uncompressed_name(path).suffix.lower()
    for name, writer in get_registry().load_all("writer"):
        if suffix in writer.endings and name not in _COMPATIBLE_WRITERS:
            raise SeqlabelError(f"{path}: --labels writes BED, but {suffix} means {name}; use .bed")


def _create_result(hmm: HMM, record: Record, path: Integers) -> Result:
    """Return the spans of the state `path` that generated `record`."""
    runs = hmm.label_map.find_runs(range(len(path)), path)
    spans = hmm.label_map.merge_runs([runs], compute_bounds([len(path)]))
    record_spans = RecordSpans(spans, compute_bounds([len(spans)]))
    return Result(hmm, hmm.label_map, [record], {"spans": record_spans})
