"""Times arcbeam's models beside UDPipe and spaCy: one process, one core, file in, file out.

python -m experiments.speed --treebank=FOLDER --peers=FOLDER --models=en[,DIR...]

Every system warms up on the dev file and is scored on the test file. It is then timed on parts of
the training file that it has not parsed before, so that no cache has seen the text. The systems
take turns in each round, and the median round counts.
"""

import functools
import gc
import os
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from absl import app, flags

import parser
from experiments import common

TREEBANK = flags.DEFINE_string("treebank", None, "The en_ewt folder.", required=True)
PEERS = flags.DEFINE_string("peers", None, "Holds en_ewt.udpipe and en_ewt_spacy/.", required=True)
MODELS = flags.DEFINE_list("models", ["en"], "Our models: folders, or names of bundled ones.")
ROUNDS = flags.DEFINE_integer("rounds", 5, "Timed rounds.", lower_bound=1, upper_bound=8)
NAME = flags.DEFINE_string("name", "speed", "Names the result file.")

NUM_PARTS = 8

System = Callable[[Path, Path], None]


def our_systems(name: str) -> Iterator[tuple[str, System]]:
    model = parser.load(name)

    def run(source: Path, target: Path, **options: Any) -> None:
        common.write_conllu(model.parse_files(source, **options), target)

    preset = model.info["preset"]
    yield preset, run
    if common.has_both_decoders(model):
        yield f"{preset}, greedy", functools.partial(run, beam_size=1)


def udpipe_systems(path: Path) -> Iterator[tuple[str, System]]:
    from ufal.udpipe import Model, Pipeline

    model = Model.load(str(path))
    if model is None:
        raise app.UsageError(f"{path}: not a UDPipe model")

    def run(source: Path, target: Path, options: str) -> None:
        pipeline = Pipeline(model, "conllu", Pipeline.DEFAULT, options, "conllu")
        target.write_text(pipeline.process(source.read_text(encoding="utf-8")), encoding="utf-8")

    yield "UDPipe", functools.partial(run, options=Pipeline.DEFAULT)
    yield "UDPipe, greedy", functools.partial(run, options="beam_search=1")


def spacy_system(path: Path) -> System:
    import spacy
    from spacy.tokens import Doc

    nlp = spacy.load(path)

    def run(source: Path, target: Path) -> None:
        sentences = list(parser.read(source))
        docs = (
            Doc(nlp.vocab, s.forms, sent_starts=[True] + [False] * (len(s) - 1)) for s in sentences
        )
        for sentence, doc in zip(sentences, nlp.pipe(docs)):
            sentence.upos, sentence.xpos = [t.pos_ for t in doc], [t.tag_ for t in doc]
            sentence.feats = [str(t.morph) or "_" for t in doc]
            sentence.heads = [0 if t.head.i == t.i else t.head.i + 1 for t in doc]
            sentence.deprels = [t.dep_.lower() for t in doc]
        common.write_conllu(sentences, target)

    return run


def main(_: list[str]) -> None:
    # Before any library counts the cores and starts its threads.
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    provenance, peers = common.provenance(), Path(PEERS.value)
    systems = dict(system for name in MODELS.value for system in our_systems(name))
    systems |= dict(udpipe_systems(peers / "en_ewt.udpipe"))
    systems["spaCy"] = spacy_system(peers / "en_ewt_spacy")
    train, dev, test = (
        list(parser.read(common.split_file(TREEBANK.value, split)))
        for split in ("train", "dev", "test")
    )
    scores, speeds = {}, {name: list[int]() for name in systems}
    with tempfile.TemporaryDirectory() as folder:
        source, target, gold = (Path(folder, f"{name}.conllu") for name in ("in", "out", "gold"))
        common.write_conllu(test, gold)
        for sentences in (dev, test):
            common.write_conllu(map(common.words_only, sentences), source)
            for name, system in systems.items():
                system(source, target)
                if sentences is test:
                    scores[name] = common.official_scores(gold, target)
        gc.freeze()
        for part in (train[number::NUM_PARTS] for number in range(ROUNDS.value)):
            common.write_conllu(map(common.words_only, part), source)
            for name, system in systems.items():
                start = time.perf_counter()
                system(source, target)
                speeds[name].append(round(sum(map(len, part)) / (time.perf_counter() - start)))
    medians = {name: statistics.median(rounds) for name, rounds in speeds.items()}
    rows = {
        name: {
            "words_per_second": medians[name],
            "times_udpipe": round(medians[name] / medians["UDPipe"], 2),
            "times_udpipe_greedy": round(medians[name] / medians["UDPipe, greedy"], 2),
            **{metric: scores[name][metric] for metric in ("UPOS", "UAS", "LAS")},
            "rounds": speeds[name],
        }
        for name in systems
    }
    words = sum(map(len, train)) // NUM_PARTS
    common.save_result(NAME.value, {**provenance, "words_in_a_round": words, **rows})


if __name__ == "__main__":
    app.run(main)
