"""A sentence, held as the columns of CoNLL-U."""

import dataclasses
import functools
import operator
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple, overload

import numpy as np

from parser.base.arguments import describe, is_list_like
from parser.base.errors import ArcbeamError, InputError
from parser.corpus import offsets, phrases
from parser.corpus.document import Place

if TYPE_CHECKING:
    import conllu

Columns = tuple[str, ...]

COLUMNS: Columns = tuple("ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC".split())
EMPTY = "_"
NO_SPACE_AFTER = "SpaceAfter=No"
RANK, SCORE, TEACHER_DATA, TEACHER_ENGINE = "rank", "score", "teacher_data", "teacher_engine"
CONFIDENCE, HEAD_CONFIDENCE = "Confidence", "HeadConfidence"
CHARS_PER_WORD = 64
# A sentence without words stands for an empty document, which takes memory too.
EMPTY_DOCUMENT_WORDS = 10


class Word(NamedTuple):
    """One row of a sentence. `head` is 0 for the root and None before parsing."""

    id: int
    form: str
    lemma: str
    upos: str
    xpos: str
    feats: str
    head: int | None
    deprel: str
    deps: str
    misc: str

    @property
    def confidence(self) -> float | None:
        """The probability that head and label are both right, if MISC has it."""
        return self._number(CONFIDENCE)

    @property
    def head_confidence(self) -> float | None:
        return self._number(HEAD_CONFIDENCE)

    def _number(self, key: str) -> float | None:
        attributes = (attribute.partition("=") for attribute in self.misc.split("|"))
        return next((float(value) for name, _, value in attributes if name == key), None)


class Token(NamedTuple):
    """A stretch of the text that stands for the words `first` to `last`, counted from 1."""

    first: int
    last: int
    form: str
    feats: str = EMPTY
    misc: str = EMPTY


class EmptyNode(NamedTuple):
    """A line of the enhanced graph, kept verbatim, that follows word number `after`."""

    after: int
    line: str


