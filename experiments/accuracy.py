"""Trains one preset on one treebank, then scores it from gold words and from raw text.

python -m experiments.accuracy --treebank=FOLDER --preset=weiss [--set=KEY=VALUE --name=NAME]
"""

import json
import shutil
from pathlib import Path
from typing import Any

from absl import app, flags

import parser
from experiments import common
from parser.corpus.spacing import running_text
from parser.corpus.trees import non_projective_words, tree_heads
from parser.training.checkpoints import Checkpoints

TREEBANK = flags.DEFINE_string("treebank", None, "A folder such as en_ewt.", required=True)
PRESET = flags.DEFINE_string("preset", "weiss", "The preset to train.")
SETTINGS = flags.DEFINE_multi_string("set", [], "KEY=VALUE, passed to `arcbeam train`.")
SEED = flags.DEFINE_integer("seed", 1, "Passed to `arcbeam train`.")
NAME = flags.DEFINE_string("name", None, "Names the run and its result. Default: TREEBANK-PRESET.")
RUNS = flags.DEFINE_string("runs", "runs", "Where the model and its parses go.")
INIT_FROM = flags.DEFINE_string("init_from", None, "Passed to `arcbeam train`.")
ENCODER = flags.DEFINE_string("encoder", None, "Passed to `arcbeam train`.")
PRECISION = flags.DEFINE_string("precision", None, "Passed to `arcbeam train`.")
VECTORS = flags.DEFINE_string("vectors", None, "Passed to `arcbeam train`.")
SILVER = flags.DEFINE_string("silver", None, "Passed to `arcbeam train`.")
TAGGER_FROM = flags.DEFINE_string(
    "tagger_from",
    None,
    "A run with this treebank and seed. Its tokenizer and taggers, which no preset changes, are "
    "copied and not trained again; their time still counts.",
)
NETWORK_FROM = flags.DEFINE_string(
    "network_from", None, "Likewise, a run that differs in its last stage only."
)
PASSED_ON = (INIT_FROM, ENCODER, PRECISION, VECTORS, SILVER)
PROVENANCE = ("precision", "encoder", "vectors", "silver")

DECODERS: dict[str, dict[str, Any]] = {
    "greedy": {"decoder": "softmax", "beam_size": 1},
    "softmax beam": {"decoder": "softmax"},
    "perceptron beam": {"decoder": "structured"},
}


def main(_: list[str]) -> None:
    treebank = Path(TREEBANK.value).name
    name = NAME.value or f"{treebank}-{PRESET.value}"
    folder, provenance = Path(RUNS.value) / name, common.provenance()
    checkpoints = folder / "checkpoints"
    if (donor := NETWORK_FROM.value or TAGGER_FROM.value) and not checkpoints.exists():
        own = ["run.json", "perceptron", "global", *([] if NETWORK_FROM.value else ["pretraining"])]
        shutil.copytree(
            Path(donor, "checkpoints"), checkpoints, ignore=shutil.ignore_patterns(*own)
        )
    earlier_seconds = sum(Checkpoints(stage).progress().seconds for stage in checkpoints.glob("*/"))
    usage = common.arcbeam(
        "train",
        *(f"--{split}={common.split_file(TREEBANK.value, split)}" for split in ("train", "dev")),
        *(f"--model={folder}", f"--preset={PRESET.value}", f"--seed={SEED.value}"),
        *(f"--set={setting}" for setting in SETTINGS.value),
        *(f"--{flag.name}={flag.value}" for flag in PASSED_ON if flag.value),
    )
    model = parser.load(folder)
    stages = model.info["stages"]
    document = json.loads((folder / "model.json").read_bytes())
    variants = DECODERS if common.has_both_decoders(model) else {}
    if "global" in stages:
        variants = {name.replace("perceptron", "global"): each for name, each in variants.items()}
    result = {
        **{"treebank": treebank, "preset": PRESET.value, "seed": SEED.value, **provenance},
        "train_seconds": round(earlier_seconds + usage.seconds),
        "train_peak_megabytes": usage.peak_megabytes,
        "default_decoder": document["parser"].get("beam_decoder"),
        **score(model, folder, "dev", variants),
        **score(model, folder, "test", variants),
        **{name: model.info[name] for name in PROVENANCE if name in model.info},
        **{"stages": stages, "settings": document["config"]},
    }
    if INIT_FROM.value:
        base = parser.load(INIT_FROM.value)
        before = score(base, folder / "before", "test", {})["test, gold words"]
        result |= {"init_from": Path(INIT_FROM.value).name, "test, before continuing": before}
    common.save_result(name, result)


def score(model: parser.Model, folder: Path, split: str, variants: dict) -> dict[str, Any]:
    """Leaves the gold file and each parse in `folder`, for the experiments that compare models."""
    folder.mkdir(exist_ok=True)
    gold = list(parser.read(common.split_file(TREEBANK.value, split)))
    gold_file = common.write_conllu(gold, folder / f"{split}.gold.conllu")
    words = list(map(common.words_only, gold))
    language = Path(TREEBANK.value).name.partition("_")[0]

    def judge(label: str, sentences: list[parser.Sentence]) -> dict[str, Any]:
        path = common.write_conllu(sentences, folder / f"{split}.{label.replace(' ', '_')}.conllu")
        crossing = sum(len(non_projective_words(tree_heads(sentence))) for sentence in sentences)
        checks = {"crossing_arcs": crossing, "valid": common.is_valid(path, language)}
        return common.official_scores(gold_file, path) | checks

    parses = {"gold words": model.parse(words), "raw text": model.parse(running_text(gold))}
    parses |= {label: model.parse(words, **options) for label, options in variants.items()}
    return {f"{split}, {label}": judge(label, sentences) for label, sentences in parses.items()}


if __name__ == "__main__":
    app.run(main)
