"""Expansion of one step's values, from flags or a job file, into jobs: globs and `{name}`."""

from typing import Any

from seqlabel.errors import SeqlabelError
from seqlabel.io.files import get_uncompressed_name
from seqlabel.jobs.config import Job, JobKeys, transform_path_values
from seqlabel.jobs.paths import FilePlan, identify_file

_NAME_PLACEHOLDER = "{name}"


def create_jobs(
    job_class: type[Job], keys: JobKeys, values: dict[str, Any], plan: FilePlan
) -> list[Job]:
    """Return one job or, if an output path contains {name}, one for each input.

    Args:
        job_class: The command's job class.
        keys: The command's keys, with those of plugins.
        values: The unvalidated values.
        plan: The earlier steps, whose outputs a glob also matches.
    """
    job = job_class.from_values(keys, transform_path_values(keys, values, _reject_empty_path))
    if any(_NAME_PLACEHOLDER in path for path in job.get_paths("out")):
        jobs = _split_by_input(job, plan)
    else:
        jobs = [_expand_globs(job, "inputs", plan)]
    return [_expand_globs(job, "labels", plan) for job in jobs]


def _reject_empty_path(path: str, role: str) -> str:
    if not path:
        raise SeqlabelError("the path is empty")
    return path


def _expand_globs(job: Job, key: str, plan: FilePlan) -> Job:
    """Return `job` with each file that the globs of `key` match listed once, if `key` is a list."""
    patterns = getattr(job, key, None)
    if not isinstance(patterns, list):
        return job
    paths = {identify_file(path): path for item in patterns for path in plan.expand_glob(item)}
    return job.with_values(**{key: list(paths.values())})


def _split_by_input(job: Job, plan: FilePlan) -> list[Job]:
    key = "inputs" if hasattr(job, "inputs") else "predicted"
    value = getattr(job, key, None)
    if not value:
        raise SeqlabelError(
            f"{_NAME_PLACEHOLDER} stands for an input's name, and there is no input"
        )
    patterns = value if isinstance(value, list) else [value]

    def create_input_job(source: str) -> Job:
        name = get_uncompressed_name(source).stem
        if name in (".", ".."):
            raise SeqlabelError(
                f"{source}: {name!r} cannot stand for {_NAME_PLACEHOLDER}; rename the file"
            )
        named_job = job.transform_paths(lambda path, _: path.replace(_NAME_PLACEHOLDER, name))
        return named_job.with_values(**{key: [source] if isinstance(value, list) else source})

    # Links to one file under different names each get their own output.
    sources = {
        (identify_file(path), get_uncompressed_name(path).stem): path
        for pattern in patterns
        for path in plan.expand_glob(pattern)
    }
    jobs = {source: create_input_job(source) for source in sources.values()}
    # A glob also matches the outputs of this step's previous run, which are not inputs.
    previous_outputs = {
        identify_file(path)
        for source, input_job in jobs.items()
        for path in input_job.get_paths("out")
        if identify_file(path) != identify_file(source)
    }
    previous_outputs -= set(map(identify_file, patterns))
    return [jobs[source] for source in jobs if identify_file(source) not in previous_outputs]
