"""Keeps addresses, and words that training saw only once, out of the files that people share.

Training uses every word. An entry is withheld afterwards, in its place, so no weight moves. Rare
words are hidden at random in training, so the model is ready to meet these as unknown ones.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np

from parser.corpus.nfc import nfc
from parser.corpus.sentence import Sentence
from parser.corpus.word_forms import is_address, normalize_word, vector_key
from parser.features.spelling import atom_features, word_features
from parser.features.vocabulary import NUM_SPECIALS, WITHHELD
from parser.pipeline.components import Components
from parser.text.lemmas.lemmatizer import rules_without_addresses, without_addresses
from parser.text.tokenizer import Tokenizer
from parser.training.data.gold_text import is_never_split, with_text

MIN_COUNT = 2
# An entry that this many different addresses share, as `www` or `com`, tells of none of them.
MIN_ADDRESSES = 5


class Privacy:
    """What `base` shows already stays, unless it is an address."""

    def __init__(
        self, sentences: Sequence[Sentence], silver: Mapping[str, int], base: Components | None
    ) -> None:
        self._forms = Counter(form for s in sentences for form in s.forms) + Counter(silver)
        self._tokens = Counter(t.form for s in with_text(sentences) for t in s.tokens())
        self._base = base.describe() if base else {}

    def shareable(self, components: Components) -> Components:
        """Returns a copy without the private entries. The model's weights still fit it."""
        description = components.describe()
        fold = components.folding.word
        if components.tagger:
            features = _private(self._forms, lambda form: word_features(fold(form)))
            self._withhold(description, "tagger", "features", features)
        words = _private(self._forms, lambda form: [normalize_word(fold(form))])
        self._withhold(description, "parser", "words", words)
        # The first vectors of a file are kept in any case, and so say nothing of the treebank.
        first = components.vectors.words.entries[: components.config.vectors.max_new_words]
        keys = _private(self._forms, lambda form: [vector_key(fold(form))]) - set(first)
        self._withhold(description, "vectors", "words", keys)
        if components.tokenizer:
            self._withhold_in_tokenizer(description, components.tokenizer)
        copy = components.redescribed(without_unused_rules(without_any_address(description)))
        if copy.vectors:
            is_kept = [True] * NUM_SPECIALS + [w != WITHHELD for w in copy.vectors.words.entries]
            copy.vectors.values = np.where(np.array(is_kept)[:, None], copy.vectors.values, 0)
        return copy

    def _withhold(self, description: dict, part: str, field: str, private: set[str]) -> None:
        private = private - set(self._shown(part, field))
        entries = [WITHHELD if entry in private else entry for entry in description[part][field]]
        description[part] = description[part] | {field: entries}

    def _shown(self, part: str, field: str) -> Any:
        return (self._base.get(part) or {}).get(field, {})

    def _withhold_in_tokenizer(self, description: dict, tokenizer: Tokenizer) -> None:
        texts = {form: tokenizer.read(nfc(form)) for form in self._tokens}
        strings = {form: tokenizer.folding.words(text.strings) for form, text in texts.items()}
        features = _private(
            self._tokens, lambda form: chain.from_iterable(map(atom_features, strings[form]))
        )
        atoms = _private(self._tokens, lambda form: map(normalize_word, strings[form]))
        pairs = _private(self._tokens, lambda form: tokenizer.pair_names(texts[form]))
        self._withhold(description, "tokenizer", "features", features)

        def is_private(pair: str, kind: int) -> bool:
            is_word = pair in pairs and is_never_split(kind)
            return is_word or not atoms.isdisjoint(pair.replace("\t", " ").split(" "))

        shown = self._shown("tokenizer", "pairs")
        own = description["tokenizer"]
        # Sorted, since in the order of the text they would spell it out.
        own["pairs"] = {
            pair: kind
            for pair, kind in sorted(own["pairs"].items())
            if pair in shown or not is_private(pair, kind)
        }


def _private(forms: Counter[str], entries_of: Callable[[str], Iterable[str]]) -> set[str]:
    """Returns the entries that come only from a word seen once, or from a few addresses."""
    support: Counter[str] = Counter()
    for form, count in forms.items():
        # In units that make MIN_ADDRESSES addresses worth MIN_COUNT other words.
        weight = MIN_COUNT if is_address(form) else count * MIN_ADDRESSES
        for entry in set(entries_of(form)):
            support[entry] += weight
    return {entry for entry, total in support.items() if total < MIN_COUNT * MIN_ADDRESSES}


def without_any_address(description: dict[str, Any]) -> dict[str, Any]:
    """Withholds addresses. This needs no counts, so it also works on an earlier model or run."""

    def changed(part: str, **changes: Callable[[Any], Any]) -> dict[str, Any]:
        if not (fields := description.get(part)):
            return {}
        return {part: fields | {name: change(fields[name]) for name, change in changes.items()}}

    def words(entries: Iterable[str]) -> list[str]:
        return [WITHHELD if is_address(entry) else entry for entry in entries]

    def features(entries: Iterable[str]) -> list[str]:
        return [WITHHELD if f[0] in "wW" and is_address(f[1:]) else f for f in entries]

    def multiword(tables: dict[str, Any]) -> dict[str, Any]:
        lexicon = {key: parts for key, parts in tables["lexicon"].items() if not is_address(key)}
        return tables | {"lexicon": lexicon}

    return (
        description
        | changed("tagger", features=features)
        | changed("parser", words=words)
        | changed("vectors", words=words)
        | changed("tokenizer", multiword=multiword)
        | changed("lemmatizer", rules=rules_without_addresses, table=without_addresses)
    )


def without_unused_rules(description: dict[str, Any]) -> dict[str, Any]:
    """Drops the lemma rules that nothing uses. Such a rule may spell out a private word."""
    if not (lemmatizer := description["lemmatizer"]):
        return description
    tagger = description["tagger"]
    chosen = tagger.get("lemma_rules", []) if tagger else []
    used = sorted({*lemmatizer["table"].values(), *chosen})
    numbers = {old: new for new, old in enumerate(used)}
    lemmatizer = lemmatizer | {
        "rules": [lemmatizer["rules"][old] for old in used],
        "table": {key: numbers[old] for key, old in sorted(lemmatizer["table"].items())},
    }
    if chosen:
        tagger = tagger | {"lemma_rules": [numbers[old] for old in chosen]}
    return description | {"lemmatizer": lemmatizer, "tagger": tagger}
