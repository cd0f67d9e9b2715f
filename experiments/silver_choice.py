"""Compares the ways to choose silver data, by training a small student on each.

python -m experiments.silver_choice --treebanks=FOLDER --texts=FOLDER

A rerun goes on where the last one ended.
"""

from absl import app

from experiments import common
from experiments.reproduce import runner
from experiments.reproduce.grid import VECTORS
from experiments.reproduce.steps import Parse, Run, Silver, Text

TEACHER = Run(
    "en_ewt-transformer", "transformer", encoder=common.ENGLISH_ENCODER, also_test=("en_gum",)
)
# All of the text that is like the web's, and some of the rest.
TEXT = Text(
    "teacher-text", (("wikipedia", 250_000), ("speeches", 100_000), ("movie_reviews", 100_000))
)
LABELS = Parse("teacher-labels", TEACHER, TEXT, confidence=True)
SECOND = Parse("teacher-text-accurate", Run("en_ewt-accurate", "accurate"), TEXT)
SILVER = {
    "up": Silver("teacher-up", (LABELS,)),
    "tri": Silver("teacher-tri", (LABELS, SECOND)),
    "confident": Silver("teacher-confident", (LABELS,), min_confidence=0.92),
}

_COMPARED = (
    "encoder.hidden_size=32",
    "encoder.output_size=32",
    "encoder.dropout=0.02",
    "encoder.feature_dropout=0.1",
    "network.hidden_sizes=64",
    "network.dropout=0.0",
    "pretraining.weight_decay=0.03",
    "pretraining.word_dropout=1.0",
    "pretraining.max_epochs=8",
    "vectors.max_new_words=15000",
)

COMPARED = [
    Run(f"en_ewt-fast-{name}", "fast", _COMPARED, vectors=VECTORS, silver=silver, brief=True)
    for name, silver in SILVER.items()
]


def main(_: list[str]) -> None:
    workspace = runner.workspace()
    goals = runner.unmeasured([*SILVER.values(), *COMPARED], workspace)
    runner.build(goals, workspace, runner.WORKERS.value)


if __name__ == "__main__":
    app.run(main)
