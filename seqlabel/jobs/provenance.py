"""The provenance log: what produced each output, and thus which jobs are up to date."""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from seqlabel.errors import located
from seqlabel.io.files import is_stream, open_output
from seqlabel.jobs.config import Job
from seqlabel.jobs.fingerprints import fingerprint_code
from seqlabel.jobs.paths import get_files
from seqlabel.model.serialization import resolve_model_path

_MAX_HASHED_BYTES = 32 << 20
_RESULT_NEUTRAL_KEYS = "threads", "scheduler"


def fingerprint_file(path: Path) -> dict[str, Any] | None:
    """Return the hash of `path`; for a large data file, its size and times; None if it is missing."""
    if not path.is_file():
        return None
    status = path.stat()
    # Hashing a large input would double the job's run time.
    if status.st_size > _MAX_HASHED_BYTES and path.suffix not in (".npz", ".toml"):
        return {
            "bytes": status.st_size,
            "modified": status.st_mtime_ns,
            "changed": status.st_ctime_ns,
        }
    with located(path), path.open("rb") as stream:
        return {"sha256": hashlib.file_digest(stream, "sha256").hexdigest()}


class ProvenanceLog:
    """A JSON Lines file beside the first output of `jobs`. Each finished job appends an entry."""

    def __init__(self, job_file: Path, jobs: list[Job]) -> None:
        outputs = [Path(path) for job in jobs for path in get_files(job, "out")]
        self._path = outputs[0].with_name(f"{job_file.stem}.record.jsonl") if outputs else None
        self._entries: dict[tuple[str, ...], Any] = {}
        lines = self._path.read_bytes().splitlines() if self._path and self._path.is_file() else []
        for line in lines:
            with suppress(ValueError, LookupError, TypeError):  # truncated by a killed process
                entry = json.loads(line)
                self._entries[tuple(entry["outputs"])] = entry
        self._is_compacted = not lines
        # One step's plugin files stay registered during the others, so all steps depend on them.
        self._code = fingerprint_code(dict.fromkeys(path for job in jobs for path in job.plugins))

    def get_dependencies(self, job: Job) -> dict[str, Any]:
        """Return everything that the result of `job` depends on, as JSON values."""
        job.load_plugins()  # they can provide the model
        values = job.transform_paths(self._make_relative).get_values()
        options = {key: value for key, value in values.items() if key not in _RESULT_NEUTRAL_KEYS}
        models = job.get_paths("model")
        return {
            "command": job.command,
            "options": json.loads(_encode_entry(options)),  # as they will be read back
            "model": [fingerprint_file(resolve_model_path(model)) for model in models],
            "inputs": self._fingerprint_files(job, "in", "code"),
            "versions": self._code.library_versions | self._code.plugin_versions,
            "code": self._code.source_hashes,
        }

    def is_up_to_date(self, job: Job, dependencies: dict[str, Any]) -> bool:
        """Return whether the outputs of `job` are unchanged, and came from these `dependencies`."""
        if any(map(is_stream, job.get_paths("in", "model", "out"))):
            return False
        outputs = self._fingerprint_files(job, "out")
        entry = self._entries.get(tuple(outputs), {})
        expected = dependencies | {"outputs": outputs}
        return all(entry.get(key) == value for key, value in expected.items())

    def append_entry(
        self, job: Job, dependencies: dict[str, Any], runtime_values: dict[str, Any]
    ) -> None:
        """Log a finished `job`, with the `runtime_values` that it returned, such as a drawn seed."""
        outputs = self._fingerprint_files(job, "out")
        if not self._path or not outputs:
            return
        entry = {"outputs": outputs} | dependencies | runtime_values
        self._entries[tuple(outputs)] = entry
        if self._is_compacted:
            with located(self._path), self._path.open("ab") as stream:
                stream.write(_encode_entry(entry))
        else:  # once per run, drop the superseded entries
            with open_output(self._path) as stream:
                stream.writelines(map(_encode_entry, self._entries.values()))
            self._is_compacted = True

    def _make_relative(self, path: str, role: str = "in") -> str:
        """Return `path` relative to the log, so that it does not depend on the working directory."""
        is_model_name = role == "model" and not Path(path).is_file()
        return path if is_model_name or not self._path else os.path.relpath(path, self._path.parent)

    def _fingerprint_files(self, job: Job, *roles: str) -> dict[str, Any]:
        paths = get_files(job, *roles)
        return {self._make_relative(path): fingerprint_file(Path(path)) for path in paths}


def _encode_entry(entry: Any) -> bytes:
    return json.dumps(entry, default=str).encode() + b"\n"
