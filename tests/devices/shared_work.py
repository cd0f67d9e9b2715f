"""python -m tests.devices.shared_work MODEL parses a long text as if on accelerators.

It prints, for each program, the most different batches that the devices got in one call.
"""

import json
import sys
from collections import Counter

import jax
import numpy as np

import parser
from experiments.raw_text import running_text
from tests.support.helpers import SAMPLE

REPEATS = 500  # of the sample: three times the words of a CPU's window


def most_distinct_batches(model):
    engine, counts = model.engine, Counter()
    runners = {"tokenizer": engine.tokenizer._run, "tagger": engine.tagger._run}
    for name, runner in (runners | {"search": engine.parser._run_packed}).items():

        def counted(weights, stacked, static, name=name, run=runner._on_all):
            shards = zip(*(leaf.addressable_shards for leaf in jax.tree.leaves(stacked)))
            distinct = {b"".join(np.asarray(part.data).tobytes() for part in own) for own in shards}
            counts[name] = max(counts[name], len(distinct))
            return run(weights, stacked, static)

        runner._on_all = counted
    # Random words keep two batches from being equal by chance.
    words, rng = running_text(parser.read(SAMPLE)).split(" "), np.random.default_rng(0)
    text = " ".join(w if rng.random() < 0.9 else rng.choice(words) for w in words * REPEATS)
    counts["words"] = sum(map(len, model.parse(text)))
    return counts


if __name__ == "__main__":
    jax.default_backend = lambda: "gpu"
    print(json.dumps(most_distinct_batches(parser.load(sys.argv[1], "jax"))), file=sys.stderr)
