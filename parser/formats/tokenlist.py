"""Conversion to and from `conllu.TokenList`."""

from collections.abc import Mapping

import conllu
from conllu.parser import DEFAULT_FIELD_PARSERS, DEFAULT_FIELDS
from conllu.serializer import serialize_field

from parser.base.arguments import describe
from parser.base.errors import ArcbeamError
from parser.corpus.sentence import EMPTY, Sentence
from parser.formats import conllu_plus
from parser.formats.conllu import format_conllu, parse_sentence


def from_tokenlist(tokens: conllu.TokenList) -> Sentence:
    """Fields that a token lacks are taken as `_`."""
    if not isinstance(tokens, conllu.TokenList):
        raise ArcbeamError(f"tokens must be a conllu.TokenList, not {describe(tokens)}")
    if not tokens:
        raise ArcbeamError("the TokenList holds no word")
    lines = [
        f"# {key}" if value is None else f"# {key} = {value}"
        for key, value in tokens.metadata.items()
        if key != conllu_plus.KEY
    ]
    lines += [
        "\t".join(serialize_field(token.get(name)) or EMPTY for name in DEFAULT_FIELDS)
        for token in tokens
    ]
    return parse_sentence(lines, "<TokenList>", 1)


def to_tokenlist(sentence: Sentence) -> conllu.TokenList:
    """Converts field by field: `conllu.parse` splits a FORM at two spaces and drops comments."""
    metadata, others, sentence = conllu.Metadata(), sentence.other_cells, sentence.copy()
    conllu_plus.make_usual(sentence)
    for comment in sentence.comments:
        key, equals, value = comment[1:].partition("=")
        metadata[key.strip()] = value.strip() if equals else None
    lines = format_conllu(sentence).split("\n")[len(sentence.comments) : -2]
    rows = (line.split("\t") for line in lines)
    return conllu.TokenList([_token(row, others.get(row[0], {})) for row in rows], metadata)


def _token(cells: list[str], others: Mapping[str, str]) -> conllu.Token:
    token = conllu.Token()
    for column, (name, cell) in enumerate(zip(DEFAULT_FIELDS, cells)):
        if name == "misc" and cell != EMPTY:
            pairs = (item.partition("=") for item in cell.split("|"))
            token[name] = {key: value for key, _, value in pairs}
        elif name in DEFAULT_FIELD_PARSERS:
            token[name] = DEFAULT_FIELD_PARSERS[name](cells, column)
        else:
            token[name] = cell
    token.update({name.lower(): cell for name, cell in others.items()})
    return token
