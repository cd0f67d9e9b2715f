"""The paper's tables with our figures. Each function gives rows, the first being the header."""

from collections.abc import Iterator, Mapping

import numpy as np

from experiments.findings.measured import DEFAULT, DOMAINS, GREEDY, PERCEPTRON, SOFTMAX, Measured
from experiments.reproduce.grid import GOLD, PHI, TRI, UP
from experiments.reproduce.steps import Run

Rows = list[list[object]]
METRICS = ("UAS", "LAS")
MIN_LABEL_ARCS = 200
ALL_LAYERS = "h1 h2 P(y)"
NAMED_LABELS = ("root", "ccomp", "cc", "conj", "nsubj")  # by section 5.4


def markdown(rows: Rows) -> str:
    """A column of numbers is aligned to the right. What is not measured is left blank."""

    def cell(value: object) -> str:
        text = f"{value:.2f}" if isinstance(value, float) else str(value)
        return "" if text.lstrip("+").startswith("nan") else text

    header, *body = ([cell(value) for value in row] for row in rows)
    is_number = (all(text[:1] in "+-0123456789" for text in column) for column in zip(*body))
    rule = "|" + "".join("--:|" if number else "---|" for number in is_number)
    first, *others = (f"| {' | '.join(row)} |" for row in (header, *body))
    return "\n".join([first, rule, *others])


def _systems(measured: Measured, runs: Mapping[tuple[str, str], Run]) -> Iterator[tuple]:
    """The cells that name a system, its run and its decoder. `weiss` has two."""
    for (data, preset), run in runs.items():
        beam = run.config().structured.beam_size
        if preset == "weiss":
            yield [data, "`weiss`, greedy", 1], run, GREEDY
            yield [data, "`weiss`, perceptron", beam], run, PERCEPTRON
        else:
            yield [data, f"`{preset}`", "" if preset == "mst" else beam], run, DEFAULT


def seeds(measured: Measured) -> Rows:
    return [
        ["", *METRICS],
        ["standard deviation between seeds", *map(measured.spread, METRICS)],
        ["noise: the least difference that counts", *map(measured.noise, METRICS)],
    ]


def table1(measured: Measured) -> Rows:
    """The systems that learn from the treebank alone are in docs/results.md."""
    return [["data", "system", "beam", *METRICS]] + [
        [*cells, *(measured.score(run, metric, decoder) for metric in METRICS)]
        for cells, run, decoder in _systems(measured, measured.grid.main)
        if cells[0] != "treebank only"
    ]


def table7(measured: Measured) -> Rows:
    columns = [(domain, metric) for domain in DOMAINS for metric in METRICS]
    return [["data", "system", "beam", *map(" ".join, columns)]] + [
        [*cells, *(measured.score(run, metric, decoder, DOMAINS[d]) for d, metric in columns)]
        for cells, run, decoder in _systems(measured, measured.grid.union)
    ]


def table3(measured: Measured) -> Rows:
    rows: Rows = [["vectors", "hidden layers", "dev UAS", "test UAS", "mean test UAS"]]
    for (has_vectors, depth), runs in measured.grid.depth.items():
        best = measured.best_on_dev(runs)
        cells = [
            f"{measured.score(best, 'UAS', split=split):.2f} ± "
            f"{np.std(measured.each(runs, 'UAS', split), ddof=1):.2f}"
            for split in ("dev", "test")
        ]
        rows.append(["yes" if has_vectors else "no", depth, *cells, measured.score(runs, "UAS")])
    return rows


def correlation(measured: Measured) -> Rows:
    rows: Rows = [["vectors", "runs", "correlation of dev and test UAS"]]
    for has_vectors in (True, False):
        runs = [run for depth in (1, 2) for run in measured.grid.depth[has_vectors, depth]]
        scores = [measured.each(runs, "UAS", split) for split in ("dev", "test")]
        rows.append(["yes" if has_vectors else "no", len(runs), np.corrcoef(scores)[0, 1]])
    return rows


def table4(measured: Measured) -> Rows:
    sizes, width = measured.grid.scale.hidden_sizes, measured.grid.width
    return [["hidden units", *sizes]] + [
        [name, *(measured.score(width[depth, size], "UAS") for size in sizes)]
        for depth, name in ((1, "one layer"), (2, "two layers"))
    ]


def compact(measured: Measured) -> Rows:
    grid = measured.grid
    runs = {(GOLD, "64, 16, 16"): grid.small[GOLD], (TRI, "64, 16, 16"): grid.small[TRI]}
    runs[TRI, "8, 2, 2"] = grid.compact
    header = ["data", "sizes of word, tag, label", *METRICS]
    return [header] + [[*k, *(measured.score(r, m) for m in METRICS)] for k, r in runs.items()]


