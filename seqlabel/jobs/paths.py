"""The files that jobs name: glob expansion, and conflicts between outputs and inputs."""

import glob
import os
import re
import stat
import sys
from collections.abc import Hashable, Iterable, Sequence
from fnmatch import fnmatch
from pathlib import Path

from seqlabel.errors import SeqlabelError
from seqlabel.io.files import STANDARD_STREAM, is_stream
from seqlabel.jobs.config import Job


def get_files(job: Job, *roles: str) -> list[str]:
    """Return the paths of `job` that have one of these `roles`, except pipes and devices."""
    return [path for path in job.get_paths(*roles) if not is_stream(path)]


def identify_file(path: str | Path) -> Hashable:
    """Return a key that is equal for all paths of one file, which need not exist yet."""
    if not Path(path).exists():
        return _resolve_links(path)
    status = Path(path).stat()
    return status.st_dev, status.st_ino


def _identify_redirections(job: Job, *roles: str) -> dict[Hashable, str]:
    """Return the regular files behind the job's streams in `roles`, as {identity: stream name}."""
    standard_stream = sys.stdout if "out" in roles else sys.stdin
    standard_name = "standard output" if "out" in roles else "standard input"
    redirections: dict[Hashable, str] = {}
    for path in filter(is_stream, job.get_paths(*roles)):
        try:
            status = (
                os.fstat(standard_stream.fileno()) if path == STANDARD_STREAM else Path(path).stat()
            )
        except (AttributeError, OSError, ValueError):  # closed, or has no file descriptor
            continue
        if stat.S_ISREG(status.st_mode):
            redirections[status.st_dev, status.st_ino] = (
                standard_name if path == STANDARD_STREAM else path
            )
    return redirections


def _consumes_standard_input(path: str) -> bool:
    return path == STANDARD_STREAM or (path in ("/dev/stdin", "/dev/fd/0") and Path(path).is_fifo())


def _resolve_links(path: str | Path) -> Path:
    return Path(os.path.realpath(path))  # Path.resolve raises RuntimeError for a loop of links


def _matches_glob(parts: Sequence[str], pattern: Sequence[str]) -> bool:
    """Return whether the glob `pattern` matches the path `parts`. Path.match lacks `**`."""
    if not pattern:
        return not parts
    if pattern[0] == "**":
        return any(_matches_glob(parts[start:], pattern[1:]) for start in range(len(parts) + 1))
    return bool(parts) and fnmatch(parts[0], pattern[0]) and _matches_glob(parts[1:], pattern[1:])


class FilePlan:
    """The files that the steps added so far will read and write, beginning with `inputs`."""

    def __init__(self, inputs: Iterable[Path] = ()) -> None:
        self._inputs = set(map(identify_file, inputs))
        self._outputs: dict[Hashable, Path] = {}
        self._redirected_outputs: set[Hashable] = set()
        self._standard_input_count = 0
        self.is_complete = True
        """False after an invalid step whose outputs are unknown."""

    def add_jobs(self, jobs: Sequence[Job]) -> list[str]:
        """Add one step's `jobs`, and return a message for each conflict between files."""
        conflicts = []
        for job in jobs:
            self._inputs.update(map(identify_file, get_files(job, "in", "model", "code")))
            self._inputs.update(_identify_redirections(job, "in", "model", "code"))
            read_count = sum(map(_consumes_standard_input, job.get_paths("in", "model", "code")))
            self._standard_input_count += read_count
            if read_count and self._standard_input_count > 1:
                conflicts.append("standard input can be read only once; save it to a file")
        for job in jobs:
            for file_identity, name in _identify_redirections(job, "out").items():
                if file_identity in self._inputs:
                    conflicts.append(f"{name} is also an input; redirect it to another file")
                elif file_identity in self._outputs:
                    conflicts.append(f"{self._outputs[file_identity]} would be written twice")
                self._redirected_outputs.add(file_identity)
        for path in (path for job in jobs for path in get_files(job, "out")):
            if (
                identify_file(path) in self._outputs
                or identify_file(path) in self._redirected_outputs
            ):
                conflicts.append(f"{path} would be written twice")
            elif identify_file(path) in self._inputs:
                conflicts.append(f"{path} is also an input; write to another file")
            self._outputs[identify_file(path)] = _resolve_links(path)
        return conflicts

    def will_write(self, path: str) -> bool:
        """Return whether `path` is the output of a step."""
        return identify_file(path) in self._outputs

    def may_write(self, path: str) -> bool:
        """Return whether `path` is the output of a step, or could be that of an invalid one."""
        return self.will_write(path) or not (self.is_complete or Path(path).exists())

    def expand_glob(self, pattern: str) -> list[str]:
        """Return the existing and planned files that match `pattern`. An existing path is literal."""
        if not re.search(r"[*?[]", pattern) or Path(pattern).exists() or self.will_write(pattern):
            return [pattern]
        root = next(directory for directory in Path(pattern).parents if directory.is_dir())
        relative_pattern = Path(pattern).relative_to(root)
        matches = glob.glob(str(relative_pattern), root_dir=root, recursive=True)  # noqa: PTH207 (skips hidden files)
        real_root = _resolve_links(root)
        for output in self._outputs.values():
            if output.is_relative_to(real_root):
                planned_path = output.relative_to(real_root)
                if _matches_glob(planned_path.parts, relative_pattern.parts):
                    matches.append(str(planned_path))
        if not matches and self.is_complete:
            raise SeqlabelError(f"no file matches {pattern}")
        return sorted({str(root / name) for name in matches}) or [pattern]
