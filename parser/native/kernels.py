"""Finds the compiled module for this processor. The engine is built once for each kernel."""

import importlib
import importlib.util
import os
from types import ModuleType

from parser.base.errors import ArcbeamError

# Not a part of `parser`, so that Python also finds it when it runs from a clone of the source.
PACKAGE = "arcbeam_kernels"
VARIABLE = "ARCBEAM_KERNEL"


def is_built() -> bool:
    return importlib.util.find_spec(PACKAGE) is not None


def module_of(name: str) -> ModuleType:
    return importlib.import_module(f"{PACKAGE}.{name}")


def usable() -> list[str]:
    """Returns the kernels that this processor can run, the fastest first."""
    names = module_of("plain").usable_kernels()
    return [name for name in names if importlib.util.find_spec(f"{PACKAGE}.{name}")]


def chosen() -> str:
    names = usable()
    if (name := os.environ.get(VARIABLE) or names[0]) not in names:
        raise ArcbeamError(f"{VARIABLE} is {name!r}, and this processor runs {', '.join(names)}")
    return name
