"""Validation of a job before any step runs."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from seqlabel.api import load
from seqlabel.errors import SeqlabelError
from seqlabel.hmm import HMM
from seqlabel.jobs.commands.label import create_writers
from seqlabel.jobs.commands.plot import get_image_format
from seqlabel.jobs.config import DecodingJob, Job, LabelJob, PlotJob, SequenceJob, TrainJob
from seqlabel.jobs.paths import FilePlan, get_files
from seqlabel.registry.manager import get_registry
from seqlabel.registry.options import merge_specs


def validate_job(job: Job, plan: FilePlan) -> Iterator[str]:
    """Yield a message for each error in `job`. `plan` holds the files of the earlier steps."""
    for path in get_files(job, "in", "code"):
        if not (Path(path).exists() or plan.may_write(path)):
            yield f"{path}: No such file or directory"
    for path in get_files(job, "in", "out"):
        if Path(path).is_dir():
            yield f"{path} is a directory"
    yield from _capture_error(job.load_plugins)
    yield from _capture_error(job.create_options)
    hmm = None
    for model in job.get_paths("model"):
        is_pending = plan.may_write(model) if Path(model).suffix else plan.will_write(model)
        try:
            hmm = None if is_pending else load(model)
        except SeqlabelError as error:
            yield str(error)
    yield from _validate_plugins(job, hmm)


def _validate_plugins(job: Job, hmm: HMM | None) -> Iterator[str]:
    """If `hmm` is None, only the plugins that `job` itself names can be validated."""
    specs = {}
    if isinstance(job, SequenceJob):
        specs["reader"] = merge_specs((hmm and hmm.reader) or {}, job.reader)
    if isinstance(job, DecodingJob):
        specs["decoder"] = merge_specs(hmm.decoder if hmm else {}, job.decoder)
    if isinstance(job, TrainJob):
        specs["trainer"] = job.get_trainer_spec(hmm.trainer if hmm else {})
    for kind, spec in specs.items():
        if "kind" in spec:
            yield from _capture_error(get_registry().create_plugin, kind, spec)
    if isinstance(job, LabelJob) and (hmm or "kind" in merge_specs({}, job.format)):
        yield from _capture_error(create_writers, job, hmm and hmm.writer)
    if isinstance(job, PlotJob):
        yield from _capture_error(get_image_format, job.output)


def _capture_error(function: Callable[..., object], *arguments: Any) -> Iterator[str]:
    try:
        function(*arguments)
    except SeqlabelError as error:
        yield str(error)
