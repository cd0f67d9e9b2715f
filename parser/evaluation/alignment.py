"""Aligns the words of two tokenisations of one text, as the CoNLL 2018 shared task defines it."""

import bisect
import dataclasses
import os
from collections.abc import Sequence
from typing import NamedTuple

from parser.base.errors import ArcbeamError, quote
from parser.corpus.sentence import Sentence, Word
from parser.corpus.spacing import unspaced

ROOT_INDEX, NO_HEAD_INDEX = -1, -2


class Span(NamedTuple):
    """Offsets into the text without its white space."""

    start: int
    end: int


class PlacedWord(NamedTuple):
    row: Word
    span: Span  # of its token
    in_multiword: bool
    head: int  # an index into the corpus's words, ROOT_INDEX or NO_HEAD_INDEX
    sentence: int


@dataclasses.dataclass
class Corpus:
    sentences: Sequence[Sentence]
    text: str
    sentence_spans: list[Span]
    token_spans: list[Span]
    words: list[PlacedWord]

    @classmethod
    def of(cls, sentences: Sequence[Sentence]) -> "Corpus":
        corpus, pieces, end = cls(sentences, "", [], [], []), [], 0
        for number, sentence in enumerate(sentences):
            rows, first_word, sentence_start = list(sentence), len(corpus.words), end
            for token in sentence.tokens():
                pieces.append(unspaced(token.form))
                span = Span(end, end + len(pieces[-1]))
                corpus.token_spans.append(span)
                end = span.end
                for row in rows[token.first - 1 : token.last]:
                    outside = NO_HEAD_INDEX if row.head is None else ROOT_INDEX
                    head = first_word + row.head - 1 if row.head else outside
                    corpus.words.append(
                        PlacedWord(row, span, token.last > token.first, head, number)
                    )
            corpus.sentence_spans.append(Span(sentence_start, end))
        corpus.text = "".join(pieces)
        return corpus

    def locate(self, offset: int) -> str:
        """Returns the file and line of the word at an offset."""
        place = bisect.bisect_right(self.words, offset, key=lambda word: word.span.start) - 1
        word = self.words[max(place, 0)]
        error = self.sentences[word.sentence].error("", word.row.id)
        return f"{error.source}:{error.line}"


def align(gold: Corpus, system: Corpus) -> dict[int, int]:
    """Maps each system word that has a counterpart to that gold word. The texts are the same."""
    pairs: dict[int, int] = {}
    g = s = 0
    while g < len(gold.words) and s < len(system.words):
        gold_word, system_word = gold.words[g], system.words[s]
        if gold_word.in_multiword or system_word.in_multiword:
            gold_range, system_range = _multiword_region(gold.words, system.words, g, s)
            gold_forms = [_key(gold.words[i]) for i in gold_range]
            system_forms = [_key(system.words[i]) for i in system_range]
            for i, j in _common_subsequence(gold_forms, system_forms):
                pairs[system_range[j]] = gold_range[i]
            g, s = gold_range.stop, system_range.stop
        elif gold_word.span == system_word.span:
            pairs[s] = g
            g, s = g + 1, s + 1
        elif gold_word.span.start <= system_word.span.start:
            g += 1
        else:
            s += 1
    return pairs


def difference(stretch: Sequence[Sequence[Sentence]], lasts: Sequence[Sentence]) -> ArcbeamError:
    """Returns an error that says where a system's text leaves gold's.

    `lasts` has each side's last sentence, for a side that has ended.
    """
    corpora = list(map(Corpus.of, stretch))
    offset = len(os.path.commonprefix([corpus.text for corpus in corpora]))  # noqa: RUF071
    following = [corpus.text[offset : offset + 1] for corpus in corpora]
    side = next((n for n, character in enumerate(following) if character != following[0]), 1)

    def describe(number: int) -> tuple[str, str]:
        corpus, end = corpora[number], lasts[number].error("", len(lasts[number]))
        if rest := corpus.text[offset : offset + 30]:
            return corpus.locate(offset), f"goes on with {quote(rest, 20)}"
        return f"{end.source}:{end.line}", "ends"

    (place, found), wanted = describe(side), " ".join(describe(0))
    return ArcbeamError(f"{place}: the text differs from the gold text: it {found}, where {wanted}")


def _key(word: PlacedWord) -> str:
    return (word.row.form if word.in_multiword else unspaced(word.row.form)).lower()


def _multiword_region(
    gold: Sequence[PlacedWord], system: Sequence[PlacedWord], g: int, s: int
) -> tuple[range, range]:
    """Returns the words on each side of the smallest stretch that cuts no multiword token."""
    sides, cursors = (gold, system), [g, s]
    opener = 0 if gold[g].in_multiword else 1
    opening, other = sides[opener][cursors[opener]], sides[1 - opener][cursors[1 - opener]]
    if not other.in_multiword and other.span.start < opening.span.start:
        cursors[1 - opener] += 1
    firsts, end = cursors[:], opening.span.end
    while True:
        waiting = [(sides[k][cursors[k]], k) for k in (0, 1) if cursors[k] < len(sides[k])]
        if not any(w.span.start < end if w.in_multiword else w.span.end <= end for w, _ in waiting):
            return range(firsts[0], cursors[0]), range(firsts[1], cursors[1])
        word, side = min(waiting, key=lambda item: item[0].span.start)
        cursors[side] += 1
        if word.in_multiword:
            end = max(end, word.span.end)


def _common_subsequence(left: Sequence[str], right: Sequence[str]) -> list[tuple[int, int]]:
    """Returns the places of a longest common subsequence; on a tie, `left` is the one to skip."""
    longest = [[0] * (len(right) + 1) for _ in range(len(left) + 1)]
    for i in reversed(range(len(left))):
        for j in reversed(range(len(right))):
            skipping = max(longest[i + 1][j], longest[i][j + 1])
            longest[i][j] = longest[i + 1][j + 1] + 1 if left[i] == right[j] else skipping
    matches, i, j = [], 0, 0
    while i < len(left) and j < len(right):
        if left[i] == right[j]:
            matches.append((i, j))
            i, j = i + 1, j + 1
        elif longest[i + 1][j] == longest[i][j]:
            i += 1
        else:
            j += 1
    return matches
