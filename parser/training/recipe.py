"""All that a run learns from, in memory. `fit.fit` trains it."""

import dataclasses
import functools
from collections.abc import Iterable, Sequence
from typing import Any

from parser.config.presets import DEFAULT_SEED
from parser.config.settings import Config
from parser.corpus.sentence import Sentence
from parser.corpus.trees import Tree
from parser.formats.lexicon import Lexicon
from parser.pipeline.model_folder import SavedModel
from parser.training.data.huggingface import PretrainedEncoder
from parser.training.data.plain_text import PlainText
from parser.training.data.pretrained_vectors import PretrainedVectors
from parser.training.data.silver import Silver
from parser.training.data.target_trees import gold_trees
from parser.training.data.treebanks import Treebanks


@dataclasses.dataclass
class Recipe:
    preset: str
    config: Config
    treebanks: Treebanks
    seed: int = DEFAULT_SEED
    precision: str = "auto"
    base: SavedModel | None = None  # the model to continue
    encoder: PretrainedEncoder | None = None
    vectors: PretrainedVectors | None = None
    silver: Silver | None = None
    text: PlainText | None = None
    lexicon: Lexicon | None = None
    train_names: Sequence[str] = ()  # of the files, for the model's `info`
    dev_names: Sequence[str] = ()

    @functools.cached_property
    def trees(self) -> list[Tree]:
        """The training sentences' trees, as the parser learns them."""
        return gold_trees(self.config, self.treebanks.train)

    def add_silver(self, name: str, sentences: Iterable[Sentence]) -> None:
        """`name` says in messages where the sentences are from."""
        if self.silver is None:
            dev = self.treebanks.dev if self.treebanks.is_dev_checked else ()
            known = (
                self.base.components.parser.inventory_for("--silver").actions if self.base else ()
            )
            self.silver = Silver(self.config, self.trees, self.seed, dev, known)
        self.silver.add(name, sentences)

    def info(self) -> dict[str, Any]:
        """Returns the provenance, by which a run's folder is recognised when it resumes."""
        info = {
            "preset": self.preset,
            "seed": self.seed,
            "precision": self.precision,
            "train": list(self.train_names),
            "dev": list(self.dev_names),
            "train_sentences": len(self.treebanks.train),
            "train_words": sum(map(len, self.treebanks.train)),
            "data_sha256": self.treebanks.fingerprint(),
            "dev_checked": self.treebanks.is_dev_checked,
        }
        base_encoder = self.base.info.get("encoder") if self.base else None
        optional = {
            "init_from": self.base and self.base.weights_checksum,
            "encoder": self.encoder.provenance if self.encoder else base_encoder,
            "vectors": self.vectors and self.vectors.provenance,
            "silver": self.silver and self.silver.describe(),
            "text": self.text and self.text.provenance,
            "lexicon": self.lexicon and self.lexicon.provenance,
        }
        return info | {name: value for name, value in optional.items() if value}
