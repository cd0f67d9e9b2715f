"""The options of a parse. The keyword arguments and the command's flags both come from here."""

import typing
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, NamedTuple, TypedDict, cast

from parser.base.arguments import check, check_choice
from parser.base.errors import ArcbeamError
from parser.base.paths import PathLike
from parser.formats.readers import AUTO, INPUT_FORMATS

SOFTMAX, STRUCTURED = "softmax", "structured"


class Option(NamedTuple):
    default: Any
    help: str
    choices: tuple[str, ...] = ()


class ParseOptions(TypedDict, total=False):
    input_format: Annotated[
        str,
        Option(
            AUTO,
            "`tokens` is one sentence a line, and `vertical` one word a line. `auto` goes by the "
            "extension, and then by the content.",
            INPUT_FORMATS,
        ),
    ]
    text_column: Annotated[
        str | None,
        Option(None, "The column of a table that holds the text, if its name is unusual."),
    ]
    id_column: Annotated[
        str | None, Option(None, "The column that names each row. Default: `id` or the like.")
    ]
    sentence_per_line: Annotated[bool, Option(False, "Each line of raw text is one sentence.")]
    abbreviations: Annotated[
        PathLike | Sequence[str] | None,
        Option(None, "A file of abbreviations, one a line, whose full stop ends no sentence."),
    ]
    beam_size: Annotated[
        int | None, Option(None, "Width of the beam; 1 is greedy. Default: the model's own.")
    ]
    beam_margin: Annotated[
        float | None,
        Option(
            None, "Drop hypotheses this far behind the best. Default: 3, or inf for a perceptron."
        ),
    ]
    decoder: Annotated[
        str | None,
        Option(
            None,
            "What scores the beam. Default: the one that was better on dev; softmax if greedy.",
            (SOFTMAX, STRUCTURED),
        ),
    ]
    keep_tags: Annotated[bool, Option(False, "Keep the input's tags and lemmas.")]
    keep_arcs: Annotated[bool, Option(False, "Keep the input's heads and labels.")]
    kbest: Annotated[int | None, Option(None, "Write up to this many scored trees.")]
    confidence: Annotated[bool, Option(False, "Add each arc's probability to MISC.")]
    until: Annotated[str, Option("parse", "The last step to run.", ("tokenize", "tag", "parse"))]
    offsets: Annotated[bool, Option(False, "Add each token's character range to MISC.")]
    skip_invalid: Annotated[bool, Option(False, "Skip and count bad sentences and rows.")]
    precision: Annotated[
        str,
        Option(
            "auto",
            "Of matrix products; `auto` is the back end's own.",
            ("auto", "float32", "bfloat16"),
        ),
    ]


# Each option's type and its `Option`.
OPTIONS: dict[str, tuple[Any, ...]] = {
    name: typing.get_args(hint) for name, hint in ParseOptions.__annotations__.items()
}
DEFAULTS = {name: option.default for name, (_, option) in OPTIONS.items()}


def with_defaults(given: Mapping[str, Any]) -> ParseOptions:
    """Checks the given options, and returns all of them."""
    if unknown := given.keys() - OPTIONS.keys():
        raise ArcbeamError(f"there is no option {min(unknown)!r}; pass {', '.join(OPTIONS)}")
    for name, value in given.items():
        hint, option = OPTIONS[name]
        check(name, value, hint)
        if option.choices and value is not None:
            check_choice(name, value, option.choices)
    return cast(ParseOptions, {**DEFAULTS, **given})
