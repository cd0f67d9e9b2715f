"""docs/findings.md. A table follows a comment with its name, and ends at a blank line."""

import re
from pathlib import Path

from matplotlib.figure import Figure

from experiments.findings import claims, figures, tables
from experiments.findings.measured import Measured, UnmeasuredError

PAGE = Path(__file__).parents[2] / "docs" / "findings.md"


def filled(measured: Measured) -> str:
    makers = {maker.__name__: maker for maker in (claims.claims, *tables.TABLES)}

    def table(match: re.Match[str]) -> str:
        try:
            rows = makers[match[1]](measured)
        except UnmeasuredError:
            rows = [["not measured"], [""]]
        return f"<!-- {match[1]} -->\n{tables.markdown(rows)}\n"

    return re.sub(r"<!-- (\w+) -->\n(?:\|.*\n)*", table, PAGE.read_text(encoding="utf-8"))


def draw(measured: Measured, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for drawing in figures.FIGURES:
        figure = Figure(figsize=(7, 3.6), layout="constrained")
        try:
            drawing(measured, figure)
        except UnmeasuredError:
            figure.clear()
            figure.text(0.5, 0.5, "not measured", horizontalalignment="center")
        figure.savefig(folder / f"{drawing.__name__}.png", dpi=100, metadata={"Software": None})
