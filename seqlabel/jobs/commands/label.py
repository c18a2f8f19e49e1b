"""The `label` command."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from typing import BinaryIO

from seqlabel.data.result import Result
from seqlabel.errors import UsageError
from seqlabel.io.files import convert_write_errors, open_output
from seqlabel.io.writer import Writer, create_writer
from seqlabel.jobs.config import LabelJob
from seqlabel.jobs.dask.cluster import open_map_function
from seqlabel.jobs.decoding import decode_records, load_decoding_model
from seqlabel.registry.options import Spec
from seqlabel.threads import broadcast_items


def create_writers(job: LabelJob, default: Spec | None) -> list[Writer]:
    """Return a writer for each output of `job`, given the model's `default` writer."""
    if not job.output:
        raise UsageError("output is empty; name at least one file")
    if len(job.output) > 1 and job.format:
        raise UsageError("format applies to one output; with several, each suffix selects a format")
    writers = [create_writer(path, default, job.format) for path in job.output]
    if sum("posteriors" in writer.requires for writer in writers) > 1:
        raise UsageError("only one output can be a posterior track")
    return writers


def _write_output(path: str, writer: Writer, stream: BinaryIO, results: Iterator[Result]) -> None:
    with convert_write_errors(path):
        writer.write(results, stream)
        stream.flush()  # so that a full disk fails the job before any output is replaced


def run_job(job: LabelJob) -> None:
    """Label the inputs of `job` once, and write the results to each of its outputs."""
    hmm = load_decoding_model(job)
    writers = create_writers(job, hmm.writer)
    required = tuple({part for writer in writers for part in writer.requires})
    with ExitStack() as stack:
        consumers = [
            partial(_write_output, path, writer, stack.enter_context(open_output(path)))
            for path, writer in zip(job.output, writers, strict=True)
        ]
        map_function = stack.enter_context(open_map_function(job))
        broadcast_items(decode_records(job, hmm, required, map_function), consumers)
