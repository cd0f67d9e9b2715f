"""Expands a multiword token into its words: by a lexicon, or by a productive prefix or suffix."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Any

from parser.corpus.sentence import Sentence
from parser.corpus.word_forms import straighten_quotes

MIN_HOSTS = 2


class Expander:
    """Each table maps lower-case text to the words that it stands for."""

    def __init__(
        self,
        lexicon: Mapping[str, Sequence[str]],
        suffixes: Mapping[str, Sequence[str]],
        prefixes: Mapping[str, Sequence[str]],
    ) -> None:
        self.lexicon, self.suffixes, self.prefixes = lexicon, suffixes, prefixes
        self._longest_affix = max(map(len, [*suffixes, *prefixes]), default=0)

    @classmethod
    def learn(cls, sentences: Iterable[Sentence]) -> "Expander":
        expansions: defaultdict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
        for sentence in sentences:
            for token in sentence.multiword_tokens:
                words = sentence.forms[token.first - 1 : token.last]
                expansions[_key(token.form)][tuple(map(_key, words))] += 1
        lexicon = {form: counts.most_common(1)[0][0] for form, counts in expansions.items()}
        suffixes: Counter[tuple[str, ...]] = Counter()
        prefixes: Counter[tuple[str, ...]] = Counter()
        for form, parts in lexicon.items():
            if "".join(parts) == form:
                # The host is the longer end; the rest may attach to other hosts too.
                if len(parts[0]) >= len(parts[-1]):
                    suffixes[parts[1:]] += 1
                else:
                    prefixes[parts[:-1]] += 1
        productive = (
            {"".join(parts): parts for parts, hosts in counts.items() if hosts >= MIN_HOSTS}
            for counts in (suffixes, prefixes)
        )
        # People share models, and a token seen once may be someone's name.
        repeated = {form: lexicon[form] for form in sorted(lexicon) if expansions[form].total() > 1}
        return cls(repeated, *productive)

    def describe(self) -> dict[str, Any]:
        return {"lexicon": self.lexicon, "suffixes": self.suffixes, "prefixes": self.prefixes}

    def expand(self, form: str) -> list[str]:
        """Returns the words of a token, or the token alone if nothing is known of it."""
        lower = _key(form)
        words = self.lexicon.get(lower) or self._split_affix(lower)
        if not words or " " in form:
            return [form]
        if "".join(words) == lower and len(lower) == len(form):
            cuts = accumulate(map(len, words), initial=0)
            return [form[start:end] for start, end in pairwise(cuts)]
        if form.isupper() and len(form) > 1:
            return [word.upper() for word in words]
        return [words[0].capitalize() if form[0].isupper() else words[0], *words[1:]]

    def _split_affix(self, lower: str) -> list[str]:
        sizes = range(min(self._longest_affix, len(lower) - 1), 0, -1)
        for size in sizes:
            if words := self.suffixes.get(lower[-size:]):
                return [lower[:-size], *words]
        for size in sizes:
            if words := self.prefixes.get(lower[:size]):
                return [*words, lower[size:]]
        return []


def _key(form: str) -> str:
    return straighten_quotes(form.lower())
