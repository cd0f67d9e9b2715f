import io
import subprocess
import sys
from pathlib import Path

from udtools import udeval

from parser.corpus.conll import read_conll
from parser.corpus.errors import BadSentences
from parser.corpus.source import StringSource

REPOSITORY = Path(__file__).parents[1]
SAMPLE = REPOSITORY / "tests" / "data" / "sample.conllu"
COMMAND = [sys.executable, "-m", "parser"]

# Small and quick, yet enough to learn the sample by heart.
TINY = {
    "folds": 2,
    "min_word_count": 1,
    **{f"{part}.max_epochs": 2 for part in ("tokenizer", "tagger")},
    **{f"{part}.batch_words": 128 for part in ("tokenizer", "tagger")},
    **{f"{part}.hidden_size": 32 for part in ("tokenizer", "tagger")},
    **{f"{part}.dilations": 1 for part in ("tokenizer", "tagger")},
    **{f"{part}.learning_rate": 0.02 for part in ("tokenizer", "tagger")},
    "network.hidden_sizes": "64,64",
    "pretraining.max_epochs": 4,
    "structured.beam_size": 4,
    "structured.max_epochs": 4,
    "linear.hash_bits": 16,
}
TINY_FLAGS = ["--preset=weiss", *(f"--set={name}={value}" for name, value in TINY.items())]


def row(number, form, head="_", label="_", *, upos="_", lemma="_", misc="_"):
    return f"{number}\t{form}\t{lemma}\t{upos}\t_\t_\t{head}\t{label}\t_\t{misc}\n"


def sentences_in(text):
    return list(read_conll(StringSource(text).blocks(), "<test>", BadSentences()))


def conllu_of(sentences):
    return "".join(sentence.to_conllu() for sentence in sentences)


def write(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def assert_valid(text, language="en"):
    """By the Universal Dependencies validator, at level 2."""
    command = [Path(sys.executable).with_name("udvalidate"), "--level=2", f"--lang={language}"]
    result = subprocess.run(command, input=text.encode(), capture_output=True)
    assert result.returncode == 0, result.stderr.decode()


def official_scores(gold, system):
    files = (udeval.load_conllu(io.StringIO(conllu_of(s)), "test", {}) for s in (gold, system))
    return {name: 100 * score.f1 for name, score in udeval.evaluate(*files).items()}
