"""`train`: every stage in turn, from treebank files to a model folder."""

import contextlib
import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jax
import numpy as np

from parser.corpus.arguments import checked
from parser.corpus.errors import ArcbeamError, plural
from parser.corpus.files import check_not_input
from parser.corpus.limits import MAX_SENTENCE_WORDS
from parser.corpus.source import PathLike, Source, as_paths
from parser.devices import backend, hosts, mesh
from parser.evaluation.scores import evaluate
from parser.models.word_vectors import VectorTable
from parser.pipeline import folders, locking, storage
from parser.pipeline.components import Components
from parser.pipeline.graph_parser import GraphParser
from parser.pipeline.model import Model, load
from parser.pipeline.parsers import Tree
from parser.pipeline.tagger import Tagger
from parser.training import run_folder
from parser.training.building import build
from parser.training.data import MIN_DEV_WORDS, Data, is_enough, read_data
from parser.training.gold import gold_trees
from parser.training.loop import Trainer
from parser.training.parsing import calibrate, make_examples, train_parser, with_silver
from parser.training.presets import (
    DEFAULT_ENCODER,
    DEFAULT_PRESET,
    DEFAULT_SEED,
    configure,
    inherited_settings,
)
from parser.training.pretrained_encoder import load_encoder
from parser.training.privacy import Privacy
from parser.training.silver import Silver, teachers_passages
from parser.training.tagging import train_tagger
from parser.training.tokenizing import train_tokenizer, with_text
from parser.training.vectors import load_table

logger = logging.getLogger(__name__)

DEV_METRICS = ("UPOS", "XPOS", "UFeats", "Lemmas", "UAS", "LAS", "FullLAS")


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
    base, origin, folder = None, {}, Path(model)
    if init_from is not None:
        if vectors is not None:
            raise ArcbeamError("a continued model keeps the vectors that it has; drop --vectors")
        if encoder is not None:
            raise ArcbeamError("a continued model keeps the encoder that it has; drop --encoder")
        base, base_info = storage.load(init_from)
        check_not_input(folder / folders.MODEL_FILE, folders.files_of(init_from))
        preset = preset or base_info["preset"]
        settings = inherited_settings(base.config, base_info["preset"], preset, settings or {})
        origin = {"init_from": storage.weights_checksum(init_from)}
        origin |= {"encoder": base_info["encoder"]} if "encoder" in base_info else {}
    preset = preset or (DEFAULT_PRESET if encoder is None else "transformer")
    config = configure(preset, settings, max_epochs)
    if encoder is not None and config.parser != "transformer":
        raise ArcbeamError(f"--encoder needs --preset=transformer, not {preset}")
    products = backend.matmul_precision(precision)
    if seed < 0:
        raise ArcbeamError(f"seed must not be negative, but is {seed}")
    train_paths, dev_paths = as_paths(train), as_paths(dev or [])
    silver_sources = [Source(path, encoding) for path in as_paths(silver or [])]
    max_words = GraphParser.max_words if config.parser == "graph" else MAX_SENTENCE_WORDS
    # A run of format version 1 did not check its dev set, and must resume with the one it has.
    recorded = run_folder.recorded_info(folder, overwrite)
    checks_dev = recorded is None or recorded.get("dev_checked", False)
    seen = teachers_passages(silver_sources) | (base.training_passages() if base else frozenset())
    data = read_data(
        *(train_paths, dev_paths),
        encoding=encoding,
        skip_invalid=skip_invalid,
        max_words=max_words,
        seen=seen if checks_dev else None,
    )
    info: dict[str, Any] = {
        "preset": preset,
        "seed": seed,
        "precision": precision,
        "train": [Path(path).name for path in train_paths],
        "dev": [Path(path).name for path in dev_paths],
        "train_sentences": len(data.train),
        "train_words": sum(map(len, data.train)),
        "data_sha256": data.fingerprint(),
        **origin,
        "dev_checked": checks_dev,
    }
    config = configure(preset, settings, max_epochs, info["train_words"], bool(silver_sources))
    trees = gold_trees(config, data.train)
    table, extra = base.vectors if base else VectorTable(), None
    pretrained, inherited = None, base.parser_weights() if base else None
    if config.parser == "transformer" and not base:
        pretrained, inherited, info["encoder"] = load_encoder(encoder or DEFAULT_ENCODER)
    if vectors is not None:
        table, info["vectors"] = load_table(vectors, config.vectors, data.train)
    if silver_sources:
        extra = Silver(config, trees, seed, data.dev if checks_dev else ())
        extra.read(silver_sources, skip_invalid, max_words)
        info["silver"] = {"files": [Path(s.name).name for s in silver_sources], **extra.describe()}
    with contextlib.ExitStack() as stack, products:

        def claim() -> bool:
            stack.enter_context(locking.exclusive(folder, *run_folder.TOP_FILES))
            return run_folder.claim(folder, config.settings(), info, overwrite)

        if hosts.on_first(claim):
            logger.info("%s: this model is already trained", folder)
            return load(folder)
        _announce(info, extra)
        if not is_enough(data.dev):
            cause = f"dev has fewer than {MIN_DEV_WORDS} words to score on"
            logger.warning("%s, so every stage runs all its epochs, and there are no scores", cause)
            data = Data(data.treebanks, [])
        base = base and run_folder.as_when_begun(base, folder)
        components = build(config, data, trees, table, extra, base, pretrained)
        privacy = Privacy(data.train, extra.forms if extra else {}, base)
        begun = privacy.shareable(components)
        hosts.on_first(lambda: run_folder.record(folder, begun, info, again=False))
        trainer = Trainer(folder, seed, progress and hosts.is_first(), bool(data.dev))
        _fit(trainer, components, data, trees, extra, inherited)
        return _finish(trainer, privacy.shareable(components), data, info, base)


