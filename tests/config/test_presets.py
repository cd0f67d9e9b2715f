"""A preset's defaults decide what every user's model is, so none may change unnoticed.

After a change that is meant:
python -m tests.config.test_presets > tests/data/preset_defaults.txt
"""

from parser.config.presets import PRESETS, accelerator_batch_scale, configure
from tests.support.helpers import REPOSITORY

RECORD = REPOSITORY / "tests" / "data" / "preset_defaults.txt"
DATA = {
    "on 20,000 words": {"num_words": 20_000},
    "on 2,000,000 words": {"num_words": 2_000_000},
    "with silver": {"has_silver": True},
    "with batch_scale=4": {"settings": {"batch_scale": 4}},
}


def defaults():
    """All of `weiss`, how each preset differs from that, and how the data changes it."""

    def lines(title, settings, base):
        return [f"{title}: {k}={v}" for k, v in settings.items() if k not in base or base[k] != v]

    weiss = configure("weiss").settings()
    yield from lines("weiss", weiss, {})
    for preset in PRESETS:
        yield from lines(preset, usual := configure(preset).settings(), weiss)
        for name, data in DATA.items():
            yield from lines(f"{preset} {name}", configure(preset, **data).settings(), usual)


def test_the_presets_have_their_recorded_defaults():
    assert list(defaults()) == RECORD.read_text().splitlines()


def test_an_accelerators_batches_grow_with_the_treebank():
    sizes = 300, 99_000, 100_000, 204_000, 3_000_000
    assert [accelerator_batch_scale("fast", size) for size in sizes] == [1, 1, 2, 4, 4]
    assert accelerator_batch_scale("transformer", 204_000) == 1


def test_the_batch_scale_leaves_alone_what_the_user_has_chosen():
    chosen = {
        "pretraining.batch_size": 100,
        "tagger.learning_rate": 0.1,
        "structured.max_epochs": 2,
    }
    usual, scaled = (configure("weiss", chosen | {"batch_scale": scale}) for scale in (1, 4))
    assert (scaled.pretraining, scaled.tagger) == (usual.pretraining, usual.tagger)
    assert (scaled.structured.batch_size, scaled.structured.max_epochs) == (32, 2)
    assert configure("weiss", scaled.settings()) == scaled


if __name__ == "__main__":
    print(*defaults(), sep="\n")
