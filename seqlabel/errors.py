"""The exceptions that bad input raises, and helpers that build their messages."""

from collections.abc import Iterable
from difflib import get_close_matches
from math import inf
from numbers import Real
from typing import Any


class SeqlabelError(Exception):
    """Bad input, a bad model or a failed job. The message names the location and the cause."""


class UsageError(SeqlabelError):
    """A command was called with invalid arguments. The exit status is 2."""


class ImmutableError(SeqlabelError, AttributeError):
    """A caller tried to modify a model in place."""


class ObservationError(SeqlabelError):
    """An emission cannot encode one observation. The caller adds the file and the record.

    Args:
        position: The observation's index in its sequence, from 0.
        cause: What is wrong with the observation.
    """

    def __init__(self, position: int, cause: str) -> None:
        super().__init__(position, cause)
        self.position = position
        self.cause = cause

    def __str__(self) -> str:
        return f"position {self.position + 1}: {self.cause}"


def unknown(what: str, name: object, valid: Iterable[object]) -> SeqlabelError:
    """Build the error for a name that does not exist.

    Args:
        what: The kind of name, such as "state".
        name: The name that was given.
        valid: The names that exist.

    Returns:
        An error, to be raised, that suggests the closest valid name or else lists them.
    """
    names = {str(choice).lower(): str(choice) for choice in valid}
    if closest := get_close_matches(str(name).lower(), names, n=1):
        return SeqlabelError(f"unknown {what} {name!r}; did you mean {names[closest[0]]!r}?")
    choices = f"; choose from {format_truncated_list(names.values(), 12)}" if names else ""
    return SeqlabelError(f"unknown {what} {name!r}{choices}")


def validate_integer(name: str, value: Any, minimum: int = 0, maximum: float = inf) -> int:
    """Return the parameter `name` as an int from `minimum` to `maximum`. 1e6 is an integer."""
    number: Any = value if isinstance(value, Real) else -inf
    if not minimum <= number <= maximum or number % 1 != 0:
        limits = f"at least {minimum}" if maximum == inf else f"from {minimum} to {maximum:,}"
        raise SeqlabelError(f"{name} must be an integer, {limits}, not {value!r:.40}")
    return int(number)


def format_truncated_list(items: Iterable[object], max_count: int = 5) -> str:
    """Return the first `max_count` items joined by commas, with an ellipsis for any others."""
    texts = list(map(str, items))
    return ", ".join(texts[:max_count]) + (", ..." if len(texts) > max_count else "")


class located:  # noqa: N801 (named as in contextlib; a class is five times as fast as a generator)
    """A context manager that prefixes `location` to any SeqlabelError or OSError raised inside.

    Both are raised again as a SeqlabelError, with the original as its cause.
    """

    def __init__(self, location: object) -> None:
        self.location = location

    def __enter__(self) -> None:
        pass

    def __exit__(self, error_type: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, (SeqlabelError, OSError)) and not isinstance(error, BrokenPipeError):
            message = getattr(error, "strerror", None) or error
            raise SeqlabelError(f"{self.location}: {message}") from error
