"""Every run behind the paper's tables and figures, declared for a scale."""

import itertools
from collections.abc import Iterator
from typing import Any

from experiments.reproduce.inspection import Inspection
from experiments.reproduce.scales import Scale
from experiments.reproduce.steps import MAIN_TREEBANK, Parse, Run, Silver, Step, Text, Vectors

UNION = (MAIN_TREEBANK, "en_gum", "en_atis")
GOLD, TRI, UP = "treebank only", "tri-training", "up-training"
GREEDY_ONLY = "structured.max_epochs=0", "structured.beam_size=1"
PHI = {"h2": "h2", "P(y)": "p", "h1 h2": "hidden", "h1 h2 P(y)": "hidden,p"}
# What the paper trains with unless it says otherwise: mu, eta_0 and gamma; the beam.
OPTIMISER, BEAM = (0.9, 0.05, 0.2), 8
WORD_SIZE, TAG_SIZE = 64, 16
PERCEPTRON_EPOCHS = 6
TRI_PARSERS = ("accurate", "zhang_nivre")

TEXT = Text("text")
VECTORS = Vectors("vectors", TEXT)


class Grid:
    """Each table's runs are a dictionary by row and column. Tables share runs where they can."""

    def __init__(self, scale: Scale) -> None:
        self.scale = scale
        self.main, self.union = self._main(), self._union()
        self.small = self._small()
        self.depth, self.width = self._depth(), self._width()
        self.embeddings, self.optimiser = self._embeddings(), self._optimiser()
        self.compact = self.small[TRI].variant(
            "compact-tri", *_embedding_sizes(8, 2), tagger_from=self.small[TRI]
        )
        self.linear_beams, self.neural_beams = self._linear_beams(), self._neural_beams()
        self.phi = {(data, phi): self._phi(data, phi) for data in self.small for phi in PHI}
        self.silver = self._silver()
        inspected = [(data, "h1 h2 P(y)") for data in self.small] + [(GOLD, "P(y)")]
        self.inspections = {
            key: Inspection(f"{self.phi[key].name}-inspection", self.phi[key]) for key in inspected
        }
        self.languages = self._languages()

    def steps(self) -> list[Step]:
        tables = (
            *(self.main, self.tri, self.up, self.small, self.depth, self.width, self.embeddings),
            *(self.optimiser, self.compact, self.neural_beams, self.phi, self.inspections),
            *(self.linear_beams, self.silver, self.languages, self.union, self.union_tri),
        )
        return list(dict.fromkeys(step for table in tables for step in _steps_in(table)))

    def _run(self, name: str, preset: str, *settings: str, **options: Any) -> Run:
        return Run(name, preset, (*self.scale.everywhere, *settings), **options)

    def _main(self) -> dict[tuple[str, str], Run]:
        """Table 1, by data and system."""
        scale = self.scale

        def run(name: str, *settings: str, **options: Any) -> Run:
            return self._run(f"{MAIN_TREEBANK}-{name}", name.split("-")[0], *settings, **options)

        runs = {"mst": run("mst")}
        runs |= {p: run(p, tagger_from=runs["mst"]) for p in ("zhang_nivre", "chen_manning")}
        runs |= {"weiss": run("weiss", *scale.network, tagger_from=runs["mst"])}
        runs |= {preset: run(preset) for preset in ("fast", "accurate")}
        parses = tuple(Parse(f"{runs[p].name}-text", runs[p], TEXT) for p in TRI_PARSERS)
        self.tri = Silver(f"{MAIN_TREEBANK}-tri", parses)
        self.up = Silver(f"{MAIN_TREEBANK}-up", parses[:1], as_many_words_as=self.tri)
        self.with_vectors = run("weiss-vectors", *scale.network, vectors=VECTORS)
        self.neural_silver = {
            data: run(f"weiss-{name}", *scale.network_with_silver, vectors=VECTORS, silver=silver)
            for data, name, silver in ((TRI, "tri", self.tri), (UP, "up", self.up))
        }
        shorter = scale.linear_with_silver
        # The cheapest of the runs that share its tagger.
        self.linear_tri = run(
            "zhang_nivre-tri-beam1", *shorter, "structured.beam_size=1", silver=self.tri
        )
        linear = run("zhang_nivre-tri", *shorter, silver=self.tri, tagger_from=self.linear_tri)
        return {
            **{(GOLD, preset): each for preset, each in runs.items()},
            ("vectors", "weiss"): self.with_vectors,
            **{(TRI, "zhang_nivre"): linear, (TRI, "weiss"): self.neural_silver[TRI]},
        }

    def _union(self) -> dict[tuple[str, str], Run]:
        """Tables 2 and 7, by data and system."""

        def run(preset: str, suffix: str = "", **options: Any) -> Run:
            name, settings = f"union-{preset}{suffix}", self.scale.union.get(preset + suffix, ())
            return self._run(name, preset, *settings, treebanks=UNION, brief=True, **options)

        runs = {"mst": run("mst")}
        for preset in dict.fromkeys(("zhang_nivre", "weiss", *self.scale.union_presets[1:])):
            has_tagger = preset in ("zhang_nivre", "weiss", "chen_manning")
            runs[preset] = run(preset, tagger_from=runs["mst"] if has_tagger else None)
        parses = tuple(Parse(f"{runs[p].name}-text", runs[p], TEXT) for p in TRI_PARSERS)
        self.union_tri = Silver("union-tri", parses)
        neural = run("weiss", "-tri", silver=self.union_tri)
        linear = run("zhang_nivre", "-tri", silver=self.union_tri, tagger_from=neural)
        gold = {(GOLD, preset): each for preset, each in runs.items()}
        return gold | {(TRI, "zhang_nivre"): linear, (TRI, "weiss"): neural}

    def _small(self) -> dict[str, Run]:
        """The greedy network that section 5 varies."""
        settings = *self.scale.ablation, _layers(self.scale.hidden_size, 2), *GREEDY_ONLY
        sizes = _embedding_sizes(WORD_SIZE, TAG_SIZE)
        small = self._run("small", "weiss", *settings, *sizes, vectors=VECTORS, brief=True)
        return {GOLD: small, TRI: small.variant("small-tri", silver=self.tri)}

    def _shaped(self, size: int, depth: int, seed: int, has_vectors: bool = True) -> Run:
        small = self.small[GOLD]
        if (size, depth, seed, has_vectors) == (self.scale.hidden_size, 2, 1, True):
            return small
        name = f"small-{depth}x{size}{'' if has_vectors else '-random'}-seed{seed}"
        return small.variant(
            *(name, _layers(size, depth)),
            seed=seed,
            vectors=VECTORS if has_vectors else None,
            tagger_from=small if has_vectors else self.main[GOLD, "mst"],
        )

    def _depth(self) -> dict[tuple[bool, int], list[Run]]:
        """Table 3 and Figure 2: the restarts, by whether there are vectors and by depth."""
        seeds, size = range(1, self.scale.restarts + 1), self.scale.hidden_size
        return {
            (has_vectors, depth): [self._shaped(size, depth, seed, has_vectors) for seed in seeds]
            for has_vectors, depth in itertools.product((True, False), (2, 1))
        }

    def _width(self) -> dict[tuple[int, int], list[Run]]:
        """Table 4: the restarts, by depth and hidden size."""
        seeds = range(1, self.scale.hidden_size_restarts + 1)
        return {
            (depth, size): [self._shaped(size, depth, seed) for seed in seeds]
            for depth, size in itertools.product((1, 2), self.scale.hidden_sizes)
        }

    def _embeddings(self) -> dict[tuple[int, int], Run]:
        """Figure 3, by the size of words and of tags and labels. One varies at a time."""
        pairs = [(size, TAG_SIZE) for size in self.scale.word_sizes]
        pairs += [(WORD_SIZE, size) for size in self.scale.tag_sizes]
        small = self.small[GOLD]
        return {
            pair: small
            if pair == (WORD_SIZE, TAG_SIZE)
            else small.variant(
                "small-word{}-tag{}".format(*pair), *_embedding_sizes(*pair), tagger_from=small
            )
            for pair in pairs
        }

    def _optimiser(self) -> dict[tuple[float, ...], Run]:
        """Section 3.1's grid, by momentum, rate and decay."""
        names, small = ("momentum", "learning_rate", "decay_every"), self.small[GOLD]

        def run(point: tuple[float, ...]) -> Run:
            settings = (f"pretraining.{name}={value}" for name, value in zip(names, point))
            name = "small-mu{}-eta{}-gamma{}".format(*point)
            return small.variant(name, *settings, tagger_from=small)

        points = itertools.product(self.scale.momenta, self.scale.rates, self.scale.decays)
        return {point: small if point == OPTIMISER else run(point) for point in points}

    def _perceptron(self, data: str, suffix: str, beam: int, *settings: str) -> Run:
        small = self.small[data]
        stage = f"structured.max_epochs={PERCEPTRON_EPOCHS}", f"structured.beam_size={beam}"
        return small.variant(f"{small.name}-{suffix}", *stage, *settings, network_from=small)

    def _neural_beams(self) -> dict[tuple[str, int], Run]:
        """Table 5, by data and beam: each run scores both the softmax and its own perceptron."""
        return {
            (data, beam): self._perceptron(data, f"beam{beam}", beam)
            for data, beam in itertools.product(self.small, self.scale.beams)
        }

    def _linear_beams(self) -> dict[tuple[str, int], Run]:
        def run(data: str, beam: int) -> Run:
            widest = self.main[data, "zhang_nivre"]
            if (data, beam) == (TRI, 1):
                return self.linear_tri
            narrower = f"{widest.name}-beam{beam}", f"structured.beam_size={beam}"
            return widest if beam == 32 else widest.variant(*narrower, brief=True)

        return {key: run(*key) for key in itertools.product((GOLD, TRI), self.scale.beams)}

    def _phi(self, data: str, phi: str) -> Run:
        """Table 6."""
        if PHI[phi] == "hidden,p":
            return self.neural_beams[data, BEAM]
        return self._perceptron(data, f"phi-{PHI[phi]}", BEAM, f"structured.phi={PHI[phi]}")

    def _silver(self) -> dict[tuple[str, str], Run]:
        """Figure 4, by data and system."""
        linear = {data: self.linear_beams[data, self.scale.baseline_beam] for data in (GOLD, TRI)}
        name = f"{MAIN_TREEBANK}-zhang_nivre-up"
        linear[UP] = linear[TRI].variant(name, silver=self.up, tagger_from=None)
        systems = {"zhang_nivre": linear, "weiss": {GOLD: self.with_vectors, **self.neural_silver}}
        return {(data, name): run for name, runs in systems.items() for data, run in runs.items()}

    def _languages(self) -> dict[tuple[str, str], Run]:
        """The lecture's comparison, by treebank and system."""
        runs = {(MAIN_TREEBANK, p): self.main[GOLD, p] for p in ("mst", "zhang_nivre", "weiss")}
        for treebank in self.scale.languages:
            runs[treebank, "mst"] = first = self._run(
                f"{treebank}-mst", "mst", treebanks=(treebank,)
            )
            for preset in ("zhang_nivre", "weiss"):
                name = f"{treebank}-{preset}"
                runs[treebank, preset] = first.variant(name, preset=preset, tagger_from=first)
        return runs


def _layers(size: int, depth: int) -> str:
    return f"network.hidden_sizes={','.join([str(size)] * depth)}"


def _embedding_sizes(words: int, tags: int) -> tuple[str, ...]:
    return f"network.word_size={words}", f"network.tag_size={tags}", f"network.label_size={tags}"


def _steps_in(table: Any) -> Iterator[Step]:
    if isinstance(table, Step):
        yield table
    else:
        for entry in table.values() if isinstance(table, dict) else table:
            yield from _steps_in(entry)
