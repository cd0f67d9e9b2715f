"""Makes the word vectors and the silver data for a treebank, from tokenised text.

python -m experiments.silver --treebank=FOLDER --parsers=TEACHER,SECOND TEXT...

Each parser labels the text once. Tri-training keeps what they agree on, and up-training takes as
many words from the teacher alone, at random.
"""

import random
from pathlib import Path

from absl import app, flags

import parser
from experiments import common

TREEBANK = flags.DEFINE_string("treebank", None, "A folder such as en_ewt.", required=True)
PARSERS = flags.DEFINE_list("parsers", None, "Two models, the teacher first.", required=True)
RUNS = flags.DEFINE_string("runs", "runs", "The files go to TREEBANK-silver in this folder.")


def main(arguments: list[str]) -> None:
    texts, name = arguments[1:], f"{Path(TREEBANK.value).name}-silver"
    folder, provenance = Path(RUNS.value) / name, common.provenance()
    folder.mkdir(parents=True, exist_ok=True)
    train, dev = (common.split_file(TREEBANK.value, split) for split in ("train", "dev"))
    if not (folder / "vectors.vec").exists():
        parser.embed([train, *texts], folder / "vectors.vec", threads=1)
    parses, dev_parses = (
        [folder / f"{kind}{n}.conllu" for n in (1, 2)] for kind in ("text", "dev")
    )
    for model, parse, dev_parse in zip(PARSERS.value, parses, dev_parses):
        for output, inputs in {parse: [*texts, "--input_format=tokens"], dev_parse: [dev]}.items():
            if not output.exists():
                common.arcbeam("parse", *inputs, f"--model={model}", f"--output={output}")

    options = {"gold": dev, "overwrite": True}
    tri = parser.tritrain(
        [], folder / "tri.conllu", parsers=parses, gold_parses=dev_parses, **options
    )
    sentences = parses[0].read_text(encoding="utf-8").split("\n\n")
    random.Random(1).shuffle(sentences)
    (folder / "shuffled.conllu").write_text("\n\n".join(sentences), encoding="utf-8")
    up = parser.tritrain(
        *([], folder / "up.conllu"),
        **{"parsers": folder / "shuffled.conllu", "gold_parses": dev_parses[0]},
        **{"max_words": tri["kept"]["words"], **options},
    )
    names = {"parsers": [Path(model).name for model in PARSERS.value]}
    names["texts"] = [Path(text).name for text in texts]
    common.save_result(name, {**provenance, **names, "tri-training": tri, "up-training": up})


if __name__ == "__main__":
    app.run(main)
