"""Builds a lemma that lists morphemes, as `참여+하+ㄴ다` does, from the characters of the form.

Each character is kept or replaced, and may get the separator after it. A linear model chooses for
all characters at once. Half of the words of such a text are new, so a loop would be too slow.
"""

import difflib
import zlib
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Int

from parser.text.lemmas import choices
from parser.text.lemmas.hashed_spans import MIXER, HashedSpans, Numbers, joined, mixed
from parser.text.lemmas.morpheme_features import (
    MAX_MORPHEME_CHARS,
    MIN_MORPHEME_COUNT,
    Known,
    character_features,
    tag_features,
)
from parser.text.lemmas.rules import Entry

SAME = "\t"  # stands for the character itself in what replaces it
# Of the distinct words. Finnish lists the parts of compounds, and Korean those of most words.
MIN_LISTING_SHARE, USUAL_LISTING_SHARE = 0.1, 0.5
TAG_NOISE = 0.4  # see `with_wrong_tags`
FOLDS = 10  # a word learns from the morphemes of the other folds, as if it were new
WEIGHT_BITS, WEIGHT_STEP, LEARNING_RATE = 21, 1 / 16, 0.3
BATCH_WORDS = 512


def find_separator(examples: Mapping[tuple[Entry, str], int]) -> str | None:
    """Returns the sign that many lemmas have and their forms lack."""
    added = (set(lemma) - set(entry[0]) for entry, lemma in examples)
    signs = Counter(sign for own in added for sign in own if not sign.isalnum())
    common = (
        sign for sign, count in signs.most_common(1) if count > MIN_LISTING_SHARE * len(examples)
    )
    return next(common, None)


class _Options(NamedTuple):
    """Each thing that a character may become, other than itself."""

    characters: Numbers  # in rising order
    outputs: Numbers  # 0 adds only the separator
    weights: Int[np.ndarray, "features options"]  # their places


