"""Builds a lemma that lists morphemes, as `참여+하+ㄴ다` does, one character of the form at a time.

Each character is kept or replaced, and may get the separator after it. The choice reads the
characters around it, the tags, and the known morphemes that end, begin or go on there.
"""

import difflib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from parser.text.lemmas import choices
from parser.text.lemmas.rules import Entry

SAME = "\t"  # stands for the character itself in what replaces it
MIN_LISTING_SHARE = 0.1  # of the distinct words
MIN_MORPHEME_COUNT, MAX_MORPHEME_CHARS = 2, 6
TAG_NOISE = 0.4  # see `with_wrong_tags`
WINDOWS = (2, 3), (3, 4), (1, 3), (2, 4), (3, 5), (1, 4), (2, 5), (0, 3)  # the character is at 2


def find_separator(examples: Mapping[tuple[Entry, str], int]) -> str | None:
    """Returns the sign that many lemmas have and their forms lack."""
    added = (set(lemma) - set(entry[0]) for entry, lemma in examples)
    signs = Counter(sign for own in added for sign in own if not sign.isalnum())
    common = (
        sign for sign, count in signs.most_common(1) if count > MIN_LISTING_SHARE * len(examples)
    )
    return next(common, None)


class Morphemes:
    """`outputs` lists what else a character can become. `known` counts the morphemes."""

    def __init__(
        self,
        separator: str,
        outputs: Mapping[str, Sequence[str]],
        known: Mapping[str, int],
        weights: dict[str, dict[str, float]],
    ) -> None:
        self.separator, self.outputs, self.known, self.weights = separator, outputs, known, weights

    @classmethod
    def learn(
        cls, examples: Mapping[tuple[Entry, str], int], separator: str, base: "Morphemes | None"
    ) -> "Morphemes":
        aligned = {
            (entry, lemma): _aligned(entry[0], lemma, separator) for entry, lemma in examples
        }
        outputs = defaultdict(set, {c: set(o) for c, o in base.outputs.items()} if base else {})
        counts = Counter(base.known if base else {})
        for (entry, lemma), own in aligned.items():
            counts.update(lemma.split(separator) * examples[entry, lemma])
            for character, output in zip(entry[0], own):
                if output not in (SAME, SAME + separator) and len(output) <= MAX_MORPHEME_CHARS:
                    outputs[character].add(output)
        known = {m: n for m, n in sorted(counts.items()) if n >= MIN_MORPHEME_COUNT}
        model = cls(separator, {c: sorted(outputs[c]) for c in sorted(outputs)}, known, {})

        def lessons() -> Iterator[choices.Choice]:
            times = Counter[str]()
            for (entry, _), count in examples.items():
                times[entry[0]] += count
            noisy = choices.with_wrong_tags(examples, TAG_NOISE)
            for (entry, lemma), own in zip(noisy, aligned.values()):
                for output, (shared, options) in zip(
                    own,
                    model._places(
                        entry, own, dict.fromkeys(lemma.split(separator), times[entry[0]])
                    ),
                ):
                    if output in options and len(options) > 1:
                        features = [
                            [f"{name}\n{key}" for key in model._keys(option) for name in shared]
                            + extra
                            for option, extra in options.items()
                        ]
                        yield choices.Choice(entry[0], features, list(options).index(output))

        old = base.weights if base else {}
        prior = {f"{name}\n{key}": w for key, own in old.items() for name, w in own.items()}
        prior = {name.removesuffix("\n"): weight for name, weight in prior.items()}
        for name, weight in choices.fit(lessons(), prior).items():
            feature, _, key = name.partition("\n")
            model.weights.setdefault(key, {})[feature] = weight
        return model

    def describe(self) -> dict[str, Any]:
        return dict(vars(self))

    def lemma(self, entry: Entry) -> str:
        done, weights = list[str](), self.weights
        for shared, options in self._places(entry, done, {}):
            keys = {key for option in options for key in self._keys(option) if key in weights}
            sums = {key: choices.score(weights[key], shared) for key in keys}
            scores = {
                option: choices.score(sums, self._keys(option))
                + choices.score(weights.get("", {}), extra)
                for option, extra in options.items()
            }
            done.append(max(scores, key=scores.__getitem__))
        return _spelled(entry[0], done).strip() or entry[0]

    def _keys(self, output: str) -> Sequence[str]:
        """Returns the sets of weights that score an output. All that end a morpheme share one."""
        cut = [SAME + self.separator] if output.endswith(self.separator) else []
        return cut if output in (SAME, *cut) else [*cut, f">{output}"]

    def _places(
        self, entry: Entry, done: Sequence[str], own: Mapping[str, int]
    ) -> Iterator[tuple[list[str], dict[str, list[str]]]]:
        """Yields each character's features, and its outputs with features of their own.

        `done` holds the earlier characters' outputs. `own` is taken off the morphemes' counts.
        """
        form, tags, size = entry[0], entry[2].split(self.separator), len(entry[0])

        def count(morpheme: str) -> int:
            times = self.known.get(morpheme, 0) - own.get(morpheme, 0)
            return min(times.bit_length(), 5) if times >= MIN_MORPHEME_COUNT else 0

        found: list[list[str]] = [[] for _ in range(size + 1)]
        for start in range(size):
            for end in range(start + 1, min(start + MAX_MORPHEME_CHARS, size) + 1):
                if times := count(form[start:end]):
                    for cut in range(start, end + 1):
                        side = "E" if cut == end else "B" if cut == start else "I"
                        found[cut].append(f"{side}{end - start} {times} {start == 0} {end == size}")
        for cut, character in enumerate(form, 1):
            options: dict[str, list[str]] = {SAME: []}
            options |= {SAME + self.separator: []} if cut < size else {}
            for output in self.outputs.get(character, ()):
                first, *others = output.replace(SAME, character).split(self.separator)
                last = count(others[-1] + form[cut:]) if others else ""
                options[output] = [f"W{count(form[: cut - 1] + first)} {bool(others)}", f"V{last}"]
            made = _spelled(form[: cut - 1], done)
            *before, current = (made + character).split(self.separator)
            times, left = count(current), min(len(tags) - len(before), 3)
            length = min(len(current), 5)
            history = [
                f"m{current}",
                f"n{length} {times} {count(form[cut:]) > 0} {left}",
                f"o{length} {times > 0} {min(size - cut, 5)} {tags[len(before) :][:2]}",
                f"q{before[-1:]} {character}",
            ]
            yield found[cut] + history + _context(form, cut, tags), options


def _spelled(form: str, outputs: Iterable[str]) -> str:
    return "".join([output.replace(SAME, character) for character, output in zip(form, outputs)])


def _context(form: str, cut: int, tags: Sequence[str]) -> list[str]:
    """Returns the features of the character before `cut`."""
    near, rest, character = (
        f"\t\t{form}\t\t\t"[cut - 1 : cut + 5],
        form[cut : cut + 5],
        form[cut - 1],
    )
    kinds = "".join(["d" if c.isdigit() else "a" if c.isascii() else "x" for c in near[1:5]])
    place, whole, last = (
        f"{min(cut, 7)} {min(len(form) - cut, 7)}",
        " ".join(tags),
        " ".join(tags[-2:]),
    )
    return [
        *[f"{start}{end}{near[start:end]}" for start, end in WINDOWS],
        f"k{kinds}",
        f"p{form[:cut][:5]}",
        f"r{rest}",
        f"R{rest} {last}",
        f"S{character}{rest} {last}",
        f"T{character} {whole}",
        f"U{near[3]} {whole}",
        f"x{place} {whole}",
        f"y{place} {len(tags)}",
        f"z{min(cut, 7)} {tags[0]} {not rest}",
    ]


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
