"""Overrides of job keys, as `--set KEY=VALUE` gives them."""

import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

from seqlabel.errors import UsageError
from seqlabel.jobs.config import JobKeys
from seqlabel.registry.options import merge_specs


@dataclass(frozen=True)
class Override:
    """One `KEY=VALUE` or `KEY.OPTION=VALUE`. `option` is empty in the first form."""

    key: str
    option: str
    text: str

    @classmethod
    def from_setting(cls, setting: str) -> Self:
        """Parse the argument of `--set`."""
        name, separator, text = setting.partition("=")
        if not separator:
            raise UsageError(f"--set takes KEY=VALUE, not {setting!r}")
        key, _, option = name.strip().partition(".")
        return cls(key, option, text.strip())

    @property
    def job_key(self) -> str:
        """`key` with underscores, since it may be typed with hyphens like its flag."""
        return self.key.replace("-", "_")

    def remove_step_prefix(self) -> Self:
        """Return the override that follows STEP in STEP.KEY=VALUE."""
        return self.from_setting(f"{self.option}={self.text}")

    def parse_value(self, expects_string: bool) -> Any:
        """Return `text` parsed as TOML, or unchanged if invalid. `expects_string` keeps 1 as "1"."""
        try:
            value = tomllib.loads(f"value = {self.text}")["value"]
        except (ValueError, RecursionError):
            return self.text
        return self.text if expects_string and not isinstance(value, str | list) else value

    def compute_changes(self, keys: JobKeys, values: dict[str, Any]) -> dict[str, Any]:
        """Return the entries that this override replaces in a step's `values`."""
        if not self.option:
            key = keys.get(self.job_key)
            expects_string = key is not None and key.type in (str, str | None, list[str])
            return {self.job_key: self.parse_value(expects_string)}
        option = self.option.replace("-", "_")
        old_spec = values.get(self.job_key)
        spec = merge_specs(
            old_spec if isinstance(old_spec, str | dict) else {},
            {option: self.parse_value(expects_string=False)},
        )
        if option in keys and keys[option].metadata.get("option_of") == self.job_key:
            return {self.job_key: spec, option: None}  # or max_iter would shadow trainer.max_iter
        return {self.job_key: spec}


def merge_overrides(
    overrides: Iterable[Override], keys: JobKeys, values: dict[str, Any]
) -> dict[str, Any]:
    """Return the entries that `overrides` replace in `values`."""
    changes: dict[str, Any] = {}
    # Whole keys come first, so that naming a plugin does not discard its options.
    for override in sorted(overrides, key=lambda override: bool(override.option)):
        changes |= override.compute_changes(keys, values | changes)
    return changes


def find_plugin_files(overrides: Iterable[Override]) -> list[str]:
    """Return the paths that `overrides` assign to the key `plugins`, of all steps or of one."""
    return [
        path
        for override in overrides
        if (override.option or override.key) == "plugins"
        for path in list_strings(override.parse_value(expects_string=True))
    ]


def list_strings(value: object) -> list[str]:
    """Return the strings in an unvalidated `value`, which may be one item or a list."""
    items = value if isinstance(value, list) else [value]
    return [item for item in items if isinstance(item, str)]
