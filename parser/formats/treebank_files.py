"""Reads files that can only be CoNLL: treebanks and parses."""

from collections.abc import Iterator

from parser.base.arguments import checked
from parser.base.errors import BadSentences
from parser.base.paths import PathLike
from parser.corpus import guesses, trees
from parser.corpus.sentence import EMPTY, Sentence
from parser.formats.conllu import read_conll
from parser.formats.source import Source

# The tags that a real `_` may have.
SYMBOL_TAGS = frozenset({"PUNCT", "SYM", "X", "NFP"})


@checked
def read(
    path: PathLike, *, encoding: str = "utf-8", skip_invalid: bool = False
) -> Iterator[Sentence]:
    """Streams the sentences of a CoNLL-U or CoNLL-X file, compressed or not."""
    source, bad = Source(path, encoding), BadSentences(skip_invalid)

    def sentences() -> Iterator[Sentence]:
        yield from read_sentences(source, bad)
        bad.report()

    return sentences()


def read_gold(source: Source, bad: BadSentences) -> Iterator[Sentence]:
    """Sentences that must each have their words, heads and labels, as gold data does."""
    return bad.passing(read_sentences(source, bad), _check_gold)


def read_partial(source: Source, bad: BadSentences) -> Iterator[Sentence]:
    """Sentences in which any annotation may be missing. Of a file from `pick`, what was checked."""
    return bad.passing(read_sentences(source, bad), _check_partial)


def _check_gold(sentence: Sentence) -> None:
    _check_words(sentence)
    trees.check_tree(sentence, one_root=False)


def _check_partial(sentence: Sentence) -> None:
    _check_words(sentence)
    guesses.keep_checked(sentence)
    trees.check_heads(sentence, sentence.heads, one_root=False)


def _check_words(sentence: Sentence) -> None:
    if sentence.forms.count(EMPTY) == len(sentence) and set(sentence.upos) - SYMBOL_TAGS:
        cause = "the words are withheld: each is _, so nothing can be learned from them"
        raise sentence.error(f"{cause}; the treebank's README says how to restore them")


def read_sentences(source: Source, bad: BadSentences) -> Iterator[Sentence]:
    return read_conll(source.blocks(), source.name, bad)
