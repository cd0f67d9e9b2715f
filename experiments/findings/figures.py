"""The paper's figures with our measurements. Each function draws on an empty figure."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from experiments.findings import tables
from experiments.findings.measured import GREEDY, Measured
from experiments.reproduce.grid import GOLD, TAG_SIZE, TRI, UP, WORD_SIZE


def restarts(measured: Measured, figure: Figure) -> None:
    """Figure 2."""
    axes = _plain(figure.subplots())
    for (has_vectors, depth), runs in measured.grid.depth.items():
        label = f"{depth} layer{'s' * (depth > 1)}, {'with' if has_vectors else 'no'} vectors"
        points = (measured.each(runs, "UAS", split) for split in ("dev", "test"))
        axes.plot(*points, "o" if depth > 1 else "^", color=f"C{has_vectors:d}", label=label)
    axes.set(xlabel="dev UAS", ylabel="test UAS")
    axes.legend(frameon=False)


def embeddings(measured: Measured, figure: Figure) -> None:
    """Figure 3."""
    scale, runs = measured.grid.scale, measured.grid.embeddings
    panels = {
        "size of a word": {size: runs[size, TAG_SIZE] for size in scale.word_sizes},
        "size of a tag and of a label": {size: runs[WORD_SIZE, size] for size in scale.tag_sizes},
    }
    for axes, (name, curve) in zip(figure.subplots(1, 2, sharey=True), panels.items()):
        _plain(axes).plot(list(curve), measured.each(list(curve.values()), "UAS"), "o-")
        axes.set_xscale("log", base=2)
        axes.set_xticks(list(curve), map(str, curve))
        axes.set_xlabel(name)
    figure.axes[0].set_ylabel("test UAS")


def silver(measured: Measured, figure: Figure) -> None:
    """Figure 4."""
    axes, scores = _plain(figure.subplots()), tables.silver_scores(measured, "LAS")
    base, *others = np.array(list(scores.values())).T
    for shift, label, values in zip((-0.18, 0.18), (UP, TRI), others):
        axes.bar(np.arange(len(base)) + shift, values - base, 0.36, label=label)
    noise = measured.noise("LAS")
    axes.axhspan(-noise, noise, color="0.5", alpha=0.2, linewidth=0, label="noise")
    axes.set_xticks(range(len(base)), scores)
    axes.set_ylabel("gain in test LAS")
    axes.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))


def labels(measured: Measured, figure: Figure) -> None:
    axes = _plain(figure.subplots())
    for shift, data in ((-0.2, GOLD), (0.2, TRI)):
        gains = tables.label_gains(measured, data, GREEDY)
        axes.bar(np.arange(len(gains)) + shift, list(gains.values()), 0.4, label=data)
    axes.set_xticks(range(len(gains)), gains, rotation=90)
    axes.set_ylabel("F1 of the perceptron minus greedy")
    axes.legend(frameon=False)


def weights(measured: Measured, figure: Figure) -> None:
    """The diagonal would drown all the rest, so it is left blank."""
    figure.set_size_inches(10, 5.2)
    for axes, phi in zip(figure.subplots(1, 2, sharey=True), (tables.ALL_LAYERS, "P(y)")):
        result = measured.result(measured.grid.inspections[GOLD, phi])
        values, names = np.array(result["weights"]), result["actions"]
        np.fill_diagonal(values, np.nan)
        reach = np.nanmax(np.abs(values))
        figure.colorbar(axes.imshow(values, cmap="RdBu", vmin=-reach, vmax=reach), shrink=0.7)
        axes.set_xticks(range(len(names)), names, rotation=90, fontsize=8)
        axes.set_yticks(range(len(names)), names, fontsize=8)
        axes.set(title=f"phi = [{phi}]", xlabel="the action scored")
    figure.axes[0].set_ylabel("the softmax's action")


def _plain(axes: Axes) -> Axes:
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", alpha=0.3)
    return axes


FIGURES = (restarts, embeddings, silver, labels, weights)
