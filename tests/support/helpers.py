import io
import json
import os
import subprocess
import sys
from pathlib import Path

from udtools import udeval

from parser.base.errors import BadSentences
from parser.formats.conllu import read_conll
from parser.formats.source import StringSource

REPOSITORY = Path(__file__).parents[2]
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
# For tests about the parser's own stages.
QUICK = TINY | {"folds": 0}
# For the presets with an encoder.
SMALL = {
    **{name: value for name, value in TINY.items() if name.startswith("tokenizer")},
    **{f"encoder.{part}_size": 24 for part in ("embedding", "hidden", "output")},
    **{"encoder.recurrent_layers": 1, "encoder.dropout": 0.05, "network.hidden_sizes": 32},
    **{"pretraining.batch_size": 256, "pretraining.learning_rate": 0.02},
    **{"pretraining.max_epochs": 6, "pretraining.word_dropout": 0.2},
    **{"structured.beam_size": 4, "structured.batch_size": 8, "structured.max_epochs": 1},
}
BASELINE = QUICK | {"min_lift_count": 1}
# For comparing devices: every update amplifies the rounding of sums taken in another order.
SHORT = QUICK | {"tokenizer.min_updates": 40, "tagger.min_updates": 100}
SHORT |= {"pretraining.max_epochs": 2, "structured.max_epochs": 2, "structured.batch_size": 6}
RUNS = {
    "short": ("weiss", SHORT),
    "weiss": ("weiss", TINY),
    "accurate": ("accurate", SMALL),
    "chen_manning": (
        "chen_manning",
        BASELINE | {"network.hidden_sizes": 32, "structured.max_epochs": 0},
    ),
    "zhang_nivre": (
        "zhang_nivre",
        BASELINE | {"structured.max_epochs": 12, "structured.patience": 12},
    ),
    "eisner": ("mst", BASELINE),
    "chu_liu_edmonds": ("mst", BASELINE | {"linear.decoder": "chu_liu_edmonds"}),
}


def flags_of(preset, settings):
    return [f"--preset={preset}", *(f"--set={name}={value}" for name, value in settings.items())]


TINY_FLAGS = flags_of("weiss", TINY)


def train_command(run, folder):
    """The arguments that train one of RUNS."""
    return [
        "train",
        f"--train={SAMPLE}",
        f"--dev={SAMPLE}",
        f"--model={folder}",
        *flags_of(*RUNS[run]),
    ]


def metrics_in(folder):
    return list(map(json.loads, (folder / "metrics.jsonl").read_text().splitlines()))


def weights_in(folder):
    return (folder / "weights.safetensors").read_bytes()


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


def start_child(event, *arguments, cwd, devices=1, module="tests.support.child"):
    """See tests/support/child.py."""
    flags = f"{os.environ['XLA_FLAGS']} --xla_force_host_platform_device_count={devices}"
    environment = os.environ | {"PYTHONPATH": str(REPOSITORY), "JAX_PLATFORMS": "cpu"}
    return subprocess.Popen(
        [sys.executable, "-m", module, event, *map(str, arguments)],
        env=environment | ({"XLA_FLAGS": flags} if devices > 1 else {}),
        **{"cwd": cwd, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True},
    )


def finish(child):
    """Its exit status and its standard error."""
    with child:
        try:
            errors = child.communicate(timeout=600)[1]
        finally:
            child.kill()
    return child.returncode, errors
