"""Every setting of a model and of its training. `--set=SECTION.FIELD=VALUE` names these fields."""

import dataclasses
import difflib
import math
import typing
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from parser.base.arguments import check_choice
from parser.base.errors import ArcbeamError

MAX_BEAM_SIZE = 1024


def bounded(default: Any, low: float, high: float = math.inf) -> Any:
    """Declares a number, or a tuple of numbers, between `low` and `high` inclusive."""
    return field(default=default, metadata={"range": (low, high)})


def architecture(default: Any, low: float | None = None, high: float = math.inf) -> Any:
    """Declares a setting that fixes the shapes or the meaning of a model's weights."""
    bounds = {} if low is None else {"range": (low, high)}
    return field(default=default, metadata={"architecture": True, **bounds})


@dataclass(frozen=True)
class LabelerConfig:
    """The convolutional network of the tagger or of the tokenizer, and its training."""

    embedding_size: int = architecture(64, 1)
    hidden_size: int = architecture(128, 1)
    dilations: tuple[int, ...] = architecture((1, 1, 2), 1, 16)
    dropout: float = bounded(0.15, 0, 0.99)
    feature_dropout: float = bounded(4.0, 0)
    learning_rate: float = bounded(0.004, 0)
    batch_words: int = bounded(1024, 1)
    max_epochs: int = bounded(10, 1)
    min_updates: int = bounded(800, 0)


@dataclass(frozen=True)
class EncoderConfig:
    """The contextual encoder: embeddings, convolutions, then bidirectional LSTMs."""

    embedding_size: int = architecture(96, 1)
    hidden_size: int = architecture(96, 1)  # of one direction
    convolutions: int = architecture(0, 0)
    recurrent_layers: int = architecture(3, 0)
    output_size: int = architecture(96, 1)
    dropout: float = bounded(0.3, 0, 0.99)
    feature_dropout: float = bounded(0.2, 0, 0.99)
    token_dropout: float = bounded(0.04, 0, 0.99)
    head_loss: float = bounded(1.0, 0)


@dataclass(frozen=True)
class TransformerConfig:
    """How the pretrained encoder of `--encoder` is fine-tuned."""

    rate_factor: float = bounded(0.04, 0)  # its learning rate, as a share of a stage's
    dropout: float = bounded(0.1, 0, 0.99)


@dataclass(frozen=True)
class NetworkConfig:
    """The network of section 2."""

    system: str = architecture("arc_standard")  # a key of `transitions.SYSTEMS`
    word_size: int = architecture(64, 1)
    tag_size: int = architecture(32, 1)
    label_size: int = architecture(32, 1)
    hidden_sizes: tuple[int, ...] = architecture((256, 256), 1)
    activation: Literal["relu", "cube"] = architecture("relu")
    stack_tokens: int = architecture(4, 2, 4)
    buffer_tokens: int = architecture(4, 1, 4)
    descendant_tokens: int = architecture(6, 0, 6)
    descendant_labels: int = architecture(6, 1, 6)
    dropout: float = bounded(0.2, 0, 0.99)
    input_dropout: float = bounded(0.0, 0, 0.99)


@dataclass(frozen=True)
class PretrainingConfig:
    """Backpropagation, section 3.1."""

    optimizer: Literal["asgd", "adagrad", "adam"] = "asgd"
    batch_size: int = bounded(64, 1)
    learning_rate: float = bounded(0.05, 0)  # eta_0
    momentum: float = bounded(0.9, 0, 0.9999)  # mu
    decay_every: float = bounded(0.2, 1e-6)  # gamma, in epochs
    min_decay_updates: int = bounded(400, 1)
    l2: float = bounded(1e-4, 0)  # lambda
    weight_decay: float = bounded(0.0, 0)
    word_dropout: float = bounded(1.0, 0)
    passes: int = bounded(1, 1)
    max_epochs: int = bounded(16, 1)
    patience: int = bounded(3, 1)


@dataclass(frozen=True)
class StructuredConfig:
    """The last stage: the perceptron of section 3.2, or global training. 0 epochs skip it."""

    method: Literal["perceptron", "global"] = "perceptron"
    beam_size: int = bounded(8, 1, MAX_BEAM_SIZE)
    phi: tuple[str, ...] = ("hidden", "p")
    batch_size: int = bounded(8, 1)
    learning_rate: float = bounded(0.0003, 0)
    word_dropout: float = bounded(1.0, 0)
    max_epochs: int = bounded(8, 0)
    patience: int = bounded(3, 1)


@dataclass(frozen=True)
class LinearConfig:
    """The hashed linear models. `decoder` is for the graph-based one."""

    hash_bits: int = bounded(22, 8, 30)
    decoder: Literal["eisner", "chu_liu_edmonds"] = "eisner"


@dataclass(frozen=True)
class VectorsConfig:
    """How much of `--vectors` a model keeps."""

    max_new_words: int = bounded(100_000, 0)
    max_size: int = architecture(100, 1)


@dataclass(frozen=True)
class SilverConfig:
    """How `--silver` is mixed in, section 3.3."""

    ratio: float = bounded(2.0, 0.001)
    max_new_words: int = bounded(5000, 0)
    max_features: int = bounded(0, 0)  # 0 leaves the choice to `max_new_words`
    epoch: Literal["gold", "silver"] = "gold"  # which of them it goes through once


