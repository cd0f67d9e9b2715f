"""Predicts UPOS, XPOS and FEATS: by a tagger, or by an encoder that the parser shares."""

import abc
import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from parser.corpus import packing
from parser.corpus.spelling import Spelling, word_features
from parser.corpus.tagset import TAG_COLUMNS, Tagset
from parser.corpus.vocabulary import NUM_SPECIALS, UNKNOWN
from parser.corpus.word_pieces import MAX_PIECES, WordPieces
from parser.devices.backend import batch_scale
from parser.devices.mesh import Spread, is_one_accelerator
from parser.devices.rows import DeviceRows
from parser.models.config import Config, LabelerConfig
from parser.models.encoder import ContextualEncoder, EncoderNetwork, EncoderTargets
from parser.models.labeler import NO_TAG, ConvolutionalEncoder, TagColumn, TaggerNetwork
from parser.models.piece_pooling import PiecePooling, room_for
from parser.models.transformer import Architecture
from parser.models.word_vectors import VectorTable
from parser.pipeline.lemmatizer import NO_RULE

BATCH_WORDS = 2048


class Analysis(NamedTuple):
    """Of words laid end to end. Only an encoder gives more than tags."""

    tags: np.ndarray
    lemma_rules: np.ndarray | None = None
    vectors: Any = None  # an array, or on an accelerator `DeviceRows`


class Pretrained(NamedTuple):
    """A pretrained encoder, less its weights."""

    architecture: Architecture
    pieces: WordPieces

    def describe(self) -> dict[str, Any]:
        return {**dataclasses.asdict(self.architecture), "tokenizer": self.pieces.description}

    @classmethod
    def from_description(cls, tokenizer: dict[str, Any], **architecture: Any) -> "Pretrained":
        return cls(Architecture(**architecture), WordPieces(tokenizer))


