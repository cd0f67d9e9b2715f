"""Measures confidences, k-best lists and kept arcs on a test set, and plots LAS against coverage.

python -m experiments.extras --treebank=FOLDER [--model=en] [--plot=FILE]
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from absl import app, flags
from matplotlib.figure import Figure

import parser
from experiments import common
from experiments.common import calibration_error, hits
from parser.corpus.trees import is_tree, tree_heads

TREEBANK = flags.DEFINE_string("treebank", None, "A folder such as en_ewt.", required=True)
MODEL = flags.DEFINE_string("model", "en", "A folder, or the name of a bundled model.")
PLOT = flags.DEFINE_string("plot", None, "Where the figure of the confidences goes.")

KBEST = 8
SHARES_GIVEN = (0.1, 0.5, 0.9, 1.0)


def confidences(model: parser.Model, gold: Sequence[parser.Sentence]) -> dict[str, Any]:
    parsed = model.parse(map(common.words_only, gold), confidence=True)
    is_right = np.concatenate(list(map(hits, gold, parsed)))
    found = np.array([(w.head_confidence, w.confidence) for s in parsed for w in s])
    kept = np.arange(1, len(found) + 1)
    las = 100 * is_right[np.argsort(-found[:, 1], kind="stable"), 1].cumsum() / kept
    if PLOT.value:
        figure = Figure(figsize=(7, 4), layout="constrained")
        axes = figure.subplots()
        axes.plot(100 * kept[len(kept) // 20 :] / len(kept), las[len(kept) // 20 :])
        axes.set(xlabel="share of arcs kept in %, the most confident first", ylabel="LAS")
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.3)
        figure.savefig(PLOT.value, dpi=110, metadata={"Software": None})
    errors = map(calibration_error, found.T, is_right.T)
    shares = (50, 70, 80, 90, 100)
    return {
        "expected calibration error": dict(zip(("HeadConfidence", "Confidence"), errors)),
        "LAS by share kept": {p: round(las[p * len(las) // 100 - 1], 2) for p in shares},
    }


def oracle_las(model: parser.Model, gold: Sequence[parser.Sentence]) -> dict[int, float]:
    """If the best tree among the first k of each list were chosen."""
    right, number = np.zeros((len(gold), KBEST)), -1
    for tree in model.parse(map(common.words_only, gold), kbest=KBEST):
        number += tree.rank == 1
        right[number, tree.rank - 1] = hits(gold[number], tree)[:, 1].sum()
    las = 100 * np.maximum.accumulate(right, axis=1).sum(axis=0) / sum(map(len, gold))
    return {k: round(las[k - 1], 2) for k in (1, 2, 4, KBEST)}


def kept_arcs(model: parser.Model, gold: Sequence[parser.Sentence], share: float) -> dict[str, Any]:
    """Gives each gold arc with probability `share`, and scores the rest with and without them."""
    rng, partial = np.random.default_rng(0), list(map(common.words_only, gold))
    for sentence, original in zip(partial, gold):
        for word in np.flatnonzero(rng.random(len(sentence)) < share):
            sentence.heads[word] = original.heads[word]
            sentence.deprels[word] = original.deprels[word]
    is_given = np.array([word.head is not None for sentence in partial for word in sentence])
    parsed = model.parse(partial, keep_arcs=True)
    words = zip(*([word for s in sentences for word in s] for sentences in (gold, parsed)))
    is_kept = np.array([(old.head, old.deprel) == (new.head, new.deprel) for old, new in words])
    result = {"given": int(is_given.sum()), "lost": int((is_given & ~is_kept).sum())}
    result["not trees"] = sum(not is_tree(tree_heads(sentence)) for sentence in parsed)
    if not is_given.all():
        for name, trees in {"LAS of the rest": parsed, "unaided": model.parse(partial)}.items():
            is_right = np.concatenate(list(map(hits, gold, trees)))[:, 1]
            result[name] = round(100 * is_right[~is_given].mean(), 2)
    return result


def main(_: list[str]) -> None:
    result = {"model": Path(MODEL.value).name, **common.provenance()}
    model = parser.load(MODEL.value)
    gold = list(parser.read(common.split_file(TREEBANK.value, "test")))
    result |= confidences(model, gold) | {"oracle LAS of the k best": oracle_las(model, gold)}
    result |= {f"{share:.0%} given": kept_arcs(model, gold, share) for share in SHARES_GIVEN}
    common.save_result(f"{Path(TREEBANK.value).name}-extras", result)


if __name__ == "__main__":
    app.run(main)
