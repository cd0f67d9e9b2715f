"""Compares the ways to choose silver data, by training a small student on each.

python -m experiments.silver_choice --treebanks=FOLDER --texts=FOLDER

A rerun goes on where the last one ended.
"""

from absl import app

from experiments import common
from experiments.reproduce import runner
from experiments.reproduce.grid import VECTORS
from experiments.reproduce.steps import Parse, Run, Silver, Text
from parser.config.sizes import SIZES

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

# The small size of `distill`, with the embeddings and positions of `fast`, for fewer epochs.
_WIDER = (
    "encoder.embedding_size",
    "network.descendant_tokens",
    "network.hidden_sizes",
    "pretraining.max_epochs",
)
_COMPARED = (
    *(f"{name}={value}" for name, value in SIZES["small"].settings.items() if name not in _WIDER),
    "network.hidden_sizes=64",
    "pretraining.max_epochs=8",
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
