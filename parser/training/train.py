"""`train`: checks its arguments, and reads the files that they name into a `Recipe`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from parser.base.arguments import check_choice, checked
from parser.base.errors import ArcbeamError, BadSentences
from parser.base.files import check_not_input
from parser.base.paths import PathLike, as_paths
from parser.config.presets import (
    DEFAULT_ENCODER,
    DEFAULT_PRESET,
    DEFAULT_SEED,
    accelerator_batch_scale,
    configure,
)
from parser.devices import backend
from parser.formats.lexicon import read_lexicon
from parser.formats.readers import open_sources
from parser.formats.source import Source
from parser.jax_engine.engine import JaxEngine
from parser.pipeline import model_folder, model_names
from parser.pipeline.kinds import kind_of
from parser.pipeline.model import Model
from parser.training import run_folder
from parser.training.adapting.inheritance import inherited_defaults, inherited_settings
from parser.training.data.huggingface import load_encoder
from parser.training.data.plain_text import read_plain_text
from parser.training.data.pretrained_vectors import load_vectors
from parser.training.data.silver import teachers_passages
from parser.training.data.treebanks import (
    read_treebanks,
    split_treebanks,
    usable_trees,
)
from parser.training.fit import fit
from parser.training.plan import steps_for
from parser.training.recipe import Recipe


@checked
def train(
    train: PathLike | Sequence[PathLike],
    model: PathLike,
    *,
    dev: PathLike | Sequence[PathLike] | None = None,
    preset: str | None = None,
    init_from: PathLike | None = None,
    encoder: PathLike | None = None,
    vectors: PathLike | None = None,
    silver: PathLike | Sequence[PathLike] | None = None,
    text: PathLike | Sequence[PathLike] | None = None,
    lexicon: PathLike | Sequence[PathLike] | None = None,
    seed: int = DEFAULT_SEED,
    max_epochs: int | None = None,
    precision: str = "auto",
    settings: Mapping[str, Any] | None = None,
    encoding: str = "utf-8",
    skip_invalid: bool = False,
    overwrite: bool = False,
    progress: bool = True,
) -> Model:
    """Trains on treebank files and saves to the folder `model`. The same call again resumes.

    The arguments are the flags of `arcbeam train`; `settings` is its `--set`.
    """
    base, folder = None, Path(model)
    if init_from is not None:
        if vectors is not None:
            raise ArcbeamError("a continued model keeps the vectors that it has; drop --vectors")
        if encoder is not None:
            raise ArcbeamError("a continued model keeps the encoder that it has; drop --encoder")
        base = model_folder.read(init_from)
        if not base.is_unedited:
            JaxEngine.open(base)  # rejects weights that do not fit their description
        check_not_input(folder / model_names.MODEL_FILE, model_names.files_of(init_from))
        preset = preset or base.info["preset"]
        settings = inherited_settings(base, preset, settings or {})
    preset = preset or (DEFAULT_PRESET if encoder is None else "transformer")
    config = configure(preset, settings, max_epochs)
    _, parser_type, _, is_pretrained = kind_of(config)
    steps_for(config)  # rejects bad settings before any file is read
    check_choice("precision", precision, backend.PRECISIONS)
    if encoder is not None and not is_pretrained:
        raise ArcbeamError(f"--encoder needs --preset=transformer, not {preset}")
    if seed < 0:
        raise ArcbeamError(f"seed must not be negative, but is {seed}")
    if not (train_paths := as_paths(train)):
        raise ArcbeamError("name at least one training file")
    backend.start()

    dev_paths, max_words = as_paths(dev or []), parser_type.max_words
    silver_sources = [Source(path, encoding) for path in as_paths(silver or [])]
    text_sources = open_sources(text, encoding) if text else []
    lexicon_sources = [Source(path, encoding) for path in as_paths(lexicon or [])]
    seen = teachers_passages(silver_sources)
    seen |= base.components.training_passages() if base else frozenset()
    files = read_treebanks(
        train_paths, dev_paths, encoding=encoding, skip_invalid=skip_invalid, max_words=max_words
    )
    begun = None if overwrite else run_folder.choices_when_begun(folder)
    checks_dev = begun is None or begun.checks_dev
    treebanks = split_treebanks(*files, seen if checks_dev else None)
    num_words = sum(map(len, treebanks.train))
    on_machine = machine_settings(accelerator_batch_scale(preset, num_words), begun)
    config = configure(
        preset,
        {**on_machine, **(settings or {})},
        max_epochs,
        num_words,
        has_silver=bool(silver_sources),
        is_continued=base is not None,
        defaults=base and inherited_defaults(base, num_words),
    )
    recipe = Recipe(
        preset,
        config,
        treebanks,
        seed,
        precision,
        base,
        train_names=[Path(path).name for path in train_paths],
        dev_names=[Path(path).name for path in dev_paths],
    )
    if lexicon_sources:
        recipe.lexicon = read_lexicon(lexicon_sources)
    if text_sources:
        recipe.text = read_plain_text(text_sources, BadSentences(skip_invalid))
    if is_pretrained and not base:
        recipe.encoder = load_encoder(encoder or DEFAULT_ENCODER)
    if vectors is not None:
        recipe.vectors = load_vectors(vectors, recipe.config.vectors, treebanks.train)
    bad = BadSentences(skip_invalid)
    for source in silver_sources:
        recipe.add_silver(source.name, usable_trees(source, bad, max_words))
    bad.report()
    return fit(recipe, folder, overwrite=overwrite, progress=progress)


def machine_settings(accelerator_scale: int, begun: run_folder.Begun | None) -> dict[str, Any]:
    """Returns the settings that depend on where a run began, and not on its command."""
    scale = accelerator_scale if backend.is_accelerator() else 1
    return {"batch_scale": scale, **(begun.settings if begun else {})}
