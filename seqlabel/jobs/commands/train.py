"""The `train` command."""

import logging
from collections.abc import Iterable
from typing import Any

from seqlabel.api import load
from seqlabel.data.annotation import Annotation
from seqlabel.data.record import Record
from seqlabel.data.record_streams import reject_duplicate_ids
from seqlabel.errors import SeqlabelError
from seqlabel.hmm import HMM
from seqlabel.inference.pipeline import MapFunction
from seqlabel.io.files import is_stream, open_output
from seqlabel.io.label_files import read_labels
from seqlabel.jobs.config import TrainJob
from seqlabel.jobs.dask.cluster import open_map_function
from seqlabel.jobs.inputs import read_job_records, transform_model, transform_records
from seqlabel.model.serialization import write_model
from seqlabel.registry.manager import get_registry
from seqlabel.training.dataset import Data

_logger = logging.getLogger("seqlabel")


def run_job(job: TrainJob) -> dict[str, Any]:
    """Train and write the model. Return the trainer's options, for the provenance log."""
    hmm = transform_model(job, load(job.model))
    trainer = get_registry().create_plugin("trainer", job.get_trainer_spec(hmm.trainer))
    # Both are opened before training, so that they fail early.
    with open_output(job.output) as stream, open_map_function(job) as map_function:
        trained = trainer.train(
            hmm.replace(fit_to_input=False), _load_dataset(job, hmm, map_function)
        )
        write_model(trained, stream, job.output)
    if (report := trained.training) and report.objectives:
        for iteration, objective in enumerate(report.objectives, 1):
            _logger.info("iteration %d: objective %.10g", iteration, objective)
        _logger.info("stopped by %s", report.stopped)
    return {"trainer": get_registry().describe_plugin(trainer) | vars(trainer)}


def _read_known_labels(job: TrainJob, hmm: HMM) -> Annotation | None:
    if not job.labels:
        return None
    annotation = Annotation.concatenate(
        [
            read_labels(path, job.feature_types, job.label).map_to_labels(hmm.label_map)
            for path in job.labels
        ]
    )
    if not annotation.spans:
        raise SeqlabelError(f"{annotation.source}: the file holds no labels")
    return annotation


def _read_regions(path: str) -> Annotation:
    regions = read_labels(path)
    regions.check_locations(regions.collect_names())
    if not regions.spans:
        raise SeqlabelError(f"{regions.source}: the file holds no spans")
    return regions


def _load_dataset(job: TrainJob, hmm: HMM, map_function: MapFunction) -> Data:
    known = _read_known_labels(job, hmm)
    regions = _read_regions(job.within) if job.within else None

    def split_record(record: Record) -> list[Record]:
        if not regions:
            return [record]
        return record.select_regions(regions.get_flanked_intervals(record.id, job.flank))

    def read_examples() -> Iterable[Record]:
        records = read_job_records(job, hmm, examples=True)
        if regions:
            records = regions.check_records(records)
        if known:
            records = known.attach_spans(reject_duplicate_ids(records), "known", not job.partial)
        return transform_records(job, records, split_record)

    if not any(map(is_stream, job.inputs)):
        return Data(read_examples, map_function)
    examples = list(read_examples())  # a pipe can be read only once
    return Data(lambda: examples, map_function)