def _announce(info: dict[str, Any], silver: Silver | None) -> None:
    sizes = plural(info["train_sentences"], "sentence"), plural(info["train_words"], "word")
    devices = plural(mesh.size(), f"{jax.default_backend()} device")
    logger.info("training %s on %s, %s, with %s", info["preset"], *sizes, devices)
    if silver:
        words = plural(info["silver"]["words"], "word")
        logger.info("and on %s of silver, %.1f for each gold word", words, silver.ratio)


def _fit(
    trainer: Trainer,
    components: Components,
    data: Data,
    trees: Sequence[Tree],
    silver: Silver | None,
    inherited: dict[str, Any] | None,
) -> None:
    config, tagset, tagger = components.config, components.tagset, components.tagger
    if components.tokenizer and with_text(data.train):
        train_tokenizer(trainer, config.tokenizer, components.tokenizer, data)
    if not isinstance(tagger, Tagger):
        tags = tagset.encode_gold(data.treebanks)
    else:
        tags = train_tagger(trainer, config, tagger, tagset, data, silver)
    examples = with_silver(components, make_examples(components, data.train, trees, tags), silver)
    train_parser(trainer, components, examples, data.dev, inherited)


def _finish(
    trainer: Trainer,
    components: Components,
    data: Data,
    info: dict[str, Any],
    base: Components | None,
) -> Model:
    """Calibrates and scores on dev, with the weights rounded as they are stored, and saves."""
    for part in components.weighted_parts().values():
        rounded = jax.tree.map(lambda a: storage.compact(a).astype(np.float32), part.weights)
        part.weights = mesh.replicate(rounded)
    components.calibration = calibrate(components, data.dev, base)
    trained, begun = Model(components, info), dict(info)
    scores = evaluate(data.dev, trained.parse(data.dev)) if data.dev else {}
    info["dev_scores"] = {name: round(scores[name], 2) for name in DEV_METRICS if scores}
    info["stages"] = {name: stage.summary() for name, stage in trainer.progress.items()}
    hosts.on_first(lambda: storage.save(components, info, trainer.folder))
    # Now with what dev has decided.
    hosts.on_first(lambda: run_folder.record(trainer.folder, components, begun, again=True))
    summary = ", ".join(f"{name} {score:.2f}" for name, score in info["dev_scores"].items())
    logger.info("saved %s%s", trainer.folder, summary and f"; on dev, from gold words: {summary}")
    return trained
