"""Trees from other parsers (section 3.3): held compactly, and mixed into a stage's epochs."""

import dataclasses
import hashlib
import logging
import math
import re
from collections import Counter
from collections.abc import Callable, Container, Iterator, Sequence
from typing import Any, Generic, TypeVar

import numpy as np

from parser.corpus import extra_roots, limits, passages, pseudo_projective
from parser.corpus.errors import ArcbeamError, BadSentences, plural
from parser.corpus.readers import read_trees
from parser.corpus.sentence import TEACHER_DATA, Sentence
from parser.corpus.source import Source
from parser.corpus.spacing import unspaced_text
from parser.corpus.trees import ROOT
from parser.corpus.vocabulary import frequent, normalize_word
from parser.models.config import Config
from parser.pipeline.parsers import Tree
from parser.training.gold import builds_crossing_arcs, one_tree
from parser.training.loop import Batches, LazyBatch

logger = logging.getLogger(__name__)

Arrays = TypeVar("Arrays")
Other = TypeVar("Other")

# Silver becomes arrays this many words at a time, so memory does not grow with an epoch.
PIECE_WORDS = 500_000
MIN_NEW_WORD_COUNT = 3
TEACHER_COMMENT = re.compile(rf"# {TEACHER_DATA} = (\S+)")


def teachers_passages(sources: Sequence[Source]) -> passages.Checksums:
    """What the silver's teachers were trained on, as `tritrain` notes it. A pipe is not read."""
    found: passages.Checksums = frozenset()
    for source in (source for source in sources if source.path and source.path.is_file()):
        for block in source.blocks():
            for text in TEACHER_COMMENT.findall(block.text):
                found |= passages.decode(text, source.name)
    return found


class Silver:
    """Each sentence is one string of bytes, a tenth of the size of a `Sentence`."""

    def __init__(
        self, config: Config, gold: Sequence[Tree], seed: int, dev: Sequence[Sentence] = ()
    ) -> None:
        self.config, self.seed = config, seed
        self.gold_words = sum(len(tree.heads) for tree in gold)
        self.forms: Counter[str] = Counter()
        self._arcs = {arc for tree in gold for arc in _arcs(tree)}
        self._dev = set(map(unspaced_text, dev))
        self._sentences: list[bytes] = []
        self._num_words = 0

    def read(self, sources: Sequence[Source], skip_invalid: bool, max_words: int) -> None:
        bad = BadSentences(skip_invalid)
        for source in sources:
            self._read_file(source, bad, max_words)
        bad.report()

    def _read_file(self, source: Source, bad: BadSentences, max_words: int) -> None:
        """Leaves out dev's sentences, and trees with an arc that gold never has an action for."""
        foreign: Counter[str] = Counter()
        before, of_dev = len(self._sentences), 0
        for sentence in read_trees(source, bad):
            if len(sentence) > max_words:
                bad.handle(sentence.error(limits.sentence_too_long(max_words)))
            elif unspaced_text(sentence) in self._dev:
                of_dev += 1
            elif unknown := set(_arcs(self.tree(sentence))) - self._arcs:
                foreign[min(label for _, label in unknown)] += 1
            else:
                self._sentences.append(_pack(sentence))
                self._num_words += len(sentence)
                self.forms.update(sentence.forms)
        labels = ", ".join(label for label, _ in foreign.most_common(5))
        labels = labels.replace(extra_roots.MARK, "a second root as ")
        cause = f"arcs that the treebank lacks ({labels})"
        if len(self._sentences) == before:
            detail = f"; its trees have {cause}" if foreign else ""
            detail += "; those of dev may not be trained on" if of_dev else ""
            raise ArcbeamError(f"{source.name}: the file holds no usable sentence{detail}")
        if of_dev:
            logger.info("%s: left out %s of dev", source.name, plural(of_dev, "sentence"))
        if foreign:
            count = plural(foreign.total(), "sentence")
            logger.warning("%s: left out %s with %s", source.name, count, cause)

    def tree(self, sentence: Sentence) -> Tree:
        """As `gold_trees` gives it: a lifted label that gold does not teach stays plain."""
        tree = one_tree(sentence)
        if builds_crossing_arcs(self.config):
            return tree
        lifted = Tree(*pseudo_projective.lift(*tree))
        if lifted.heads == tree.heads:
            return tree
        plain = pseudo_projective.plain_label
        return Tree(lifted.heads, [a[1] if a in self._arcs else plain(a[1]) for a in _arcs(lifted)])

    def describe(self) -> dict[str, Any]:
        digest = hashlib.sha256()
        for sentence in self._sentences:
            digest.update(sentence + b"\n")
        sizes = {"sentences": len(self._sentences), "words": self._num_words}
        return {**sizes, "sha256": digest.hexdigest()}

    def new_forms(self, known: Container[str]) -> list[str]:
        """The spellings of the commonest normalised words outside `known`."""
        words: Counter[str] = Counter()
        for form, count in self.forms.items():
            words[normalize_word(form)] += count
        new = [word for word in frequent(words, MIN_NEW_WORD_COUNT) if word not in known]
        chosen = set(new[: self.config.silver.max_new_words])
        return [form for form in self.forms if normalize_word(form) in chosen]

    @property
    def ratio(self) -> float:
        """Silver words in a pass for each gold word. A pass repeats no sentence."""
        return min(self.config.silver.ratio, self._num_words / self.gold_words)

    def pieces(self, number: int) -> list[np.ndarray]:
        """The sentences of pass `number`. Passes go round all the silver, in one shuffled order."""
        total, num_words = len(self._sentences), self.ratio * self.gold_words
        count = max(1, round(total * num_words / self._num_words))
        order = np.random.default_rng(self.seed).permutation(total)
        chosen = order[(number * count + np.arange(count)) % total]
        return np.array_split(chosen, min(count, math.ceil(num_words / PIECE_WORDS)))

    def sentences(self, piece: np.ndarray) -> list[Sentence]:
        return [_unpack(self._sentences[number]) for number in piece.tolist()]


