"""The paired bootstrap test (Efron and Tibshirani 1993) over gold sentences."""

import numpy as np

from parser.evaluation.comparison import Comparison, Judgement

NUM_SAMPLES = 10_000
SEED = 0


def counts_by_sentence(comparison: Comparison, judgement: Judgement) -> np.ndarray:
    """Returns [sentences, 2]: the numerator and the denominator of F1 in percent."""
    size = len(comparison.gold.sentences)
    of_gold = np.array([word.sentence for word in comparison.gold.words])
    correct, gold = (np.bincount(of_gold, mask, size) for mask in judgement[:2])
    system = np.bincount(comparison.gold_sentence_of_system_words(), judgement.system, size)
    return np.stack([200 * correct, gold + system], axis=1)


def paired_bootstrap(first: np.ndarray, second: np.ndarray) -> dict[str, float]:
    """Returns the second system's F1 less the first's, its 95% interval, and a two-sided p-value.

    Both systems are scored on the same resampled sentences. The p-value is how often a resampled
    difference strays from the observed one by as much as that lies from zero.
    """
    counts = np.concatenate([first, second], axis=1)

    def difference(times_drawn: np.ndarray) -> float:
        sums = times_drawn @ counts
        return float(sums[2] / max(sums[3], 1) - sums[0] / max(sums[1], 1))

    rng, size = np.random.default_rng(SEED), len(counts)
    observed = difference(np.ones(size))
    draws = (np.bincount(rng.integers(size, size=size), minlength=size) for _ in range(NUM_SAMPLES))
    samples = np.array([difference(draw) for draw in draws])
    as_extreme = int((np.abs(samples - observed) >= abs(observed) - 1e-12).sum())
    low, high = np.percentile(samples, [2.5, 97.5]).tolist()
    return {
        "difference": observed,
        "low": low,
        "high": high,
        "p": (as_extreme + 1) / (NUM_SAMPLES + 1),
    }
