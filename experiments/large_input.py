"""The time and the peak memory of commands on input that is huge or extreme.

python -m experiments.large_input --treebank=FOLDER

Each extreme input comes in two sizes. If the time is linear, the larger takes at most four times
as long.
"""

import gzip
import itertools
import json
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from absl import app, flags

import parser
from experiments import common
from parser.pipeline import model_names

TREEBANK = flags.DEFINE_string("treebank", None, "A folder such as en_ewt.", required=True)
WORDS = flags.DEFINE_integer("words", 1_000_000, "For `evaluate` and `show`.")

EXTREME = {"combining marks": "\u0301\u0316", "line feeds": "\n\n"}
SIZES = (200_000, 800_000)
BLANK_BYTES, PIECE_BYTES = 2 * 10**9, 10**7

# A name, the command's arguments, and whether it must refuse them.
Case = tuple[str, list[object], bool]


def write_corpus(trees: Path, text: Path) -> int:
    """Streams, since a command's peak memory counts from that of the process that starts it."""
    size = 0
    with trees.open("w", encoding="utf-8") as conllu, text.open("w", encoding="utf-8") as raw:
        while size < WORDS.value:
            for sentence in parser.read(common.split_file(TREEBANK.value, "train")):
                conllu.write(sentence.to_conllu())
                raw.write(f"{sentence.text}\n")
                size += len(sentence)
    return size


def cases(scratch: Path) -> Iterator[Case]:
    tokenize = ["parse", "--until=tokenize", "--offsets", f"--output={scratch / 'out'}"]
    (text := scratch / "text.txt").write_text("One sentence.", "utf-8")
    common.arcbeam(*tokenize, text)  # compiles
    yield "parse, one sentence", [*tokenize, text], False
    for (name, piece), size in itertools.product(EXTREME.items(), SIZES):
        text.write_text(f"Here{piece * (size // len(piece))} it ends.", "utf-8")
        yield f"parse, {size:,} {name} in a row", [*tokenize, text], False
    (blank := scratch / "blank.gz").write_bytes(
        gzip.compress(b"\n" * PIECE_BYTES) * (BLANK_BYTES // PIECE_BYTES)
    )
    yield "parse, 2 GB of line feeds in a gzip", [*tokenize, blank], True

    model = shutil.copytree(model_names.find(model_names.DEFAULT_MODEL), scratch / "model")
    document = json.loads((model / "model.json").read_bytes())
    document["config"]["encoder.hidden_size"] = 10**8
    (model / "model.json").write_text(json.dumps(document))
    yield "parse, a model.json with a huge layer", ["parse", text, f"--model={model}"], True

    trees, size = scratch / "trees.conllu", write_corpus(scratch / "trees.conllu", text)
    first = ["show", text, "--max_sentences=1", f"--output={scratch / 'first.txt'}"]
    common.arcbeam(*first)  # compiles
    yield f"show --max_sentences=1, {size:,} words of raw text", first, False
    yield f"evaluate --by=label, {size:,} words", ["evaluate", trees, trees, "--by=label"], False
    for kind in ("html", "svg"):
        show = ["show", trees, f"--gold={trees}", f"--output={scratch / f'trees.{kind}'}"]
        yield f"show --gold as {kind}, {size:,} words", show, False


def main(_: list[str]) -> None:
    result = common.provenance()
    with tempfile.TemporaryDirectory() as scratch:
        for name, arguments, is_refused in cases(Path(scratch)):
            usage = common.arcbeam(*arguments, status=int(is_refused))
            result[name] = {**usage._asdict(), "refused": is_refused}
    common.save_result("large_input", result)


if __name__ == "__main__":
    app.run(main)
