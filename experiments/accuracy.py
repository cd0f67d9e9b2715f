"""Trains one preset, then scores it from gold words and from raw text.

python -m experiments.accuracy --treebank=FOLDER --preset=weiss [--set=KEY=VALUE --name=NAME]
"""

import json
import shutil
from pathlib import Path

from absl import app, flags

import parser
from experiments import common
from experiments.scoring import score
from parser.devices import backend
from parser.training.loop.checkpoints import Checkpoints

TREEBANKS = flags.DEFINE_list("treebank", None, "One or more folders, like en_ewt.", required=True)
ALSO_TEST = flags.DEFINE_list("also_test", [], "Treebanks to score on without training on them.")
PRESET = flags.DEFINE_string("preset", "weiss", "The preset to train.")
SETTINGS = flags.DEFINE_multi_string("set", [], "KEY=VALUE, passed to `arcbeam train`.")
SEED = flags.DEFINE_integer("seed", 1, "Passed to `arcbeam train`.")
NAME = flags.DEFINE_string("name", None, "Names the run and its result. Default: TREEBANK-PRESET.")
RUNS = flags.DEFINE_string("runs", "runs", "Where the model and its parses go.")
RESULTS = flags.DEFINE_string("results", str(common.RESULTS), "Where the result file goes.")
BRIEF = flags.DEFINE_bool("brief", False, "Score from gold words only, and validate nothing.")
INIT_FROM = flags.DEFINE_string("init_from", None, "Passed to `arcbeam train`.")
ENCODER = flags.DEFINE_string("encoder", None, "Passed to `arcbeam train`.")
PRECISION = flags.DEFINE_string("precision", None, "Passed to `arcbeam train`.")
VECTORS = flags.DEFINE_string("vectors", None, "Passed to `arcbeam train`.")
SILVER = flags.DEFINE_string("silver", None, "Passed to `arcbeam train`.")
TAGGER_FROM = flags.DEFINE_string(
    "tagger_from",
    None,
    "A run with the same data. Its tokenizer and taggers, which no preset changes, are "
    "copied and not trained again; their time still counts.",
)
NETWORK_FROM = flags.DEFINE_string(
    "network_from", None, "Likewise, a run that differs in its last stage only."
)
PASSED_ON = (INIT_FROM, ENCODER, PRECISION, VECTORS, SILVER)
PROVENANCE = ("precision", "encoder", "vectors", "silver")


def main(_: list[str]) -> None:
    treebanks = list(map(Path, TREEBANKS.value))
    treebank = "+".join(path.name for path in treebanks)
    name = NAME.value or f"{treebank}-{PRESET.value}"
    folder, provenance = Path(RUNS.value) / name, common.provenance()
    checkpoints = folder / "checkpoints"
    if (donor := NETWORK_FROM.value or TAGGER_FROM.value) and not checkpoints.exists():
        own = ["run.json", "vectors.safetensors", "perceptron", "global"]
        own += [] if NETWORK_FROM.value else ["pretraining"]
        partial = folder / "checkpoints.partial"
        ignore = shutil.ignore_patterns(*own)
        shutil.copytree(Path(donor, "checkpoints"), partial, ignore=ignore, dirs_exist_ok=True)
        partial.rename(checkpoints)
    earlier_seconds = sum(Checkpoints(stage).progress().seconds for stage in checkpoints.glob("*/"))
    files = {s: [str(common.split_file(path, s)) for path in treebanks] for s in ("train", "dev")}
    usage = common.arcbeam(
        "train",
        *(f"--{split}={','.join(paths)}" for split, paths in files.items()),
        f"--model={folder}",
        f"--preset={PRESET.value}",
        f"--seed={SEED.value}",
        *(f"--set={setting}" for setting in SETTINGS.value),
        *(f"--{flag.name}={flag.value}" for flag in PASSED_ON if flag.value),
    )
    model = parser.load(folder)
    document = json.loads((folder / "model.json").read_bytes())
    result = {
        "treebank": treebank,
        "preset": PRESET.value,
        "seed": SEED.value,
        **provenance,
        "devices": backend.describe(),
        "train_seconds": round(earlier_seconds + usage.seconds),
        "train_peak_megabytes": usage.peak_megabytes,
        "default_decoder": document["parser"].get("beam_decoder"),
    }
    scored = {split: common.split_file(treebanks[0], split) for split in ("dev", "test")}
    others = [*treebanks[1:], *map(Path, ALSO_TEST.value)]
    scored |= {f"{path.name} test": common.split_file(path, "test") for path in others}
    for label, path in scored.items():
        result |= score(model, path, folder, label, BRIEF.value)
    result |= {name: model.info[name] for name in PROVENANCE if name in model.info}
    result |= {"stages": model.info["stages"], "settings": document["config"]}
    if INIT_FROM.value:
        base = parser.load(INIT_FROM.value)
        before = score(base, scored["test"], folder / "before", "test")["test, gold words"]
        result |= {"init_from": Path(INIT_FROM.value).name, "test, before continuing": before}
    common.save_result(name, result, Path(RESULTS.value))


if __name__ == "__main__":
    app.run(main)
