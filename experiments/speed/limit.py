"""How fast a model would be if only its matrix products took time."""

import subprocess
import tempfile
import time
from pathlib import Path

import jax
import numpy as np
from flax.traverse_util import flatten_dict

import parser
from parser.devices.backend import device_scale
from parser.devices.batch_runner import Programs
from parser.pipeline.decoding import choose_search

SIZE, REPEATS = 1024, 8
STEPS_PER_WORD = 2
# Not multiplied for each word: they serve training alone, or once a batch.
UNCOUNTED = {"head_selection", "part_kernel", "label_kernel"}


def flops_per_word(model: parser.Model, beam_size: int | None) -> int:
    """With a full beam, and a first-layer product for every word. Hashed features count nothing."""
    engine = model.engine
    search, weights = choose_search(engine, None, beam_size), engine.weights
    once = kernel_sizes(weights[engine.components.tagger.PART])
    if "network" not in weights:
        return 2 * once
    first_layer = weights["network"]["token_kernel"].size
    each_step = kernel_sizes(weights["network"]) - first_layer
    if search.decoder == "structured":
        each_step += sum(part.size for part in weights["structured"].values())
    return 2 * (once + first_layer + STEPS_PER_WORD * search.beam_size * each_step)


def kernel_sizes(weights: dict) -> int:
    return sum(
        array.size
        for path, array in flatten_dict(weights).items()
        if path[-1].endswith(("kernel", "projection")) and UNCOUNTED.isdisjoint(path)
    )


def byte_operations_per_second(kernel: str) -> float:
    """The rate of the kernel's 8-bit instruction alone. The plain one is set against the widest."""
    flags = ["-O2", "-march=native", *["-DHELD_TO_AVX2"] * (kernel == "avx2")]
    with tempfile.TemporaryDirectory() as scratch:
        source, program = Path(__file__).with_name("peak.cpp"), Path(scratch, "peak")
        subprocess.run(["c++", *flags, source, "-o", program], check=True)
        return float(subprocess.check_output([program]))


def flops_per_second() -> float:
    """The best of a large square product, compiled by default and as parsing compiles it."""
    size = SIZE * device_scale()
    matrix = jax.device_put(np.random.default_rng(0).random((size, size), np.float32))
    default = jax.jit(jax.numpy.matmul)
    times = []
    for call in (
        (lambda: default(matrix, matrix)),
        Programs(jax.numpy.matmul).bind(matrix, matrix, ()),
    ):
        for _ in range(REPEATS):
            start = time.perf_counter()
            call().block_until_ready()
            times.append(time.perf_counter() - start)
    return 2 * size**3 / min(times)
