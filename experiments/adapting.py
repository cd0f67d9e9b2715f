"""Adapts the bundled `en` to other treebanks, whose gold trees stand in for a person.

python -m experiments.adapting loop --treebank=FOLDER [--plot=FILE]
python -m experiments.adapting forgetting --treebank=FOLDER --old=FOLDER

`loop` corrects the marked words of picked sentences, or else whole random sentences, in rounds.
`forgetting` continues on a few whole sentences. Neither lets `train` see a dev file.
"""

import functools
import json
import random
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from absl import app, flags

import parser
from experiments import common
from parser.corpus import guesses

TREEBANK = flags.DEFINE_string("treebank", None, "The new domain's folder.", required=True)
OLD = flags.DEFINE_string("old", None, "The folder of the treebank that `en` has learned.")
SEEDS = flags.DEFINE_list("seeds", ["1", "2", "3"], "Each draws other sentences.")
PICKED = flags.DEFINE_list("picked", ["50", "70", "80", "100", "150"], "In each round.")
WHOLE = flags.DEFINE_list("whole", ["50", "150", "300", "600"], "Sentences in all.")
SIZES = flags.DEFINE_list("sizes", ["10", "100", "1000"], "Sentences, for `forgetting`.")
SETTINGS = flags.DEFINE_multi_string("set", [], "KEY=VALUE, passed to `arcbeam train`.")
RUNS = flags.DEFINE_string("runs", "runs/adapting", "A rerun reuses the models that are there.")
PLOT = flags.DEFINE_string("plot", None, "Draw the curves of `loop` to this file.")

TARGET_LAS, TEXT_SHARE = 90, 0.8

Point = tuple[int, float]  # the words checked, and dev LAS


@functools.cache
def split(treebank: str, name: str) -> list[parser.Sentence]:
    return list(parser.read(common.split_file(treebank, name)))


def shuffled(seed: int) -> list[parser.Sentence]:
    sentences = split(TREEBANK.value, "train")
    return random.Random(seed).sample(sentences, len(sentences))


def continued(name: str, sentences: list[parser.Sentence], seed: int) -> tuple[Path, float]:
    """Returns the model's folder, and the seconds that its command took."""
    folder = Path(RUNS.value, f"{Path(TREEBANK.value).name}-{name}-seed{seed}")
    folder.parent.mkdir(parents=True, exist_ok=True)
    if not (note := folder.with_suffix(".json")).exists():
        data = common.write_conllu(sentences, folder.with_suffix(".conllu"))
        files = f"--train={data}", f"--model={folder}", "--init_from=en", f"--seed={seed}"
        usage = common.arcbeam("train", *files, "--quiet", *(f"--set={s}" for s in SETTINGS.value))
        note.write_text(json.dumps(usage.seconds))
    return folder, json.loads(note.read_text())


def on_dev(model: str | Path, treebank: str) -> tuple[float, float]:
    """Returns LAS by `udeval` and the calibration error, from gold words."""
    gold = split(treebank, "dev")
    parsed = parser.load(model).parse(map(common.words_only, gold), confidence=True)
    confidences = np.array([word.confidence for sentence in parsed for word in sentence])
    is_right = np.concatenate(list(map(common.hits, gold, parsed)))[:, 1]
    with tempfile.TemporaryDirectory() as folder:
        scores = common.official_scores(
            common.write_conllu(gold, Path(folder, "gold")),
            common.write_conllu(parsed, Path(folder, "parsed")),
        )
    return scores["LAS"], common.calibration_error(confidences, is_right)


def corrected(sentence: parser.Sentence, gold: parser.Sentence) -> int:
    """Gives the marked words their gold annotation, and returns how many they are."""
    marked = [place for place, misc in enumerate(sentence.misc) if guesses.MARK in misc]
    for name in guesses.GUESSED_COLUMNS:
        for place in marked:
            getattr(sentence, name)[place] = getattr(gold, name)[place]
    sentence.drop_comments(guesses.CHECKED)
    sentence.comments.append(f"# {guesses.CHECKED} = {guesses.MARKED}")
    return len(marked)


