import json
import math

import pytest

from experiments import common
from experiments.findings import figures, page, tables
from experiments.findings.claims import Claim
from experiments.findings.measured import Measured
from experiments.reproduce.grid import Grid
from experiments.reproduce.scales import SCALES


@pytest.fixture
def recorded():
    return Measured(Grid(SCALES["reduced"]), common.RESULTS)


def test_the_manual_shows_the_recorded_figures(recorded):
    text = page.PAGE.read_text(encoding="utf-8")
    assert page.filled(recorded) == text
    assert [table for table in tables.TABLES if f"<!-- {table.__name__} -->" not in text] == []


def test_every_figure_is_drawn_and_shown(recorded, tmp_path):
    page.draw(recorded, tmp_path)
    text = page.PAGE.read_text(encoding="utf-8")
    shown = [path for path in tmp_path.iterdir() if f"(findings/{path.name})" in text]
    assert len(shown) == len(figures.FIGURES)


def test_nothing_is_claimed_without_results(tmp_path):
    text = page.filled(Measured(Grid(SCALES["paper"]), tmp_path))
    assert "| not measured |" in text
    assert not any(f"| {word}" in text for word in ("held", "within noise", "**did", "nan", "+nan"))


def test_the_noise_is_pooled_over_the_restarts(tmp_path):
    measured = Measured(Grid(SCALES["tiny"]), tmp_path)
    for gap, runs in zip((1, 1, 1, 5), measured.grid.depth.values()):
        for run, score in zip(runs, (80, 80 + gap), strict=True):
            scores = {"test, gold words": {"UAS": score}}
            (tmp_path / f"{run.name}.json").write_text(json.dumps(scores))
    assert measured.noise("UAS") == pytest.approx(1.96 * math.sqrt(7))


@pytest.mark.parametrize(
    ("kind", "verdicts"),
    [
        ("gain", ["**did not hold**", "within noise", "held"]),
        ("level", ["**did not hold**", "held", "**did not hold**"]),
        ("no loss", ["**did not hold**", "held", "held"]),
    ],
)
def test_no_difference_below_the_noise_is_a_finding(kind, verdicts):
    claims = (Claim("", "", "LAS", None, ours, kind) for ours in (-0.6, 0.4, 0.6))
    assert [claim.verdict(noise=0.5) for claim in claims] == verdicts
