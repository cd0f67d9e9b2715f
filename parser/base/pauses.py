"""The mark that a pipe has fallen silent, so that whatever came before must be answered now."""

import enum
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Final, TypeVar, cast

Item = TypeVar("Item")
Result = TypeVar("Result")


class Pause(enum.Enum):
    PAUSE = enum.auto()


PAUSE: Final = Pause.PAUSE


def without_pauses(items: Iterable[Item | Pause]) -> Iterator[Item]:
    return (item for item in items if item is not PAUSE)


def between_pauses(
    function: Callable[[Iterator[Item]], Iterable[Result]], items: Iterable[Item | Pause]
) -> Iterator[Result | Pause]:
    """Applies a function to each stretch, as if the input ended there. The pauses are passed on."""
    for is_pause, stretch in itertools.groupby(items, lambda item: item is PAUSE):
        yield from [PAUSE] if is_pause else function(cast("Iterator[Item]", stretch))
