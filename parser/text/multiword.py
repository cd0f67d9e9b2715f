"""Expands a multiword token into its words: by a lexicon, or by a productive prefix or suffix."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Any

from parser.base.memo import Memo
from parser.corpus.sentence import Sentence
from parser.corpus.word_forms import straighten_quotes
from parser.text.folding import Folding
from parser.text.word_list import WordList

MIN_HOSTS = 2

Affix = tuple[str, tuple[str, ...]]  # its text, and its words


class Expander:
    """Each table maps lower-case text to the words that it stands for."""

    def __init__(
        self,
        folding: Folding,
        lexicon: Mapping[str, Sequence[str]],
        suffixes: Mapping[str, Sequence[str]],
        prefixes: Mapping[str, Sequence[str]],
    ) -> None:
        self._folding = folding
        self.lexicon, self.suffixes, self.prefixes = lexicon, suffixes, prefixes
        self._longest_affix = max(map(len, [*suffixes, *prefixes]), default=0)
        self._expansions = Memo(self._expand)

    @classmethod
    def learn(
        cls, sentences: Iterable[Sentence], folding: Folding, listed: WordList | None = None
    ) -> "Expander":
        expansions: defaultdict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
        for sentence in sentences:
            for token in sentence.multiword_tokens:
                words = sentence.forms[token.first - 1 : token.last]
                keys = tuple(_key(word, folding) for word in words)
                expansions[_key(token.form, folding)][keys] += 1
        lexicon = {form: counts.most_common(1)[0][0] for form, counts in expansions.items()}
        suffixes, prefixes = Counter[Affix](), Counter[Affix]()
        for form, parts in lexicon.items():
            if "".join(parts) == form:
                # The host is the longer end, unless a sign opens that. The rest may have others.
                if len(parts[0]) >= len(parts[-1]) or not parts[-1][:1].isalnum():
                    suffixes["".join(parts[1:]), parts[1:]] += 1
                else:
                    prefixes["".join(parts[:-1]), parts[:-1]] += 1
            elif form.startswith(parts[0]) and not form.removeprefix(parts[0])[:1].isalnum():
                suffixes[form.removeprefix(parts[0]), parts[1:]] += 1  # a sign joins it
        productive = (
            {text: parts for (text, parts), hosts in counts.items() if text and hosts >= MIN_HOSTS}
            for counts in (suffixes, prefixes)
        )
        # People share models, and a token seen once may be someone's name.
        repeated = {
            form: lexicon[form]
            for form in sorted(lexicon)
            if expansions[form].total() > 1 or (listed and listed.frequency(form))
        }
        return cls(folding, repeated, *productive)

    def describe(self) -> dict[str, Any]:
        return {"lexicon": self.lexicon, "suffixes": self.suffixes, "prefixes": self.prefixes}

    def expand(self, form: str) -> list[str]:
        """Returns the words of a token, or the token alone if nothing is known of it."""
        return self._expansions[form][:]

    def _expand(self, form: str) -> list[str]:
        lower = _key(form, self._folding)
        words = self.lexicon.get(lower) or self._split_affix(lower)
        if not words or " " in lower:
            return [form]
        if "".join(words) == lower:
            return self._cut(form, words)
        if form.isupper() and len(form) > 1:
            return [word.upper() for word in words]
        return [words[0].capitalize() if form[0].isupper() else words[0], *words[1:]]

    def _cut(self, form: str, words: Sequence[str]) -> list[str]:
        """Cuts the form where its words end. Folding and lower case may change their lengths."""
        cuts, place = [len(form)], len(form)
        for size in accumulate(map(len, words[:0:-1])):
            while place > 0 and self._key_length(form[place:]) < size:
                place -= 1
            cuts.append(place)
        parts = [form[start:end] for start, end in pairwise([0, *reversed(cuts)])]
        return parts if all(map(str.strip, parts)) else [form]

    def _key_length(self, part: str) -> int:
        """The letter keeps a lone sign from being folded as a word."""
        return len(_key(f"a{part}", self._folding)) - 1

    def _split_affix(self, lower: str) -> list[str]:
        sizes = range(min(self._longest_affix, len(lower) - 1), 0, -1)
        for size in sizes:
            if words := self.suffixes.get(lower[-size:]):
                return [*self._split_host(lower[:-size]), *words]
        for size in sizes:
            if words := self.prefixes.get(lower[:size]):
                return [*words, lower[size:]]
        return []

    def _split_host(self, host: str) -> Sequence[str]:
        """Splits off one more suffix, as in `shouldn't've`, if a sign in it leaves no doubt."""
        for size in range(min(self._longest_affix, len(host) - 1), 0, -1):
            if not host[-size:].isalpha() and (words := self.suffixes.get(host[-size:])):
                return self.lexicon.get(host) or [host[:-size], *words]
        return [host]


def _key(form: str, folding: Folding) -> str:
    return straighten_quotes(folding.word(form).lower())
