"""Rearranges a model's weights into the compiled engine's networks.

Whatever is linear and constant is folded here, so that the engine has less to do for each word.
"""

from types import ModuleType
from typing import Any, cast

import numpy as np

from parser.base.errors import ArcbeamError
from parser.config.network_constants import CHAIN_TAG_SCALE, GATE_BIASES, GATE_SCALES, HEAD_SIZE
from parser.corpus.pseudo_projective import plain_label
from parser.features.parser_vocabulary import TransitionVocabulary
from parser.features.tagger_vocabulary import EncoderVocabulary
from parser.features.tree_rules import CHILDLESS, PARENT, TreeRules
from parser.features.vocabulary import NUM_SPECIALS
from parser.pipeline.model_folder import VECTORS, SavedModel, named_arrays, shape_mismatch
from parser.text.tokenizer import BOUNDARIES

# Rounding the softmax and the encoder's projection changes the most arcs. Up to this size they
# are multiplied twice, which costs little and all but undoes the rounding of their weights.
MAX_FINE_WEIGHTS = 1 << 14

Linear = tuple[np.ndarray, np.ndarray]  # a kernel and a bias


class Builder:
    """Takes each array once, and checks its shape against the model's description."""

    def __init__(self, module: ModuleType, model: SavedModel) -> None:
        self.module, self.components, self.config = (
            module,
            model.components,
            model.components.config,
        )
        self._arrays = named_arrays(model.components, model.weights)
        self._has_structured = "structured" in model.weights

    def check_all_taken(self) -> None:
        for name, array in self._arrays.items():
            raise shape_mismatch(name, None, array.shape)

    def tokenizer(self) -> Any:
        if (tokenizer := self.components.tokenizer) is None:
            return None
        config, prefix = self.config.tokenizer, "tokenizer/ConvolutionalEncoder_0"
        size, width = config.embedding_size, config.hidden_size
        table = self._embedding(f"{prefix}/embedding", tokenizer.num_features, size)
        layers = [self._linear(f"{prefix}/Dense_0", size, width)]
        for depth in range(1, len(config.dilations) + 1):
            kernel, bias = self._linear(f"{prefix}/Dense_{depth}", 3 * width, width)
            layers.append((self._padded(kernel.T, 3).T, bias))
        layers.append(self._linear("tokenizer/Dense_0", width, len(BOUNDARIES)))
        return self.module.Tokenizer(table, list(map(self._dense, layers)), config.dilations)

    def encoder(self) -> Any:
        config, vocabulary = self.config.encoder, cast(EncoderVocabulary, self.components.tagger)
        width, layers = config.embedding_size, []
        num_features = len(vocabulary.spelling.vocabulary)
        table = self._embedding("tagger/encoder/embedding", num_features, width)
        for depth in range(config.recurrent_layers):
            norm = self._norm(depth, width)
            layers.append((self._lstm(depth, "forward", norm), self._lstm(depth, "backward", norm)))
            width = 2 * config.hidden_size
        norm = self._norm(config.recurrent_layers, width)
        self._linear("tagger/head_selection", width, 2 * HEAD_SIZE)  # only training uses it
        projection = self._linear("tagger/projection", width, config.output_size)
        projected = self._dense(_after(norm, projection), is_sensitive=True)
        heads = self._heads(vocabulary, norm)
        return self.module.Encoder(table, self._word_vectors(), layers, heads, projected)

    def parser(self) -> Any:
        module, components = self.module, self.components
        inventory = cast(TransitionVocabulary, components.parser).inventory
        tags, labels = components.tagset.vocabularies["upos"], inventory.labels
        rules = components.rule_tables or TreeRules().tables(tags, labels)
        actions = [
            module.Action(kind, label, labels[plain_label(name)], rules.marks[label].item())
            for (kind, name), label in zip(inventory.actions, inventory.label_ids.tolist())
        ]
        columns = rules.fitting_tags[CHILDLESS], rules.fitting_tags[PARENT], rules.rivals
        by_label = [module.LabelRules(*row) for row in np.column_stack(columns).tolist()]
        network = self._network(len(labels), len(actions))
        tables = module.Rules(rules.head_tags, by_label)
        return module.Parser(network, actions, tables, components.has_likely_tags)

    def _word_vectors(self) -> Any:
        if not (vectors := self.components.vectors):
            return None
        size = self.config.encoder.embedding_size
        kernel = self._floats("tagger/encoder/word_vectors/projection", vectors.size, size)
        table = self._embedding(VECTORS, len(vectors.words), vectors.size)
        return self.module.WordVectors(table, self._dense(_without_bias(kernel)))

    def _lstm(self, depth: int, direction: str, norm: Linear) -> Any:
        name, size = f"tagger/encoder/BiLSTM_{depth}/{direction}", self.config.encoder.hidden_size
        kernel, bias = _after(norm, self._linear(f"{name}_inputs", len(norm[0]), 4 * size))
        on_state = self._floats(f"{name}_kernel", size, 4 * size)
        scales, biases = GATE_SCALES.repeat(size), GATE_BIASES.repeat(size)
        kernel, bias, on_state = (
            self._padded(array * scales, 4) for array in (kernel, bias + biases, on_state)
        )
        return self.module.Lstm(self._dense((kernel, bias)), self._dense(_without_bias(on_state)))

    def _heads(self, vocabulary: EncoderVocabulary, norm: Linear) -> Any:
        module, tagset, width = self.module, vocabulary.tagset, len(norm[0])
        sizes = {name: len(tagset.vocabularies[name].entries) for name in tagset.columns}
        (_, num_tags), *others = (sizes | {"rules": 1 + len(vocabulary.lemma_rules)}).items()
        heads = []
        for number, (column, size) in enumerate(others):
            name, inputs = f"tagger/heads_{number}", width + num_tags
            kernel = self._floats(f"{name}/kernel", inputs, size)
            if column == "feats":
                parts = tagset.feats_parts[NUM_SPECIALS:]
                kernel += _product(
                    self._floats(f"{name}/part_kernel", inputs, parts.shape[1]), parts.T
                )
            layer = self._dense(_after(norm, _without_bias(kernel[:width])))
            heads.append(module.Head(layer, module.Matrix(CHAIN_TAG_SCALE * kernel[width:])))
        emissions = self._dense(_after(norm, self._linear("tagger/emissions", width, num_tags)))
        transitions = module.Matrix(self._floats("tagger/transitions", num_tags, num_tags))
        return module.Heads(emissions, transitions, heads)

    def _network(self, num_labels: int, num_actions: int) -> Any:
        module, config, prefix = self.module, self.config.network, "parser/network"
        counts = config.stack_tokens, config.buffer_tokens, config.descendant_tokens
        num_tokens, num_children = sum(counts) + counts[-1], 2 * config.descendant_labels
        size, sizes = self.config.encoder.output_size, config.hidden_sizes
        by_token = self._floats(f"{prefix}/token_kernel", num_tokens, size, sizes[0])
        tokens = self._padded(np.hstack(list(by_token)), num_tokens)
        # The vector of NO_WORD is all zeros, and that of ROOT all ones.
        specials = np.stack([np.zeros_like(tokens[0]), tokens.sum(axis=0)])
        embedded = self._floats(f"{prefix}/labels", num_labels, config.label_size)
        by_child = self._floats(f"{prefix}/label_kernel", num_children, config.label_size, sizes[0])
        labels = _product(embedded, np.hstack(list(by_child)))
        labels[:, : sizes[0]] += self._floats(f"{prefix}/bias", sizes[0])
        names = [*(f"layers_{depth}" for depth in range(len(sizes) - 1)), "softmax"]
        layers = [
            self._dense(self._linear(f"{prefix}/{name}", inputs, outputs), is_sensitive=True)
            for name, inputs, outputs in zip(names, sizes, [*sizes[1:], num_actions])
        ]
        structured = []
        for part in self.config.phi_parts() if self._has_structured else ():
            depth = int(part.removeprefix("h")) - 1
            kernel = self._floats(f"parser/structured/{part}", sizes[depth], num_actions)
            structured.append((depth, self._dense(_without_bias(kernel))))
        return module.Network(
            module.Positions(*counts, config.descendant_labels),
            self._dense(_without_bias(tokens)),
            module.Matrix(specials),
            module.Matrix(self._padded(labels, num_children)),
            layers,
            structured,
        )

    def _take(self, name: str, *shape: int) -> np.ndarray:
        array = self._arrays.pop(name, None)
        if array is None or array.shape != shape:
            raise shape_mismatch(name, shape, None if array is None else array.shape)
        return array

    def _floats(self, name: str, *shape: int) -> np.ndarray:
        array = self._take(name, *shape).astype(np.float32)
        if not np.isfinite(array).all():
            raise ArcbeamError(f"{name} holds something that is not a finite number")
        return array

    def _linear(self, name: str, inputs: int, outputs: int) -> Linear:
        return self._floats(f"{name}/kernel", inputs, outputs), self._floats(
            f"{name}/bias", outputs
        )

    def _norm(self, depth: int, size: int) -> Linear:
        name = f"tagger/encoder/LayerNorm_{depth}"
        return self._floats(f"{name}/scale", size), self._floats(f"{name}/bias", size)

    def _embedding(self, name: str, rows: int, size: int) -> Any:
        halves = np.asarray(self._take(name, rows, size), np.float16)
        return self.module.Embedding(self._padded(halves.view(np.uint16), 1), size)

    def _dense(self, layer: Linear, *, is_sensitive: bool = False) -> Any:
        return self.module.Dense(*layer, is_sensitive and layer[0].size <= MAX_FINE_WEIGHTS)

    def _padded(self, array: np.ndarray, num_parts: int) -> np.ndarray:
        """Pads each of the equal parts of the last axis to whole blocks."""
        if array.shape[-1] % (num_parts * self.module.BLOCK) == 0:
            return array
        parts = array.reshape(*array.shape[:-1], num_parts, -1)
        widths = [(0, 0)] * array.ndim + [(0, -parts.shape[-1] % self.module.BLOCK)]
        return np.pad(parts, widths).reshape(*array.shape[:-1], -1)


def _without_bias(kernel: np.ndarray) -> Linear:
    return kernel, np.zeros(kernel.shape[1], np.float32)


def _after(norm: Linear, layer: Linear) -> Linear:
    """Folds the scale and the bias of a layer normalisation into the layer that follows it."""
    (scale, shift), (kernel, bias) = norm, layer
    return scale[:, None] * kernel, bias + _product(shift[None], kernel)[0]


def _product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Without BLAS, which would start threads, and round differently on another processor."""
    return np.einsum("ik,kj->ij", left.astype(float), right.astype(float)).astype(np.float32)
