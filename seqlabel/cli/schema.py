"""The `schema` command."""

import json
from typing import Any

import msgspec

from seqlabel.jobs.config import JOB_CLASSES


def build_job_schema() -> dict[str, Any]:
    """Return the JSON Schema of job files. No key is required, since a default or --set can give it."""
    steps = []
    default_keys: dict[str, Any] = {}
    for command, job_class in JOB_CLASSES.items():
        keys = {}
        for name, option in job_class.collect_keys().items():
            schema = msgspec.json.schema(option.type)
            schema = {"anyOf": [schema, schema["items"]]} if "items" in schema else schema
            keys[name] = schema | {"description": option.metadata["help"]}
        default_keys |= keys
        keys |= {
            "command": {"const": command, "description": job_class.__doc__},
            "name": {"type": "string"},
        }
        steps.append({"type": "object", "properties": keys, "additionalProperties": False})
    file_keys = {
        "command": {"enum": list(JOB_CLASSES)},
        "folders": {"type": "object", "additionalProperties": {"type": "string"}},
        "step": {"type": "array", "items": {"anyOf": steps}},
    }
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "A seqlabel job file",
        "type": "object",
        "properties": default_keys | file_keys,
        "additionalProperties": False,
    }


def print_schema() -> None:
    """Print the JSON Schema of job files."""
    print(json.dumps(build_job_schema(), indent=2))
