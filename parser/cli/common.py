"""Flags that several subcommands share."""

import typing
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from absl import flags

import parser
from parser.base.gc_tuning import load_for_good
from parser.base.paths import PathLike
from parser.jobs.task import SHARD_WORDS
from parser.pipeline.engine import AUTO, ENGINES
from parser.pipeline.model_names import DEFAULT_MODEL
from parser.pipeline.options import OPTIONS

DEFINERS: dict[type, Any] = {
    bool: flags.DEFINE_bool,
    str: flags.DEFINE_string,
    int: flags.DEFINE_integer,
    float: flags.DEFINE_float,
}


class UsageError(Exception):
    """The command line itself is wrong."""


def define_model_flag(values: flags.FlagValues) -> None:
    meaning = "A model folder, or the name of a bundled model."
    flags.DEFINE_string("model", DEFAULT_MODEL, meaning, values)


def define_engine_flag(values: flags.FlagValues) -> None:
    meaning = "`auto` is native if that fits the model and JAX has no plugin for an accelerator."
    flags.DEFINE_enum("engine", AUTO, ENGINES, meaning, values)


def define_input_flags(values: flags.FlagValues) -> None:
    flags.DEFINE_string("encoding", "utf-8", "Encoding of input without a byte-order mark.", values)
    define_options(values, "skip_invalid")


def define_options(values: flags.FlagValues, *names: str) -> None:
    """Defines the flags of these parse options, unless they are defined already."""
    for name in (name for name in names if name not in values):
        hint, (default, meaning, choices) = OPTIONS[name]
        if choices:
            flags.DEFINE_enum(name, default, choices, meaning, values)
        else:
            plain_type, *_ = typing.get_args(hint) or [hint]
            DEFINERS[plain_type](name, default, meaning, flag_values=values)


def define_shard_flags(values: flags.FlagValues) -> None:
    flags.DEFINE_integer("shard_words", SHARD_WORDS, "Input words in a shard.", flag_values=values)
    cluster = "Work on Ray: `local` starts one, anything else is a cluster's address."
    flags.DEFINE_string("ray", None, cluster, values)
    workers = "Processes, each with a model and a core. On Ray, default: one a device."
    flags.DEFINE_integer("workers", None, workers, flag_values=values)
    flags.DEFINE_bool("overwrite", False, "Replace the output of another run.", values)


def require(values: flags.FlagValues, *names: str) -> None:
    for name in names:
        if not values[name].value:
            raise UsageError(f"--{name} is required")


def options(values: flags.FlagValues, names: Iterable[str]) -> dict[str, Any]:
    return {name: values[name].value for name in names}


def refuse_operands(operands: list[str]) -> None:
    if operands:
        raise UsageError(f"unexpected argument {operands[0]!r}; join several files with commas")


def split_paths(text: str | None) -> list[str]:
    """Splits a list at its commas, unless the whole of it names a file."""
    paths = [text] if text and Path(text).exists() else (text or "").split(",")
    # The shell leaves a tilde alone after `=` or a comma.
    return [expand_home(path) for path in paths if path]


def expand_home(path: str) -> str:
    return str(Path.home() / path[2:]) if path.startswith("~/") else path


def load_model(name: PathLike, engine: str) -> "parser.Model":
    return load_for_good(lambda: parser.load(name, engine))
