"""The command line's entry point: runs a command, and maps its errors to an exit status."""

import gc
import logging
import os
import pkgutil
import sys
from collections.abc import Sequence

import seqlabel
from seqlabel.cli.logs import configure_logging, logger
from seqlabel.cli.parser import COMMANDS, create_main_parser, parse_command
from seqlabel.cli.progress import show_progress_bars
from seqlabel.cli.signals import handle_termination_signals
from seqlabel.errors import SeqlabelError, UsageError

_SIGPIPE_STATUS = 141


def _dispatch_command(arguments: Sequence[str]) -> None:
    if not arguments or arguments[0].startswith("-"):
        if not create_main_parser().parse_args(arguments).version:
            raise UsageError(f"give a command: {', '.join(COMMANDS)}")
        print("seqlabel", seqlabel.__version__)
        return
    name = arguments[0]
    values = parse_command(name, arguments[1:])
    configure_logging(values.pop("log_level"))
    logger.debug("seqlabel %s, Python %s", seqlabel.__version__, sys.version.split()[0])
    with show_progress_bars():
        pkgutil.resolve_name(COMMANDS[name].handler)(**values)


def _report_error(message: object, status: int = 1) -> int:
    """Log the exception that is being handled, and return `status`."""
    logger.error("seqlabel: %s", message, exc_info=logger.isEnabledFor(logging.DEBUG))
    return status


def run(arguments: Sequence[str]) -> int:
    """Run the command line `arguments`, without the program name, and return the exit status."""
    configure_logging()
    try:
        _dispatch_command(arguments)
        print(end="", flush=True)
    except SeqlabelError as error:
        return _report_error(error, 2 if isinstance(error, UsageError) else 1)
    except MemoryError:
        return _report_error("there is not enough memory for this job")
    except BrokenPipeError:  # the consumer closed the pipe, as `head` does
        return _SIGPIPE_STATUS
    except OSError as error:
        location = f"{error.filename}: " if error.filename else ""
        return _report_error(f"{location}{error.strerror or error}")
    return 0


def main() -> None:
    """Run `sys.argv` as a command, and exit with its status."""
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")  # or its idle threads spin for 0.1 s
    gc.set_threshold(200_000)  # importing numba allocates many objects and no garbage
    with handle_termination_signals():
        status = run(sys.argv[1:])
    if status:  # or Python would retry a failed write to standard output at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    gc.freeze()  # skips the collection of numba's objects at exit
    sys.exit(status)
