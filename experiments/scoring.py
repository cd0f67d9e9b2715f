"""Scores a model on a treebank's file with `udeval`, under each of its decoders."""

import math
from pathlib import Path
from typing import Any

import parser
from experiments import common
from experiments.raw_text import running_text
from parser.corpus.trees import non_projective_words, tree_heads


def decoders(model: parser.Model) -> dict[str, dict[str, Any]]:
    """The options for each, if the model has both a network and a structured stage."""
    if not common.has_both_decoders(model):
        return {}
    last = "global" if "global" in model.info["stages"] else "perceptron"
    return {
        "greedy": {"decoder": "softmax", "beam_size": 1},
        "softmax beam": {"decoder": "softmax", "beam_margin": math.inf},
        f"{last} beam": {"decoder": "structured"},
    }


def score(
    model: parser.Model, gold_path: Path, folder: Path, name: str, brief: bool = False
) -> dict[str, Any]:
    """Leaves the gold file and each parse in `folder`, for the experiments that compare models."""
    folder.mkdir(exist_ok=True)
    gold = list(parser.read(gold_path))
    words, language = list(map(common.words_only, gold)), gold_path.name.partition("_")[0]

    def written(label: str, sentences: list[parser.Sentence]) -> Path:
        return common.write_conllu(sentences, folder / f"{name}.{label}.conllu".replace(" ", "_"))

    def judge(label: str, sentences: list[parser.Sentence]) -> dict[str, Any]:
        path = written(label, sentences)
        scores: dict[str, Any] = common.official_scores(gold_file, path)
        if brief:
            return {metric: scores[metric] for metric in ("UPOS", "UAS", "LAS")}
        crossing = sum(len(non_projective_words(tree_heads(sentence))) for sentence in sentences)
        return scores | {"crossing_arcs": crossing, "valid": common.is_valid(path, language)}

    gold_file, parses = written("gold", gold), {"gold words": model.parse(words)}
    parses |= {} if brief else {"raw text": model.parse(running_text(gold))}
    parses |= {label: model.parse(words, **options) for label, options in decoders(model).items()}
    return {f"{name}, {label}": judge(label, sentences) for label, sentences in parses.items()}
