"""Chooses the words of a treebank that its lemmatizer learns from."""

from collections import Counter
from collections.abc import Iterator, Sequence

from parser.base.errors import ArcbeamError
from parser.corpus.sentence import Sentence, column
from parser.features.tagset import TAG_COLUMNS, Tagset, has_column
from parser.text.folding import Folding
from parser.text.lemmas.lemmatizer import Lemmatizer
from parser.text.lemmas.rules import Entry
from parser.text.word_list import WordList
from parser.training.recipe import Recipe

MIN_COUNTS = {"Typo=Yes": 3, "Abbr=Yes": 2}
# A typo that text has more often than this (see `WordList.frequency`) is a word too.
MAX_TYPO_FREQUENCY = 4


def learn_lemmatizer(
    recipe: Recipe, tagset: Tagset, folding: Folding, words: WordList, base: Lemmatizer | None
) -> Lemmatizer | None:
    data, lexicon = recipe.treebanks, recipe.lexicon.lemmas if recipe.lexicon else {}
    if not has_column(data.train, "lemmas"):
        if lexicon and not base:
            raise ArcbeamError("--lexicon needs a treebank with lemmas, and this one has none")
        return base and Lemmatizer.learn([], folding, words, lexicon, base)
    tags = tagset.encode_gold(data.files)
    entries = zip(column(data.train, "forms"), *(tagset.decode(tags, n) for n in TAG_COLUMNS))
    examples = list(zip(entries, column(data.train, "lemmas")))
    return Lemmatizer.learn(trusted(examples, data.train, words), folding, words, lexicon, base)


def trusted(
    examples: Sequence[tuple[Entry, str]], sentences: Sequence[Sentence], words: WordList
) -> Iterator[tuple[Entry, str]]:
    """Leaves out the lemmas that would land on an ordinary word of the same spelling.

    A word that `goeswith` continues has the lemma of all its parts. A typo or an abbreviation has
    that of another word, and stays only if it is common and never stands for itself.
    """
    is_broken, is_clitic = [], []
    for sentence in sentences:
        heads = {word.head for word in sentence if word.deprel == "goeswith"}
        is_broken += [word.id in heads or word.deprel == "goeswith" for word in sentence]
        inside = {n for t in sentence.multiword_tokens for n in range(t.first, t.last + 1)}
        is_clitic += [word.id in inside for word in sentence]

    def mark_of(entry: Entry, lemma: str) -> str | None:
        marks = (mark for mark in MIN_COUNTS if mark in entry[3])
        return next(marks, None) if entry[0].lower() != lemma.lower() else None

    times = Counter((entry[0].lower(), entry[1], lemma) for entry, lemma in examples)
    plain = {(e[0].lower(), e[1]) for e, lemma in examples if e[0].lower() == lemma.lower()}
    for (entry, lemma), broken, clitic in zip(examples, is_broken, is_clitic):
        word, mark = entry[0].lower(), mark_of(entry, lemma)
        if mark and not clitic:
            is_word = mark == "Typo=Yes" and words.frequency(word) > MAX_TYPO_FREQUENCY
            if (
                is_word
                or (word, entry[1]) in plain
                or times[word, entry[1], lemma] < MIN_COUNTS[mark]
            ):
                continue
        if not broken:
            yield entry, lemma
