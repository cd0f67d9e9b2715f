"""The sizes at which the paper's experiments can be run. Settings are those of `train --set`."""

import dataclasses
from collections.abc import Mapping

Settings = tuple[str, ...]

_PAPER_UNION = ("network.hidden_sizes=1024,1024", "structured.beam_size=16")


def _halved(**epochs: int) -> Settings:
    """The union is twice `en_ewt`, so half the epochs of each stage make as many updates."""
    halves = (f"{stage}.max_epochs={count // 2}" for stage, count in epochs.items())
    return "tagger.max_epochs=5", "pretraining.decay_every=0.1", *halves


@dataclasses.dataclass(frozen=True)
class Scale:
    """The defaults are the paper's design (sections 4.2 and 5), which needs accelerators."""

    everywhere: Settings = ()
    # Tables 1, 2 and 7
    network: Settings = ("network.hidden_sizes=2048,2048", "pretraining.max_epochs=30")
    network_with_silver: Settings = ("network.hidden_sizes=1024,256", "pretraining.decay_every=0.5")
    linear_with_silver: Settings = ()
    union: Mapping[str, Settings] = dataclasses.field(
        default_factory=lambda: {"weiss": _PAPER_UNION, "weiss-tri": _PAPER_UNION}
    )
    union_presets: tuple[str, ...] = ("mst", "chen_manning", "fast", "accurate", "transformer")
    # Section 5
    ablation: Settings = ("pretraining.max_epochs=30",)
    hidden_size: int = 200
    restarts: int = 32
    hidden_sizes: tuple[int, ...] = (64, 128, 256, 512, 1024, 2048)
    hidden_size_restarts: int = 3
    word_sizes: tuple[int, ...] = (1, 2, 4, 8, 16, 32, 64, 128)
    tag_sizes: tuple[int, ...] = (1, 2, 4, 8, 16, 32)
    momenta: tuple[float, ...] = (0.8, 0.85, 0.9, 0.95)
    rates: tuple[float, ...] = (0.0125, 0.025, 0.05, 0.1)
    decays: tuple[float, ...] = (0.1, 0.2, 0.5)
    beams: tuple[int, ...] = (1, 2, 4, 8, 16, 32)
    baseline_beam: int = 32  # of Zhang-Nivre in Figure 4
    languages: tuple[str, ...] = ("fr_sequoia", "hu_szeged", "vi_vtb")


SCALES = {
    "paper": Scale(),
    "reduced": Scale(
        network=(),
        network_with_silver=(),
        linear_with_silver=("structured.max_epochs=10",),
        union={
            "mst": _halved(structured=10),
            "zhang_nivre": _halved(structured=30),
            "zhang_nivre-tri": _halved(structured=10),
            "chen_manning": _halved(pretraining=12),
            "weiss": _halved(pretraining=16, structured=8),
            "weiss-tri": _halved(pretraining=14, structured=8),
        },
        union_presets=("mst", "chen_manning", "fast", "accurate"),
        ablation=(
            "pretraining.batch_size=128",
            "pretraining.max_epochs=10",
        ),
        hidden_size=128,
        restarts=4,
        hidden_sizes=(32, 64, 128, 256, 512),
        hidden_size_restarts=1,
        word_sizes=(1, 4, 16, 64),
        tag_sizes=(1, 4, 16, 32),
        momenta=(0.8, 0.9),
        rates=(0.025, 0.05, 0.1),
        decays=(0.2, 0.5),
        baseline_beam=8,
    ),
}
# Shows that the machinery works, on a few sentences.
SCALES["tiny"] = dataclasses.replace(
    SCALES["reduced"],
    everywhere=(
        *("folds=0", "min_word_count=1", "linear.hash_bits=16", "structured.patience=1"),
        *(f"{stage}.max_epochs=1" for stage in ("tokenizer", "tagger", "pretraining")),
        *(
            f"{stage}.{s}"
            for stage in ("tokenizer", "tagger")
            for s in ("dilations=1", "hidden_size=32", "batch_words=128", "min_updates=40")
        ),
    ),
    union={},
    hidden_size=32,
    restarts=2,
    hidden_sizes=(16, 32),
    beams=(1, 8),
)


def subfolder(scale: str) -> str:
    """Of its runs and of its results. The reduced scale shares both with the other experiments."""
    return "" if scale == "reduced" else scale
