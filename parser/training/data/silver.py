"""Trees from other parsers (section 3.3), held compactly."""

import hashlib
import logging
import math
import re
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from parser.base.errors import ArcbeamError, plural
from parser.config.settings import Config
from parser.corpus import extra_roots, passages
from parser.corpus.sentence import TEACHER_DATA, Sentence
from parser.corpus.spacing import unspaced_text
from parser.corpus.trees import Tree
from parser.corpus.word_forms import normalize_word
from parser.features.actions import Action
from parser.features.vocabulary import frequent
from parser.formats.source import Source
from parser.text.word_list import Tagged
from parser.training.data.target_trees import arcs_in, silver_tree

logger = logging.getLogger(__name__)


# Silver becomes arrays this many words at a time, so memory does not grow with an epoch.
CHUNK_WORDS = 500_000
MIN_NEW_WORD_COUNT = 3
TEACHER_COMMENT = re.compile(rf"# {TEACHER_DATA} = (\S+)")


def teachers_passages(sources: Sequence[Source]) -> passages.Checksums:
    """Returns what the silver's teachers were trained on, as `tritrain` notes it.

    A pipe is not read.
    """
    found: passages.Checksums = frozenset()
    for source in (source for source in sources if source.path and source.path.is_file()):
        for block in source.blocks():
            for text in TEACHER_COMMENT.findall(block.text):
                found |= passages.decode(text, source.name)
    return found


class Silver:
    """Each sentence is one string of bytes, a tenth of the size of a `Sentence`."""

    def __init__(
        self,
        config: Config,
        gold: Sequence[Tree],
        seed: int,
        dev: Sequence[Sentence] = (),
        known_arcs: Iterable[Action] = (),
    ) -> None:
        """`known_arcs` are those of a continued model, which gold need not have."""
        self.config, self.seed = config, seed
        self.gold_words = sum(len(tree.heads) for tree in gold)
        self.forms: Counter[str] = Counter()
        self.tagged: Counter[Tagged] = Counter()
        self._arcs = arcs_in(gold).union(known_arcs)
        self._dev = set(map(unspaced_text, dev))
        self._sentences: list[bytes] = []
        self._names: list[str] = []
        self._num_words = 0

    def add(self, name: str, sentences: Iterable[Sentence]) -> None:
        """Adds trees, except dev's sentences and those with an arc that gold has no action for."""
        self._names.append(Path(name).name)
        foreign: Counter[str] = Counter()
        before, of_dev = len(self._sentences), 0
        for sentence in sentences:
            if unspaced_text(sentence) in self._dev:
                of_dev += 1
            elif unknown := arcs_in([self.tree(sentence)]) - self._arcs:
                foreign[min(label for _, label in unknown)] += 1
            else:
                self._sentences.append(_pack(sentence))
                self._num_words += len(sentence)
                self.forms.update(sentence.forms)
                self.tagged.update(zip(sentence.forms, sentence.upos, sentence.feats))
        labels = ", ".join(label for label, _ in foreign.most_common(5))
        labels = labels.replace(extra_roots.MARK, "a second root as ")
        cause = f"arcs that the treebank lacks ({labels})"
        if len(self._sentences) == before:
            detail = f"; its trees have {cause}" if foreign else ""
            detail += "; those of dev may not be trained on" if of_dev else ""
            raise ArcbeamError(f"{name}: the file holds no usable sentence{detail}")
        if of_dev:
            logger.info("%s: left out %s of dev", name, plural(of_dev, "sentence"))
        if foreign:
            count = plural(foreign.total(), "sentence")
            logger.warning("%s: left out %s with %s", name, count, cause)

    def tree(self, sentence: Sentence) -> Tree:
        return silver_tree(self.config, sentence, self._arcs)

    def describe(self) -> dict[str, Any]:
        digest = hashlib.sha256()
        for sentence in self._sentences:
            digest.update(sentence + b"\n")
        sizes = {"sentences": len(self._sentences), "words": self._num_words}
        return {"files": self._names, **sizes, "sha256": digest.hexdigest()}

    def new_forms(self, known: Container[str]) -> list[str]:
        """Returns the spellings of the commonest normalised words outside `known`."""
        words: Counter[str] = Counter()
        for form, count in self.forms.items():
            words[normalize_word(form)] += count
        new = [word for word in frequent(words, MIN_NEW_WORD_COUNT) if word not in known]
        chosen = set(new[: self.config.silver.max_new_words])
        return [form for form in self.forms if normalize_word(form) in chosen]

    @property
    def is_whole(self) -> bool:
        """Whether each epoch has all of it, in the same chunks."""
        return self.config.silver.epoch == "silver"

    @property
    def passes(self) -> int:
        """How often an epoch goes through gold."""
        most = self.config.silver.ratio * self.gold_words
        return min(math.ceil(self._num_words / most), len(self._sentences)) if self.is_whole else 1

    @property
    def ratio(self) -> float:
        """Silver words in a pass for each gold word. A pass repeats no sentence."""
        return min(self.config.silver.ratio, self._num_words / self.gold_words / self.passes)

    def chunks(self, number: int) -> list[np.ndarray]:
        """Returns the sentences of pass `number`.

        Passes go round all the silver, in one shuffled order.
        """
        total, num_words = len(self._sentences), self.ratio * self.gold_words
        order = np.random.default_rng(self.seed).permutation(total)
        if self.is_whole:
            chosen = np.array_split(order, self.passes)[number % self.passes]
        else:
            count = max(1, round(total * num_words / self._num_words))
            chosen = order[(number * count + np.arange(count)) % total]
        return np.array_split(chosen, min(len(chosen), math.ceil(num_words / CHUNK_WORDS)))

    def sentences(self, chunk: np.ndarray) -> list[Sentence]:
        return [_unpack(self._sentences[number]) for number in chunk.tolist()]


def _pack(sentence: Sentence) -> bytes:
    tags = sentence.lemmas, sentence.upos, sentence.xpos, sentence.feats
    columns = sentence.forms, *tags, map(str, sentence.heads), sentence.deprels
    return "\n".join(map("\t".join, columns)).encode()


def _unpack(data: bytes) -> Sentence:
    forms, lemmas, upos, xpos, feats, heads, labels = (
        column.split("\t") for column in data.decode().split("\n")
    )
    return Sentence(forms, lemmas, upos, xpos, feats, list(map(int, heads)), labels, [], [])
