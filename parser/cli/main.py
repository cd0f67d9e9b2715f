"""The entry point: picks the subcommand, parses its flags, and turns errors into messages."""

import importlib
import logging
import os
import signal
import sys
import textwrap
from collections.abc import Iterator, Sequence

from absl import flags

import parser
from parser.base.errors import ArcbeamError, without_controls
from parser.cli.common import UsageError
from parser.cli.signals import KILLED_BY, unwinding

COMMANDS = {
    "parse": "tokenise, tag, lemmatise and parse text",
    "train": "train a model on a treebank",
    "distill": "build the best model from a treebank and plain text",
    "pick": "choose the sentences of a text that are most worth correcting",
    "evaluate": "score a parse against gold, or compare two",
    "combine": "let several parses vote on one tree",
    "embed": "train word vectors on text",
    "tritrain": "label text with the trees that two parsers agree on",
    "export": "make a model from a run's checkpoints, or StableHLO from a model",
    "show": "draw trees in the terminal, or as SVG or HTML",
    "serve": "serve models over HTTP, with a page to try them",
    "info": "describe a model and the devices",
    "download": "fetch a Universal Dependencies treebank",
}
HELP_FLAGS = frozenset({"-h", "--help", "-help"})
HELP_WIDTH = 80
FAILURE, BAD_USAGE = 1, 2
SIGPIPE = 13


def main(argv: Sequence[str] | None = None) -> int:
    name, *arguments = (sys.argv[1:] if argv is None else argv) or [""]
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter())
    logger = logging.getLogger(parser.__name__)
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    logger.propagate = False
    try:
        with unwinding():
            _dispatch(name, arguments)
            sys.stdout.flush()
    except (UsageError, flags.Error) as error:
        command = f"arcbeam {name}" if name in COMMANDS else "arcbeam"
        logger.error("%s\nRun `%s --help` for usage.", error, command)
        return BAD_USAGE
    except ArcbeamError as error:
        logger.error("%s", error)
        return FAILURE
    except KeyboardInterrupt:
        return KILLED_BY + signal.SIGINT
    except BrokenPipeError:
        _abandon_stdout()
        return KILLED_BY + SIGPIPE
    except OSError as error:
        logger.error("%s: %s", error.filename or "<stdout>", error.strerror or error)
        _abandon_stdout()
        return FAILURE
    finally:
        logger.removeHandler(handler)
        logger.setLevel(logging.NOTSET)
        logger.propagate = True
    return 0


def _dispatch(name: str, arguments: list[str]) -> None:
    if name == "--version":
        print(f"arcbeam {parser.__version__}")
    elif name in HELP_FLAGS or name == "help":
        rows = (f"  {command:<10}{purpose}" for command, purpose in COMMANDS.items())
        print("usage: arcbeam COMMAND [--help | FLAGS AND FILES]", "", *rows, sep="\n")
    elif name not in COMMANDS:
        problem = f"there is no command {name!r}" if name else "name a command"
        raise UsageError(f"{problem}; choose from {', '.join(COMMANDS)}")
    else:
        command = importlib.import_module(f"parser.cli.{name}")
        values = flags.FlagValues()
        command.define_flags(values)
        flags.DEFINE_bool("quiet", False, "Log only warnings and errors.", values)
        if HELP_FLAGS.intersection(arguments):
            print(command.__doc__, "flags:", *_describe_flags(values), sep="\n")
            return
        _, *operands = values([name, *arguments])
        if values.quiet:
            logging.getLogger(parser.__name__).setLevel(logging.WARNING)
        command.run(values, operands)


def _describe_flags(values: flags.FlagValues) -> Iterator[str]:
    """Lists the flags in the order of definition. absl would group them by module."""
    for flag in (values[name] for name in values):
        default = f" Default: {flag.default}." if flag.default else ""
        text = f"  --{flag.name}: {' '.join(flag.help.split())}{default}"
        yield textwrap.fill(text, HELP_WIDTH, subsequent_indent=" " * 6)
    yield "  --flagfile: Read more flags from this file, one a line."


def _abandon_stdout() -> None:
    """Discards standard output, which Python would fail to flush again as it exits."""
    if sys.__stdout__ and sys.stdout is sys.__stdout__:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.__stdout__.fileno())


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        level = f"arcbeam: {record.levelname.lower()}: " if record.levelno > logging.INFO else ""
        return level + without_controls(record.getMessage())
