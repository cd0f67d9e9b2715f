import itertools
import threading

import jax
import pytest

import parser
from parser.base import threads
from parser.pipeline import model
from tests.support.helpers import SAMPLE, conllu_of, write


def test_results_keep_their_order_when_a_later_one_is_done_first():
    second_is_done = threading.Event()

    def work(number):
        assert number or second_is_done.wait(60)
        second_is_done.set()
        return number

    assert list(threads.ordered_map(work, range(20), 2)) == list(range(20))


def test_an_endless_input_is_read_only_a_little_ahead():
    numbers = itertools.count()
    assert list(itertools.islice(threads.ordered_map(str, numbers, 3), 2)) == ["0", "1"]
    assert next(numbers) <= 5


@pytest.mark.parametrize(("reading", "working"), [(1, 2), (2, 1)])
def test_an_error_surfaces_after_the_results_before_it(reading, working):
    items = (n + 0 // (n - 3 * reading) for n in range(9))
    results = threads.ordered_map(lambda n: n + 0 // (n - 3 * working), items, 4)
    assert list(itertools.islice(results, 3)) == [0, 1, 2]
    with pytest.raises(ZeroDivisionError):
        next(results)


@pytest.mark.parametrize(("limit", "count"), [("1", 1), ("3", 3), ("99", 8), ("many", 8), ("0", 1)])
def test_the_usual_variable_limits_the_threads(monkeypatch, limit, count):
    monkeypatch.setattr(threads.os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setenv("OMP_NUM_THREADS", limit)
    assert threads.count() == count


def test_overlapping_windows_give_the_same_output_up_to_a_bad_line(en, monkeypatch, tmp_path):
    path = write(tmp_path / "in.conllu", 12 * SAMPLE.read_text(encoding="utf-8") + "1\tbroken\n")
    monkeypatch.setattr(model, "WINDOW_WORDS", 400)
    outputs = {1: [], 4: []}
    for count, output in outputs.items():
        monkeypatch.setattr(threads, "count", lambda count=count: count)
        with pytest.raises(parser.ArcbeamError, match="2 columns"):
            output.extend(en.parse_files(path))
    assert len(outputs[1]) > 400 and conllu_of(outputs[4]) == conllu_of(outputs[1])


def test_overlapping_windows_work_in_the_wanted_precision(en, monkeypatch):
    seen = set()

    def annotate(*_):
        seen.add((jax.default_matmul_precision.value, threading.current_thread().name))

    monkeypatch.setattr(model, "WINDOW_WORDS", 100)
    monkeypatch.setattr(threads, "count", lambda: 2)
    monkeypatch.setattr("parser.pipeline.run.annotate", annotate)
    en.parse(parser.read(SAMPLE), precision="float32", until="tag")
    assert seen and all(p == "highest" and name != "MainThread" for p, name in seen)