@dataclass(frozen=True)
class TextConfig:
    """How a model learns what real pages look like. The first two are multiples of the treebank."""

    respelled: float = bounded(1.0, 0, 100)
    prose: float = bounded(1.0, 0, 100)  # of `--text`
    recased: float = bounded(0.03, 0, 1)  # the share of an encoder's sentences


@dataclass(frozen=True)
class Config:
    parser: str = architecture("network")  # a key of `pipeline.kinds.KINDS`
    folds: int = bounded(5, 0)
    min_word_count: int = bounded(2, 1)
    min_lift_count: int = bounded(3, 1)
    max_tag_values: int = bounded(10_000, 1)  # of XPOS, and of FEATS
    rule_evidence: float = bounded(8.0, 0)  # see `TreeRules.learn`; 0 learns no rules
    batch_scale: int = bounded(1, 1, 64)  # applied by `presets.configure`
    guess_weight: float = bounded(0.1, 0, 1)  # of an arc that partial annotation leaves open
    change_share: float = bounded(0.0, 0, 1)  # of a continued model; 0 lets held-out data choose
    tokenizer: LabelerConfig = LabelerConfig(
        48, 64, (1, 1, 2, 4), dropout=0.1, feature_dropout=1.0, max_epochs=8
    )
    tagger: LabelerConfig = LabelerConfig()
    encoder: EncoderConfig = EncoderConfig()
    transformer: TransformerConfig = TransformerConfig()
    network: NetworkConfig = NetworkConfig()
    pretraining: PretrainingConfig = PretrainingConfig()
    structured: StructuredConfig = StructuredConfig()
    linear: LinearConfig = LinearConfig()
    vectors: VectorsConfig = VectorsConfig()
    silver: SilverConfig = SilverConfig()
    text: TextConfig = TextConfig()

    def settings(self) -> dict[str, Any]:
        """Returns every field by its dotted name."""
        return {name: value for name, value, _ in _leaves(self)}

    def architecture(self) -> dict[str, Any]:
        """Returns the settings that a continued model cannot change."""
        fields = _leaves(self)
        return {name: value for name, value, spec in fields if "architecture" in spec.metadata}

    def override(self, settings: Mapping[str, Any]) -> "Config":
        """Returns a copy with other values, which may be given as text: `256,256` for a tuple."""
        fields = {name: spec for name, _, spec in _leaves(self)}
        config = self
        for name, value in settings.items():
            if name not in fields:
                close = difflib.get_close_matches(name, fields, cutoff=0.5)
                hint = f"did you mean {' or '.join(close)}?" if close else "see docs/settings.md"
                raise ArcbeamError(f"there is no setting {name!r}; {hint}")
            config = _replace(config, name.split("."), _convert(name, value, fields[name]))
        config._check()
        return config

    def phi_parts(self) -> tuple[str, ...]:
        """Returns the parts of phi, in order, with `hidden` spelled out as h1, h2 ..."""
        layers = [f"h{depth}" for depth in range(1, len(self.network.hidden_sizes) + 1)]
        wanted = set(self.structured.phi)
        if unknown := wanted - {*layers, "hidden", "p"}:
            known = ", ".join([*layers, "hidden", "p"])
            raise ArcbeamError(f"structured.phi names {min(unknown)!r}; its parts are {known}")
        wanted |= set(layers) if "hidden" in wanted else set()
        return tuple(part for part in [*layers, "p"] if part in wanted)

    def _check(self) -> None:
        self.phi_parts()
        if self.folds == 1:
            raise ArcbeamError("folds must be 2 or more, or 0 to train the parser on gold tags")


def _leaves(section: Any, prefix: str = "") -> Iterator[tuple[str, Any, dataclasses.Field]]:
    for spec in dataclasses.fields(section):
        value = getattr(section, spec.name)
        if dataclasses.is_dataclass(value):
            yield from _leaves(value, f"{prefix}{spec.name}.")
        else:
            yield prefix + spec.name, value, spec


def _replace(section: Any, path: list[str], value: Any) -> Any:
    if len(path) > 1:
        value = _replace(getattr(section, path[0]), path[1:], value)
    return dataclasses.replace(section, **{path[0]: value})


def _convert(name: str, value: Any, spec: dataclasses.Field) -> Any:
    origin, arguments = typing.get_origin(spec.type), typing.get_args(spec.type)
    if origin is Literal:
        check_choice(name, value, arguments)
        return value
    if origin is not tuple:
        return _convert_scalar(name, value, spec.type, spec)
    items = value if isinstance(value, list | tuple) else str(value).strip("[]() ").split(",")
    if not items:
        raise ArcbeamError(f"{name} needs at least one value")
    return tuple(_convert_scalar(name, item, arguments[0], spec) for item in items)


def _convert_scalar(name: str, value: Any, kind: Any, spec: dataclasses.Field) -> Any:
    try:
        converted = kind(str(value).strip())
    except ValueError:
        wanted = "a whole number" if kind is int else "a number"
        raise ArcbeamError(f"{name} must be {wanted}, not {value!r}") from None
    if "range" in spec.metadata:
        low, high = spec.metadata["range"]
        if not (low <= converted <= high and math.isfinite(converted)):
            wanted = f"at least {low}" if high == math.inf else f"between {low} and {high}"
            raise ArcbeamError(f"{name} must be {wanted}, not {value}")
    return converted
