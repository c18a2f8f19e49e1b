"""Argument parsing. The flags of a job's command are derived from its keys."""

import dataclasses
import logging
from argparse import SUPPRESS, Action, ArgumentParser, BooleanOptionalAction
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, NoReturn, get_origin

from seqlabel.cli.logs import configure_logging
from seqlabel.errors import UsageError, unknown
from seqlabel.jobs.config import JOB_CLASSES, Job
from seqlabel.registry.options import Option
from seqlabel.registry.scripts import load_scripts


class _Parser(ArgumentParser):
    """Raises UsageError instead of exiting, and records its long flags for suggestions."""

    def __init__(self, **keywords: Any) -> None:
        self.flags: list[str] = []
        super().__init__(**keywords)

    def add_argument(self, *names: Any, **keywords: Any) -> Action:
        action = super().add_argument(*names, **keywords)
        self.flags += [flag for flag in action.option_strings if flag.startswith("--")]
        return action

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}; see {self.prog} --help")


def _add_job_key(parser: _Parser, key: Option) -> None:
    metadata = key.metadata
    keywords: dict[str, Any] = {"help": metadata["help"].replace("%", "%%"), "default": SUPPRESS}
    if "positional" in metadata:
        metavar = key.name.upper().removesuffix("S")
        parser.add_argument(key.name, nargs=metadata["positional"], metavar=metavar, **keywords)
        return
    flag = metadata.get("flag", "--" + key.name.replace("_", "-"))
    if flag in parser.flags:  # a plugin's option cannot replace a flag; --set still reaches it
        return
    if key.type in (bool, bool | None):
        keywords["action"] = "store_true" if key.default is False else BooleanOptionalAction
    else:
        keywords["action"] = "append" if get_origin(key.type) is list else "store"
        is_file = metadata.get("path") in ("in", "out", "code")
        keywords["metavar"] = "FILE" if is_file else flag.split("-")[-1].upper()
    flags = [metadata["short"], flag] if "short" in metadata else [flag]
    required = key.default is dataclasses.MISSING
    parser.add_argument(*flags, dest=key.name, required=required, **keywords)


def _add_set_flag(parser: _Parser) -> None:
    text = "set any key, or a plugin's option as in decoder.threshold=0.7"
    parser.add_argument(
        "--set", action="append", default=[], dest="settings", metavar="KEY=VALUE", help=text
    )


def _add_logging_flags(parser: _Parser) -> None:
    for flag, level, text in (
        ("--quiet", logging.ERROR, "report errors only"),
        ("--debug", logging.DEBUG, "also report debug messages and tracebacks"),
    ):
        parser.add_argument(flag, action="store_const", const=level, dest="log_level", help=text)
    parser.set_defaults(log_level=logging.INFO)


def _add_job_arguments(job_class: type[Job], parser: _Parser) -> None:
    parser.set_defaults(job_class=job_class)
    _add_set_flag(parser)
    for key in sorted(job_class.collect_keys().values(), key=lambda k: "short" not in k.metadata):
        _add_job_key(parser, key)


def _add_run_arguments(parser: _Parser) -> None:
    parser.add_argument("job_files", nargs="+", metavar="JOB.toml", type=Path)
    parser.add_argument("--check", action="store_true", help="only validate the job files")
    parser.add_argument("--again", action="store_true", help="also run jobs that are up to date")
    _add_set_flag(parser)


def _add_plugins_arguments(parser: _Parser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="show this plugin's options")
    text = "also list the plugins of this Python file"
    parser.add_argument(
        "--plugin", action="append", default=[], dest="files", metavar="FILE", help=text
    )


def _add_new_arguments(parser: _Parser) -> None:
    parser.add_argument("template", choices=["job", "model", "plugin"])
    parser.add_argument("name", metavar="NAME")


class Command(NamedTuple):
    """A subcommand. Its `handler` is an import path, so that --help imports no numpy."""

    description: str | None
    handler: str
    add_arguments: Callable[[_Parser], None]


COMMANDS = {
    name: Command(
        job_class.__doc__,
        "seqlabel.jobs.runner:run_command",
        partial(_add_job_arguments, job_class),
    )
    for name, job_class in JOB_CLASSES.items()
} | {
    "run": Command("Run job files.", "seqlabel.jobs.runner:run_job_files", _add_run_arguments),
    "plugins": Command(
        "List the plugins.", "seqlabel.cli.listing:list_plugins", _add_plugins_arguments
    ),
    "new": Command(
        "Create a job, a model or a plugin package from a template.",
        "seqlabel.cli.scaffold:create_from_template",
        _add_new_arguments,
    ),
    "schema": Command(
        "Print the JSON Schema of job files, for editors.",
        "seqlabel.cli.schema:print_schema",
        lambda parser: None,
    ),
}


def create_main_parser() -> ArgumentParser:
    """Return the parser for a command line that names no command."""
    parser = _Parser(prog="seqlabel", description="Label sequences with hidden Markov models.")
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    subparsers = parser.add_subparsers(metavar="COMMAND")
    for name, command in COMMANDS.items():
        subparsers.add_parser(name, help=command.description)
    return parser


def parse_command(name: str, arguments: Sequence[str]) -> dict[str, Any]:
    """Return `log_level` and the keyword arguments for the handler of the command `name`."""
    if name not in COMMANDS:
        raise UsageError(str(unknown("command", name, COMMANDS)))
    if name in JOB_CLASSES:
        _preload_plugins(arguments)
    command = COMMANDS[name]
    parser = _Parser(prog=f"seqlabel {name}", description=command.description, allow_abbrev=False)
    _add_logging_flags(parser)
    command.add_arguments(parser)
    parsed, unrecognized = parser.parse_known_intermixed_args(arguments)
    if unrecognized:
        raise UsageError(str(unknown("argument", unrecognized[0], parser.flags)))
    return vars(parsed)


def _preload_plugins(arguments: Sequence[str]) -> None:
    """Register the existing files that `--plugin` names, since they can declare flags."""
    parser = _Parser(prog="seqlabel", add_help=False, allow_abbrev=False)
    parser.add_argument("--plugin", action="append", default=[], nargs="?")
    parser.add_argument("--debug", action="store_true")
    parsed, _ = parser.parse_known_args(arguments)
    if parsed.debug:  # for the traceback of a file that fails to load
        configure_logging(logging.DEBUG)
    load_scripts([path for path in parsed.plugin if path and Path(path).is_file()])
