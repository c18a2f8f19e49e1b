"""Termination signals: exit promptly, and leave no partial file."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from seqlabel.cli.logs import configure_logging, logger

_SIGNALS = [s for s in signal.Signals if s.name in ("SIGINT", "SIGTERM", "SIGHUP")]
_RETRY_INTERVAL_SECONDS = 0.2


@contextmanager
def handle_termination_signals() -> Iterator[None]:
    """On a signal, unwind the stack, which removes temporary files, and terminate the process.

    One KeyboardInterrupt is not enough: LLVM's callbacks suppress it, and unwinding waits for
    threads that may be compiling. So it is repeated, and those threads are not joined.
    """
    received: list[int] = []
    is_running = True

    def raise_interrupt(number: int, frame: object) -> None:
        received.append(number)
        if not is_running:
            return
        sys.unraisablehook = lambda unraisable: None
        if sys.platform != "win32":
            signal.signal(signal.SIGALRM, raise_interrupt)
            signal.setitimer(signal.ITIMER_REAL, _RETRY_INTERVAL_SECONDS)
        raise KeyboardInterrupt

    for number in _SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, raise_interrupt)
    try:
        yield
    finally:
        is_running = False
        if received:
            configure_logging()  # the signal may have preceded the command
            logger.error("seqlabel: stopped")
            # A shell exits a loop only if the signal terminated the command.
            signal.signal(received[0], signal.SIG_DFL)
            signal.raise_signal(received[0])
