"""Subtrees and noun phrases, from a sentence's columns. Words are named by their ids."""

from collections.abc import Callable, Sequence

Children = list[list[int]]

NOMINAL_TAGS = frozenset({"NOUN", "PROPN", "PRON"})
# UD's relations between a noun and the other words of its phrase. A subtype counts as its type.
WITHIN_A_PHRASE = frozenset(
    "amod clf compound det fixed flat goeswith nmod:desc nmod:poss nummod".split()
)
WITHIN_A_MODIFIER = WITHIN_A_PHRASE | {"advmod", "conj"}
HEADS_NO_PHRASE = frozenset({"expl", "fixed", "goeswith"})


def children_of(heads: Sequence[int | None]) -> Children:
    """Returns the dependents of ROOT and of each word, from left to right."""
    children: Children = [[] for _ in range(len(heads) + 1)]
    for word, head in enumerate(heads, 1):
        if head is not None:
            children[head].append(word)
    return children


def subtree(
    children: Children, top: int, follows: Callable[[int], bool] = lambda word: True
) -> set[int]:
    """Returns `top` and the words below it, leaving out each branch that `follows` rejects."""
    found, pending = {top}, [top]
    while pending:
        below = [word for word in children[pending.pop()] if word not in found and follows(word)]
        found.update(below)
        pending += below
    return found


def noun_phrases(
    heads: Sequence[int | None], labels: Sequence[str], upos: Sequence[str]
) -> list[range]:
    """Returns the phrases in order. Of two that overlap, the earlier or else the longer stays."""
    children = children_of(heads)

    def is_among(word: int, relations: frozenset[str]) -> bool:
        return not relations.isdisjoint((labels[word - 1], labels[word - 1].partition(":")[0]))

    def phrase(noun: int) -> range:
        def belongs(word: int) -> bool:
            return is_among(word, WITHIN_A_PHRASE if heads[word - 1] == noun else WITHIN_A_MODIFIER)

        members, below = subtree(children, noun, belongs), subtree(children, noun)
        # A phrase is one stretch, so it stops where a crossing arc brings in a stranger.
        first = last = noun
        while first - 1 in below:
            first -= 1
        while last + 1 in below:
            last += 1
        kept = [word for word in members if first <= word <= last]
        return range(min(kept), max(kept) + 1)

    nouns = (word for word, tag in enumerate(upos, 1) if tag in NOMINAL_TAGS)
    candidates = [phrase(noun) for noun in nouns if not is_among(noun, HEADS_NO_PHRASE)]
    phrases: list[range] = []
    for candidate in sorted(candidates, key=lambda words: (words.start, -words.stop)):
        if not phrases or candidate.start >= phrases[-1].stop:
            phrases.append(candidate)
    return phrases
