"""The request and the reply of /parse. Their classes also make its OpenAPI description."""

import json
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from parser.corpus.sentence import EMPTY, Sentence
from parser.integrations.server import limits
from parser.integrations.server.catalog import Catalog
from parser.integrations.server.work import Job, Parses, Steps, Trees


class ParseRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    texts: Annotated[list[str], Field(max_length=limits.MAX_TEXTS, fail_fast=True)]
    model: Annotated[str | None, Field(description="A name from /models.")] = None
    confidence: Annotated[bool, Field(description="Give each arc's probability.")] = False
    kbest: Annotated[
        int, Field(ge=1, le=limits.MAX_KBEST, description="The most trees for each sentence.")
    ] = 1
    sentence_per_line: Annotated[bool, Field(description="Each line is one sentence.")] = False


class Word(BaseModel):
    id: int
    form: str
    lemma: str | None
    upos: str | None
    xpos: str | None
    feats: str | None
    head: Annotated[int, Field(description="The id of a word, or 0 for the root.")]
    deprel: str
    start: Annotated[int, Field(description="In Unicode characters from the text's start.")]
    end: int
    confidence: Annotated[float | None, Field(description="Of head and label together.")] = None
    head_confidence: float | None = None


class MultiwordToken(BaseModel):
    first: int
    last: int
    form: str


class Tree(BaseModel):
    score: float
    heads: list[int]
    deprels: list[str]


class ParsedSentence(BaseModel):
    text: str
    words: list[Word]
    multiword_tokens: list[MultiwordToken]
    trees: Annotated[list[Tree] | None, Field(description="With kbest; the best first.")] = None


class ParsedText(BaseModel):
    sentences: list[ParsedSentence]


class ParseReply(BaseModel):
    model: str
    documents: Annotated[list[ParsedText], Field(description="One for each text.")]


def job_for(catalog: Catalog, request: ParseRequest) -> Job:
    served = catalog.find(request.model)
    steps = Steps(
        served.model,
        sentence_per_line=request.sentence_per_line,
        kbest=limits.rounded_up(request.kbest) if request.kbest > 1 else None,
        confidence=request.confidence,
    )

    def render(parses: Parses) -> bytes:
        """One sentence at a time, since dictionaries of all the words would be far larger."""
        texts = (",".join(_dumps(described(own[: request.kbest])) for own in p) for p in parses)
        documents = ",".join(f'{{"sentences":[{text}]}}' for text in texts)
        return f'{{"model":{_dumps(served.name)},"documents":[{documents}]}}'.encode()

    return Job(steps, request.texts, render)


def described(trees: Trees) -> dict[str, Any]:
    """Returns a `ParsedSentence`. Making the objects themselves would be slower than the parse."""
    best = trees[0]
    tokens = [{"first": t.first, "last": t.last, "form": t.form} for t in best.multiword_tokens]
    fields = {"text": best.text, "words": _words(best), "multiword_tokens": tokens}
    if best.rank is None:
        return fields
    ranked = [{"score": tree.score, "heads": tree.heads, "deprels": tree.deprels} for tree in trees]
    return fields | {"trees": ranked}


def _words(sentence: Sentence) -> list[dict[str, Any]]:
    def or_null(values: list[str]) -> list[str | None]:
        return [None if value == EMPTY else value for value in values]

    lemmas = [None if a == EMPTY != b else a for a, b in zip(sentence.lemmas, sentence.forms)]
    tags = map(or_null, (sentence.upos, sentence.xpos, sentence.feats))
    columns: list[Any] = [range(1, len(sentence) + 1), sentence.forms, lemmas, *tags]
    columns += sentence.heads, sentence.deprels, sentence.starts, sentence.ends
    if sentence[0].confidence is not None:
        columns += zip(*((word.confidence, word.head_confidence) for word in sentence))
    names = list(Word.model_fields)
    return [dict(zip(names, row)) for row in zip(*columns)]


_dumps = json.JSONEncoder(separators=(",", ":")).encode