@dataclasses.dataclass(frozen=True)
class Mixture(Generic[Arrays]):
    """A stage's data: gold as arrays and, if there is silver, the way to make arrays of that."""

    gold: Arrays
    silver: Silver | None = None
    prepare: Callable[[list[Sentence]], Arrays] | None = None

    @property
    def growth(self) -> float:
        """How many times longer silver makes an epoch."""
        return 1 + self.silver.ratio if self.silver else 1

    def map(self, function: Callable[[Arrays], Other]) -> "Mixture[Other]":
        prepare: Any = self.prepare
        return Mixture(function(self.gold), self.silver, lambda piece: function(prepare(piece)))

    def batches(
        self, one_pass: Callable[[Arrays, np.random.Generator], list[LazyBatch]], passes: int = 1
    ) -> Batches:
        """A batch is all gold or all silver, and the two kinds are shuffled together."""

        def epoch(rng: np.random.Generator, number: int) -> Iterator[LazyBatch]:
            for turn in range((number - 1) * passes, number * passes):
                gold = one_pass(self.gold, rng)
                if not (self.silver and self.prepare):
                    yield from gold
                    continue
                pieces = self.silver.pieces(turn)
                for start, piece in enumerate(pieces):
                    mixed = one_pass(self.prepare(self.silver.sentences(piece)), rng)
                    mixed += gold[start :: len(pieces)]
                    yield from (mixed[place] for place in rng.permutation(len(mixed)))

        return epoch


def _arcs(tree: Tree) -> Iterator[tuple[int, str]]:
    """Each label with its direction, 0 for the root: what an action says."""
    for word, (head, label) in enumerate(zip(*tree), 1):
        yield (0 if head == ROOT else 1 if head < word else -1), label


def _pack(sentence: Sentence) -> bytes:
    tags = sentence.lemmas, sentence.upos, sentence.xpos, sentence.feats
    columns = sentence.forms, *tags, map(str, sentence.heads), sentence.deprels
    return "\n".join(map("\t".join, columns)).encode()


def _unpack(data: bytes) -> Sentence:
    forms, lemmas, upos, xpos, feats, heads, labels = (
        column.split("\t") for column in data.decode().split("\n")
    )
    return Sentence(forms, lemmas, upos, xpos, feats, list(map(int, heads)), labels, [], [])
