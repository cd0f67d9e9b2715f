"""Rebuilds the bundled models: vectors, the teacher, its silver data, and the two students.

python -m experiments.bundled --treebanks=FOLDER --texts=FOLDER [--compare]

A rerun goes on where the last one ended.
"""

import shutil

from absl import app, flags

from experiments import common
from experiments.reproduce import runner
from experiments.reproduce.grid import VECTORS
from experiments.reproduce.steps import Parse, Run, Silver, Text
from parser.pipeline import model_names

COMPARE = flags.DEFINE_bool("compare", False, "Only compare the ways to choose silver data.")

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

# Several times the data calls for less regularisation than the presets have.
_SHARED = ("vectors.max_new_words=15000", "pretraining.word_dropout=1")
_NARROW = (
    *_SHARED,
    *("encoder.dropout=0.02", "encoder.feature_dropout=0.1", "network.dropout=0"),
    *("pretraining.weight_decay=0.03", "encoder.hidden_size=32", "encoder.output_size=32"),
)
_COMPARED = (*_NARROW, "network.hidden_sizes=64", "pretraining.max_epochs=8")
_EN_FAST = (
    *_NARROW,
    *("encoder.embedding_size=32", "network.hidden_sizes=48", "network.descendant_tokens=0"),
    *("silver.ratio=4", "pretraining.max_epochs=20"),
)
_EN = (
    *_SHARED,
    *("encoder.dropout=0.15", "encoder.feature_dropout=0.15", "encoder.token_dropout=0.02"),
    *("network.dropout=0.1", "pretraining.weight_decay=0.05", "structured.beam_size=4"),
    *("silver.ratio=4", "pretraining.max_epochs=12", "structured.max_epochs=2"),
)

COMPARED = [
    Run(f"en_ewt-fast-{name}", "fast", _COMPARED, vectors=VECTORS, silver=silver, brief=True)
    for name, silver in SILVER.items()
]
STUDENTS = [
    Run(name, preset, settings, also_test=("en_gum",), vectors=VECTORS, silver=SILVER["up"])
    for name, preset, settings in (("en", "accurate", _EN), ("en_fast", "fast", _EN_FAST))
]


def main(_: list[str]) -> None:
    workspace = runner.workspace()
    if COMPARE.value:
        goals = runner.unmeasured([*SILVER.values(), *COMPARED], workspace)
        return runner.build(goals, workspace, runner.WORKERS.value)
    runner.build(STUDENTS, workspace, runner.WORKERS.value)
    for student in STUDENTS:
        for name in (model_names.WEIGHTS_FILE, model_names.MODEL_FILE):
            shutil.copyfile(
                student.folder(workspace) / name, model_names.BUNDLED / student.name / name
            )


if __name__ == "__main__":
    app.run(main)
