"""Job files: several steps, with shared defaults and paths relative to the file's directory."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from seqlabel.errors import SeqlabelError, located, unknown
from seqlabel.io.toml import read_toml
from seqlabel.jobs.config import JOB_CLASSES, Job, JobKeys, transform_path_values
from seqlabel.jobs.expansion import create_jobs
from seqlabel.jobs.overrides import Override, find_plugin_files, list_strings, merge_overrides
from seqlabel.jobs.paths import FilePlan
from seqlabel.jobs.validation import validate_job
from seqlabel.registry.options import build_dataclass, get_options
from seqlabel.registry.scripts import load_scripts

_DIRECTORY_PLACEHOLDER = re.compile(r"\{(?!name\})([\w-]+)\}")
_CONTROL_CHARACTER = re.compile(r"[\0-\x1f]")


@dataclass(frozen=True)
class _FileKeys:
    """A job file's own keys. Any other top-level key is a default for each step that accepts it."""

    step: list[dict[str, Any]] = field(default_factory=lambda: [{}])
    folders: dict[str, str] = field(default_factory=dict)
    """Directories by name. A path refers to one by its name in braces."""


@dataclass
class _Step:
    name: str
    job_class: type[Job]
    keys: JobKeys
    values: dict[str, Any]
    overrides: list[Override] = field(default_factory=list)


def read_jobs(path: Path, settings: Sequence[str] = ()) -> dict[str, list[Job]]:
    """Return each step's validated jobs, keyed by the step's location for messages.

    Args:
        path: The job file.
        settings: The arguments of `--set`.

    Raises:
        SeqlabelError: The message has a line for each error in any step.
    """
    steps, directories = _parse_job_file(path, list(map(Override.from_setting, settings)))
    jobs = {}
    plan = FilePlan([path])
    errors: list[str] = []
    for step in steps:
        location = f"{path}: step {step.name}" if len(steps) > 1 else str(path)
        try:
            values = _resolve_values(step, path.parent, directories)
            jobs[location] = create_jobs(step.job_class, step.keys, values, plan)
        except SeqlabelError as error:
            errors.append(f"{location}: {error}")
            plan.is_complete &= "output" not in step.values
            continue
        messages = [message for job in jobs[location] for message in validate_job(job, plan)]
        messages += plan.add_jobs(jobs[location])
        errors += [f"{location}: {message}" for message in messages]
    if errors:
        raise SeqlabelError("\n".join(dict.fromkeys(errors)))
    return jobs


def _parse_job_file(path: Path, overrides: list[Override]) -> tuple[list[_Step], dict[str, Path]]:
    """Return the steps, each with its overrides, and the named directories."""
    defaults = read_toml(path)
    with located(path):
        own_values = {key: defaults.pop(key) for key in get_options(_FileKeys) if key in defaults}
        file_keys = build_dataclass(_FileKeys, own_values)
        with located("folders"):
            directories = {
                name: path.parent / _parse_path(text) for name, text in file_keys.folders.items()
            }
        for override in overrides:
            if override.key == "folders":
                if override.option not in directories:
                    raise unknown("folder", override.option, directories)
                text = str(override.parse_value(expects_string=True))
                directories[override.option] = _parse_path(text)
        plugin_files = [
            (path.parent, text)
            for table in (defaults, *file_keys.step)
            for text in list_strings(table.get("plugins"))
        ]
        plugin_files += [(Path(), text) for text in find_plugin_files(overrides)]
        _preload_plugins(plugin_files, directories)
        steps = _parse_steps(file_keys.step, defaults)
        for override in overrides:
            if override.key != "folders":
                _assign_override(override, steps)
    return steps, directories


def _preload_plugins(files: Iterable[tuple[Path, str]], directories: dict[str, Path]) -> None:
    """Register `files`, pairs of a base directory and a path, since they can declare job keys."""
    loaded: list[str] = []
    for base, text in files:
        with suppress(SeqlabelError):  # validation reports it, with the step's other errors
            path = _resolve_path(base, directories, text, "code")
            if Path(path).is_file():
                load_scripts([*loaded, path])
                loaded.append(path)


def _parse_steps(tables: list[dict[str, Any]], defaults: dict[str, Any]) -> list[_Step]:
    if not tables:
        raise SeqlabelError("it has no step")
    steps: list[_Step] = []
    for number, table in enumerate(tables, 1):
        name = str(table.pop("name", number))
        if any(step.name == name for step in steps):
            raise SeqlabelError(f"two steps have the name {name!r}")
        with located(f"step {name}"):
            job_class = _get_job_class(table.pop("command", defaults.get("command")))
        keys = job_class.collect_keys()
        step_defaults = {key: value for key, value in defaults.items() if key in keys}
        steps.append(_Step(name, job_class, keys, step_defaults | table))
    valid_keys = ["command", *get_options(_FileKeys), *_list_keys(steps)]
    if unknown_keys := [key for key in defaults if key not in valid_keys]:
        raise unknown("key", unknown_keys[0], valid_keys)
    return steps


def _get_job_class(command: object) -> type[Job]:
    if command is None:
        raise SeqlabelError(f"the key 'command' is missing; it is one of {', '.join(JOB_CLASSES)}")
    if str(command) not in JOB_CLASSES:
        raise unknown("command", command, JOB_CLASSES)
    return JOB_CLASSES[str(command)]


def _list_keys(steps: list[_Step]) -> list[str]:
    return [key for step in steps for key in step.keys]


def _assign_override(override: Override, steps: list[_Step]) -> None:
    """Add `override` to the step that it names, or else to every step that has its key."""
    steps_by_name = {str(number): step for number, step in enumerate(steps, 1)}
    steps_by_name |= {step.name: step for step in steps}
    if override.option and override.key in steps_by_name:
        steps_by_name[override.key].overrides.append(override.remove_step_prefix())
    elif override.job_key in _list_keys(steps):
        for step in steps:
            if override.job_key in step.keys:
                step.overrides.append(override)
    else:
        raise unknown("key or step", override.key, [*_list_keys(steps), *steps_by_name, "folders"])


def _resolve_values(step: _Step, base: Path, directories: dict[str, Path]) -> dict[str, Any]:
    """Return the step's final values. Paths in overrides are relative to the working directory."""
    changes = merge_overrides(step.overrides, step.keys, step.values)
    values = {key: value for key, value in step.values.items() if key not in changes}
    values = transform_path_values(step.keys, values, partial(_resolve_path, base, directories))
    changes = transform_path_values(step.keys, changes, partial(_resolve_path, Path(), directories))
    return values | changes


def _resolve_path(base: Path, directories: dict[str, Path], text: str, role: str) -> str:
    """Return `text` joined to `base`, with `directories` substituted. A model's name is unchanged."""

    def get_directory(match: re.Match[str]) -> str:
        if match[1] not in directories:
            raise unknown("folder", match[1], directories)
        return str(directories[match[1]].absolute())

    path = _parse_path(text)
    is_model_name = role == "model" and text == path.stem and not (base / path).is_file()
    if is_model_name or not text:
        return text
    return str(base / _DIRECTORY_PLACEHOLDER.sub(get_directory, str(path)))


def _parse_path(text: str) -> Path:
    """Expand `~` and accept backslashes, so that a job written on Windows is portable."""
    if _CONTROL_CHARACTER.search(text):
        raise SeqlabelError(
            f"{text!r} holds a control character, since \\ begins an escape in double quotes; use /"
        )
    try:
        return Path(text.replace("\\", "/")).expanduser()
    except RuntimeError as error:
        raise SeqlabelError(f"{text}: there is no such home directory") from error
