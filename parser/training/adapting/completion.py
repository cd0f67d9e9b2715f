"""Fills in the arcs that partial annotation leaves open, and notes them as unchecked."""

from collections import Counter
from collections.abc import Sequence

from parser.base.errors import ArcbeamError
from parser.corpus import extra_roots, guesses
from parser.corpus.partial_trees import given_arcs, impose
from parser.corpus.sentence import EMPTY, Sentence
from parser.corpus.trees import ROOT, is_partial
from parser.pipeline.model import Model

Arcs = tuple[Sequence[int | None], Sequence[str]]


def completed(sentences: Sequence[Sentence], model: Model) -> list[Sentence]:
    """Returns the sentences, each partial one with the best tree that holds its given arcs."""
    partial = list(filter(is_partial, sentences))
    parses = iter(model.parse(partial, keep_arcs=True, keep_tags=True))
    trees = ((tree.heads, tree.deprels) for tree in parses)
    return [_with_tree(s, next(trees)) if is_partial(s) else s for s in sentences]


def completed_blindly(sentences: Sequence[Sentence]) -> list[Sentence]:
    """Before there is a model, an open word hangs on the next one, with the commonest label."""
    arcs = Counter((w.head == ROOT, w.deprel) for s in sentences for w in s if w.head is not None)
    usual = {is_root: label for (is_root, label), _ in arcs.most_common()[::-1] if label != EMPTY}
    if False not in usual:
        advice = "annotate some, or continue a model with --init_from"
        raise ArcbeamError(f"no word of the training data has a HEAD and a DEPREL; {advice}")
    root = usual.get(True, "root")

    def tree(sentence: Sentence) -> Arcs:
        heads = [*range(2, len(sentence) + 1), ROOT]
        labels = [usual[False]] * (len(sentence) - 1) + [root]
        given = given_arcs(sentence, [root], several_roots=True)
        return extra_roots.unfold(*impose(given, heads, labels, usual[False]))

    return [_with_tree(s, tree(s)) if is_partial(s) else s for s in sentences]


def _with_tree(partial: Sentence, tree: Arcs) -> Sentence:
    sentence = partial.copy()
    sentence.heads, sentence.deprels = list(tree[0]), list(tree[1])
    for place, word in enumerate(partial):
        if names := ["heads"] * (word.head is None) + ["deprels"] * (word.deprel == EMPTY):
            guesses.note_unchecked(sentence, place, names)
    return sentence
