"""What a request asks a model to do, and how several such jobs are done together."""

from collections.abc import Callable, Iterator, Sequence
from http import HTTPStatus
from itertools import chain, islice
from typing import Any, NamedTuple

from parser.base.errors import ArcbeamError, InputError, UnreportedFaults
from parser.base.limits import sentence_too_long
from parser.corpus.sentence import COLUMNS, Sentence
from parser.features.batching import WINDOW_WORDS
from parser.formats.source import StringSource
from parser.integrations.server import limits
from parser.integrations.server.refusal import Refusal
from parser.pipeline.model import Model

Trees = list[Sentence]  # of one sentence, the best first
Parses = list[list[Trees]]  # for each text


class Steps(NamedTuple):
    """Jobs with equal steps can share a batch. All but the first two are options of a parse."""

    model: Model
    keeps_tags: bool = False  # the input's, even where it has none
    input_format: str = "text"
    sentence_per_line: bool = False
    until: str = "parse"
    beam_size: int | None = None
    kbest: int | None = None
    confidence: bool = False


class Job(NamedTuple):
    steps: Steps
    texts: Sequence[str]
    render: Callable[[Parses], bytes]

    @property
    def size(self) -> int:
        """Its cost, in characters of a plain parse."""
        steps = self.steps
        trees = (steps.kbest or 1) + steps.confidence + (steps.beam_size or 0) // 8
        return trees * (sum(map(len, self.texts)) + len(self.texts))


def answer(jobs: Sequence[Job]) -> list[bytes | Refusal]:
    """The jobs have the same steps. One that is refused does not affect the others."""
    try:
        return [job.render(parses) for job, parses in zip(jobs, _parse(jobs))]
    except (ArcbeamError, Refusal) as error:
        if len(jobs) > 1:
            return [answer([job])[0] for job in jobs]
        if isinstance(error, InputError):
            return [Refusal(f"line {error.line}: {error.cause}")]
        return [error if isinstance(error, Refusal) else Refusal(str(error))]


def _parse(jobs: Sequence[Job]) -> Iterator[Parses]:
    steps = jobs[0].steps
    texts = _read(steps, [text for job in jobs for text in job.texts])
    sentences = list(chain.from_iterable(texts))
    given = [(s.lemmas, s.upos, s.xpos, s.feats) for s in sentences if steps.keeps_tags]
    options: Any = {name: getattr(steps, name) for name in ("until", "beam_size", "kbest")}
    run = steps.model.start_run(confidence=steps.confidence, keep_tags=steps.keeps_tags, **options)
    trees = list[Trees]()
    for tree in run.annotate(sentences):
        trees[-1].append(tree) if steps.kbest and tree.rank != 1 else trees.append([tree])
    for (best, *_), tags in zip(trees, given):
        best.lemmas, best.upos, best.xpos, best.feats = tags
    remaining = iter(trees)
    parses = (list(islice(remaining, len(own))) for own in texts)
    return (list(islice(parses, len(job.texts))) for job in jobs)


def _read(steps: Steps, texts: list[str]) -> list[list[Sentence]]:
    """Returns the sentences of each text. It stops as soon as they pass a limit."""
    options: Any = {name: getattr(steps, name) for name in ("input_format", "sentence_per_line")}
    run = steps.model.start_run(UnreportedFaults(), until="tokenize", **options)
    found: list[list[Sentence]] = [[] for _ in texts]
    numbered: Iterator[tuple[int, Sentence]]
    if steps.input_format == "text":
        numbered = run.segment(texts)
    else:
        numbered = (
            (number, sentence)
            for number, text in enumerate(texts)
            for sentence in run.parse(run.read.files([StringSource(text)]), WINDOW_WORDS)
        )
    num_words = 0
    for number, sentence in numbered:
        num_words += len(sentence) * (steps.kbest or 1)
        _check(sentence, num_words)
        found[number].append(sentence)
    return found


def _check(sentence: Sentence, num_words: int) -> None:
    if len(sentence) > limits.MAX_SENTENCE_WORDS:
        raise Refusal(sentence_too_long(limits.MAX_SENTENCE_WORDS).replace("the", "a", 1))
    if sentence.columns != COLUMNS:
        raise Refusal("this server does not read CoNLL-U Plus")
    if num_words > limits.MAX_WORDS:
        cause = f"the reply would hold more than the limit of {limits.MAX_WORDS:,} words"
        raise Refusal(f"{cause}; send less text at a time", HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
