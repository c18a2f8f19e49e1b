"""Optional dependencies."""

from importlib import import_module
from typing import Any

from seqlabel.errors import SeqlabelError


def import_extra(module: str, extra: str) -> Any:
    """Return `module`, or raise SeqlabelError with the command that installs the `extra` that has it."""
    try:
        return import_module(module)
    except ImportError as error:
        package = module.partition(".")[0]
        raise SeqlabelError(
            f'this needs {package}: in seqlabel\'s checkout, run pip install ".[{extra}]"'
        ) from error