class Morphemes:
    """`outputs` lists what else a character can become. `known` counts the morphemes.

    If lists are not the treebank's usual lemma, it leaves the other words to the edit rules.
    Weights are found by hashing. Those that are not 0 are `gaps` apart, and so many `steps` high.
    """

    def __init__(
        self,
        separator: str,
        is_usual: bool,
        outputs: Mapping[str, Sequence[str]],
        known: Mapping[str, int],
        gaps: Sequence[int] = (),
        steps: Sequence[int] = (),
    ) -> None:
        self.separator, self.outputs, self.known = separator, outputs, known
        self.is_usual = is_usual
        self._known, self._tags = Known(known), tag_features(separator)
        self._weights = np.zeros(2**WEIGHT_BITS, np.int8)
        self._weights[np.cumsum(gaps, dtype=int)] = steps
        listed = [(c, output) for c in sorted(outputs) for output in outputs[c]]
        self._outputs = [SAME + separator, *(output for _, output in listed)]
        self._keys = HashedSpans(self._outputs).words()
        self._sources = np.array([ord(character) for character, _ in listed], int)
        parts = [[""], *(output.replace(SAME, c).split(separator) for c, output in listed)]
        self._firsts = HashedSpans([own[0] for own in parts]).words()
        self._lasts = HashedSpans([own[-1] for own in parts]).words()
        self._last_lengths = np.array([len(own[-1]) for own in parts])
        self._is_cut = np.array([len(own) > 1 for own in parts])

    @classmethod
    def learn(
        cls, examples: Mapping[tuple[Entry, str], int], separator: str, base: "Morphemes | None"
    ) -> "Morphemes":
        aligned = [_aligned(entry[0], lemma, separator) for entry, lemma in examples]
        entries = [entry for entry, _ in choices.with_wrong_tags(examples, TAG_NOISE)]
        words = np.array([zlib.crc32(entry[0].encode(errors="replace")) for entry in entries], int)
        outputs = defaultdict(set, {c: set(o) for c, o in base.outputs.items()} if base else {})
        in_fold = [Counter[str]() for _ in range(FOLDS)]
        for ((entry, lemma), times), own, word in zip(examples.items(), aligned, words):
            in_fold[word % FOLDS].update(lemma.split(separator) * times)
            for character, output in zip(entry[0], own):
                if output not in (SAME, SAME + separator) and len(output) <= MAX_MORPHEME_CHARS:
                    outputs[character].add(output)
        counts = sum(in_fold, Counter(base.known if base else {}))
        known = {m: n for m, n in sorted(counts.items()) if n >= MIN_MORPHEME_COUNT}
        lists = sum(separator in lemma for _, lemma in examples)
        is_usual = base.is_usual if base else lists > USUAL_LISTING_SHARE * len(examples)
        model = cls(separator, is_usual, {c: sorted(outputs[c]) for c in sorted(outputs)}, known)
        if base:
            model._weights = base._weights.copy()
        lessons = []
        for fold, left_out in enumerate(in_fold):
            chosen = np.flatnonzero(words % FOLDS == fold)
            text = HashedSpans([entries[n][0] for n in chosen])
            options = model._options(
                text, [entries[n][2] for n in chosen], Known(counts - left_out)
            )
            wanted = [output for n in chosen for output in aligned[n]]
            lessons.append(model._lessons(options, wanted, words[chosen][text.owners]))
        model._fit(*(np.concatenate(parts, axis=-1) for parts in zip(*lessons)))
        return model

    def describe(self) -> dict[str, Any]:
        places = np.flatnonzero(self._weights)
        return {
            "separator": self.separator,
            "is_usual": self.is_usual,
            "outputs": self.outputs,
            "known": self.known,
            "gaps": np.diff(places, prepend=0).tolist(),
            "steps": self._weights[places].tolist(),
        }

    def lemmas(self, forms: Sequence[str], xpos: Sequence[str]) -> list[str]:
        parts = (slice(n, n + BATCH_WORDS) for n in range(0, len(forms), BATCH_WORDS))
        return [lemma for part in parts for lemma in self._lemmas(forms[part], xpos[part])]

    def _lemmas(self, forms: Sequence[str], xpos: Sequence[str]) -> list[str]:
        text = HashedSpans(forms)
        characters, outputs, places = self._options(text, xpos, self._known)
        scores = self._weights.take(places).sum(axis=0, dtype=np.int32)
        best = np.zeros(len(text.codes), np.int32)
        np.maximum.at(best, characters, scores)
        wins = (scores == best[characters]) & (scores > 0)
        spelled = list("".join(forms))
        for place, output in dict(zip(characters[wins].tolist(), outputs[wins].tolist())).items():
            spelled[place] = self._outputs[output].replace(SAME, spelled[place])
        ends = np.cumsum([len(form) for form in forms]).tolist()
        return [
            "".join(spelled[end - len(form) : end]).strip() or form
            for form, end in zip(forms, ends)
        ]

    def _options(self, text: HashedSpans, xpos: Sequence[str], known: Known) -> _Options:
        lows, highs = (self._sources.searchsorted(text.codes, side) for side in ("left", "right"))
        may_cut = np.arange(1, len(lows) + 1) < text.ends
        counts = highs - lows + may_cut
        characters = np.arange(len(counts)).repeat(counts)
        ranks = np.arange(1, len(characters) + 1) - (counts.cumsum() - highs + lows)[characters]
        outputs = np.where(ranks > 0, lows[characters] + ranks, 0)
        starts, ends = text.starts[characters], text.ends[characters]
        stems = joined(text.between(starts, characters), characters - starts, self._firsts[outputs])
        rests = text.between(characters + 1, ends)
        tails = joined(self._lasts[outputs], self._last_lengths[outputs], rests)
        is_cut, is_other = self._is_cut[outputs], outputs > 0
        shared = character_features(text, self._tags(xpos), known)
        hashes = np.vstack(
            [
                (shared.take(characters, axis=1) ^ self._keys[outputs]) * MIXER,
                mixed(-1, known(stems) * is_other, is_cut, is_other),
                mixed(-2, known(tails) * is_cut, is_cut),
            ]
        )
        return _Options(characters, outputs, hashes >> 64 - WEIGHT_BITS)

    def _lessons(
        self, options: _Options, wanted: Sequence[str], words: Numbers
    ) -> tuple[np.ndarray, ...]:
        """Returns the options' weights and rightness, and each character's count and word."""
        characters, outputs, places = options
        right = np.array(wanted, object)[characters] == np.array(self._outputs, object)[outputs]
        counts = np.bincount(characters, minlength=len(wanted))
        return places, right, counts[counts > 0], words[counts > 0]

    def _fit(
        self, places: np.ndarray, is_right: np.ndarray, counts: Numbers, words: Numbers
    ) -> None:
        if not len(counts):
            return
        used, features = np.unique(places.ravel(), return_inverse=True)
        groups = np.arange(len(counts)).repeat(counts)
        # Each character's first alternative is to stay as it is, which has no features.
        rows, right = np.arange(len(groups)) + groups + 1, (counts + 1).cumsum() - counts - 1
        right[groups[is_right]] = rows[is_right]
        owners = np.unique(words, return_inverse=True)[1]
        table = choices.Table(features, np.tile(rows, len(places)), counts + 1, right, owners)
        weights = choices.fit_table(table, self._weights[used] * WEIGHT_STEP, LEARNING_RATE)
        weights[abs(weights) < choices.MIN_WEIGHT] = 0
        self._weights[used] = np.clip((weights / WEIGHT_STEP).round(), -127, 127)


def _aligned(form: str, lemma: str, separator: str) -> list[str]:
    """Returns what each character of the form becomes. Joined, they are the lemma."""
    units: list[str] = []  # the lemma's characters, each with the separators after it
    for character in lemma:
        if character == separator and units and separator not in form:
            units[-1] += character
        else:
            units.append(character)
    outputs = [""] * len(form)
    matcher = difflib.SequenceMatcher(None, form, [unit[0] for unit in units], False)
    for _, start, end, first, last in matcher.get_opcodes():
        for offset, unit in enumerate(units[first:last]):
            outputs[max(min(start + offset, end - 1), 0)] += unit
    return [output.replace(character, SAME, 1) for character, output in zip(form, outputs)]
