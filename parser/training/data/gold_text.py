"""The text that a treebank's tokens and spacing spell out, and what the tokenizer counts in it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from parser.corpus.nfc import nfc
from parser.corpus.sentence import Sentence, has_space_after
from parser.corpus.spacing import paragraphs
from parser.text.tokenizer import ENDS_SENTENCE, ENDS_TOKEN, IS_MULTIWORD, Text, Tokenizer

PAIR_COUNT_BINS = [1, 2, 5]


class GoldText(NamedTuple):
    text: str
    forms: list[str]
    token_ends: np.ndarray
    boundaries: np.ndarray

    def at_atoms(self, text: Text) -> np.ndarray:
        """Returns the boundary after each atom. One that falls inside an atom cannot be learned."""
        by_offset = np.zeros(len(self.text) + 1, np.int8)
        by_offset[self.token_ends] = self.boundaries
        return by_offset[text.atoms.ends]


def gold_text(sentences: Sequence[Sentence]) -> GoldText:
    pieces, forms, ends, boundaries = [], [], [], []
    length = 0
    for paragraph in paragraphs(sentences):
        for sentence in paragraph:
            for token in sentence.tokens():
                forms.append(nfc(token.form))
                pieces.append(forms[-1] + " " * has_space_after(token.misc))
                ends.append(length + len(forms[-1]))
                boundaries.append(ENDS_TOKEN + IS_MULTIWORD * (token.last > token.first))
                length += len(pieces[-1])
            boundaries[-1] += ENDS_SENTENCE
        pieces.append("\n\n")
        length += len(pieces[-1])
    return GoldText("".join(pieces), forms, np.array(ends), np.array(boundaries))


def with_text(sentences: Sequence[Sentence]) -> list[Sentence]:
    """Keeps the sentences that have `# text`. The spacing of the others may not be real."""
    return [sentence for sentence in sentences if sentence.comment("text")]


def number_pairs(tokenizer: Tokenizer, text: Text) -> tuple[list[str], np.ndarray]:
    """Returns the distinct pairs, the empty name first, and which one stands at each atom."""
    numbers = {"": 0}
    pairs = [numbers.setdefault(name, len(numbers)) for name in tokenizer.pair_names(text)]
    return list(numbers), np.array(pairs)


def is_never_split(pair_kind: int) -> bool:
    return pair_kind % (len(PAIR_COUNT_BINS) + 1) == 0


def pair_kinds(
    pairs: np.ndarray, is_joined: np.ndarray, runs: np.ndarray, *, leave_out: bool
) -> np.ndarray:
    """Returns how often each atom's pair is inside one token, and how often not, in four bins each.

    Training leaves out the counts of the pair's own run of text. Otherwise every pair would be
    known, and the network would trust the counts more than new text allows.
    """
    in_run = np.unique(runs * len(pairs) + pairs, return_inverse=True)[1]

    def binned(events: np.ndarray) -> np.ndarray:
        counts = np.bincount(pairs, events)[pairs] - leave_out * np.bincount(in_run, events)[in_run]
        return np.digitize(counts, PAIR_COUNT_BINS)

    return (pairs > 0) * (binned(is_joined) * (len(PAIR_COUNT_BINS) + 1) + binned(~is_joined))