class _Tagging(abc.ABC):
    def __init__(self, tagset: Tagset, vectors: VectorTable, features: Sequence[str]) -> None:
        self.spelling, self.vectors = Spelling(word_features, features), vectors
        self.columns = [TAG_COLUMNS.index(name) for name in tagset.columns]
        self.weights: Any = None
        self._predict = Spread(lambda weights, rows: self.predict(weights, *rows))
        self._tag_columns = tuple(
            TagColumn(
                len(tagset.vocabularies[name].entries),
                tagset.feats_parts[NUM_SPECIALS:] if name == "feats" else None,
            )
            for name in tagset.columns
        )

    @abc.abstractmethod
    def predict(self, weights: Any, features: Any, segments: Any, given: Any, seed: Any) -> Any:
        """The classes of packed rows, and an encoder's vectors or None. This runs under `jit`."""

    def describe(self) -> dict[str, Any]:
        return {"features": self.spelling.vocabulary.entries}

    def features(self, forms: Sequence[str]) -> np.ndarray:
        return self.vectors.append_ids(self.spelling.encode(forms), forms)

    def room(self, features: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """The places of a row that each sentence takes."""
        return lengths

    def classes(self, tags: np.ndarray) -> np.ndarray:
        """Tag ids as the network numbers them."""
        return np.maximum(tags[:, self.columns] - NUM_SPECIALS, NO_TAG)

    def _tags(self, classes: np.ndarray) -> np.ndarray:
        tags = np.full((len(classes), len(TAG_COLUMNS)), UNKNOWN, np.int32)
        tags[:, self.columns] = classes[:, : len(self.columns)] + NUM_SPECIALS
        return tags

    def _run(
        self,
        features: np.ndarray,
        lengths: np.ndarray,
        given: np.ndarray | None,
        noise: np.random.Generator | None = None,
    ) -> Any:
        """What `predict` gives for packed rows, with the words laid end to end again."""
        fixed = np.full(len(features), NO_TAG, np.int32)
        if given is not None and self.columns:
            fixed = self.classes(given)[:, 0]
        room = self.room(features, lengths)
        batches = packing.parsing_batches(lengths, BATCH_WORDS * batch_scale(), room)
        inputs = (
            (
                features.take(words, 0),
                segments,
                fixed[words],
                noise and np.int32(noise.integers(2**31)),
            )
            for words, segments in batches
        )
        run = self._predict.launch if is_one_accelerator() else self._predict
        classes, vectors = zip(*run(self.vectors.attach(self.weights), inputs))
        if vectors[0] is None:
            return _on_host(classes, batches, len(features)), None
        # Copying the vectors to the host and back would take longer than the search.
        gather = _on_device if is_one_accelerator() else _on_host
        return _on_host(classes, batches, len(features)), gather(vectors, batches, len(features))


def _on_host(parts: Sequence[Any], batches: list[packing.Packed], num_words: int) -> np.ndarray:
    whole = np.empty((num_words + 1, parts[0].shape[-1]), parts[0].dtype)
    for (words, _), part in zip(batches, jax.device_get(parts)):
        whole[words] = part  # PADDING lands in the spare last row
    return whole[:-1]


def _on_device(parts: Sequence[Any], batches: list[packing.Packed], num_words: int) -> DeviceRows:
    whole = DeviceRows(num_words, parts[0].shape[-1], parts[0].dtype)
    for (words, _), part in zip(batches, parts):
        whole.put(words, part)
    return whole


class Tagger(_Tagging):
    def __init__(
        self, config: LabelerConfig, tagset: Tagset, vectors: VectorTable, features: Sequence[str]
    ) -> None:
        super().__init__(tagset, vectors, features)
        encoder = ConvolutionalEncoder(config, len(self.spelling.vocabulary), vectors.size)
        self.network = TaggerNetwork(encoder, self._tag_columns)

    def predict(self, weights: Any, features: Any, segments: Any, given: Any, seed: Any) -> Any:
        return self.network.apply({"params": weights}, features, segments, given), None

    def initial_weights(self, key: jax.Array) -> Any:
        row = np.zeros((1, 2), np.int32)
        return self.network.init(key, row[..., None], row, row)["params"]

    def analyse(
        self, forms: Sequence[str], lengths: np.ndarray, given: np.ndarray | None = None
    ) -> Analysis:
        """Tags the words of sentences laid end to end, in agreement with `given` UPOS."""
        return Analysis(self._tags(self._run(self.features(forms), lengths, given)[0]))


class Encoder(_Tagging):
    """It chooses among `lemma_rules`, the lemmatizer's productive ones, or says NO_RULE."""

    def __init__(
        self,
        config: Config,
        tagset: Tagset,
        vectors: VectorTable,
        features: Sequence[str],
        lemma_rules: Sequence[int],
        pretrained: Pretrained | None = None,
    ) -> None:
        super().__init__(tagset, vectors, features)
        self.lemma_rules, self.pretrained = list(lemma_rules), pretrained
        self.num_piece_columns = MAX_PIECES if pretrained else 0
        self._rule_of_class = np.array([NO_RULE, *lemma_rules])
        pooling = None
        if pretrained:
            pooling = PiecePooling(pretrained.architecture, config.transformer.dropout)
        num_features = len(self.spelling.vocabulary)
        encoder = ContextualEncoder(config.encoder, num_features, vectors.size, pooling)
        # Without tags in the treebank, the chain runs over the rules.
        columns = (*self._tag_columns, TagColumn(len(self._rule_of_class)))
        self.network = EncoderNetwork(encoder, columns, config.encoder)

    def predict(self, weights: Any, features: Any, segments: Any, given: Any, seed: Any) -> Any:
        rngs = None if seed is None else {"dropout": jax.random.key(seed)}
        rows = features, segments, given
        return self.network.apply({"params": weights}, *rows, method="analyse", rngs=rngs)

    def describe(self) -> dict[str, Any]:
        pretrained = {"pretrained": self.pretrained.describe()} if self.pretrained else {}
        return super().describe() | {"lemma_rules": self.lemma_rules} | pretrained

    def features(self, forms: Sequence[str]) -> np.ndarray:
        own = super().features(forms)
        return np.hstack([self.pretrained.pieces.encode(forms), own]) if self.pretrained else own

    def room(self, features: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        if not self.pretrained:
            return lengths
        return room_for(features[:, :MAX_PIECES], lengths, self.pretrained.architecture.window)

    def initial_weights(self, key: jax.Array) -> Any:
        row = np.zeros((1, 2), np.int32)
        gold = EncoderTargets(row[..., None].repeat(len(self.network.columns), -1), row)  # type: ignore[arg-type]
        features = row[..., None].repeat(self.num_piece_columns + 1, -1)
        return self.network.init(key, features, row, gold, method="vectors_and_loss")["params"]

    def rule_classes(self, rules: Sequence[int]) -> np.ndarray:
        classes = {NO_RULE: NO_TAG} | {rule: n for n, rule in enumerate(self.lemma_rules, 1)}
        return np.array([classes.get(rule, 0) for rule in rules], np.int32)

    def analyse(
        self, forms: Sequence[str], lengths: np.ndarray, given: np.ndarray | None = None
    ) -> Analysis:
        return self.analyse_features(self.features(forms), lengths, given)

    def analyse_features(
        self,
        features: np.ndarray,
        lengths: np.ndarray,
        given: np.ndarray | None = None,
        noise: np.random.Generator | None = None,
    ) -> Analysis:
        """With `noise`, dropout is on."""
        classes, vectors = self._run(features, lengths, given, noise)
        return Analysis(self._tags(classes), self._rule_of_class[classes[:, -1]], vectors)
