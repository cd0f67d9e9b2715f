"""The page at /, and the route from which it gets its drawings."""

import base64
import hashlib
import json
import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field

from parser.corpus.sentence import opens
from parser.drawing import svg
from parser.integrations.server import json_route, udpipe_formats
from parser.integrations.server.catalog import Catalog
from parser.integrations.server.work import Job, Parses, Steps, Trees

MAX_CHARS, MAX_DRAWN_SENTENCES, NUM_READINGS = 50_000, 50, 4
UNSURE_BELOW = 0.8


class DrawRequest(BaseModel):
    text: Annotated[str, Field(max_length=MAX_CHARS)]
    model: str | None = None


def content(catalog: Catalog) -> tuple[str, str]:
    """Returns the page, and a policy under which only its own script and style take effect."""
    folder = Path(__file__).with_name("page_files")
    parts = {path.name: path.read_text("utf-8") for path in folder.iterdir()}
    settings = {
        "models": [{"name": own.name, "language": own.language} for own in catalog.served],
        "maxChars": MAX_CHARS,
        "unsureBelow": UNSURE_BELOW,
    }
    parts["settings"] = json.dumps(settings).replace("<", r"\u003c")
    page = re.sub(r"\{\{([\w.]+)\}\}", lambda match: parts[match[1]], parts["page.html"])
    digest = base64.b64encode(hashlib.sha256(parts["page.js"].encode()).digest()).decode()
    policy = (
        f"default-src 'none'; script-src 'sha256-{digest}'; style-src 'unsafe-inline'; "
        "img-src data:; connect-src 'self'; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    )
    return page, policy


def job_for(catalog: Catalog, request: DrawRequest) -> Job:
    """A model without confidences or a beam still gets its trees drawn."""
    model = catalog.find(request.model).model
    has_beam = model.engine.components.calibration is not None
    steps = Steps(model, kbest=NUM_READINGS if has_beam else None, confidence=has_beam)

    def render(parses: Parses) -> bytes:
        drawn = list(map(_drawn, parses[0][:MAX_DRAWN_SENTENCES]))
        sentences = [best for best, *_ in parses[0]]
        for number, sentence in enumerate(sentences, 1):
            sentence.comments = udpipe_formats.comments(sentence, number, opens(sentence, "newpar"))
        conllu = "".join(sentence.to_conllu() for sentence in sentences)
        return json.dumps({"sentences": drawn, "count": len(sentences), "conllu": conllu}).encode()

    return Job(steps, [request.text], render)


def _drawn(trees: Trees) -> dict[str, Any]:
    best, *others = trees
    unsure = [w.id for w in best if w.confidence is not None and w.confidence < UNSURE_BELOW]
    changes = [
        [a.id for a, b in zip(best, tree) if (a.head, a.deprel) != (b.head, b.deprel)]
        for tree in others
    ]
    figures = list(map(svg.marked_figure, trees, [unsure, *changes]))
    return json_route.described(trees) | {"figures": figures}
