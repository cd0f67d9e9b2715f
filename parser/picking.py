"""`pick`: the sentences of a text that are most worth correcting, with the words to check."""

import heapq
import math
import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from parser.base.arguments import checked
from parser.base.errors import ArcbeamError
from parser.base.paths import PathLike, as_paths
from parser.corpus import guesses
from parser.corpus.sentence import Sentence
from parser.corpus.trees import tree_heads
from parser.corpus.word_forms import normalize_word
from parser.formats.treebank_files import read
from parser.loading import load
from parser.pipeline.model import Model
from parser.pipeline.model_names import DEFAULT_MODEL

MAX_COUNT, POOL_SENTENCES = 10_000, 20_000
MAX_WORDS = 60  # a longer sentence is slow to correct, and often no sentence
MAX_MARKS = 5
# A model in a new domain is also wrong where it is sure, so no word's doubt counts as less.
LEAST_DOUBT = 0.05
# A word is marked if it is worth this share of the sentence's best one.
MARKED_SHARE = 0.4
READING_COST = 0.1  # of a word, as a share of checking one

Pattern = tuple[Any, ...]


class _Candidate(NamedTuple):
    sentence: Sentence
    doubts: list[float]
    patterns: list[list[Pattern]]  # for each word
    stretches: set[Pattern]


@checked
def pick(
    paths: PathLike | Sequence[PathLike],
    count: int,
    *,
    model: PathLike | Model = DEFAULT_MODEL,
    exclude: PathLike | Sequence[PathLike] = (),
    input_format: str = "auto",
    text_column: str | None = None,
    sentence_per_line: bool = False,
    encoding: str = "utf-8",
    skip_invalid: bool = False,
) -> list[Sentence]:
    """Returns up to `count` parsed sentences, the most useful first.

    The arguments are the flags of `arcbeam pick`.
    """
    if not 1 <= count <= MAX_COUNT:
        raise ArcbeamError(f"count must be between 1 and {MAX_COUNT:,}, not {count}")
    earlier = [sentence for path in as_paths(exclude) for sentence in read(path)]
    sentences = (model if isinstance(model, Model) else load(model)).parse_files(
        paths,
        encoding=encoding,
        input_format=input_format,
        text_column=text_column,
        sentence_per_line=sentence_per_line,
        skip_invalid=skip_invalid,
        confidence=True,
    )
    pool = list(map(_candidate, _sample(sentences, set(map(_key, earlier)))))
    if not pool:
        raise ArcbeamError(f"the input has no new sentence of 2 to {MAX_WORDS} words")
    chosen = list(_Chooser(pool, earlier).best(count))
    for number, (sentence, marked) in enumerate(chosen, len(earlier) + 1):
        _present(sentence, marked, number)
    return [sentence for sentence, _ in chosen]


def _key(sentence: Sentence) -> tuple[str, ...]:
    """Sentences that differ only in capitals, digits or punctuation are duplicates."""
    return tuple(normalize_word(form) for form in sentence.forms if any(map(str.isalnum, form)))


def _sample(sentences: Iterable[Sentence], excluded: set[tuple[str, ...]]) -> list[Sentence]:
    """Draws distinct sentences evenly from a text of any length."""
    kept: dict[tuple[str, ...], Sentence] = {}
    draws: list[tuple[float, tuple[str, ...]]] = []
    for sentence in (sentence for sentence in sentences if len(sentence) <= MAX_WORDS):
        if len(key := _key(sentence)) > 1 and key not in excluded and key not in kept:
            sentence.place, kept[key] = None, sentence  # its place holds the whole document
            heapq.heappush(draws, (random.Random("\t".join(key)).random(), key))
            if len(kept) > POOL_SENTENCES:
                del kept[heapq.heappop(draws)[1]]
    return list(kept.values())


def _candidate(sentence: Sentence) -> _Candidate:
    doubts = [max(1 - (word.confidence or 0), LEAST_DOUBT) for word in sentence]
    return _Candidate(sentence, doubts, _patterns(sentence), _stretches(sentence))


def _stretches(sentence: Sentence) -> set[Pattern]:
    """Returns its runs of three words, by which near copies are known."""
    words = _key(sentence)
    return set(zip(words, words[1:], words[2:]))


def _patterns(sentence: Sentence) -> list[list[Pattern]]:
    """A correction also teaches the words that are like it, in spelling or in their arc."""
    forms, tags = ["", *map(normalize_word, sentence.forms)], ["", *sentence.upos]
    return [
        [(forms[w.id], w.deprel), (forms[w.id - 1], w.upos, w.deprel, tags[w.head or 0])]
        for w in sentence
    ]


class _Chooser:
    """A word is worth its doubt, times how common its patterns are, less those checked already."""

    def __init__(self, pool: list[_Candidate], earlier: list[Sentence]) -> None:
        self._pool, self._checked = pool, Counter[Pattern]()
        self._stretches = {stretch for own in earlier for stretch in _stretches(own)}
        self._counts = Counter(p for own in pool for patterns in own.patterns for p in patterns)
        for sentence in earlier:
            patterns = _patterns(sentence)
            guesses.keep_checked(sentence)
            self._check(own for own, head in zip(patterns, sentence.heads) if head is not None)

    def best(self, count: int) -> Iterator[tuple[Sentence, list[int]]]:
        """Worth only falls, so a sentence that is still first after an update is the best."""
        queue = [(-self._judge(own)[0], number) for number, own in enumerate(self._pool)]
        heapq.heapify(queue)
        while queue and count:
            old, number = heapq.heappop(queue)
            worth, places = self._judge(own := self._pool[number])
            if worth < -old:
                heapq.heappush(queue, (-worth, number))
                continue
            self._check(own.patterns[place] for place in places)
            self._stretches |= own.stretches
            count -= 1
            yield own.sentence, [place + 1 for place in places]

    def _check(self, words: Iterable[list[Pattern]]) -> None:
        self._checked.update(pattern for patterns in words for pattern in patterns)

    def _judge(self, candidate: _Candidate) -> tuple[float, list[int]]:
        """Returns the worth for each unit of a person's work, and the words to mark."""
        worths = [
            doubt * sum(math.sqrt(self._counts[p]) / (1 + self._checked[p]) for p in patterns)
            for doubt, patterns in zip(candidate.doubts, candidate.patterns)
        ]
        places = heapq.nlargest(MAX_MARKS, range(len(worths)), worths.__getitem__)
        places = [place for place in places if worths[place] >= MARKED_SHARE * worths[places[0]]]
        work = len(places) + 1 + READING_COST * len(worths)
        novelty = (1 + len(candidate.stretches - self._stretches)) / (1 + len(candidate.stretches))
        return novelty * sum(worths[place] for place in places) / work, places


def _present(sentence: Sentence, marked: list[int], number: int) -> None:
    """Each stands as a paragraph, since its neighbours are not those of the text."""
    text = sentence.text
    sentence.set_tree(tree_heads(sentence), sentence.deprels)  # which drops the confidences
    sentence.comments = ["# newpar", f"# sent_id = picked-{number}", f"# text = {text}"]
    guesses.mark(sentence, marked)
