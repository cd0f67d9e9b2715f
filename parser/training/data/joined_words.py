"""Carries over to plain text how a treebank cuts two words that a sign joins.

A small treebank has `pouvez -vous`, but no `peux -tu`. Silver tells that both are a verb and a
pronoun, and so the one can teach the other.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

from parser.text.atoms import LETTER
from parser.text.tokenizer import UNSPACED, Text, Tokenizer
from parser.text.word_list import Tagged
from parser.training.data.gold_text import LABELS, GoldText

MIN_JOINTS, MIN_AGREEMENT = 3, 0.95  # of a kind, for the treebank to have a way of cutting it
MIN_TAGGED = 20  # times that silver has a word alone, for its tag to stand for it
JOINERS = "-", "'"

Joint = tuple[str, str, str]  # a word or its tag, a sign, and a word or its tag
Cut = tuple[int, int]  # the boundaries before and after the sign


class JoinedWords:
    def __init__(self, tokenizer: Tokenizer, gold: GoldText, tagged: Mapping[Tagged, int]) -> None:
        self._folding, self._tags = tokenizer.folding, _usual_tags(tagged)
        text = tokenizer.read(gold.text)
        boundaries = gold.at_atoms(text).tolist()
        seen = {(joint, (boundaries[n], boundaries[n + 1])) for n, joint in self._joints(text)}
        self._in_gold = {joint for joint, _ in seen}
        cuts: dict[Joint, Counter[Cut]] = defaultdict(Counter)
        for joint, cut in seen:
            cuts[self._kind(joint)][cut] += 1
        self._usual = {
            kind: cut
            for kind, counts in cuts.items()
            for cut, count in counts.items()
            if count >= max(MIN_JOINTS, MIN_AGREEMENT * counts.total())
        }

    def label(self, text: Text, labels: np.ndarray) -> None:
        """Fills in the labels on both sides of each sign whose kind the treebank cuts one way."""
        for place, joint in self._joints(text):
            if joint not in self._in_gold and (cut := self._usual.get(self._kind(joint))):
                labels[place : place + 2] = LABELS[list(cut)]

    def _kind(self, joint: Joint) -> Joint:
        first, sign, second = joint
        return self._tags.get(first, first), sign, self._tags.get(second, second)

    def _joints(self, text: Text) -> Iterator[tuple[int, Joint]]:
        is_word, touches = text.atoms.classes == LETTER, text.gap_kinds == UNSPACED
        is_joint = is_word[:-2] & touches[:-2] & touches[1:-1] & is_word[2:]
        for place in np.flatnonzero(is_joint).tolist():
            first, sign, second = map(self._folding.word, text.strings[place : place + 3])
            if sign in JOINERS:
                yield place, (first.lower(), sign, second.lower())


def _usual_tags(tagged: Mapping[Tagged, int]) -> dict[str, str]:
    counts: Counter[tuple[str, str]] = Counter()
    for (form, upos, _), count in tagged.items():
        counts[form.lower(), upos] += count
    # A lone letter is a unit or a label, but beside a sign it is what is left of another word.
    rarest_first = reversed(counts.most_common())
    return {word: upos for (word, upos), n in rarest_first if n >= MIN_TAGGED and len(word) > 1}
