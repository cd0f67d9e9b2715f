"""`distill`: checks its arguments, and reads the files that they name into a `Distillation`."""

import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from parser.base import limits
from parser.base.arguments import check_choice, checked
from parser.base.errors import ArcbeamError, BadSentences
from parser.base.extras import import_extra
from parser.base.files import check_not_input
from parser.base.paths import PathLike, as_paths
from parser.config.presets import DEFAULT_ENCODER, DEFAULT_SEED, configure
from parser.config.sizes import ACCELERATOR_BATCH_SCALE, DEFAULT_SIZE, SILVER_WORDS, SIZES
from parser.devices import backend
from parser.formats.lexicon import read_lexicon
from parser.formats.readers import open_sources
from parser.formats.source import Source
from parser.pipeline import model_folder, model_names
from parser.pipeline.model import Model
from parser.pipeline.model_folder import SavedModel
from parser.pipeline.reading_step import NO_TOKENIZER
from parser.training import run_folder
from parser.training.data.gold_text import with_text
from parser.training.data.huggingface import load_encoder
from parser.training.data.plain_text import SAMPLE_CHARS, paragraphs_in, read_plain_text
from parser.training.data.treebanks import read_treebanks, split_treebanks
from parser.training.distillation.steps import TEACHER_PRESET, Distillation
from parser.training.distillation.work_folder import WorkFolder
from parser.training.plan import steps_for
from parser.training.recipe import Recipe
from parser.training.train import machine_settings

TEACHER_PREFIX = "teacher."
# The text to label is drawn before it is tokenised, so this must not be too few.
CHARS_PER_WORD = 7


@checked
def distill(
    train: PathLike | Sequence[PathLike],
    model: PathLike,
    *,
    text: PathLike | Sequence[PathLike],
    dev: PathLike | Sequence[PathLike] | None = None,
    size: str = DEFAULT_SIZE,
    encoder: PathLike | None = None,
    teacher: PathLike | None = None,
    lexicon: PathLike | Sequence[PathLike] | None = None,
    silver_words: int = SILVER_WORDS,
    work: PathLike | None = None,
    seed: int = DEFAULT_SEED,
    max_epochs: int | None = None,
    precision: str = "auto",
    settings: Mapping[str, Any] | None = None,
    encoding: str = "utf-8",
    skip_invalid: bool = False,
    overwrite: bool = False,
    progress: bool = True,
) -> Model:
    """Builds a model from a treebank and plain text, in the folder `model`. It resumes if rerun.

    The arguments are the flags of `arcbeam distill`; `settings` is its `--set`.
    """
    check_choice("size", size, SIZES)
    check_choice("precision", precision, backend.PRECISIONS)
    if encoder is not None and teacher is not None:
        raise ArcbeamError("--encoder is for training a teacher; drop it, or --teacher")
    if not 0 <= seed < 2**32 or silver_words < 1:
        raise ArcbeamError("seed must be between 0 and 4294967295, and silver_words at least 1")
    if not (as_paths(train) and as_paths(text)):
        raise ArcbeamError("name at least one training file, and one of text")
    own, of_teacher = _divided(settings or {}, has_teacher=teacher is not None)
    preset, defaults, _ = SIZES[size]
    for name, chosen in ((preset, defaults | own), (TEACHER_PRESET, of_teacher)):
        steps_for(configure(name, chosen, max_epochs))  # rejects bad settings before any reading
    import_extra("gensim.models", "embed")
    folder = Path(model)
    work_folder = WorkFolder(Path(work or f"{folder.resolve()}.work"))
    sources = _text_sources(text, encoding, work_folder.folder)
    given = _given_teacher(teacher, folder, work_folder, overwrite) if teacher else None
    backend.start()
    teacher_precision = _for_teacher(precision, None if overwrite else work_folder)

    paths, count = as_paths(train) + as_paths(dev or []), len(as_paths(train))
    files = read_treebanks(
        paths[:count],
        paths[count:],
        encoding=encoding,
        skip_invalid=skip_invalid,
        max_words=limits.MAX_SENTENCE_WORDS,
    )
    seen = given.components.training_passages() if given else frozenset()
    treebanks = split_treebanks(*files, seen)
    if not (given or with_text(treebanks.train)):
        raise ArcbeamError(f"{paths[0]}: has no `# text` comments, from which to learn tokenising")
    num_words, names = sum(map(len, treebanks.train)), [Path(path).name for path in paths]
    begun = None if overwrite else run_folder.choices_when_begun(folder)
    own = machine_settings(ACCELERATOR_BATCH_SCALE, begun) | own
    student = Recipe(
        preset,
        configure(preset, own, max_epochs, num_words, has_silver=True, defaults=defaults),
        treebanks,
        seed,
        precision,
        train_names=names[:count],
        dev_names=names[count:],
    )
    if lexicon:
        student.lexicon = read_lexicon([Source(path, encoding) for path in as_paths(lexicon)])
    pretrained = None if given else load_encoder(encoder or DEFAULT_ENCODER)
    sample_chars = max(SAMPLE_CHARS, CHARS_PER_WORD * silver_words)
    student.text = read_plain_text(sources, BadSentences(skip_invalid), sample_chars)
    config = configure(TEACHER_PRESET, of_teacher, max_epochs, num_words)
    new_teacher = dataclasses.replace(
        student,
        preset=TEACHER_PRESET,
        config=config,
        precision=teacher_precision,
        encoder=pretrained,
    )
    return Distillation(
        student,
        given or new_teacher,
        teacher_precision,
        paragraphs_in(sources, BadSentences(skip_invalid)),
        SIZES[size],
        silver_words,
        work_folder,
    ).run(folder, overwrite=overwrite, progress=progress)


def _for_teacher(precision: str, resumed: WorkFolder | None) -> str:
    """Only a transformer's products are large enough to gain from bfloat16."""
    if precision != "auto":
        return precision
    earlier = resumed.earlier_precision() if resumed else None
    return earlier or ("bfloat16" if backend.is_faster_in_bfloat16() else "auto")


def _divided(settings: Mapping[str, Any], *, has_teacher: bool) -> tuple[dict, dict]:
    """Returns the student's settings and the teacher's."""
    own = {name: value for name, value in settings.items() if not name.startswith(TEACHER_PREFIX)}
    others = [name for name in settings if name not in own]
    if others and has_teacher:
        raise ArcbeamError(f"{others[0]} is for training a teacher; drop it, or --teacher")
    return own, {name.removeprefix(TEACHER_PREFIX): settings[name] for name in others}


def _text_sources(text: PathLike | Sequence[PathLike], encoding: str, work: Path) -> list[Source]:
    sources = open_sources(text, encoding, leave_out=work)
    for source in sources:
        if source.is_stream:
            raise ArcbeamError(f"{source.name}: the text is read twice, so save it as a file first")
    return sources


def _given_teacher(name: PathLike, folder: Path, work: WorkFolder, overwrite: bool) -> SavedModel:
    teacher = model_folder.read(name)
    check_not_input(folder / model_names.MODEL_FILE, model_names.files_of(name))
    if overwrite:
        check_not_input(work.teacher / model_names.MODEL_FILE, model_names.files_of(name))
    if teacher.components.tokenizer is None:
        raise ArcbeamError(f"{name}: {NO_TOKENIZER}")
    return teacher
