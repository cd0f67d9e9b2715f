"""Peak memory against the size of the input, and the cost of a word against sentence length.

python -m experiments.scaling --treebank=FOLDER [--model=en]
"""

import itertools
import os
import random
import statistics
import string
import tempfile
import time
from pathlib import Path

from absl import app, flags

import parser
from experiments import common

TREEBANK = flags.DEFINE_string("treebank", None, "Its training file is the text.", required=True)
MODEL = flags.DEFINE_string("model", "en", "A folder, or the name of a bundled model.")

CORPUS_WORDS = (1_000_000, 10_000_000)
NEW_WORD_SHARE = 0.1
SENTENCE_WORDS = (20, 200, 2000)
WORDS_IN_A_ROUND, ROUNDS = 24_000, 3


def write_text(sentences: list[parser.Sentence], num_words: int, path: Path) -> None:
    """The treebank's text over and over, with invented words so that the vocabulary never ends."""
    rng = random.Random(0)

    def vary(word: str) -> str:
        is_new = word.isalpha() and rng.random() < NEW_WORD_SHARE
        return "".join(rng.choices(string.ascii_lowercase, k=8)) if is_new else word

    with path.open("w", encoding="utf-8") as file:
        for sentence in itertools.cycle(sentences):
            file.write(" ".join(map(vary, sentence.text.split())) + "\n")
            if (num_words := num_words - len(sentence)) <= 0:
                return


def microseconds_a_word(model: parser.Model, words: list[str], length: int) -> float:
    """The median round, after one that compiles."""
    times = []
    for first in range(0, (1 + ROUNDS) * WORDS_IN_A_ROUND, WORDS_IN_A_ROUND):
        starts = range(first, first + WORDS_IN_A_ROUND, length)
        sentences = [words[start : start + length] for start in starts]
        start = time.perf_counter()
        model.parse(sentences)
        times.append(time.perf_counter() - start)
    return round(1e6 * statistics.median(times[1:]) / WORDS_IN_A_ROUND, 1)


def main(_: list[str]) -> None:
    result = {"model": MODEL.value, **common.provenance()}
    sentences = list(parser.read(common.split_file(TREEBANK.value, "train")))
    # On Linux a child's peak starts from its parent's size, so this comes before the model loads.
    with tempfile.TemporaryDirectory() as folder:
        for num_words in CORPUS_WORDS:
            write_text(sentences, num_words, path := Path(folder, "text.txt"))
            usage = common.arcbeam(
                "parse", path, f"--model={MODEL.value}", f"--output={os.devnull}"
            )
            result[f"{num_words:,} words of raw text"] = usage._asdict()
    model, words = parser.load(MODEL.value), [form for s in sentences for form in s.forms]
    result["microseconds a word, by sentence length"] = {
        length: microseconds_a_word(model, words, length) for length in SENTENCE_WORDS
    }
    common.save_result("scaling", result)


if __name__ == "__main__":
    app.run(main)
