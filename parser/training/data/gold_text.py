"""The text that a treebank's tokens and spacing spell out, and what the tokenizer counts in it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np

from parser.corpus.nfc import nfc
from parser.corpus.sentence import Sentence, has_space_after
from parser.corpus.spacing import paragraphs
from parser.features.batching import windows
from parser.text.atoms import Atoms
from parser.text.tokenizer import (
    BOUNDARIES,
    ENDS_SENTENCE,
    ENDS_TOKEN,
    IS_MULTIWORD,
    Text,
    Tokenizer,
)
from parser.text.whole_tokens import ADDRESS, SHAPES, Shapes

PAIR_COUNT_BINS = [1, 2, 5]
PASSAGE_WORDS = 1700
BLANK_LINE = "\n\n"
MIN_CONTRADICTIONS = 3


def allowing(boundaries: Iterable[int]) -> int:
    """Returns a label for the network: a bit for each boundary that may follow an atom."""
    return sum(1 << BOUNDARIES.tolist().index(boundary) for boundary in boundaries)


ANY = allowing(BOUNDARIES)
GOES_ON = allowing([0])
SENTENCE_ENDS = allowing(BOUNDARIES[BOUNDARIES & ENDS_SENTENCE > 0])
SENTENCE_GOES_ON = ANY - SENTENCE_ENDS
ONE_WORD = allowing(BOUNDARIES[BOUNDARIES & IS_MULTIWORD == 0])
LABELS = np.array([allowing([n]) if n in BOUNDARIES else 0 for n in range(BOUNDARIES.max() + 1)])


class GoldToken(NamedTuple):
    form: str
    gap: str = " "
    is_multiword: bool = False
    is_sure: bool = True  # that it is one token; if not, only that no sentence ends inside it


Line = list[GoldToken]  # a sentence
Paragraph = list[Line]


class GoldText(NamedTuple):
    text: str
    tokens: list[GoldToken]
    token_ends: np.ndarray
    boundaries: np.ndarray

    def at_atoms(self, text: Text) -> np.ndarray:
        """Returns the boundary after each atom. One that falls inside an atom cannot be learned."""
        by_offset = np.zeros(len(self.text) + 1, np.int8)
        by_offset[self.token_ends] = self.boundaries
        return by_offset[text.atoms.ends]

    def labels(self, text: Text) -> np.ndarray:
        boundaries = self.at_atoms(text)
        is_sure = np.array([token.is_sure for token in self.tokens])
        owners = self.token_ends.searchsorted(text.atoms.ends).clip(max=len(is_sure) - 1)
        return np.where(is_sure[owners] | (boundaries > 0), LABELS[boundaries], SENTENCE_GOES_ON)


def tokens_of(sentences: Iterable[Sentence]) -> list[Paragraph]:
    def line(sentence: Sentence) -> Line:
        return [
            GoldToken(nfc(token.form), " " * has_space_after(token.misc), token.last > token.first)
            for token in sentence.tokens()
        ]

    return [list(map(line, paragraph)) for paragraph in paragraphs(sentences)]


def with_gap(line: Line, gap: str) -> Line:
    return [*line[:-1], line[-1]._replace(gap=gap)]


def spelled(paragraphs: Iterable[Paragraph]) -> GoldText:
    lines = list(chain.from_iterable([*p[:-1], with_gap(p[-1], BLANK_LINE)] for p in paragraphs))
    tokens = list(chain.from_iterable(lines))
    ends = np.cumsum([len(part) for token in tokens for part in token[:2]])[::2]
    boundaries = np.array([ENDS_TOKEN + IS_MULTIWORD * token.is_multiword for token in tokens])
    boundaries[[end - 1 for end in accumulate(map(len, lines))]] += ENDS_SENTENCE
    return GoldText("".join(token.form + token.gap for token in tokens), tokens, ends, boundaries)


def gold_text(sentences: Iterable[Sentence]) -> GoldText:
    return spelled(tokens_of(sentences))


def passages_of(sentences: Iterable[Sentence]) -> Iterator[list[Paragraph]]:
    return map(tokens_of, windows(sentences, PASSAGE_WORDS))


def with_text(sentences: Sequence[Sentence]) -> list[Sentence]:
    """Keeps the sentences that have `# text`. The spacing of the others may not be real."""
    return [sentence for sentence in sentences if sentence.comment("text")]


def whole_shapes(gold: GoldText, atoms: Atoms) -> list[str]:
    """Returns the shapes of token that the treebank does not usually cut."""
    names = [name for name in SHAPES if name != ADDRESS]
    votes: Counter[tuple[str, bool]] = Counter()
    for start, end, name in Shapes(names).find(gold.text, atoms):
        votes[name, gold.token_ends[gold.token_ends.searchsorted(start + 1)] < end] += 1
    return [n for n in names if votes[n, True] < max(MIN_CONTRADICTIONS, votes[n, False])]


class PairCounts:
    """How often each pair of atoms is inside one token, and how often it is not."""

    def __init__(self, tokenizer: Tokenizer, gold: GoldText) -> None:
        text = tokenizer.read(gold.text)
        pairs = zip(tokenizer.pair_names(text), (gold.at_atoms(text) == 0).tolist())
        self.counts = Counter(pair for pair in pairs if pair[0])

    def kinds(self, names: Sequence[str], left_out: "PairCounts | None" = None) -> np.ndarray:
        """Returns both counts of each pair, in four bins each.

        Training leaves out the counts of the pair's own passage. Otherwise every pair would be
        known, and the network would trust the counts more than new text allows.
        """
        counts, own = self.counts, left_out.counts if left_out else {}

        def binned(is_joined: bool) -> np.ndarray:
            keys = ((name, is_joined) for name in names)
            return np.digitize([counts.get(k, 0) - own.get(k, 0) for k in keys], PAIR_COUNT_BINS)

        return binned(True) * (len(PAIR_COUNT_BINS) + 1) + binned(False)


def is_never_split(pair_kind: int) -> bool:
    return pair_kind % (len(PAIR_COUNT_BINS) + 1) == 0