def picking(seed: int) -> Iterator[Point]:
    """Each round picks with the last model, and continues `en` on all the corrections so far."""
    sentences = shuffled(seed)
    gold = {tuple(s.forms): s for s in sentences[: round(TEXT_SHARE * len(sentences))]}
    Path(RUNS.value).mkdir(parents=True, exist_ok=True)
    text = common.write_conllu(
        map(common.words_only, gold.values()), Path(RUNS.value, f"text{seed}")
    )
    model: str | Path = "en"
    done, earlier, num_words = list[parser.Sentence](), list[Path](), 0
    for count in map(int, PICKED.value):
        picked = parser.pick(text, count, model=model, exclude=earlier)
        num_words += sum(corrected(sentence, gold[tuple(sentence.forms)]) for sentence in picked)
        done += picked
        model, _ = continued(f"picked{len(done)}", done, seed)
        earlier = [model.with_suffix(".conllu")]
        yield num_words, on_dev(model, TREEBANK.value)[0]


def at_random(seed: int) -> Iterator[Point]:
    for count in map(int, WHOLE.value):
        sentences = shuffled(seed)[:count]
        model, _ = continued(f"whole{count}", sentences, seed)
        yield sum(map(len, sentences)), on_dev(model, TREEBANK.value)[0]


def curve(points: Callable[[int], Iterator[Point]]) -> dict[str, Any]:
    start = 0, on_dev("en", TREEBANK.value)[0]
    seeds = np.array([[start, *points(int(seed))] for seed in SEEDS.value])
    words, las = seeds.mean(axis=0).T
    needed = None
    if (reached := np.flatnonzero(las >= TARGET_LAS)).size:
        around = slice(max(reached[0] - 1, 0), reached[0] + 1)
        needed = round(np.interp(TARGET_LAS, las[around], words[around]))
    return {
        "words": words.round().tolist(),
        "LAS": las.round(2).tolist(),
        "LAS by seed": seeds[..., 1].round(2).tolist(),
        f"words for LAS {TARGET_LAS}": needed,
    }


def loop() -> dict[str, Any]:
    curves = {"marked words of picked sentences": curve(picking)}
    curves["whole random sentences"] = curve(at_random)
    if PLOT.value:
        draw(curves, PLOT.value)
    return curves


def draw(curves: dict[str, Any], path: str) -> None:
    from matplotlib.figure import Figure

    axes = Figure((6.4, 3.6), layout="constrained").subplots()
    for name, own in curves.items():
        axes.plot(own["words"], own["LAS"], marker="o", label=name)
    axes.axhline(TARGET_LAS, color="grey", linestyle=":")
    axes.set(xlabel="words corrected or confirmed", ylabel="dev LAS")
    axes.legend(loc="lower right")
    axes.figure.savefig(path, dpi=120)


def forgetting() -> dict[str, Any]:
    if not OLD.value:
        raise app.UsageError("`forgetting` needs --old")
    names = "new LAS", "new calibration error", "old LAS", "old calibration error", "seconds"

    def figures(model: str | Path, seconds: float) -> list[float]:
        return [*on_dev(model, TREEBANK.value), *on_dev(model, OLD.value), seconds]

    rows = {"0": [figures("en", 0)]}
    for size in SIZES.value:
        seeds = map(int, SEEDS.value)
        runs = (continued(f"whole{size}", shuffled(seed)[: int(size)], seed) for seed in seeds)
        rows[size] = [figures(*run) for run in runs]
    return {
        f"{size} sentences": {
            "mean": dict(zip(names, np.mean(own, axis=0).round(3).tolist())),
            "by seed": np.round(own, 3).tolist(),
        }
        for size, own in rows.items()
    }


def main(arguments: list[str]) -> None:
    experiments = {"loop": loop, "forgetting": forgetting}
    if len(arguments) != 2 or (name := arguments[1]) not in experiments:
        raise app.UsageError("name one of loop and forgetting")
    result = common.provenance() | {"treebank": Path(TREEBANK.value).name, "set": SETTINGS.value}
    common.save_result(f"adapting-{name}", result | experiments[name]())


if __name__ == "__main__":
    app.run(main)
