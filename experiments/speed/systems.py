"""arcbeam and its peers behind one interface. Each imports only what it needs itself."""

import contextlib
import pickle
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import parser


class System(NamedTuple):
    name: str
    kind: str  # a key of KINDS
    model: str
    beam_size: int | None = None
    engine: str = "jax"  # which runs every preset


class Arcbeam:
    """As `arcbeam parse` runs."""

    def __init__(self, system: System) -> None:
        from parser.cli.common import load_model

        self.name, self.beam_size = system.model, system.beam_size
        self.model = load_model(system.model, system.engine)

    def parse_file(self, source: Path, target: Path) -> None:
        with target.open("wb") as file:
            for sentence in self.model.parse_files(source, beam_size=self.beam_size):
                file.write(self.format(sentence))

    @contextlib.contextmanager
    def in_workers(self, count: int) -> Iterator[Callable[[list[Path], Path], None]]:
        """As `arcbeam parse --workers` runs. The workers last from one call to the next."""
        from parser.formats.source import Source
        from parser.formats.writers import WRITERS
        from parser.jobs.parse_task import ParseTask, cut
        from parser.jobs.processes import Workers
        from parser.jobs.task import PORTION_WORDS

        options = {"beam_size": self.beam_size}
        engine = self.model.engine.name
        task = ParseTask([], self.name, engine, options, "conllu", PORTION_WORDS, is_saved=False)
        with Workers(task, count) as workers:
            run, writer = self.model.start_run(**options), WRITERS["conllu"]

            def parse_files(sources: list[Path], target: Path) -> None:
                shards = enumerate(
                    cut(run, list(map(Source, sources)), writer, PORTION_WORDS, count)
                )
                with target.open("wb") as file:
                    file.writelines(pickle.loads(answer)[0] for _, answer in workers.map(shards))

            yield parse_files

    def format(self, sentence: parser.Sentence) -> bytes:
        return sentence.to_conllu().encode()

    def parse_words(self, words: list[str]) -> None:
        self.model.parse([words], beam_size=self.beam_size)


class UDPipe:
    def __init__(self, system: System) -> None:
        from ufal.udpipe import Model, Pipeline

        self.model = Model.load(system.model)
        if self.model is None:
            raise SystemExit(f"{system.model}: not a UDPipe model")
        options = f"beam_search={system.beam_size}" if system.beam_size else Pipeline.DEFAULT
        self.on_conllu, self.on_words = (
            Pipeline(self.model, layout, Pipeline.DEFAULT, options, "conllu")
            for layout in ("conllu", "horizontal")
        )

    def parse_file(self, source: Path, target: Path) -> None:
        target.write_bytes(self.on_conllu.process(source.read_text(encoding="utf-8")).encode())

    def parse_words(self, words: list[str]) -> None:
        self.on_words.process(" ".join(words))


class Spacy:
    """It has no reader or writer of its own, so it borrows ours."""

    def __init__(self, system: System) -> None:
        import spacy

        self.nlp = spacy.load(system.model)

    def parse_file(self, source: Path, target: Path) -> None:
        pairs = ((self._document(sentence.forms), sentence) for sentence in parser.read(source))
        with target.open("wb") as file:
            for doc, sentence in self.nlp.pipe(pairs, as_tuples=True):
                sentence.upos, sentence.xpos = [t.pos_ for t in doc], [t.tag_ for t in doc]
                sentence.feats = [str(t.morph) or "_" for t in doc]
                sentence.heads = [0 if t.head.i == t.i else t.head.i + 1 for t in doc]
                sentence.deprels = [t.dep_.lower() for t in doc]
                file.write(sentence.to_conllu().encode())

    def parse_words(self, words: list[str]) -> None:
        self.nlp(self._document(words))

    def _document(self, words: list[str]) -> object:
        from spacy.tokens import Doc

        return Doc(self.nlp.vocab, words, sent_starts=[True] + [False] * (len(words) - 1))


KINDS = {"arcbeam": Arcbeam, "udpipe": UDPipe, "spacy": Spacy}
