"""What the speed benchmark computes. The benchmark itself is timed, and so is no test."""

import json

import pytest

from experiments import common
from experiments.speed import limit, report
from parser.loading import load
from tests.support.helpers import REPOSITORY


@pytest.mark.parametrize("name", ["speed", "speed-presets"])
def test_the_manual_shows_the_recorded_figures(name):
    result = json.loads((common.RESULTS / f"{name}.json").read_bytes())
    systems = {name: figures for name, figures in result.items() if isinstance(figures, dict)}
    page = (REPOSITORY / "docs" / "speed.md").read_text(encoding="utf-8")
    assert all(table in page for table in report.tables(systems).split("\n\n"))


def test_a_wider_beam_adds_two_steps_of_the_upper_layers_for_each_word(tiny):
    model = load(tiny)
    parser = model.engine.components.parser
    parser.beam_decoder, actions = "structured", len(parser.inventory)
    step = 64 * 64 + 64 * actions + (64 + 64 + actions) * actions
    assert limit.flops_per_word(model, 3) - limit.flops_per_word(model, 2) == 4 * step
