"""Lets a signal end the command by unwinding, which removes a half-written output file."""

import contextlib
import signal
import sys
import threading
from collections.abc import Iterator
from typing import Any

KILLED_BY = 128  # plus the signal's number, as an exit status
ENDING_SIGNALS = ("SIGTERM", "SIGHUP")
RETRY_SECONDS = 0.05


class _Ended(SystemExit):
    def __init__(self, number: int) -> None:
        super().__init__(KILLED_BY + number)
        self.number = number


def _end(number: int, _: Any) -> None:
    raise _Ended(number)


@contextlib.contextmanager
def unwinding() -> Iterator[None]:
    """Python drops what a callback of its garbage collector raises, and JAX installs one.

    A signal that is handled there is sent again.
    """
    usual_hook = sys.unraisablehook

    def hook(dropped: Any) -> None:
        if not isinstance(error := dropped.exc_value, _Ended | KeyboardInterrupt):
            return usual_hook(dropped)
        number = error.number if isinstance(error, _Ended) else signal.SIGINT
        threading.Timer(RETRY_SECONDS, signal.raise_signal, [number]).start()

    previous = {
        number: signal.signal(number, _end)
        for number in signal.Signals
        # `nohup` has a hang-up ignored.
        if number.name in ENDING_SIGNALS and signal.getsignal(number) != signal.SIG_IGN
    }
    sys.unraisablehook = hook
    try:
        yield
    finally:
        sys.unraisablehook = usual_hook
        for number, action in previous.items():
            signal.signal(number, action)
