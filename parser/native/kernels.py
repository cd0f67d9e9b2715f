"""Chooses the kernel for this processor. The engine is compiled once for each."""

import os

from parser.base import compiled
from parser.base.errors import ArcbeamError

PLAIN = "plain"
VARIABLE = "ARCBEAM_KERNEL"


def usable() -> list[str]:
    """Returns the kernels that this processor can run, the fastest first."""
    return list(filter(compiled.has, compiled.module(PLAIN).usable_kernels()))


def chosen() -> str:
    names = usable()
    if (name := os.environ.get(VARIABLE) or names[0]) not in names:
        raise ArcbeamError(f"{VARIABLE} is {name!r}, and this processor runs {', '.join(names)}")
    return name
