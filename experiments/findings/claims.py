"""Each claim of the paper as a difference between two scores: theirs, ours, and the verdict."""

import math
import statistics
from collections.abc import Iterator
from typing import Literal, NamedTuple

from experiments.findings import tables
from experiments.findings.measured import DEFAULT, DOMAINS, GREEDY, PERCEPTRON, SOFTMAX, Measured
from experiments.reproduce.grid import BEAM, GOLD, OPTIMISER, TAG_SIZE, TRI, WORD_SIZE


class Claim(NamedTuple):
    """That a difference is above zero, that it is nothing, or that it is not below zero."""

    source: str
    text: str
    metric: str
    theirs: float | None  # None where the paper gives no number
    ours: float
    kind: Literal["gain", "level", "no loss"] = "gain"

    def verdict(self, noise: float) -> str:
        if math.isnan(self.ours + noise):
            return "not measured"
        if abs(self.ours) <= noise:
            return "within noise" if self.kind == "gain" else "held"
        return "held" if self.ours > 0 and self.kind != "level" else "**did not hold**"


def claims(measured: Measured) -> tables.Rows:
    parts = _main, _union, _network, _search, _silver, _lecture
    return [["where", "claim", "metric", "theirs", "ours", "verdict"]] + [
        [
            *claim[:3],
            "" if claim.theirs is None else f"{claim.theirs:+.2f}",
            f"{claim.ours:+.2f}",
            claim.verdict(measured.noise(claim.metric)),
        ]
        for part in parts
        for claim in part(measured)
    ]


def _main(measured: Measured) -> Iterator[Claim]:
    def las(preset: str, decoder: str = DEFAULT, data: str = GOLD) -> float:
        return measured.score(measured.grid.main[data, preset], "LAS", decoder)

    def claim(text: str, *rest: object) -> Claim:
        return Claim("Table 1", text, "LAS", *rest)

    greedy, best = (las("weiss", decoder, "vectors") for decoder in (GREEDY, PERCEPTRON))
    linear, greedy_tri = las("zhang_nivre"), las("weiss", GREEDY, TRI)
    yield claim("The perceptron beats the greedy network", 0.87, best - greedy)
    yield claim("It beats Zhang-Nivre at beam 32", 1.10, best - linear)
    yield claim("It beats graph-based parsing", 1.03, best - las("mst"))
    yield claim("The greedy network beats Chen-Manning", 1.58, greedy - las("chen_manning"))
    yield claim("Tri-training helps the perceptron", 0.36, las("weiss", PERCEPTRON, TRI) - best)
    yield claim("It helps the greedy network", 0.31, greedy_tri - greedy)
    yield claim(
        "It does nothing for Zhang-Nivre", -0.07, las("zhang_nivre", data=TRI) - linear, "level"
    )
    yield claim("With it, even the greedy network beats Zhang-Nivre", 0.54, greedy_tri - linear)


def _union(measured: Measured) -> Iterator[Claim]:
    runs = measured.grid.union
    theirs = {"mixed genres": (1.10, 0.37), "web": (1.20, 0.56), "questions": (-0.40, 0.99)}
    for domain, (lead, gain) in theirs.items():
        linear = measured.score(runs[GOLD, "zhang_nivre"], "LAS", split=DOMAINS[domain])
        gold, tri = (
            measured.score(runs[data, "weiss"], "LAS", PERCEPTRON, DOMAINS[domain])
            for data in (GOLD, TRI)
        )
        if lead > 0:
            text = f"On {domain}, the perceptron beats Zhang-Nivre"
            yield Claim("Table 2", text, "LAS", lead, gold - linear)
        yield Claim("Table 2", f"On {domain}, tri-training helps it", "LAS", gain, tri - gold)


