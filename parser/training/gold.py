"""Gold trees in the form that each kind of parser learns from."""

from collections import Counter
from collections.abc import Sequence

from parser.corpus import extra_roots, pseudo_projective
from parser.corpus.sentence import Sentence
from parser.corpus.tagset import column
from parser.corpus.trees import tree_heads
from parser.models.config import Config
from parser.pipeline.parsers import Tree


def builds_crossing_arcs(config: Config) -> bool:
    return config.parser == "graph" and config.linear.decoder == "chu_liu_edmonds"


def one_tree(sentence: Sentence) -> Tree:
    return Tree(*extra_roots.fold(tree_heads(sentence), sentence.deprels))


def gold_trees(config: Config, sentences: Sequence[Sentence]) -> list[Tree]:
    """The trees, lifted to projective ones unless the parser can build crossing arcs itself.

    A lifted label that is too rare to learn would only slow the search, so it stays plain.
    """
    trees = list(map(one_tree, sentences))
    if builds_crossing_arcs(config):
        return trees
    lifted = [Tree(*pseudo_projective.lift(*tree)) for tree in trees]
    counts = Counter(column(lifted, "labels"))  # type: ignore[arg-type]
    kept = {
        label: label if count >= config.min_lift_count else pseudo_projective.plain_label(label)
        for label, count in counts.items()
    }
    return [Tree(heads, [kept[label] for label in labels]) for heads, labels in lifted]
