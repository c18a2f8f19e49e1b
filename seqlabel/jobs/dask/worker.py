"""The worker's side: validation of its code against the client's, and task execution."""

import json
import pickle
from functools import cache, lru_cache
from typing import Any

from seqlabel.errors import SeqlabelError
from seqlabel.jobs.fingerprints import CodeFingerprint, fingerprint_code, read_module_source
from seqlabel.registry.extras import import_extra
from seqlabel.registry.manager import KINDS, get_registry
from seqlabel.registry.scripts import load_scripts, unload_scripts
from seqlabel.runtime import settings

# A worker keeps running the modules that it imported, even after their files are edited.
_read_imported_source = cache(read_module_source)


def describe_code(fingerprint: CodeFingerprint) -> dict[str, str]:
    """Return the properties of the code, by name, that a worker and its client must share."""
    versions = fingerprint.plugin_versions.items()
    hashes = fingerprint.source_hashes.items()
    return {f"the version of {name}": number for name, number in versions} | {
        f"the source hash of {name}": sha256[:16] for name, sha256 in hashes
    }


def find_import_errors() -> dict[str, str]:
    """Return the error message for each third-party plugin class that cannot be imported."""
    errors = {}
    for kind in KINDS:
        for entry in get_registry().list_entries(kind):
            try:
                if entry.package != "seqlabel":
                    entry.load()
            except SeqlabelError as error:
                errors[str(entry)] = str(error)
    return errors


@lru_cache(maxsize=16)
def validate_worker(requirements_json: str) -> None:
    """Raise `SeqlabelError` unless this process runs the same code as the client.

    Args:
        requirements_json: An object with the client's `plugin_files`, `code` (from `describe_code`)
            and `import_errors`, and a `session` id that limits this cache to one job.
    """
    requirements = json.loads(requirements_json)
    plugin_files = requirements["plugin_files"]
    if not plugin_files:
        unload_scripts()  # those of an earlier client
    load_scripts(plugin_files)
    expected = requirements["code"]
    actual = describe_code(fingerprint_code(plugin_files, _read_imported_source))
    for name in expected | actual:
        if actual.get(name) != expected.get(name):
            difference = (
                f"{name} is {actual.get(name, 'missing')} on the worker "
                f"and {expected.get(name, 'missing')} on the client"
            )
            raise SeqlabelError("; ".join([difference, *get_registry().failures]))
    for name, message in find_import_errors().items():
        if name not in requirements["import_errors"]:
            raise SeqlabelError(message)


def run_task(pickled_job: bytes, pickled_task: bytes) -> Any:
    """Run one task, and abort it at its next progress report if the client cancels it.

    Args:
        pickled_job: The job, which gives the plugin files and the thread count.
        pickled_task: A function and its argument. They may need classes from the plugin files.

    Returns:
        The function's result.
    """
    worker = import_extra("distributed", "dask").get_worker()
    task_state = worker.state.tasks[worker.get_current_task()]

    def abort_if_cancelled(task: str, done: float, total: float) -> None:
        if task_state.state == "cancelled":  # Dask does not interrupt a running thread
            raise SeqlabelError("the client cancelled the task")

    job = pickle.loads(pickled_job)
    job.load_plugins()
    function, argument = pickle.loads(pickled_task)
    with settings(threads=job.threads, progress=abort_if_cancelled):
        return function(argument)
