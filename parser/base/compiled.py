"""Finds the compiled modules, which an installation without a C++ compiler lacks."""

import importlib
import importlib.util
from types import ModuleType

# Not a part of `parser`, so that Python also finds it when it runs from a clone of the source.
PACKAGE = "arcbeam_compiled"


def has(name: str) -> bool:
    return all(map(importlib.util.find_spec, (PACKAGE, f"{PACKAGE}.{name}")))


def module(name: str) -> ModuleType:
    return importlib.import_module(f"{PACKAGE}.{name}")


# Quicker ways through ordinary strings. Whoever calls one has a way in Python too.
strings = module("strings") if has("strings") else None
