"""A preset's defaults decide what every user's model is, so none may change unnoticed.

After a change that is meant:
python -m tests.config.test_presets > tests/data/preset_defaults.txt
"""

from parser.config.presets import PRESETS, configure
from tests.support.helpers import REPOSITORY

RECORD = REPOSITORY / "tests" / "data" / "preset_defaults.txt"
DATA = {
    "on 20,000 words": {"num_words": 20_000},
    "on 2,000,000 words": {"num_words": 2_000_000},
    "with silver": {"has_silver": True},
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


if __name__ == "__main__":
    print(*defaults(), sep="\n")
