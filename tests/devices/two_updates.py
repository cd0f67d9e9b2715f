"""python -m tests.devices.two_updates FILE saves `measure()`, on however many devices there are."""

import sys

import jax
import numpy as np

from parser.devices import mesh
from tests.support.stages import first_steps


def measure():
    def update(stage, state, batches):
        if stage.name in ("tokenizer", "tagger"):
            return {}
        batch, start = max((make() for make in batches), key=fullness), flat(state)
        state, first = stage.learner.step(state, batch)
        state, second = stage.learner.step(state, batch)
        return {"losses": np.array([first, second]), "change": flat(state) - start}

    def fullness(batch):
        return sum(np.count_nonzero(leaf) for leaf in jax.tree.leaves(batch))

    def flat(state):
        return np.concatenate([np.ravel(leaf) for leaf in jax.tree.leaves(state[0])])

    return {
        f"{run} {stage} {name}": array
        for run in ("accurate", "zhang_nivre", "chu_liu_edmonds")
        for stage, arrays in first_steps(run, update).items()
        for name, array in arrays.items()
    }


if __name__ == "__main__":
    np.savez(sys.argv[1], devices=mesh.size(), **measure())
