"""One measurement for `experiments.speed`, printed as JSON. The caller has chosen the cores."""

import gc
import json
import multiprocessing
import os
import re
import statistics
import sys
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from experiments.speed.systems import KINDS, Arcbeam, System


def seconds(function: Callable[..., Any], *arguments: Any) -> float:
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def warmed(system: System, folder: Path, suffix: str = "conllu") -> Any:
    """A newly loaded system, whose caches have seen nothing of the text."""
    loaded = KINDS[system.kind](system)
    target = folder / "test.out" if suffix == "conllu" else Path(os.devnull)
    loaded.parse_file(folder / f"test.{suffix}", target)
    gc.collect()
    gc.freeze()
    return loaded


def time_stages(loaded: Arcbeam) -> Counter[str]:
    """Seconds that go on adding up. On one core, no two stages overlap."""
    from parser.pipeline import parsing_step, tagging_step

    totals, parts = Counter[str](), loaded.model.engine.components

    def clock(stage: str, owner: Any, name: str) -> None:
        function = getattr(owner, name)

        def timed(*arguments: Any) -> Any:
            start = time.perf_counter()
            result = function(*arguments)
            totals[stage] += time.perf_counter() - start
            return result

        setattr(owner, name, timed)

    clock("tags", tagging_step, "analyse")
    clock("lemmas", parts.lemmatizer, "lemmatize")
    clock("search", parsing_step, "best_trees")
    clock("writing", loaded, "format")
    return totals


def on_one_core(system: System, folder: Path, num_words: int) -> dict[str, float]:
    loaded, output = warmed(system, folder), folder / "text.out"
    stages = time_stages(loaded) if isinstance(loaded, Arcbeam) else {}
    total = seconds(loaded.parse_file, folder / "text.conllu", output)
    # `getrusage` would count the parent's memory too.
    peak = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]
    figures = {"words/s": num_words / total, "peak MB": int(peak) * 1024 / 1e6}
    if stages:
        stages = {"reading": total - sum(stages.values()), **stages}
        figures |= {f"{stage}, us": 1e6 * time / num_words for stage, time in stages.items()}
    singles = json.loads((folder / "singles.json").read_text())
    latencies = [seconds(loaded.parse_words, words) for words in singles]
    figures["latency, ms"] = 1e3 * statistics.median(latencies)
    if isinstance(loaded, Arcbeam) and (folder / "text.txt").exists():
        raw = seconds(warmed(system, folder, "txt").parse_file, folder / "text.txt", output)
        figures["words/s, raw text"] = num_words / raw
    if isinstance(loaded, Arcbeam):  # last, since it imports JAX
        from experiments.speed import limit

        figures["MFLOP a word"] = limit.flops_per_word(loaded.model, system.beam_size) / 1e6
        kernel = getattr(loaded.model.engine, "kernel", None)
        rate = limit.byte_operations_per_second(kernel) if kernel else limit.flops_per_second()
        figures["limit, GFLOP/s"] = rate / 1e9
    return figures


def on_all_cores(system: System, folder: Path, num_words: int) -> dict[str, float]:
    loaded = warmed(system, folder)

    def in_processes() -> None:
        """The peers have no threads, so each core gets a copy and a part of the text."""
        processes = [
            multiprocessing.get_context("fork").Process(
                target=loaded.parse_file, args=(part, part.with_suffix(".out"))
            )
            for part in folder.glob("part*.conllu")
        ]
        for process in processes:
            process.start()
        for process in processes:
            process.join()
            if process.exitcode:
                raise SystemExit(f"{system.name} failed")

    if isinstance(loaded, Arcbeam):
        total = seconds(loaded.parse_file, folder / "text.conllu", folder / "text.out")
    else:
        total = seconds(in_processes)
    return {"words/s, all cores": num_words / total}


def in_workers(system: System, folder: Path, num_words: int) -> dict[str, float]:
    cores = len(os.sched_getaffinity(0))
    with Arcbeam(system).in_workers(cores) as parse_files:
        parse_files([folder / "test.conllu"] * 3 * cores, Path(os.devnull))
        total = seconds(parse_files, [folder / "text.conllu"], folder / "text.out")
    return {"words/s, workers": num_words / total}


def start(system: System, folder: Path, _: int) -> dict[str, float]:
    KINDS[system.kind](system).parse_words((folder / "one.txt").read_text("utf-8").split())
    return {}


TASKS = {"one core": on_one_core, "all cores": on_all_cores, "workers": in_workers, "start": start}

if __name__ == "__main__":
    task, system, folder, num_words = sys.argv[1:]
    print(json.dumps(TASKS[task](System(*json.loads(system)), Path(folder), int(num_words))))
