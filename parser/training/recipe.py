"""`train`: every stage in turn, from treebank files to a model folder."""

import logging
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jax
import numpy as np

from parser.corpus.errors import ArcbeamError, plural
from parser.corpus.limits import MAX_SENTENCE_WORDS
from parser.corpus.sentence import Sentence
from parser.corpus.source import PathLike
from parser.corpus.spelling import select_features, word_features
from parser.corpus.tagset import TAG_COLUMNS, Tagset, column, has_column, lengths_of
from parser.evaluation.scores import evaluate
from parser.models.config import Config
from parser.pipeline import storage
from parser.pipeline.components import Components
from parser.pipeline.graph_parser import GraphParser
from parser.pipeline.lemmatizer import Lemmatizer
from parser.pipeline.model import Model, load
from parser.pipeline.parsers import Tree
from parser.pipeline.tagger import Tagger
from parser.training import run_folder
from parser.training.data import Data, read_data
from parser.training.gold import gold_trees
from parser.training.loop import Trainer
from parser.training.parsing import build_parser, train_parser
from parser.training.presets import DEFAULT_PRESET, DEFAULT_SEED, configure
from parser.training.tagging import train_tagger
from parser.training.tokenizing import build_tokenizer, train_tokenizer

logger = logging.getLogger(__name__)

DEV_METRICS = ("UPOS", "XPOS", "UFeats", "Lemmas", "UAS", "LAS")


def train(
    train: PathLike | Sequence[PathLike],
    model: PathLike,
    *,
    dev: PathLike | Sequence[PathLike] | None = None,
    preset: str = DEFAULT_PRESET,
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
    config, folder = configure(preset, settings, max_epochs), Path(model)
    if seed < 0:
        raise ArcbeamError(f"seed must not be negative, but is {seed}")
    train_paths, dev_paths = _as_paths(train), _as_paths(dev or [])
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
    }
    if run_folder.claim(folder, config.settings(), info, overwrite):
        logger.info("%s: this model is already trained", folder)
        return load(folder)
    sizes = plural(len(data.train), "sentence"), plural(info["train_words"], "word")
    logger.info("training %s on %s, %s, with %s", preset, *sizes, jax.default_backend())

    trees = gold_trees(config, data.train)
    components = _build(config, data, trees)
    trainer = Trainer(run_folder.record(folder, components, info), seed, progress)
    _fit(trainer, components, data, trees)
    run_folder.record(folder, components, info)  # now with the decoder that dev has chosen

    # Dev is scored with the weights as they are stored.
    for part in components.weighted_parts().values():
        part.weights = jax.tree.map(lambda a: storage.compact(a).astype(np.float32), part.weights)
        part.weights = jax.device_put(part.weights)
    trained = Model(components, info)
    scores = evaluate(data.dev, trained.parse(data.dev))
    info["dev_scores"] = {name: round(scores[name], 2) for name in DEV_METRICS}
    info["stages"] = {name: stage.summary() for name, stage in trainer.progress.items()}
    storage.save(components, info, folder)
    summary = ", ".join(f"{name} {score:.2f}" for name, score in info["dev_scores"].items())
    logger.info("saved %s; on dev, from gold words: %s", folder, summary)
    return trained


def _as_paths(paths: PathLike | Sequence[PathLike]) -> list[PathLike]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def _build(config: Config, data: Data, trees: Sequence[Tree]) -> Components:
    """Every part with its vocabularies. The lemmatizer, which only counts, is complete."""
    tagset, forms = Tagset.count(data.treebanks), column(data.train, "forms")
    tokenizer = build_tokenizer(config.tokenizer, data.train)
    tagger = lemmatizer = None
    if tagset.columns:
        tagger = Tagger(config.tagger, tagset, select_features(word_features, forms, 1))
    if has_column(data.train, "lemmas"):
        tags = tagset.encode_gold(data.treebanks)
        entries = zip(forms, *(tagset.decode(tags, name) for name in TAG_COLUMNS))
        lemmatizer = Lemmatizer.learn(zip(entries, column(data.train, "lemmas")))
    for part, lacking in ((tokenizer, "`# text`"), (tagger, "tags"), (lemmatizer, "lemmas")):
        if part is None:
            result = "read raw text" if lacking == "`# text`" else "predict them"
            logger.warning("the treebank has no %s, so the model will not %s", lacking, result)
    parser = build_parser(config, tagset, data.train, trees)
    return Components(config, tagset, tokenizer, tagger, lemmatizer, parser)


def _fit(trainer: Trainer, components: Components, data: Data, trees: Sequence[Tree]) -> None:
    config, tagset, tagger = components.config, components.tagset, components.tagger
    if components.tokenizer:
        train_tokenizer(trainer, config.tokenizer, components.tokenizer, data)

    def tags_of(sentences: Sequence[Sentence]) -> np.ndarray:
        if tagger is None:
            return tagset.encode(sentences)
        return tagger.tag(column(sentences, "forms"), lengths_of(sentences))

    train_tags = (
        train_tagger(trainer, config, tagger, tagset, data) if tagger else tags_of(data.train)
    )
    train_parser(trainer, components.parser, data, trees, train_tags, tags_of(data.dev))
