"""`train`: every stage in turn, from treebank files to a model folder."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jax
import numpy as np

from parser.corpus.errors import ArcbeamError, BadSentences, plural
from parser.corpus.limits import MAX_SENTENCE_WORDS
from parser.corpus.source import PathLike, Source, as_paths
from parser.evaluation.scores import evaluate
from parser.models.word_vectors import VectorTable
from parser.pipeline import storage
from parser.pipeline.components import Components
from parser.pipeline.graph_parser import GraphParser
from parser.pipeline.model import Model, load
from parser.pipeline.parsers import Tree
from parser.pipeline.tagger import Tagger
from parser.training import run_folder
from parser.training.building import build
from parser.training.data import Data, read_data
from parser.training.gold import gold_trees
from parser.training.loop import Trainer
from parser.training.parsing import calibrate, make_examples, train_parser, with_silver
from parser.training.presets import DEFAULT_PRESET, DEFAULT_SEED, configure, inherited_settings
from parser.training.silver import Silver
from parser.training.tagging import train_tagger
from parser.training.tokenizing import train_tokenizer, with_text
from parser.training.vectors import load_table

logger = logging.getLogger(__name__)

DEV_METRICS = ("UPOS", "XPOS", "UFeats", "Lemmas", "UAS", "LAS")


def train(
    train: PathLike | Sequence[PathLike],
    model: PathLike,
    *,
    dev: PathLike | Sequence[PathLike] | None = None,
    preset: str | None = None,
    init_from: PathLike | None = None,
    vectors: PathLike | None = None,
    silver: PathLike | Sequence[PathLike] | None = None,
    seed: int = DEFAULT_SEED,
    max_epochs: int | None = None,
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
        base, base_info = storage.load(init_from)
        preset = preset or base_info["preset"]
        settings = inherited_settings(base.config, base_info["preset"], preset, settings or {})
        origin = {"init_from": storage.weights_checksum(init_from)}
    preset = preset or DEFAULT_PRESET
    config = configure(preset, settings, max_epochs)
    if seed < 0:
        raise ArcbeamError(f"seed must not be negative, but is {seed}")
    train_paths, dev_paths = as_paths(train), as_paths(dev or [])
    silver_sources = [Source(path, encoding) for path in as_paths(silver or [])]
    max_words = GraphParser.max_words if config.parser == "graph" else MAX_SENTENCE_WORDS
    data = read_data(
        train_paths, dev_paths, encoding=encoding, skip_invalid=skip_invalid, max_words=max_words
    )
    info: dict[str, Any] = {
        "preset": preset,
        "seed": seed,
        "train": [Path(path).name for path in train_paths],
        "dev": [Path(path).name for path in dev_paths],
        "train_sentences": len(data.train),
        "train_words": sum(map(len, data.train)),
        "data_sha256": data.fingerprint(),
        **origin,
    }
    config = configure(preset, settings, max_epochs, info["train_words"])
    trees = gold_trees(config, data.train)
    table, extra = base.vectors if base else VectorTable(), None
    if vectors is not None:
        table, info["vectors"] = load_table(vectors, config.vectors, data.train)
    if silver_sources:
        extra, bad = Silver(config, trees, seed), BadSentences(skip_invalid)
        for source in silver_sources:
            extra.read(source, bad, max_words)
        bad.report()
        info["silver"] = {"files": [Path(s.name).name for s in silver_sources], **extra.describe()}
    if run_folder.claim(folder, config.settings(), info, overwrite):
        logger.info("%s: this model is already trained", folder)
        return load(folder)
    sizes = plural(len(data.train), "sentence"), plural(info["train_words"], "word")
    logger.info("training %s on %s, %s, with %s", preset, *sizes, jax.default_backend())
    if extra:
        silver_words = plural(info["silver"]["words"], "word")
        logger.info("with %s of silver, %.1f for each gold word", silver_words, extra.ratio)

    components = build(config, data, trees, table, extra, base)
    trainer = Trainer(run_folder.record(folder, components, info), seed, progress)
    _fit(trainer, components, data, trees, extra, base)

    # Dev is scored with the weights as they are stored.
    for part in components.weighted_parts().values():
        part.weights = jax.tree.map(lambda a: storage.compact(a).astype(np.float32), part.weights)
        part.weights = jax.device_put(part.weights)
    components.calibration = calibrate(components, data.dev)
    run_folder.record(folder, components, info)  # now with what dev has decided
    trained = Model(components, info)
    scores = evaluate(data.dev, trained.parse(data.dev))
    info["dev_scores"] = {name: round(scores[name], 2) for name in DEV_METRICS}
    info["stages"] = {name: stage.summary() for name, stage in trainer.progress.items()}
    storage.save(components, info, folder)
    summary = ", ".join(f"{name} {score:.2f}" for name, score in info["dev_scores"].items())
    logger.info("saved %s; on dev, from gold words: %s", folder, summary)
    return trained


def _fit(
    trainer: Trainer,
    components: Components,
    data: Data,
    trees: Sequence[Tree],
    silver: Silver | None,
    base: Components | None,
) -> None:
    config, tagset, tagger = components.config, components.tagset, components.tagger
    if components.tokenizer and with_text(data.train):
        train_tokenizer(trainer, config.tokenizer, components.tokenizer, data)
    if not isinstance(tagger, Tagger):
        tags = tagset.encode_gold(data.treebanks)
    else:
        tags = train_tagger(trainer, config, tagger, tagset, data, silver)
    examples = with_silver(components, make_examples(components, data.train, trees, tags), silver)
    train_parser(trainer, components, examples, data.dev, base.parser_weights() if base else None)
