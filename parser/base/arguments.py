"""Checks what a caller passes to a public function against its annotations."""

import functools
import inspect
import numbers
import os
import types
import typing
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, ParamSpec, TypeVar

import numpy as np

from parser.base.errors import ArcbeamError

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

# For an annotation: what it admits, and how to ask for that.
KINDS: dict[Any, tuple[Any, str]] = {
    bool: ((numbers.Integral, np.bool_, type(None)), "True or False"),
    int: (numbers.Integral, "a whole number"),
    float: (numbers.Real, "a number"),
    str: (str, "a string"),
    os.PathLike: (os.PathLike, "a path"),
    Mapping: (Mapping, "a dictionary"),
    type(None): (type(None), "None"),
}


def checked(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    signature = inspect.signature(function)
    hints = {
        name: parameter.annotation
        for name, parameter in signature.parameters.items()
        if parameter.kind != parameter.VAR_KEYWORD and name != "self"
    }

    @functools.wraps(function)
    def call(*arguments: Parameters.args, **options: Parameters.kwargs) -> Result:
        try:
            bound = signature.bind(*arguments, **options)
        except TypeError as error:
            raise ArcbeamError(f"{function.__name__}: {error}; pass {', '.join(hints)}") from None
        for name, value in bound.arguments.items():
            check(name, value, hints.get(name, Any))
            # A run writes its arguments down as JSON.
            bound.arguments[name] = value.item() if isinstance(value, np.generic) else value
        return function(*bound.args, **bound.kwargs)

    return call


def check(name: str, value: Any, hint: Any) -> None:
    if not _fits(value, hint):
        raise ArcbeamError(f"{name} must be {_wanted(hint)}, not {describe(value)}")


def check_choice(name: str, value: Any, choices: Collection[str]) -> None:
    if value not in choices:
        raise ArcbeamError(f"{name} must be one of {', '.join(choices)}, not {describe(value)}")


def describe(value: Any) -> str:
    if value is None or isinstance(value, str | numbers.Number):
        return repr(value)[:60]
    if isinstance(value, list | tuple):
        held = dict.fromkeys(type(item).__name__ for item in value)
        return f"a {type(value).__name__} of {', '.join(held) or 'nothing'}"
    return f"an object of type {type(value).__name__}"


def is_list_like(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


def _fits(value: Any, hint: Any) -> bool:
    origin, parts = typing.get_origin(hint) or hint, typing.get_args(hint)
    if origin in (types.UnionType, typing.Union):
        return any(_fits(value, part) for part in parts)
    if origin in (Sequence, Iterable):
        # Looking into an iterator would use it up, so its reader checks the items.
        items = value if isinstance(value, list | tuple) else ()
        return is_list_like(value) and all(_fits(item, parts[0]) for item in items)
    return origin not in KINDS or isinstance(value, KINDS[origin][0])


def _wanted(hint: Any) -> str:
    origin, parts = typing.get_origin(hint) or hint, typing.get_args(hint)
    if origin in (types.UnionType, typing.Union):
        is_path = any(typing.get_origin(part) is os.PathLike for part in parts)
        shown = (part for part in parts if not (is_path and part is str))
        return " or ".join(dict.fromkeys(map(_wanted, shown)))
    if origin in (Sequence, Iterable):
        return f"a list in which each is {_wanted(parts[0])}"
    return KINDS[origin][1] if origin in KINDS else f"a {origin.__name__}"