@dataclass(slots=True)
class Sentence:
    """One list for each CoNLL-U column, with `_` for no value. Iterating gives `Word`s."""

    forms: list[str]
    lemmas: list[str]
    upos: list[str]
    xpos: list[str]
    feats: list[str]
    heads: list[int | None]
    deprels: list[str]
    deps: list[str]
    misc: list[str]
    comments: list[str] = field(default_factory=list)
    multiword_tokens: list[Token] = field(default_factory=list)
    empty_nodes: list[EmptyNode] = field(default_factory=list)
    source: str = field(default="<input>", compare=False, repr=False)
    line: int = field(default=1, compare=False, repr=False)
    # Of CoNLL-U Plus: the file's columns, and the cells that no list above holds, by ID and column.
    columns: Columns = field(default=COLUMNS, repr=False)
    other_cells: Mapping[str, Mapping[str, str]] = field(default_factory=dict, repr=False)
    # A parse run sets these: the offsets of each word of raw text, and the sentence's document.
    starts: Sequence[int] = field(default=(), compare=False, repr=False)
    ends: Sequence[int] = field(default=(), compare=False, repr=False)
    place: Place | None = field(default=None, compare=False, repr=False)

    @classmethod
    def from_words(cls, words: Iterable[str]) -> "Sentence":
        """Returns a sentence without any annotation."""
        if not is_list_like(words):
            raise ArcbeamError(f"words must be a list of strings, not {describe(words)}")
        forms = list(words)
        for number, form in enumerate(forms, 1):
            if not isinstance(form, str) or not form.strip() or set(form) & set("\t\n\r"):
                wanted = "a string that is not blank and has no tab or line break"
                raise ArcbeamError(f"word {number} must be {wanted}, not {describe(form)}")
        return cls.unannotated(forms)

    @classmethod
    def unannotated(cls, forms: list[str]) -> "Sentence":
        """Like `from_words`, for forms that are known to be valid."""
        blank = [EMPTY] * len(forms)
        heads: list[int | None] = [None] * len(forms)
        return cls(
            forms, blank[:], blank[:], blank[:], blank[:], heads, blank[:], blank[:], blank[:]
        )

    @classmethod
    def from_tokenlist(cls, tokens: "conllu.TokenList") -> "Sentence":
        from parser.formats import tokenlist

        return tokenlist.from_tokenlist(tokens)

    def to_tokenlist(self) -> "conllu.TokenList":
        from parser.formats import tokenlist

        return tokenlist.to_tokenlist(self)

    def to_conllu(self) -> str:
        """Returns the sentence's lines, and the blank line that ends it."""
        import parser.formats.conllu  # this form of the statement is the quickest

        return parser.formats.conllu.format_conllu(self)

    def _repr_html_(self) -> str:
        """Notebooks draw the tree."""
        from parser.drawing import svg

        return svg.figure(self)

    def __len__(self) -> int:
        return len(self.forms)

    def __iter__(self) -> Iterator[Word]:
        ids = range(1, len(self) + 1)
        tags = self.lemmas, self.upos, self.xpos, self.feats
        return map(Word, ids, self.forms, *tags, self.heads, self.deprels, self.deps, self.misc)

    @overload
    def __getitem__(self, index: int) -> Word: ...
    @overload
    def __getitem__(self, index: slice) -> list[Word]: ...
    def __getitem__(self, index: int | slice) -> Word | list[Word]:
        """Counts from 0, as a list does."""
        if isinstance(index, slice):
            return list(self)[index]
        tags = self.lemmas, self.upos, self.xpos, self.feats
        columns: tuple[list, ...] = (
            self.forms,
            *tags,
            self.heads,
            self.deprels,
            self.deps,
            self.misc,
        )
        cells = [column[index] for column in columns]
        return Word(range(1, len(self) + 1)[index], *cells)

    @property
    def root(self) -> Word | None:
        """The first word whose head is 0, or None before parsing."""
        return self[self.heads.index(0)] if 0 in self.heads else None

    def head_of(self, word: Word) -> Word | None:
        """Returns None for the root."""
        head = self.heads[self._index(word)]
        return self[head - 1] if head else None

    def children(self, word: Word) -> list[Word]:
        own_id = self._index(word) + 1
        return [self[index] for index, head in enumerate(self.heads) if head == own_id]

    def subtree(self, word: Word) -> list[Word]:
        """Returns the word and all that depends on it, in the order of the sentence."""
        ids = phrases.subtree(phrases.children_of(self.heads), self._index(word) + 1)
        return [self[number - 1] for number in sorted(ids)]

    def noun_phrases(self) -> list[list[Word]]:
        """Returns each noun or pronoun with its determiners and modifiers, but no clause."""
        words, found = list(self), phrases.noun_phrases(self.heads, self.deprels, self.upos)
        return [words[ids.start - 1 : ids.stop - 1] for ids in found]

    def span(self, word: Word | list[Word]) -> offsets.Span:
        """Returns where a word, or a list of words, starts and ends in the document's text."""
        indexes = list(map(self._index, word if isinstance(word, list) and word else [word]))
        starts, ends = self.word_offsets()
        if not starts:
            raise ArcbeamError("this sentence has no offsets: it was not parsed from raw text")
        return starts[min(indexes)], ends[max(indexes)]

    def word_offsets(self) -> offsets.Offsets:
        """Returns the words' starts and ends, read from MISC if need be, or two empty lists."""
        return (self.starts, self.ends) if self.starts else offsets.in_misc(self)

    def _index(self, word: object) -> int:
        if not isinstance(word, Word):
            raise ArcbeamError(f"pass a word of the sentence, not {describe(word)}")
        if self.forms[word.id - 1 : word.id] != [word.form]:
            raise ArcbeamError(f"{word.form!r} is not word {word.id} of this sentence")
        return word.id - 1

    @property
    def text(self) -> str:
        """The `# text` comment or, without one, the tokens joined as their MISC says."""
        return self.comment("text") or self.spell()

    @property
    def rank(self) -> int | None:
        """The tree's place in its k-best list, from 1."""
        return int(value) if (value := self.comment(RANK)) else None

    @property
    def score(self) -> float | None:
        """The score of a tree in a k-best list."""
        return float(value) if (value := self.comment(SCORE)) else None

    def comment(self, key: str) -> str | None:
        """Returns the value of `# key = value`, "" for a bare `# key`, or None for neither."""
        for comment in self.comments:
            if key in comment and (parts := comment[1:].partition("="))[0].strip() == key:
                return parts[2].strip()
        return None

    def tokens(self) -> list[Token]:
        """Returns the surface tokens: each multiword token, and each word outside of one."""
        multiword = {token.first: token for token in self.multiword_tokens}
        tokens: list[Token] = []
        for number, (form, misc) in enumerate(zip(self.forms, self.misc), 1):
            if not tokens or number > tokens[-1].last:
                tokens.append(multiword.get(number) or Token(number, number, form, EMPTY, misc))
        return tokens

    def spell(self) -> str:
        pieces = [" "] * (2 * len(self.forms))
        pieces[::2] = self.forms
        if self.misc.count(EMPTY) < len(self.forms):
            pieces[1::2] = [" " if misc == EMPTY else _space_after(misc) for misc in self.misc]
        for first, last, form, _, misc in reversed(self.multiword_tokens):
            pieces[2 * first - 2 : 2 * last] = form, _space_after(misc)
        return "".join(pieces).rstrip(" ")

    def is_rectangular(self) -> bool:
        tags = self.lemmas, self.upos, self.xpos, self.feats
        columns: tuple[list, ...] = *tags, self.heads, self.deprels, self.deps, self.misc
        return set(map(len, columns)) == {len(self)}

    def bulk(self) -> int:
        """Returns its size in words, counting huge words or gaps as many ordinary words."""
        size = len("".join(self.forms)) + len("".join(self.misc))
        for token in self.multiword_tokens:
            size += len(token.misc)
        return max(len(self.forms) or EMPTY_DOCUMENT_WORDS, size // CHARS_PER_WORD)

    def drop_comments(self, *keys: str) -> None:
        if any(map("".join(self.comments).__contains__, keys)):
            self.comments = [c for c in self.comments if comment_key(c) not in keys]

    def set_tree(
        self, heads: Sequence[int], deprels: Sequence[str], *, keep_deps_if_same: bool = False
    ) -> None:
        """Replaces the tree, and drops all that described the old one.

        That is its confidences, rank and score, and the enhanced graph: DEPS and the empty nodes.
        With `keep_deps_if_same`, the graph stays if no head and no label changes.
        """
        old, self.heads, self.deprels = (self.heads, self.deprels), list(heads), list(deprels)
        self.drop_comments(RANK, SCORE, TEACHER_DATA, TEACHER_ENGINE)
        if CONFIDENCE in "".join(self.misc):
            self.misc = list(map(_without_confidence, self.misc))
        if keep_deps_if_same and old == (self.heads, self.deprels):
            return
        self.empty_nodes = []
        if self.deps.count(EMPTY) < len(self.forms):
            # In CoNLL-X, these two columns are the head and the label in a projective tree.
            self.misc = [EMPTY if d.isdecimal() else m for d, m in zip(self.deps, self.misc)]
            self.deps = [EMPTY] * len(self)

    def copy(self) -> "Sentence":
        values = (getattr(self, column.name) for column in dataclasses.fields(self))
        return Sentence(*(value[:] if isinstance(value, list) else value for value in values))  # type: ignore[arg-type]

    def error(self, cause: str, word: int | None = None) -> InputError:
        """Returns an error at the line of word number `word`, or at the sentence's first line."""
        line = self.line
        if word is not None:
            line += len(self.comments) + word - 1
            line += sum(token.first <= word for token in self.multiword_tokens)
            line += sum(node.after < word for node in self.empty_nodes)
        return InputError(self.source, line, cause)


def comment_key(comment: str) -> str:
    return comment[1:].partition("=")[0].strip()


def _without_confidence(misc: str) -> str:
    stale = f"{CONFIDENCE}=", f"{HEAD_CONFIDENCE}="
    return "|".join(part for part in misc.split("|") if not part.startswith(stale)) or EMPTY


def has_space_after(misc: str) -> bool:
    return NO_SPACE_AFTER not in misc.split("|")


def _space_after(misc: str) -> str:
    return "" if misc == NO_SPACE_AFTER or not has_space_after(misc) else " "


def opens(sentence: Sentence, *units: str) -> bool:
    """Returns whether a comment opens one of `units`: `newdoc` or `newpar`."""
    return any(comment[1:].lstrip().startswith(units) for comment in sentence.comments)


def column(sentences: Sequence[Sentence], name: str) -> list:
    """Returns one column of all the sentences, end to end."""
    return functools.reduce(operator.iadd, map(operator.attrgetter(name), sentences), [])


def lengths_of(sentences: Sequence[Sentence]) -> np.ndarray:
    return np.array([len(sentence.forms) for sentence in sentences], np.int64)
