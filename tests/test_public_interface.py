"""What has been released must keep working: a line of the record may be added, never changed.

python -m tests.test_public_interface > tests/data/public_interface.txt
"""

import dataclasses
import importlib
import inspect

from absl import flags

import parser
from parser.cli.main import COMMANDS
from parser.config.presets import PRESETS
from parser.config.settings import Config
from parser.pipeline.options import with_defaults
from tests.support.helpers import REPOSITORY

RECORD = REPOSITORY / "tests" / "data" / "public_interface.txt"
# Those that docs/python.md names.
MEMBERS = {
    "Model": "parse parse_texts parse_files parse_documents score",
    "Sentence": """text rank score comment tokens to_conllu to_tokenlist from_tokenlist from_words
        root head_of children subtree noun_phrases span""",
    "Word": "confidence head_confidence",
}


def parameters(name, function):
    """A parameter's place counts unless it can only be named."""
    yield name
    if not callable(function) or isinstance(function, type):
        return
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        where = f"{place}: " if parameter.kind < parameter.KEYWORD_ONLY else ""
        if parameter.name != "self":
            yield f"{name}({where}{parameter.replace(annotation=parameter.empty)})"


def interface():
    for name in parser.__all__:
        yield from parameters(name, getattr(parser, name))
    for owner, members in MEMBERS.items():
        for name in members.split():
            yield from parameters(f"{owner}.{name}", getattr(getattr(parser, owner), name))
    yield from (f"Model.parse({name}={default!r})" for name, default in with_defaults({}).items())
    for package in ("transitions", "search"):
        for name in getattr(parser, package).__all__:
            yield from parameters(f"{package}.{name}", getattr(getattr(parser, package), name))
    columns = [field.name for field in dataclasses.fields(parser.Sentence)]
    yield from (f"Sentence.{name}" for name in columns[: columns.index("comments") + 1])
    yield f"Document: {' '.join(field.name for field in dataclasses.fields(parser.Document))}"
    yield f"Word: {' '.join(parser.Word._fields)}"
    yield f"Sentence.tokens: {' '.join(parser.Sentence.from_words(['a']).tokens()[0]._fields)}"
    for command in COMMANDS:
        values = flags.FlagValues()
        importlib.import_module(f"parser.cli.{command}").define_flags(values)
        for flag in (values[name] for name in values):
            yield f"arcbeam {command} --{flag.name}: {flag.flag_type()}, {flag.default!r}"
            for choice in getattr(flag.parser, "enum_values", ()):
                yield f"arcbeam {command} --{flag.name}={choice}"
    yield from (f"arcbeam train --set={name}" for name in Config().settings())


def test_the_interface_is_the_recorded_one():
    recorded, present = set(RECORD.read_text().splitlines()), set(interface())
    assert recorded - present == set(), "users' programs rely on these"
    assert present - recorded == set(), "add these to the record"


def test_the_library_takes_what_the_command_takes():
    flags = {line.partition(":")[0] for line in interface()}
    assert {f"arcbeam parse --{name}" for name in with_defaults({})} < flags
    assert {f"arcbeam train --preset={name}" for name in PRESETS} < set(interface())


if __name__ == "__main__":
    print(*interface(), sep="\n")
