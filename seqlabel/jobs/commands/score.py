"""The `score` command."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import BinaryIO, NamedTuple

import numpy as np

from seqlabel.api import load
from seqlabel.data.record import Record
from seqlabel.data.record_streams import group_records, reject_duplicate_ids
from seqlabel.errors import located
from seqlabel.hmm import HMM
from seqlabel.io.files import open_output
from seqlabel.io.tables import row
from seqlabel.jobs.config import ScoreJob
from seqlabel.jobs.inputs import read_job_records, transform_model, transform_records
from seqlabel.training.criteria import Evidence


class _RecordScore(NamedTuple):
    record: str
    length: int
    log_likelihood: float


def run_job(job: ScoreJob) -> None:
    """Write each record's log-likelihood, or the information criteria of all records."""
    hmm = transform_model(job, load(job.model))
    with located(job.model):
        hmm.require_trained()
    records = read_job_records(job, hmm)
    records = transform_records(job, records if job.criteria else reject_duplicate_ids(records))
    scores = chain.from_iterable(map(partial(_score_group, hmm), group_records(records)))
    with open_output(job.output) as stream:
        if job.criteria:
            _write_criteria(hmm, scores, stream)
        else:
            stream.write(row(*_RecordScore._fields))
            stream.writelines(row(*score) for score in scores)


def _score_group(hmm: HMM, records: list[Record]) -> Iterator[_RecordScore]:
    batch = hmm.encode_batch(records)
    record_ids = [record.id for record in records]
    lengths = np.diff(batch.bounds).tolist()
    return map(_RecordScore, record_ids, lengths, hmm.trellis(batch).scores().tolist())


def _write_criteria(hmm: HMM, scores: Iterable[_RecordScore], stream: BinaryIO) -> None:
    log_likelihood = 0.0
    length = 0
    for score in scores:
        log_likelihood += score.log_likelihood
        length += score.length
    evidence = Evidence(log_likelihood, length, hmm.count_free_parameters())
    stream.write(row("length", "parameters", "log_likelihood", "aic", "bic"))
    stream.write(row(length, evidence.parameters, log_likelihood, evidence.aic, evidence.bic))
