"""Status and error messages, which go through the logger "seqlabel" to standard error."""

import logging
import sys
from contextlib import suppress

logger = logging.getLogger("seqlabel")


class _StandardErrorHandler(logging.Handler):
    """Looks up `sys.stderr` for each message, since progress bars and callers replace it."""

    def emit(self, record: logging.LogRecord) -> None:
        if sys.stderr is not None:
            with suppress(OSError):  # the terminal may be closed
                print(self.format(record), file=sys.stderr, flush=True)


_handler = _StandardErrorHandler()


def configure_logging(level: int = logging.INFO) -> None:
    """Write the messages of at least `level` to standard error, and nowhere else."""
    logger.addHandler(_handler)
    logger.setLevel(level)
    logger.propagate = False
