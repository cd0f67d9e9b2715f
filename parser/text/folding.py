"""Folds the many ways to write a word into the one that a model has learned.

Only what a model reads is folded. What it writes keeps the text as it was.
"""

import functools
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import regex

from parser.base.memo import Memo
from parser.corpus.nfc import nfc

INVISIBLE = regex.compile(r"[\p{Default_Ignorable_Code_Point}]")
TYPESETTING = regex.compile(r"[\xad\u200b\u2060\ufeffﬀ-ﬆ]")
APOSTROPHES, HYPHENS = "ʼʹ´′＇‛", "‐‑－"
NO_LETTERS = frozenset("ʼʹ\u115f\u1160")  # apostrophes and fillers that Unicode counts as letters
# How a word stands in a form when it was hyphenated at the end of a line.
LINE_HYPHEN = regex.compile(r"(?<=[\p{L}\p{M}])[-‐\xad]\s+(?=\p{L})")
# Each script's own marks are named after these, as IDEOGRAPHIC FULL STOP is.
MARK_NAME = regex.compile(r"(?!INVERTED).* (FULL STOP|COMMA|QUESTION MARK|EXCLAMATION MARK)")
# Families of signs that behave alike, and the ASCII spellings that can stand in for them too.
FAMILIES = {
    "currency": (r"\p{Sc}", ""),
    "dash": (r"(?![-‐‑－゠])\p{Pd}", "--?"),
    "quote": (r"(?!['‘’‚])\p{Quotation_Mark}", ""),
    "bullet": (r"[•‣⁃∙\p{Block=Geometric_Shapes}](?!\ufe0f)", r"[-*]"),
    "emoji": (r"(?![©®™])[\p{Extended_Pictographic}\p{Regional_Indicator}]", r":-?\)"),
}
SIGNS = {name: regex.compile(signs) for name, (signs, _) in FAMILIES.items()}
# A character is kept if the treebank has it this often, and in this share of its words.
MIN_KEPT_COUNT, MIN_KEPT_SHARE = 5, 1e-4


class Folding:
    """The model knows the characters of `kept` as they are. `stand_ins` has a sign by family."""

    def __init__(self, kept: str = "", stand_ins: Mapping[str, str] | None = None) -> None:
        self.kept, self.stand_ins = kept, dict(stand_ins or {})
        self._words = Memo(self.word)

    @classmethod
    def learn(cls, forms: Sequence[str], lemmas: Sequence[str]) -> "Folding":
        """Keeps the characters that the lemmas do, since those are no accident of typesetting."""
        characters = Counter(character for character in "".join(lemmas) if not character.isascii())
        least = max(MIN_KEPT_COUNT, MIN_KEPT_SHARE * len(forms))
        kept = "".join(sorted(c for c, count in characters.items() if count >= least))
        signs = Counter(form for form in forms if len(form) <= 3 and not form.isalnum())
        stand_ins = {}
        for name, (own, in_ascii) in FAMILIES.items():
            members = [s for s, _ in signs.most_common() if regex.fullmatch(f"{own}|{in_ascii}", s)]
            # A lone hyphen means much else, so it comes last.
            usable = [s for s in members if s.isascii() or s in kept]
            if usable := sorted(usable, key=lambda sign: sign == "-"):
                stand_ins[name] = usable[0]
        return cls(foldable(kept), stand_ins)

    @classmethod
    def of_unfolded(cls, learned: str) -> "Folding":
        """For a model that learned words as they were: it keeps all but typesetting's marks."""
        return cls("".join(c for c in foldable(learned) if not TYPESETTING.match(c)))

    def describe(self) -> dict[str, Any]:
        return {"kept": self.kept, "stand_ins": self.stand_ins}

    def words(self, forms: Iterable[str]) -> list[str]:
        return list(map(self._words.__getitem__, forms))

    def word(self, form: str) -> str:
        """Returns the form as the networks read it."""
        if form.isascii() and " " not in form and "\n" not in form:
            return form
        if _is_plain_word(form):
            return form
        if not form[0].isascii() and form[0] not in self.kept and (sign := self._stand_in(form)):
            return sign
        return self._folded(form, plain_character)

    def for_lemma(self, form: str) -> str:
        """Folds only what is no part of a word's spelling: `m²` and emoji stay as they are."""
        if (form.isascii() and " " not in form) or _is_plain_word(form):
            return form
        if not any(map(str.isalnum, form)):
            return form if form.isascii() else self._folded(form, _plain_sign)
        return self._folded(form, _plain_letter)

    def tables(self) -> dict[str, dict[str, str]]:
        """Returns `word` for use without arcbeam: what each character and each sign becomes."""
        characters = [
            c
            for c in foldable(map(chr, [*range(0x30000), *range(0xE0000, 0xE1000)]))
            if c not in self.kept
        ]
        stand_ins = {c: self._stand_in(c) for c in characters}
        return {
            "characters": {c: plain_character(c) for c in characters if plain_character(c) != c},
            "signs": {sign: stand_in for sign, stand_in in stand_ins.items() if stand_in},
        }

    def _stand_in(self, form: str) -> str | None:
        found = (sign for family, sign in self.stand_ins.items() if SIGNS[family].match(form))
        return None if any(map(str.isalnum, form)) else next(found, None)

    def _folded(self, form: str, plain: Callable[[str], str]) -> str:
        whole = LINE_HYPHEN.sub("", form)
        return nfc("".join([c if c in self.kept else plain(c) for c in whole])) or form


def _is_plain_word(form: str) -> bool:
    """Most words of any script are, and need no look at each character."""
    return (
        form.isalnum() and unicodedata.is_normalized("NFKC", form) and NO_LETTERS.isdisjoint(form)
    )


@functools.lru_cache(20_000)
def plain_character(character: str) -> str:
    if character in APOSTROPHES + HYPHENS:
        return "'" if character in APOSTROPHES else "-"
    if INVISIBLE.match(character):
        return ""
    plain = unicodedata.normalize("NFKC", character)
    if len(plain) == 1 and unicodedata.category(plain) == "Po":
        mark = MARK_NAME.fullmatch(unicodedata.name(plain, ""))
        return unicodedata.lookup(mark[1]) if mark else plain
    # A spacing accent would become a space and a combining mark.
    return character if " " in plain else plain


def _plain_letter(character: str) -> str:
    plain = plain_character(character)
    is_raised = unicodedata.decomposition(character).startswith(("<super>", "<sub>"))
    is_spelling = (character.isalpha() or character.isdecimal()) and not is_raised
    return plain if is_spelling or plain in ("", "'") or character in HYPHENS else character


def _plain_sign(character: str) -> str:
    """Joiners and variation selectors are part of an emoji."""
    is_stray = INVISIBLE.match(character) and not regex.match(r"[\p{GCB=EX}\u200d]", character)
    return "" if is_stray else character


def foldable(characters: Iterable[str]) -> str:
    """Returns those of the characters that a model would fold unless it kept them."""
    others = sorted(character for character in set(characters) if not character.isascii())
    return "".join(
        c for c in others if plain_character(c) != c or any(s.match(c) for s in SIGNS.values())
    )
