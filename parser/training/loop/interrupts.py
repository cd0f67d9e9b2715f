"""Decides when to checkpoint inside an epoch: on SIGTERM, and when much work is unsaved."""

import enum
import signal
import threading
import time
from typing import Any

from parser.devices import hosts

SAVE_EVERY_SECONDS = 600


class Request(enum.IntEnum):
    GO_ON = 0
    SAVE = 1
    STOP = 2


class Interrupts:
    """Inside this context SIGTERM is only noted. On leaving, it takes its usual course."""

    def __enter__(self) -> "Interrupts":
        self._terminated = False
        self._previous: Any = None
        self.saved()
        is_handled = signal.getsignal(signal.SIGTERM) not in (None, signal.SIG_IGN)
        if is_handled and threading.current_thread() is threading.main_thread():
            self._previous = signal.signal(signal.SIGTERM, self._note)
        return self

    def __exit__(self, error_type: Any, *_: Any) -> None:
        if self._previous is not None:
            signal.signal(signal.SIGTERM, self._previous)
        if self._terminated and error_type in (None, Stopped):
            signal.raise_signal(signal.SIGTERM)

    def _note(self, *_: Any) -> None:
        self._terminated = True

    def saved(self) -> None:
        self._deadline = time.monotonic() + SAVE_EVERY_SECONDS

    def poll(self) -> Request:
        """Every process must ask at the same step. A signal to one of them stops them all."""
        is_due = time.monotonic() > self._deadline
        request = Request(hosts.highest(Request.STOP if self._terminated else int(is_due)))
        self._terminated |= request == Request.STOP
        return request


class Stopped(SystemExit):
    """Ends the process if the program's own handler for SIGTERM does not."""

    def __init__(self) -> None:
        super().__init__(128 + signal.SIGTERM)
