"""Respells some silver sentences under their teacher's analysis, so that a student ignores that."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from parser.corpus.sentence import EMPTY, Sentence
from parser.corpus.trees import ROOT

LOWER_CASE_SHARE, MENTION_SHARE, SIGN_SHARE = 0.03, 0.01, 0.015
# Whether each family of signs opens a sentence, or follows it.
OPENS = {"bullet": True, "emoji": False}
COLUMNS = ("forms", "lemmas", "upos", "xpos", "feats", "deprels")

Row = tuple[str, ...]  # a word's COLUMNS


def with_noise(
    silver: Iterable[Sentence], gold: Sequence[Sentence], stand_ins: Mapping[str, str], seed: int
) -> Iterator[Sentence]:
    """Changes the sentences in place. Training adds capitals, and folding hides other quotes."""
    rng = random.Random(seed)
    rows = {family: _usual_row(gold, stand_ins.get(family), OPENS[family]) for family in OPENS}
    for sentence in silver:
        if rng.random() < LOWER_CASE_SHARE:
            sentence.forms = [form.lower() for form in sentence.forms]
        if rng.random() < MENTION_SHARE:
            _make_mention(sentence)
        for family, row in rows.items():
            if row and rng.random() < SIGN_SHARE:
                _add(sentence, row, OPENS[family])
        yield sentence


def _usual_row(gold: Sequence[Sentence], sign: str | None, opens: bool) -> Row | None:
    """Returns how the treebank annotates the sign at that edge of a sentence."""
    place = 0 if opens else -1
    found = (s for s in gold if s.forms[place] == sign and s.heads[place] != ROOT)
    rows = Counter(tuple(getattr(s, name)[place] for name in COLUMNS) for s in found)
    return max(rows, key=rows.__getitem__, default=None)


def _add(sentence: Sentence, row: Row, opens: bool) -> None:
    """Attaches a word to the root. Silver keeps only these columns and the heads."""
    place, root = 0 if opens else len(sentence), sentence.heads.index(ROOT) + 1
    sentence.heads = [head and head + opens for head in sentence.heads]
    sentence.heads.insert(place, root + opens)
    for name, value in zip((*COLUMNS, "deps", "misc"), (*row, EMPTY, EMPTY)):
        getattr(sentence, name).insert(place, value)
    sentence.multiword_tokens = []


def _make_mention(sentence: Sentence) -> None:
    """Turns a name of one word into a user's handle."""
    for word in sentence:
        if (
            word.upos == "PROPN"
            and word.deprel in ("nsubj", "obj")
            and word.id not in sentence.heads
        ):
            sentence.forms[word.id - 1] = sentence.lemmas[word.id - 1] = f"@{word.form.lower()}"
            return
