"""Compares encoders by greedy dev LAS and by the time of a word, after a short training.

python -m experiments.encoders --treebank=FOLDER
"""

import time
from pathlib import Path

from absl import app, flags, logging

import parser
from experiments import common

TREEBANK = flags.DEFINE_string("treebank", None, "A folder such as en_ewt.", required=True)
EPOCHS = flags.DEFINE_integer("epochs", 4, "Of pretraining, for each encoder.")
RUNS = flags.DEFINE_string("runs", "runs", "Where the models go.")

ROUNDS = 5
# Where each differs from the preset `fast`.
ENCODERS: dict[str, dict[str, float]] = {
    "2 LSTM layers": {"convolutions": 0, "recurrent_layers": 2},
    "2 LSTM layers, no head loss": {"convolutions": 0, "recurrent_layers": 2, "head_loss": 0},
    "1 convolution, 1 LSTM layer": {"convolutions": 1, "recurrent_layers": 1},
    "4 convolutions": {"convolutions": 4, "recurrent_layers": 0},
}


def main(_: list[str]) -> None:
    logging.get_absl_logger().setLevel("WARNING")  # orbax reports every step of a save
    result = {"epochs": EPOCHS.value, **common.provenance()}
    train, dev = (common.split_file(TREEBANK.value, split) for split in ("train", "dev"))
    sentences, models = [sentence.forms for sentence in parser.read(dev)], {}
    for number, (name, changes) in enumerate(ENCODERS.items()):
        settings = {f"encoder.{key}": value for key, value in changes.items()}
        settings |= {"pretraining.max_epochs": EPOCHS.value, "tokenizer.max_epochs": 1}
        folder = Path(RUNS.value, f"encoder{number}")
        models[name] = parser.train(train, folder, dev=dev, preset="fast", settings=settings)
    seconds = {name: list[float]() for name in models}
    for _ in range(ROUNDS):
        for name, model in models.items():
            start = time.process_time()
            model.parse(sentences)
            seconds[name].append(time.process_time() - start)
    for name, model in models.items():
        microseconds = round(1e6 * min(seconds[name]) / sum(map(len, sentences)), 1)
        result[name] = {**model.info["dev_scores"], "microseconds a word": microseconds}
    common.save_result("encoders", result)


if __name__ == "__main__":
    app.run(main)
