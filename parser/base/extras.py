"""Imports the libraries that only an extra installs."""

import importlib
from typing import Any

from parser.base.errors import ArcbeamError


def import_extra(module: str, extra: str) -> Any:
    """Returns the module, or raises an error that says which extra to install."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        advice = how_to_install(extra)
        raise ArcbeamError(f"this needs the `{extra}` extra ({error}); {advice}") from None


def how_to_install(extra: str) -> str:
    return f"in a clone of arcbeam, run `pip install '.[{extra}]'`"
