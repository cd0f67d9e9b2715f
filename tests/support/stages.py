"""Looks at the real stages of a run without training them."""

import contextlib
import tempfile
from unittest import mock

import jax
import numpy as np

import parser
from parser.devices import mesh
from parser.training.loop import trainer
from tests.support.helpers import RUNS, SAMPLE


class _Done(Exception):
    pass


def first_steps(run, visit, settings=None, **options):
    """What `visit(stage, state, batches)` says of each stage's first epoch, from random weights."""
    results, rng = {}, np.random.default_rng(0)

    def look(_trainer, stage, inherited):
        shapes = jax.eval_shape(stage.initial_weights, jax.random.key(0))
        weights = jax.tree.map(lambda a: rng.normal(0, 0.1, a.shape).astype(a.dtype), shapes)
        batches = list(stage.batches(np.random.default_rng(0), 1))
        state = mesh.jit(stage.learner.init)(weights)
        results[stage.name] = visit(stage, state, batches)
        if stage.name in ("perceptron", "global"):
            raise _Done
        return mesh.replicate(weights)

    preset, usual = RUNS[run]
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.object(trainer.Trainer, "run", look),
        contextlib.suppress(_Done),
    ):
        settings = usual | {"folds": 0} | (settings or {})
        parser.train(SAMPLE, folder, dev=SAMPLE, preset=preset, settings=settings, **options)
    return results