def optimiser(measured: Measured) -> Rows:
    scale, runs = measured.grid.scale, measured.grid.optimiser
    return [["momentum", "decay every", *(f"rate {rate}" for rate in scale.rates)]] + [
        [str(mu), str(gamma)]
        + [measured.score(runs[mu, eta, gamma], "UAS", split="dev") for eta in scale.rates]
        for mu in scale.momenta
        for gamma in scale.decays
    ]


def table5(measured: Measured) -> Rows:
    grid, beams = measured.grid, measured.grid.scale.beams
    systems = {
        "`zhang_nivre`": (grid.linear_beams, DEFAULT),
        **{"softmax": (grid.neural_beams, SOFTMAX), "perceptron": (grid.neural_beams, PERCEPTRON)},
    }
    return [["data", "beam", *beams]] + [
        [data, name, *(measured.score(runs[data, beam], "UAS", decoder) for beam in beams)]
        for data in (GOLD, TRI)
        for name, (runs, decoder) in systems.items()
    ]


def table6(measured: Measured) -> Rows:
    runs = measured.grid.phi
    return [["phi", GOLD, TRI]] + [
        [phi, *(measured.score(runs[data, phi], "UAS", PERCEPTRON) for data in (GOLD, TRI))]
        for phi in PHI
    ]


def silver_scores(measured: Measured, metric: str) -> dict[str, list[float]]:
    """For each system of Figure 4: without silver, with up-training, with tri-training."""
    systems = {"zhang_nivre": ("zhang_nivre", DEFAULT), "greedy": ("weiss", GREEDY)}
    systems["perceptron"] = "weiss", PERCEPTRON
    runs = measured.grid.silver
    return {
        name: [measured.score(runs[data, preset], metric, decoder) for data in (GOLD, UP, TRI)]
        for name, (preset, decoder) in systems.items()
    }


def figure4(measured: Measured) -> Rows:
    scores = silver_scores(measured, "LAS")
    return [["LAS", "no silver", UP, TRI], *([name, *row] for name, row in scores.items())]


def agreement(measured: Measured) -> Rows:
    report = measured.result(measured.grid.tri)
    columns = {"agreement": "agreement, %", "mean_length": "mean length"}
    columns |= {"agreed_mean_length": "of the agreed", "agreed_words": "their words"}
    columns |= {"agreed_UAS": "their UAS", "agreed_LAS": "their LAS"}
    return [["sentences of", *columns.values()]] + [
        [name, *(_thousands(report[part].get(column, "")) for column in columns)]
        for name, part in (("the text", "text"), ("`en_ewt` dev", "gold"))
    ]


def label_gains(measured: Measured, data: str, over: str) -> dict[str, float]:
    result = measured.result(measured.grid.inspections[data, ALL_LAYERS])
    arcs = sorted(result["arcs"].items(), key=lambda pair: -pair[1])
    labels = (label for label, count in arcs if count >= MIN_LABEL_ARCS)
    return {label: result[PERCEPTRON][label] - result[over][label] for label in labels}


def named_labels(measured: Measured) -> Rows:
    arcs = measured.result(measured.grid.inspections[GOLD, ALL_LAYERS])["arcs"]
    gains = {data: label_gains(measured, data, GREEDY) for data in (GOLD, TRI)}
    return [["", *NAMED_LABELS], ["arcs", *(_thousands(arcs[name]) for name in NAMED_LABELS)]] + [
        [data, *(f"{gain[name]:+.2f}" for name in NAMED_LABELS)] for data, gain in gains.items()
    ]


def named_weight(measured: Measured) -> Rows:
    """The paper's example of a confusion: RIGHT(ccomp) where the softmax says RIGHT(conj)."""
    rows: Rows = [["phi", "weight", "rank from the lowest", "of", "mean weight on the diagonal"]]
    for phi in (ALL_LAYERS, "P(y)"):
        result = measured.result(measured.grid.inspections[GOLD, phi])
        values, place = np.array(result["weights"]), result["actions"].index
        weight = values[place("right conj"), place("right ccomp")]
        others = values[~np.eye(len(values), dtype=bool)]
        rank = 1 + (others < weight).sum()
        rows.append([phi, f"{weight:+.1f}", rank, len(others), f"{values.diagonal().mean():+.1f}"])
    return rows


def languages(measured: Measured) -> Rows:
    runs = measured.grid.languages
    treebanks, presets = (list(dict.fromkeys(part)) for part in zip(*runs))
    columns = [(preset, metric) for metric in METRICS for preset in presets]
    return [["treebank", *(f"`{preset}` {metric}" for preset, metric in columns)]] + [
        [f"`{name}`", *(measured.score(runs[name, preset], metric) for preset, metric in columns)]
        for name in treebanks
        if name != "en_ewt"  # in docs/results.md
    ]


def _thousands(value: object) -> object:
    return f"{value:,}" if isinstance(value, int) else value


TABLES = (
    *(seeds, table1, table7, table3, table4, compact, optimiser, table5, table6, figure4),
    *(correlation, agreement, named_labels, named_weight, languages),
)
