"""Reads the word lists that a user supplies: a lexicon of lemmas, and abbreviations."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from parser.base.errors import ArcbeamError, InputError, quote
from parser.base.limits import MAX_FEATURE_CHARS
from parser.corpus.nfc import nfc
from parser.formats.blocks import numbered_lines
from parser.formats.source import Source

UPOS_TAGS = frozenset(
    "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split()
)
MAX_LEXICON_FORMS, MAX_ABBREVIATIONS = 500_000, 10_000


class Lexicon(NamedTuple):
    lemmas: dict[str, list[list[str]]]  # by lower-case form: each lemma, and its UPOS or ""
    provenance: dict[str, Any]


def read_lexicon(sources: Sequence[Source]) -> Lexicon:
    """A line is a form, its lemma or lemmas, and optionally a UPOS tag."""
    lemmas, digest = defaultdict[str, list[list[str]]](list), hashlib.sha256()
    for source in sources:
        for number, line in _entries(source):
            form, *rest = filter(None, map(str.strip, line.split("\t" if "\t" in line else None)))
            upos = rest.pop() if len(rest) > 1 and rest[-1] in UPOS_TAGS else ""
            if not 1 <= len(rest) <= 4 or _is_misread(form, rest):
                wanted = "a form, its lemma and optionally a UPOS tag such as VERB, unquoted"
                wanted += " and between tabs or spaces"
                raise InputError(source.name, number, f"expected {wanted}, not {quote(line)}")
            known = lemmas[form.lower()]
            known += [[lemma, upos] for lemma in rest if [lemma, upos] not in known]
            digest.update(f"{form}\t{rest}\t{upos}\n".encode(errors="replace"))
            if len(lemmas) > MAX_LEXICON_FORMS:
                cause = f"a lexicon may have {MAX_LEXICON_FORMS:,} forms; keep the irregular ones"
                raise InputError(source.name, number, cause)
    if not lemmas:
        raise ArcbeamError(f"{', '.join(source.name for source in sources)}: holds no entries")
    files = [Path(source.name).name for source in sources]
    return Lexicon(dict(lemmas), {"files": files, "sha256": digest.hexdigest()})


def _is_misread(form: str, lemmas: Sequence[str]) -> bool:
    """Whether a quoted cell, a tag of another kind or one out of place would pass for a word."""
    return any(
        word[0] == word[-1] == '"' or word in UPOS_TAGS - {"X"} for word in (form, *lemmas)
    ) or any(
        set(word) & set(";=|") or word.upper() in UPOS_TAGS or word.isupper() > form.isupper()
        for word in lemmas[1:]
    )


def read_abbreviations(source: Source) -> list[str]:
    """A line is one abbreviation, with or without its final stop."""
    found: list[str] = []
    for number, line in _entries(source):
        if len(line) > MAX_FEATURE_CHARS or "," in line or "\t" in line:
            raise InputError(source.name, number, f"expected one abbreviation, not {quote(line)}")
        if len(found) == MAX_ABBREVIATIONS:
            raise InputError(source.name, number, f"more than {MAX_ABBREVIATIONS:,} abbreviations")
        found.append(line)
    return found


def _entries(source: Source) -> Iterator[tuple[int, str]]:
    for number, line in numbered_lines(source.blocks()):
        if (line := line.strip()) and not line.startswith("#"):
            yield number, nfc(line)
