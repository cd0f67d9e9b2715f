"""Times our models beside UDPipe and spaCy, from reading a file to writing one. Linux only.

python -m experiments.speed --treebank=FOLDER --text=FOLDER --peers=FOLDER [--plot=FILE]

Each measurement has a process of its own. The systems take turns, and the median round counts.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

from absl import app, flags, logging

import parser
from experiments import common
from experiments.raw_text import running_text
from experiments.speed import report
from experiments.speed.systems import System
from parser.native import kernels

TREEBANK = flags.DEFINE_string("treebank", None, "The en_ewt folder, for LAS.", required=True)
TEXT = flags.DEFINE_string("text", None, "An unseen treebank, such as en_gum.", required=True)
PEERS = flags.DEFINE_string("peers", None, "Holds en_ewt.udpipe and en_ewt_spacy/.")
RUNS = flags.DEFINE_string("runs", "runs", "Holds TREEBANK-PRESET; a missing one is trained.")
SYSTEMS = flags.DEFINE_list("systems", None, "By their names in the tables. Default: no preset.")
ROUNDS = flags.DEFINE_integer("rounds", 3, "Timed rounds.", lower_bound=1)
PLOT = flags.DEFINE_string("plot", None, "Draw LAS against speed to this file.")
NAME = flags.DEFINE_string("name", "speed", "Names the result file.")

BUNDLED = ("en_fast", "en", "en_large")
PRESETS = (
    "accurate",
    "fast",
    "weiss",
    "chen_manning",
    "mst",
    "zhang_nivre",
    "weiss_large",
    "transformer",
)
TRAINING_FLAGS = {
    # One epoch shows what a word costs. The whole training is for an accelerator.
    "weiss_large": ["--set=pretraining.max_epochs=1", "--set=structured.max_epochs=0"],
    "transformer": ["--set=pretraining.max_epochs=1", f"--encoder={common.ENGLISH_ENCODER}"],
}
# These take minutes over the text, so their rounds share it out, and skip raw text and workers.
SLOW = ("UDPipe", "UDPipe greedy", "zhang_nivre", "weiss_large", "transformer")
LATENCY_WORDS, LATENCY_SENTENCES, STARTS = 20, 200, 3


def chosen_systems() -> list[System]:
    runs = {p: str(Path(RUNS.value, f"{Path(TREEBANK.value).name}-{p}")) for p in PRESETS}
    systems = [System(name, "arcbeam", name, engine="native") for name in BUNDLED]
    systems += [System(f"{name} on JAX", "arcbeam", name) for name in BUNDLED]
    if PEERS.value:
        systems.append(System("spaCy", "spacy", str(Path(PEERS.value, "en_ewt_spacy"))))
        udpipe = str(Path(PEERS.value, "en_ewt.udpipe"))
        systems += [
            System("UDPipe greedy", "udpipe", udpipe, 1),
            System("UDPipe", "udpipe", udpipe),
        ]
    systems.append(System("weiss greedy", "arcbeam", runs["weiss"], 1))
    systems += [System(preset, "arcbeam", folder) for preset, folder in runs.items()]
    if unknown := set(SYSTEMS.value or ()) - {system.name for system in systems}:
        raise app.UsageError(f"--systems: there is no {min(unknown)}; the peers need --peers")
    chosen = SYSTEMS.value or [s.name for s in systems if s.model not in runs.values()]
    systems = [system for system in systems if system.name in chosen]
    for preset, folder in runs.items():
        if folder in (s.model for s in systems) and not Path(folder, "model.json").exists():
            data = (f"--{s}={common.split_file(TREEBANK.value, s)}" for s in ("train", "dev"))
            own = TRAINING_FLAGS.get(preset, [])
            common.arcbeam("train", *data, f"--model={folder}", f"--preset={preset}", *own)
    return systems


def write_inputs(folder: Path, text: list[parser.Sentence], with_raw_text: bool) -> None:
    """The files that `worker` reads."""
    folder.mkdir(exist_ok=True)
    test = list(parser.read(common.split_file(TREEBANK.value, "test")))
    common.write_conllu(test, folder / "gold.conllu")
    for name, sentences in {"test": test, "text": text}.items():
        common.write_conllu(map(common.as_input, sentences), folder / f"{name}.conllu")
        if with_raw_text:
            (folder / f"{name}.txt").write_text(running_text(sentences), encoding="utf-8")
    num_cores = len(os.sched_getaffinity(0))
    for core in range(num_cores):
        common.write_conllu(
            map(common.as_input, text[core::num_cores]), folder / f"part{core}.conllu"
        )
    dev = parser.read(common.split_file(TREEBANK.value, "dev"))
    singles = [sentence.forms[:LATENCY_WORDS] for sentence in dev if len(sentence) >= LATENCY_WORDS]
    (folder / "singles.json").write_text(json.dumps(singles[:LATENCY_SENTENCES]))
    (folder / "one.txt").write_text(" ".join(singles[0]), encoding="utf-8")


def python(cores: set[int], cache: Path, *arguments: object) -> tuple[str, float]:
    """The standard output of a process that may use only `cores`, and its seconds."""
    command, start = [sys.executable, *map(str, arguments)], time.perf_counter()
    output = subprocess.check_output(
        command,
        # JAX's own cache would replace ours, and be warm on the very first start.
        env=os.environ | {"ARCBEAM_PROGRAM_CACHE": str(cache), "JAX_COMPILATION_CACHE_DIR": ""},
        preexec_fn=lambda: os.sched_setaffinity(0, cores),
        text=True,
    )
    return output, time.perf_counter() - start


def measure(system: System, folder: Path, num_words: int, cache: Path) -> dict[str, float]:
    """One round of one system."""
    every, one = os.sched_getaffinity(0), {min(os.sched_getaffinity(0))}

    def worker(task: str) -> tuple[object, ...]:
        return "-m", "experiments.speed.worker", task, json.dumps(system), folder, num_words

    figures = json.loads(python(one, cache, *worker("one core"))[0])
    figures |= common.official_scores(folder / "gold.conllu", folder / "test.out")
    figures |= json.loads(python(every, cache, *worker("all cores"))[0])
    if system.kind == "arcbeam" and system.name not in SLOW:
        figures |= json.loads(python(every, cache, *worker("workers"))[0])
    start = worker("start")
    with tempfile.TemporaryDirectory() as empty:
        if system.kind == "arcbeam":
            beam = [f"--beam_size={system.beam_size}"] if system.beam_size else []
            # The native engine is timed as `auto` picks it, which includes the choice.
            engine = "--engine=jax" if system.engine == "jax" else "--engine=auto"
            options = f"--model={system.model}", engine, *beam
            start = "-m", "parser", "parse", folder / "one.txt", *options
            figures["first start, s"] = python(one, Path(empty), *start)[1]
        commands = {"start, s": start, "import jax, s": ("-c", "import jax")}
        seconds = [
            [python(one, Path(empty), *c)[1] for c in commands.values()] for _ in range(STARTS)
        ]
    return figures | dict(zip(commands, map(statistics.median, zip(*seconds))))


def summarise(rounds: dict[str, list[float]]) -> dict[str, Any]:
    medians = {key: statistics.median(values) for key, values in rounds.items()}
    return medians | {"rounds": {key: each for key, each in rounds.items() if "words/s" in key}}


def main(_: list[str]) -> None:
    systems, provenance = chosen_systems(), common.provenance()
    splits = (parser.read(common.split_file(TEXT.value, s)) for s in ("train", "dev", "test"))
    text = list({tuple(s.forms): s for split in splits for s in split}.values())
    rounds: dict[str, dict[str, list[float]]] = {s.name: defaultdict(list) for s in systems}
    with tempfile.TemporaryDirectory() as scratch:
        cache = Path(scratch, "programs")
        describe = "from parser.devices.backend import describe; print(describe()['kind'])"
        device = python(os.sched_getaffinity(0), cache, "-c", describe)[0].strip()
        conditions = {
            **provenance,
            "device": device,
            "kernel": kernels.chosen(),
            "words": sum(map(len, text)),
        }
        for number in range(ROUNDS.value):
            inputs = {"whole": text, "share": text[number :: ROUNDS.value]}
            for name, sentences in inputs.items():
                write_inputs(Path(scratch, name), sentences, with_raw_text=name == "whole")
            for system in systems:
                name = "share" if system.name in SLOW else "whole"
                figures = measure(system, Path(scratch, name), sum(map(len, inputs[name])), cache)
                logging.info("round %d, %s: %s", number + 1, system.name, figures)
                for key, value in figures.items():
                    rounds[system.name][key].append(round(value, 3))
            # After every round, so that a run which is stopped leaves its figures.
            medians = {name: summarise(figures) for name, figures in rounds.items()}
            common.save_result(NAME.value, conditions | medians)
    print(report.tables(medians))
    if PLOT.value:
        report.draw(medians, Path(PLOT.value))


if __name__ == "__main__":
    app.run(main)
