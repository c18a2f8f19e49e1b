"""Running jobs, from command-line flags or from job files."""

import logging
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from seqlabel.errors import SeqlabelError, UsageError, located
from seqlabel.jobs.config import Job
from seqlabel.jobs.dask.cluster import dispatch_jobs
from seqlabel.jobs.expansion import create_jobs
from seqlabel.jobs.loader import read_jobs
from seqlabel.jobs.overrides import Override, find_plugin_files, merge_overrides
from seqlabel.jobs.paths import FilePlan, get_files
from seqlabel.jobs.provenance import ProvenanceLog
from seqlabel.registry.scripts import load_scripts, unload_scripts

_logger = logging.getLogger("seqlabel")


def run_command(job_class: type[Job], settings: list[str], **values: Any) -> None:
    """Run one command, given the `values` of its flags and the arguments of `--set`."""
    overrides = list(map(Override.from_setting, settings))
    load_scripts([path for path in find_plugin_files(overrides) if Path(path).is_file()])
    keys = job_class.collect_keys()
    values |= merge_overrides(overrides, keys, values)
    plan = FilePlan()
    try:
        jobs = create_jobs(job_class, keys, values, plan)
    except SeqlabelError as error:
        raise UsageError(str(error)) from error
    if conflicts := plan.add_jobs(jobs):
        raise UsageError(conflicts[0])
    with closing(dispatch_jobs(jobs)) as results:
        list(results)


def run_job_files(job_files: list[Path], settings: list[str], check: bool, again: bool) -> None:
    """Run the steps of each job file in order.

    Args:
        job_files: The TOML files.
        settings: The arguments of `--set`.
        check: Whether to validate the files without running them.
        again: Whether to also run the jobs that are up to date.
    """
    for path in job_files:
        unload_scripts()  # the previous job file's plugins are not in this one's provenance
        steps = read_jobs(path, settings)
        if check:
            _logger.info("%s: no errors found", path)
            continue
        log = ProvenanceLog(path, [job for jobs in steps.values() for job in jobs])
        for location, jobs in steps.items():
            with located(location):
                _run_step(jobs, log, again)


def _run_step(jobs: Sequence[Job], log: ProvenanceLog, again: bool) -> None:
    """Run the `jobs` whose outputs are missing or stale, or all of them if `again`."""
    pending = []
    for job in jobs:
        dependencies = log.get_dependencies(job)
        outputs = get_files(job, "out")
        if not again and log.is_up_to_date(job, dependencies):
            _logger.info("%s: up to date", ", ".join(outputs))
            continue
        pending.append((job, dependencies))
        for output in map(Path, outputs):
            with located(output.parent):
                output.parent.mkdir(parents=True, exist_ok=True)
    with closing(dispatch_jobs([job for job, _ in pending])) as results:
        for (job, dependencies), runtime_values in zip(pending, results, strict=True):
            log.append_entry(job, dependencies, runtime_values)
