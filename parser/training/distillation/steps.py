"""The steps of `distill`: a teacher, vectors, silver data and the student. Each one resumes."""

import dataclasses
import logging
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Any

from parser.base import limits
from parser.base.errors import ArcbeamError, BadSentences
from parser.base.files import make_folder
from parser.config.sizes import Size
from parser.formats.source import Source
from parser.pipeline.model import Model
from parser.pipeline.model_folder import SavedModel
from parser.pipeline.model_names import MODEL_FILE
from parser.training import run_folder
from parser.training.data.pretrained_vectors import load_vectors
from parser.training.data.treebanks import usable_trees
from parser.training.distillation.estimate import WORD_CHARS, Estimates, in_words
from parser.training.distillation.noise import with_noise
from parser.training.distillation.work_folder import WorkFolder
from parser.training.fit import fit
from parser.training.initial_model import learn_folding
from parser.training.recipe import Recipe
from parser.training.unlabeled.tritrain import tritrain
from parser.training.unlabeled.word2vec import embed

logger = logging.getLogger(__name__)

TEACHER_PRESET = "transformer"
SHARD_WORDS = 20_000  # about half a minute of a transformer's time


@dataclasses.dataclass
class Distillation:
    """Teacher and student have the same `treebanks`, and so the same dev set."""

    student: Recipe  # with its text, but no vectors or silver yet
    teacher: Recipe | SavedModel
    teacher_precision: str
    paragraphs: Iterable[str]  # all of the text
    size: Size
    silver_words: int
    work: WorkFolder

    def __post_init__(self) -> None:
        assert self.student.text is not None
        self._text, teacher = self.student.text, self.teacher
        self._teacher = self.work.teacher if isinstance(teacher, Recipe) else teacher.path.parent

    def run(self, folder: Path, *, overwrite: bool, progress: bool) -> Model:
        work = self.work
        self._check_target(folder, overwrite)
        with work.claim(self._sources(), overwrite):
            if overwrite:
                work.replacing.write_text(str(folder.resolve()))
            steps = [
                ("teacher", self._teacher / MODEL_FILE, lambda: self._train_teacher(progress)),
                ("vectors", work.vectors, self._train_vectors),
                ("silver data", work.silver, self._label),
            ]
            seconds = self._estimates()
            left = {name: seconds[name] for name, result, _ in steps if not result.exists()}
            left["student"] = seconds["student"]
            parts = ", ".join(f"{name} {in_words(own)}" for name, own in left.items())
            logger.info("this will take roughly %s: %s", in_words(sum(left.values())), parts)
            for number, (name, _, step) in enumerate(steps, 1):
                logger.info("step %d of 4: %s%s", number, name, "" if name in left else ", done")
                if name in left:
                    step()
            logger.info("step 4 of 4: student")
            recipe = self._taught()
            if self._replaces(folder):
                run_folder.make_way(folder)
                work.replacing.unlink()
        # All that the student needs is in memory, so another size may train beside it.
        model = fit(recipe, folder, progress=progress)
        logger.info("%s holds the teacher and parsed text; the model needs neither", work.folder)
        return model

    def _sources(self) -> dict[str, Any]:
        """Returns what the work depends on. Students of any size can share it."""
        teacher, info = self.teacher, self.student.info()
        if isinstance(teacher, Recipe):
            assert teacher.encoder is not None
            identity: Any = [teacher.encoder.provenance["sha256"], teacher.config.settings()]
        else:
            identity = teacher.checksum
        return {
            "training or dev data": info["data_sha256"],
            "--text": info["text"]["sha256"],
            "--lexicon": info.get("lexicon", {}).get("sha256"),
            "teacher, or its settings": identity,
            "--silver_words": self.silver_words,
            "--seed": info["seed"],
            "precision": self.teacher_precision,
        }

    def _check_target(self, folder: Path, overwrite: bool) -> None:
        """Refuses now what training the student would refuse hours later."""
        make_folder(folder)
        run_folder.check_replaceable(folder)
        if not (
            overwrite or self._replaces(folder) or self.work.silver.exists()
        ) and run_folder.choices_when_begun(folder):
            advice = "choose another folder, or pass --overwrite to start afresh"
            raise ArcbeamError(f"{folder}: holds another run; {advice}")

    def _replaces(self, folder: Path) -> bool:
        """An old model stays until the student begins, which may be after a kill and a resume."""
        note = self.work.replacing
        return note.exists() and note.read_text() == str(folder.resolve())

    def _estimates(self) -> dict[str, float]:
        student, teacher, of = self.student, self.teacher, Estimates(self.teacher_precision)
        gold, chars = sum(map(len, student.treebanks.train)), self._text.provenance["characters"]
        silver = min(self.silver_words, chars / WORD_CHARS)
        if isinstance(teacher, Recipe):
            assert teacher.encoder is not None
            shape: Any = teacher.encoder.description
            training = of.teacher(shape, teacher.config, gold)
        else:
            shape, training = (teacher.components.describe()["tagger"] or {}).get("pretrained"), 0.0
        return {
            "teacher": training,
            "vectors": of.vectors(chars),
            "silver data": of.labelling(shape, silver),
            "student": Estimates(student.precision).student(
                self.size.seconds_per_word, student.config, gold, silver
            ),
        }

    def _train_teacher(self, progress: bool) -> None:
        assert isinstance(self.teacher, Recipe)
        fit(self.teacher, self.work.teacher, progress=progress)
        self.teacher.encoder = None  # it takes a gigabyte

    def _train_vectors(self) -> None:
        gold = (sentence.text for sentence in self.student.treebanks.train)
        with self.work.holding(self.work.text, chain(self.paragraphs, gold)) as text:
            options: dict[str, Any] = {"input_format": "text", "skip_invalid": True}
            embed(text, self.work.vectors, model=self._teacher, seed=self.student.seed, **options)

    def _label(self) -> None:
        with self.work.holding(self.work.sample, self._text.sample) as sample:
            tritrain(
                sample,
                self.work.silver,
                parsers=self._teacher,
                max_words=self.silver_words,
                input_format="text",
                shard_words=SHARD_WORDS,
                precision=self.teacher_precision,
                skip_invalid=True,
            )

    def _taught(self) -> Recipe:
        recipe, source = self.student, Source(self.work.silver)
        gold = recipe.treebanks.train
        recipe.vectors = load_vectors(self.work.vectors, recipe.config.vectors, gold)
        silver = usable_trees(source, BadSentences(), limits.MAX_SENTENCE_WORDS)
        stand_ins = learn_folding(gold).stand_ins
        recipe.add_silver(source.name, with_noise(silver, gold, stand_ins, recipe.seed))
        return recipe
