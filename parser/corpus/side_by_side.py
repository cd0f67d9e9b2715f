"""Reads several parses of one text side by side, also when one has lost an invalid sentence."""

import itertools
import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence

from parser.base.errors import ArcbeamError, BadSentences, plural, quote
from parser.corpus.sentence import Sentence

logger = logging.getLogger(__name__)

# For each side, its sentences from one place where all sides end a sentence to the next.
Stretch = list[list[Sentence]]

# A skipped sentence may stand for several on another side, as when a blank line is missing.
REACH_OF_A_SKIP = 10


def stretches(
    parses: Sequence[Iterable[Sentence]],
    bad: BadSentences,
    text_of: Callable[[Sentence], str],
    explain: Callable[[Stretch], ArcbeamError],
) -> Iterator[Stretch]:
    """Yields the stretches of text that all the parses share, each as every parse has it.

    Each sentence that the readers skip through `bad` excuses one difference in the text. For any
    other difference, `explain` gets the sentences up to it.
    """
    sides = [_Side(parse, text_of) for parse in parses]
    excused = left_out = 0
    while any(side.text(0) is not None for side in sides):
        is_same, ends = _compare(sides, [0] * len(sides))
        if is_same:
            yield [side.take(end) for side, end in zip(sides, ends)]
            continue
        starts = _find_agreement(sides, bad, excused)
        if starts is None:
            raise explain([side.take(end) for side, end in zip(sides, ends)])
        excused += 1
        left_out += max(len(side.take(start)) for side, start in zip(sides, starts))
    if left_out:
        logger.warning("left out %s that not every file has", plural(left_out, "sentence"))


class _Side:
    """A stream that can be read ahead."""

    def __init__(self, sentences: Iterable[Sentence], text_of: Callable[[Sentence], str]) -> None:
        self._rest = ((sentence, text_of(sentence)) for sentence in sentences)
        self._ahead = deque[tuple[Sentence, str]]()

    def text(self, place: int) -> str | None:
        self._ahead.extend(itertools.islice(self._rest, max(0, place + 1 - len(self._ahead))))
        return self._ahead[place][1] if place < len(self._ahead) else None

    def take(self, count: int) -> list[Sentence]:
        return [self._ahead.popleft()[0] for _ in range(min(count, len(self._ahead)))]


def _compare(sides: Sequence[_Side], starts: Sequence[int]) -> tuple[bool, list[int]]:
    """Returns whether the texts agree up to a common sentence end, and how far it has read."""
    ends, tails = list(starts), [""] * len(sides)
    while True:
        has_ended = []
        for number, side in enumerate(sides):
            if not tails[number]:
                text = side.text(ends[number])
                tails[number], ends[number] = text or "", ends[number] + 1
                has_ended.append(text is None)
        if any(has_ended):
            return len(has_ended) == len(sides) and all(has_ended), ends
        size = min(map(len, tails))
        if len({tail[:size] for tail in tails}) > 1:
            return False, ends
        tails = [tail[size:] for tail in tails]
        if not any(tails):
            return True, ends


def _find_agreement(sides: Sequence[_Side], bad: BadSentences, excused: int) -> list[int] | None:
    """Returns the nearest sentences from which all sides go on alike, or all have ended."""
    first, *others = sides
    found: dict[int, dict[int, int]] = {}  # by the first side's place, then by the other side
    for depth in itertools.count():
        # Reading on may bring the skip to light.
        for side in sides:
            side.text(depth + 1)
        unspent = bad.count - excused
        if unspent < 1 or depth > REACH_OF_A_SKIP * unspent:
            break
        new_pairs = [(n, depth) for n in range(depth)] + [(depth, n) for n in range(depth + 1)]
        for own, place in new_pairs:
            partners = found.setdefault(own, {})
            for number, other in enumerate(others):
                if number not in partners and _compare([first, other], [own, place])[0]:
                    partners[number] = place
            if len(partners) == len(others):
                starts = [own, *(partners[number] for number in range(len(others)))]
                if _compare(sides, starts)[0]:
                    return starts
    return None


def aligned(
    names: Sequence[str], parses: Sequence[Iterable[Sentence]], bad: BadSentences
) -> Iterator[tuple[Sentence, ...]]:
    """Yields each sentence as every parse has it. The parses must have the same words."""
    number = 1

    def explain(stretch: Stretch) -> ArcbeamError:
        if [] in stretch:
            return ArcbeamError(f"{names[stretch.index([])]}: ends before sentence {number}")
        first, *others = (sentences[0] for sentences in stretch)
        other = next(other for other in others if other.forms != first.forms)
        pairs = enumerate(itertools.zip_longest(first.forms, other.forms, fillvalue=""), 1)
        word, (wanted, found) = next(pair for pair in pairs if len(set(pair[1])) > 1)
        where = f"the sentence at {first.source}:{first.line} has {quote(wanted)}"
        return other.error(f"word {word} is {quote(found)}, but {where}", word)

    for stretch in stretches(parses, bad, lambda s: "\t".join(s.forms) + "\n", explain):
        yield tuple(sentences[0] for sentences in stretch)
        number += 1
