"""The errors that a user can cause, and the policy of skipping bad sentences."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

logger = logging.getLogger(__name__)

Item = TypeVar("Item")

# They would drive a terminal or break XML, and bidirectional overrides would garble the rest.
CONTROLS = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


class ArcbeamError(Exception):
    """Bad input, a bad setting or an unusable model. The message says what to fix."""


class InputError(ArcbeamError):
    """A fault at a known line of a known file."""

    def __init__(self, source: str, line: int, cause: str) -> None:
        super().__init__(source, line, cause)
        self.source, self.line, self.cause = source, line, cause

    def __str__(self) -> str:
        return f"{self.source}:{self.line}: {self.cause}"


class BadSentences:
    """Decides the fate of a faulty sentence, row or file: stop there, or skip it and count it."""

    MAX_WARNINGS = 10

    def __init__(self, skip: bool = False) -> None:
        self.skip = skip
        self._counts: Counter[str] = Counter()

    @property
    def count(self) -> int:
        return self._counts.total()

    def handle(self, error: InputError, unit: str = "sentence") -> None:
        if not self.skip:
            raise error
        self._counts[unit] += 1
        if self.count <= self.MAX_WARNINGS:
            self.warn(f"skipping a {unit}: {error}")

    def passing(self, items: Iterable[Item], check: Callable[[Item], object]) -> Iterator[Item]:
        """Yields the items for which `check` raises no InputError. The others are handled."""
        for item in items:
            try:
                check(item)
            except InputError as error:
                self.handle(error)
            else:
                yield item

    def warn(self, message: str) -> None:
        logger.warning("%s", message)

    def report(self) -> None:
        for unit, count in self._counts.items():
            self.warn(f"skipped {plural(count, f'invalid {unit}')}")


class UnreportedFaults(BadSentences):
    """Logs nothing. A worker sends one to the process that does."""

    def __init__(self, skip: bool = False) -> None:
        super().__init__(skip)
        self._errors: list[tuple[InputError, str]] = []
        self._warnings: list[str] = []

    def handle(self, error: InputError, unit: str = "sentence") -> None:
        if not self.skip:
            raise error
        self._errors.append((error.with_traceback(None), unit))

    def warn(self, message: str) -> None:
        self._warnings.append(message)

    def pass_to(self, bad: BadSentences) -> None:
        for error, unit in self._errors:
            bad.handle(error, unit)
        for message in self._warnings:
            bad.warn(message)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def without_controls(text: str) -> str:
    """Tabs and line feeds stay."""
    return CONTROLS.sub("\ufffd", text)


def quote(text: str, limit: int = 40) -> str:
    """Returns a piece of the input, short enough for a message."""
    return repr(text if len(text) <= limit else text[:limit] + "...")