def _network(measured: Measured) -> Iterator[Claim]:
    grid = measured.grid

    def claim(
        source: str, text: str, theirs: float | None, runs: tuple, kind: str = "gain"
    ) -> Claim:
        first, second = (measured.score(each, "UAS") for each in runs)
        return Claim(source, text, "UAS", theirs, first - second, kind)

    depth, sizes = grid.depth, grid.scale.hidden_sizes
    yield claim("Table 3", "Pretrained vectors help", 0.39, (depth[True, 2], depth[False, 2]))
    yield claim(
        "Table 3", "With them, a second layer helps", 0.28, (depth[True, 2], depth[True, 1])
    )
    pair = depth[False, 2], depth[False, 1]
    yield claim("Table 3", "Without them, it does not", -0.01, pair, "level")
    narrowest, wide, widest = (grid.width[2, sizes[place]] for place in (0, -2, -1))
    yield claim("Table 4", "The widest network beats the narrowest", 1.24, (widest, narrowest))
    yield claim("Table 4", "The last doubling still gains", 0.17, (widest, wide))
    small = grid.small[GOLD]
    pair = small, grid.embeddings[16, TAG_SIZE]
    yield claim("Figure 3", "A word needs no more than 16 dimensions", None, pair, "level")
    pair = grid.embeddings[WORD_SIZE, 32], small
    yield claim("Figure 3", "Nor does a tag or a label", None, pair, "level")
    text = "Tri-training makes up for embeddings of 8, 2 and 2"
    yield claim("Section 5.1", text, -0.25, (grid.compact, small), "no loss")
    chosen = grid.optimiser[OPTIMISER]
    rival = measured.best_on_dev([run for run in grid.optimiser.values() if run != chosen])
    text = "Momentum 0.9, rate 0.05 and decay 0.2 are as good as the grid's other best"
    yield claim("Section 4.2", text, None, (chosen, rival), "no loss")


def _search(measured: Measured) -> Iterator[Claim]:
    grid, widest = measured.grid, measured.grid.scale.beams[-1]

    def uas(decoder: str, beam: int = BEAM, data: str = GOLD) -> float:
        runs = grid.linear_beams if decoder == DEFAULT else grid.neural_beams
        return measured.score(runs[data, beam], "UAS", decoder)

    def claim(text: str, *rest: object) -> Claim:
        return Claim("Table 5", text, "UAS", *rest)

    yield claim("A beam of 8 helps the softmax", 0.51, uas(SOFTMAX) - uas(SOFTMAX, 1))
    yield claim("The perceptron beats that", 0.22, uas(PERCEPTRON) - uas(SOFTMAX))
    lead = uas(PERCEPTRON, data=TRI) - uas(SOFTMAX, data=TRI)
    yield claim("It does so after tri-training too", 0.46, lead)
    wider = uas(PERCEPTRON, widest) - uas(PERCEPTRON)
    yield claim(f"A beam of {widest} adds little to one of 8", 0.11, wider, "level")
    linear, neural = (uas(decoder, widest) - uas(decoder, 1) for decoder in (DEFAULT, PERCEPTRON))
    yield claim("Zhang-Nivre gains more from a beam than the network", 1.69, linear - neural)
    theirs = {(GOLD, "h2"): 0.31, (GOLD, "P(y)"): 0.21, (TRI, "h2"): 0.40, (TRI, "P(y)"): 0.53}
    for (data, phi), gain in theirs.items():
        ours = uas(PERCEPTRON, data=data) - measured.score(grid.phi[data, phi], "UAS", PERCEPTRON)
        yield Claim("Table 6", f"All layers beat {phi} alone, with {data}", "UAS", gain, ours)


def _silver(measured: Measured) -> Iterator[Claim]:
    lead = {name: tri - up for name, (_, up, tri) in tables.silver_scores(measured, "LAS").items()}
    for name in ("greedy", "perceptron"):
        yield Claim("Figure 4", f"Tri-training beats up-training: {name}", "LAS", None, lead[name])
    text = "For Zhang-Nivre, up-training beats tri-training"
    yield Claim("Figure 4", text, "LAS", None, -lead["zhang_nivre"])


def _lecture(measured: Measured) -> Iterator[Claim]:
    runs = measured.grid.languages
    lead = statistics.fmean(
        measured.score(runs[treebank, "zhang_nivre"], "UAS") - measured.score(run, "UAS")
        for (treebank, preset), run in runs.items()
        if preset == "mst"
    )
    text = "Across languages, transition-based parsing is level with graph-based"
    yield Claim("the lecture", text, "UAS", None, lead, "level")
