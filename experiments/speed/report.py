"""The tables and the plot of `experiments.speed`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

Figures = dict[str, Any]
Columns = dict[str, Callable[[Figures], str]]


def shown(key: str, layout: str) -> Callable[[Figures], str]:
    return lambda figures: format(figures[key], layout) if key in figures else ""


def speed(key: str) -> Callable[[Figures], str]:
    return lambda figures: f"{float(f'{figures[key]:.3g}'):,.0f}" if key in figures else ""


def share_of_limit(figures: Figures) -> str:
    return f"{figures['MFLOP a word'] * figures['words/s'] / figures['limit, GFLOP/s'] / 1e3:.0%}"


ACCURACY: Columns = {metric: shown(metric, ".2f") for metric in ("UPOS", "UAS", "LAS")}
THROUGHPUT: Columns = {
    "words/s, one core": speed("words/s"),
    "all cores": speed("words/s, all cores"),
    "with `--workers`": speed("words/s, workers"),
    "raw text, one core": speed("words/s, raw text"),
}
RESPONSE: Columns = {
    "one sentence, ms": shown("latency, ms", ".2f"),
    "start, s": shown("start, s", ".2f"),
    "very first start, s": shown("first start, s", ".2f"),
    "peak MB": shown("peak MB", ",.0f"),
}
STAGES: Columns = {
    **{
        name: shown(f"{name}, us", ".1f")
        for name in ("reading", "tags", "lemmas", "search", "writing")
    },
    "MFLOP a word": shown("MFLOP a word", ".2f"),
    "share of the limit": share_of_limit,
}
# Where a label would lie on another.
LABEL_OFFSETS = {
    "zhang_nivre": (-62, 5),
    "mst": (7, -10),
    "chen_manning": (-20, -14),
    "en_fast on JAX": (-78, 4),
    "en on JAX": (-26, -14),
}
# Their LAS is not what the preset reaches, so the plot leaves them out.
ONE_EPOCH = ("weiss_large", "transformer")


def tables(systems: dict[str, Figures]) -> str:
    """In Markdown, the fastest system first. Our own models' accuracy is in other pages."""
    ranked = dict(sorted(systems.items(), key=lambda system: -system[1]["words/s"]))
    ours = {name: figures for name, figures in ranked.items() if _is_ours(figures)}
    peers = {name: figures for name, figures in ranked.items() if name not in ours}
    contents = (ranked, THROUGHPUT), (peers, ACCURACY), (ranked, RESPONSE), (ours, STAGES)
    return "\n\n".join(_table(*content) for content in contents if content[0])


def _table(systems: dict[str, Figures], columns: Columns) -> str:
    rows = [["system", *columns]]
    rows += [[name, *(cell(each) for cell in columns.values())] for name, each in systems.items()]
    header, *lines = (f"| {' | '.join(row)} |" for row in rows)
    return "\n".join([header, "|---|" + "--:|" * len(columns), *lines])


def _is_ours(figures: Figures) -> bool:
    return "MFLOP a word" in figures


def draw(systems: dict[str, Figures], path: Path) -> None:
    from matplotlib.figure import Figure

    systems = {name: figures for name, figures in systems.items() if name not in ONE_EPOCH}
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    for label, is_ours, style in (("arcbeam", True, "o"), ("other parsers", False, "s")):
        group = [each for each in systems.values() if _is_ours(each) == is_ours]
        axes.plot([f["words/s"] for f in group], [f["LAS"] for f in group], style, label=label)
    for name, figures in systems.items():
        point, offset = (figures["words/s"], figures["LAS"]), LABEL_OFFSETS.get(name, (7, 4))
        axes.annotate(name, point, offset, textcoords="offset points", fontsize=9)
    axes.set(xscale="log", xlabel="words a second on one core", ylabel="LAS on en_ewt test")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.margins(0.12)
    axes.grid(alpha=0.25, which="both")
    axes.legend(loc="upper left")
    figure.savefig(path, dpi=110)
