"""Parses spaCy's documents in batches, and saves its model with the pipeline."""

import dataclasses
import functools
import math
import weakref
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Self

import srsly
from spacy.tokens import Doc, Token
from spacy.util import minibatch
from spacy.vocab import Vocab

from parser.base.errors import ArcbeamError
from parser.features.batching import WINDOW_WORDS, windows
from parser.integrations.spacy_pipe import annotation, tokens
from parser.loading import model_of
from parser.pipeline import model_folder, model_names
from parser.pipeline.model import Model

BATCH_SIZE = 1000

_components = weakref.WeakSet["Component"]()


@dataclasses.dataclass(eq=False)
class Component:
    """The model opens at first use: `spacy.load` makes the component before it reads its files."""

    vocab: Vocab
    source: str | None
    engine: str
    tokenize: bool | None
    confidence: bool
    beam_size: int | None

    def __post_init__(self) -> None:
        # spaCy's own rules do not know UD's labels. A `Doc` takes its rules from the vocabulary.
        self.vocab.get_noun_chunks = annotation.noun_chunks
        _components.add(self)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_model"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        _components.add(self)

    @functools.cached_property
    def _files(self) -> model_folder.Files:
        return model_folder.read_files(self._folder)

    @functools.cached_property
    def _folder(self) -> Path:
        return model_names.find(self.source or model_names.DEFAULT_MODEL)

    @functools.cached_property
    def _model(self) -> Model:
        """spaCy probes every component for a `model`, which would open this one too early."""
        return model_of(model_folder.decode(self._files, self._folder), self.engine)

    def __call__(self, doc: Doc) -> Doc:
        return self._parsed([doc])[0]

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = BATCH_SIZE) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            for window in windows(
                batch, math.ceil(WINDOW_WORDS * self._model.engine.window_scale())
            ):
                yield from self._parsed(window)

    def _parsed(self, docs: list[Doc]) -> list[Doc]:
        divided = tokens.divide(self._model, docs, self.tokenize)
        options: Any = {"confidence": self.confidence, "beam_size": self.beam_size}
        run = self._model.start_run(**options)
        run.annotate([sentence for own in divided for sentence in own.sentences])
        return annotation.annotate(divided)

    def add_confidences(self, doc: Doc) -> None:
        """Parses the words again, and notes the confidence of each arc that `doc` still has."""
        divided = tokens.as_parsed(doc)
        self._model.start_run(confidence=True, beam_size=self.beam_size).annotate(divided.sentences)
        annotation.note_confidences(divided)

    def to_disk(self, path: str | Path, **_: Any) -> None:
        model_folder.write(self._files, Path(path))

    def from_disk(self, path: str | Path, **_: Any) -> Self:
        return self._holding(model_folder.read_files(Path(path)), Path(path))

    def to_bytes(self, **_: Any) -> bytes:
        return srsly.msgpack_dumps(list(self._files))

    def from_bytes(self, data: bytes, **_: Any) -> Self:
        return self._holding(model_folder.Files(*srsly.msgpack_loads(data)), Path())

    def _holding(self, files: model_folder.Files, folder: Path) -> Self:
        vars(self).pop("_model", None)
        self._files, self._folder = files, folder
        return self


def _confidence(name: str, token: Token) -> float | None:
    """Confidences take longer than the parse, so a document gets them when one is first read."""
    doc, key = token.doc, annotation.key_of(name, token.idx)
    if key not in doc.user_data and doc.has_annotation("DEP"):
        owner = next((own for own in _components if own.vocab is doc.vocab), None)
        if owner is None:
            advice = 'keep the pipeline, or add it with config={"confidence": True}'
            raise ArcbeamError(f"the pipeline that parsed this document is gone; {advice}")
        owner.add_confidences(doc)
    return doc.user_data.get(key)


for _name in annotation.CONFIDENCES:
    Token.set_extension(_name, getter=functools.partial(_confidence, _name), force=True)
Token.set_extension(tokens.WORDS, default=None, force=True)
