"""The entry point. spaCy imports it for every pipeline, so it imports none of arcbeam yet."""

from collections.abc import Callable

from spacy.language import Language
from spacy.tokens import Doc

ASSIGNS = "is_sent_start lemma pos tag morph head dep".split()


@Language.factory(
    "arcbeam",
    default_config={
        "model": None,
        "engine": "auto",
        "tokenize": None,
        "confidence": False,
        "beam_size": None,
    },
    assigns=["doc.sents", *(f"token.{name}" for name in ASSIGNS)],
    retokenizes=True,
)
def make_component(
    nlp: Language,
    name: str,
    model: str | None,
    engine: str,
    tokenize: bool | None,
    confidence: bool,
    beam_size: int | None,
) -> Callable[[Doc], Doc]:
    from parser.integrations.spacy_pipe.component import Component

    return Component(nlp.vocab, model, engine, tokenize, confidence, beam_size)
