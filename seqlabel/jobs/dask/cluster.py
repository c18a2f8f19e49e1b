"""Run jobs in this process or, given a scheduler's address, on Dask workers."""

import json
import logging
import pickle
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from secrets import token_hex
from typing import Any

from seqlabel.errors import SeqlabelError
from seqlabel.inference.pipeline import MapFunction
from seqlabel.io.files import is_stream
from seqlabel.jobs.config import Job, LabelJob, TrainJob
from seqlabel.jobs.dask.staging import StagedOutput
from seqlabel.jobs.dask.worker import describe_code, find_import_errors
from seqlabel.jobs.fingerprints import fingerprint_code
from seqlabel.registry.extras import import_extra

_CONNECT_TIMEOUT_SECONDS = 10
_logger = logging.getLogger("seqlabel")


def _make_worker_job(job: Job) -> Job:
    """Return `job` with absolute paths and no scheduler."""

    def make_absolute(path: str, role: str) -> str:
        return path if role == "model" and not Path(path).is_file() else str(Path(path).absolute())

    return job.transform_paths(make_absolute).with_values(scheduler=None)


def _make_entry_point(job: Job) -> Callable[..., tuple[str | None, Any]]:
    """Return the function that workers call, which validates the worker before each task.

    Dask retries forever if a worker cannot unpickle a task. So the function is a closure, which is
    pickled by value, and it refers to nothing but strings and bytes.

    Returns:
        A function of a pickled task, or of nothing to validate only. It returns the reason why the
        worker is rejected, or None, and the task's result.
    """
    job.load_plugins()
    requirements_json = json.dumps(
        {
            "session": token_hex(8),
            "plugin_files": job.plugins,
            "code": describe_code(fingerprint_code(job.plugins)),
            "import_errors": find_import_errors(),
        }
    )
    pickled_job = pickle.dumps(job)

    def run_seqlabel_task(pickled_task: bytes | None = None) -> tuple[str | None, Any]:
        try:
            from seqlabel.jobs.dask.worker import run_task, validate_worker
        except Exception as error:
            return f"it cannot import the client's version of seqlabel: {error}", None
        try:
            validate_worker(requirements_json)
        except Exception as error:
            return str(error), None
        return None, run_task(pickled_job, pickled_task) if pickled_task else None

    return run_seqlabel_task


def _unwrap_reply(reply: tuple[str | None, Any], worker_name: str = "a Dask worker") -> Any:
    """Return the result in an entry point's `reply`, or raise its rejection of the worker."""
    rejection, result = reply
    if rejection is not None:
        raise SeqlabelError(
            f"{worker_name} cannot run this job: {rejection}; "
            "install the same seqlabel and plugins on every worker, and restart it"
        )
    return result


def _map_on_workers(
    client: Any,
    entry_point: Callable[..., Any],
    function: Callable[[Any], Any],
    items: Iterable[Any],
) -> Iterator[Any]:
    """Yield `function(item)` for each item in order, with a bounded number of pending tasks."""
    futures: deque[Any] = deque()
    max_pending_count = 2 * max(sum(client.nthreads().values()), 1)
    for item in items:
        futures.append(client.submit(entry_point, pickle.dumps((function, item)), pure=False))
        if len(futures) > max_pending_count:
            yield _unwrap_reply(futures.popleft().result())
    while futures:
        yield _unwrap_reply(futures.popleft().result())


@contextmanager
def open_map_function(job: LabelJob | TrainJob) -> Iterator[MapFunction]:
    """Provide a `map` that runs on the cluster of `job.scheduler`, or locally without one.

    Results are in input order. Leaving the context disconnects, which cancels unfinished tasks.

    Raises:
        SeqlabelError: The scheduler is unreachable, or a worker's code differs from this process's.
    """
    if not job.scheduler:
        yield map
        return
    distributed = import_extra("distributed", "dask")
    entry_point = _make_entry_point(_make_worker_job(job))
    # It logs a traceback for a lost scheduler, which is reported below.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        client = distributed.Client(
            job.scheduler, timeout=_CONNECT_TIMEOUT_SECONDS, set_as_default=False
        )
    except (OSError, ValueError) as error:
        raise SeqlabelError(f"no Dask scheduler answers at {job.scheduler}: {error}") from error
    with client, warnings.catch_warnings():
        # Data travels inside its task, and is not scattered, so that a lost task can be run again.
        warnings.filterwarnings("ignore", "Sending large graph")
        if not client.nthreads():
            _logger.info("waiting for a worker to join %s", job.scheduler)
        try:
            # A worker that does not reply now, or joins later, is validated by its first task.
            for address, reply in client.run(entry_point, on_error="ignore").items():
                _unwrap_reply(reply, f"the Dask worker {address}")
            yield partial(_map_on_workers, client, entry_point)
        except Exception as error:
            is_lost = isinstance(error, distributed.KilledWorker | distributed.CancelledError)
            if is_lost or client.status != "running":
                raise SeqlabelError(f"the cluster lost this job: {error}") from error
            raise


def dispatch_jobs(jobs: Sequence[Job]) -> Generator[dict[str, Any], None, None]:
    """Run one step's `jobs`, and yield their results in order. Close the generator after use."""
    for job in jobs:
        _logger.debug("running %s with %s", job.command, job.get_values())
    # Only this process can use its pipes.
    uses_pipe = any(is_stream(path) for job in jobs for path in job.get_paths("in", "model", "out"))
    remote_jobs = [job for job in jobs if isinstance(job, LabelJob) and job.scheduler]
    if len(remote_jobs) > 1 and not uses_pipe:
        yield from _label_files_on_workers(remote_jobs)
    else:
        yield from map(Job.execute_command, jobs)


def _run_remote_job(job: Job) -> dict[str, Any]:
    """Run `job` on a worker. The result includes the worker's library versions, for provenance."""
    return job.execute_command() | {
        "worker_versions": fingerprint_code(job.plugins).library_versions
    }


def _label_files_on_workers(jobs: Sequence[LabelJob]) -> Iterator[dict[str, Any]]:
    """Run each job as one task, and commit its outputs when its result arrives."""
    pending: deque[StagedOutput] = deque()

    def stage_job(job: LabelJob) -> Job:
        staged_outputs = list(map(StagedOutput, job.output))
        pending.extend(staged_outputs)
        for staged in staged_outputs:
            staged.create_directory()
        return _make_worker_job(job.with_values(output=[str(each.path) for each in staged_outputs]))

    with open_map_function(jobs[0]) as map_on_workers:
        try:
            for result in map_on_workers(_run_remote_job, map(stage_job, jobs)):
                for _ in jobs[0].output:
                    pending[0].commit()
                    pending[0].remove_directory()
                    pending.popleft()
                yield result
        except SeqlabelError as error:
            message = str(error)
            for staged in pending:
                message = message.replace(str(staged.path), staged.output)
            raise SeqlabelError(message) from error
        finally:
            with ExitStack() as cleanup:  # continues after a repeated KeyboardInterrupt
                for staged in pending:
                    cleanup.callback(staged.remove_directory)
