"""A model's tagger and search as StableHLO, with the weights inside, for use without arcbeam."""

from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from parser.corpus import limits
from parser.corpus.batching import PADDING
from parser.corpus.errors import ArcbeamError, import_extra
from parser.corpus.files import make_folder, not_ours, replace_when_complete
from parser.corpus.source import PathLike
from parser.corpus.tagset import TAG_COLUMNS
from parser.corpus.vocabulary import NUM_SPECIALS, UNKNOWN
from parser.models.labeler import NO_TAG
from parser.models.tokens import vector_batch
from parser.pipeline import documents, storage
from parser.pipeline.parsers import Parser
from parser.pipeline.tagger import Encoder, Tagger
from parser.pipeline.transition_parser import TransitionParser, describe_actions
from parser.search.beam import read_actions, read_trees

PLATFORMS = ("cpu", "cuda", "tpu")
EXPORT_FILE, SUFFIX = "export.json", ".jaxexport"
FUNCTIONS = ("search", "tagger")


def export(
    model: PathLike, output: PathLike, rows: int, row_words: int, *, overwrite: bool = False
) -> None:
    """Both functions take `rows` sentences of at most `row_words` words, and their lengths."""
    import_extra("flatbuffers", "stablehlo")
    components, folder = storage.load(model)[0], Path(output)
    parser, tagger = components.parser, components.tagger
    if components.config.parser == "transformer":
        advice = "let it teach an `accurate` model with `arcbeam tritrain`, and export that"
        raise ArcbeamError(f"{model}: a transformer cannot be exported as StableHLO; {advice}")
    if row_words > parser.max_words:
        raise ArcbeamError(f"--row_words: {limits.sentence_too_long(parser.max_words)}")
    _check_replaceable(folder, overwrite)
    make_folder(folder)
    forms = ["a"]
    token = parser.encode(forms, components.analyse(forms, np.array([1])))
    functions = {"search": (_search(parser), token)}
    if tagger:
        functions["tagger"] = _tagger(tagger), tagger.features(forms)
    programs = {}
    for name, (function, example) in functions.items():
        words = jax.ShapeDtypeStruct((rows, row_words, example.shape[1]), example.dtype)
        lengths = jax.ShapeDtypeStruct((rows,), np.int32)
        exported = jax.export.export(jax.jit(function), platforms=PLATFORMS)(words, lengths)
        programs[name] = exported.serialize()
    is_transitions = isinstance(parser, TransitionParser)
    fields = {
        **{"rows": rows, "row_words": row_words, **parser.choose_search()._asdict()},
        "features": tagger.spelling.vocabulary.entries if tagger else [],
        "vectors": components.vectors.words.entries,
        "words": parser.words.entries,
        **{name: components.tagset.vocabularies[name].entries for name in TAG_COLUMNS},
        "labels": parser.labels.entries,
        "actions": describe_actions(parser.inventory) if is_transitions else [],  # type: ignore[attr-defined]
    }
    for name in (*(name + SUFFIX for name in FUNCTIONS), EXPORT_FILE):
        (folder / name).unlink(missing_ok=True)
    # First, so that even after a kill the folder says whose the other files are.
    documents.write(folder / EXPORT_FILE, fields)
    for name, program in programs.items():
        with replace_when_complete(folder / f"{name}{SUFFIX}") as file:
            file.write(program)


def _check_replaceable(folder: Path, overwrite: bool) -> None:
    documents.check_replaceable(record := folder / EXPORT_FILE)
    if record.exists() and not overwrite:
        raise ArcbeamError(f"{folder}: holds an export already; pass --overwrite to replace it")
    for path in (folder / f"{name}{SUFFIX}" for name in FUNCTIONS):
        if path.exists() and not record.exists():
            raise not_ours(path)


def _tagger(tagger: Tagger | Encoder) -> Any:
    weights = jax.device_get(tagger.vectors.attach(tagger.weights))

    def tag(features: jax.Array, lengths: jax.Array) -> dict[str, jax.Array]:
        segments = jnp.where(jnp.arange(features.shape[1]) < lengths[:, None], 0, PADDING)
        free, constants = jnp.full_like(segments, NO_TAG), jax.tree.map(jnp.asarray, weights)
        classes, vectors = tagger.predict(constants, features, segments, free, None)
        found = dict(zip(tagger.columns, jnp.unstack(classes + NUM_SPECIALS, axis=-1)))
        tags = [found.get(n, jnp.full_like(segments, UNKNOWN)) for n in range(len(TAG_COLUMNS))]
        return {"tags": jnp.stack(tags, axis=-1)} | (
            {} if vectors is None else {"vectors": vectors}
        )

    return tag


def _search(parser: Parser) -> Any:
    weights, search = jax.device_get(parser.vectors.attach(parser.weights)), parser.choose_search()

    def parse(tokens: jax.Array, lengths: jax.Array) -> dict[str, jax.Array]:
        batch, constants = vector_batch(tokens, lengths), jax.tree.map(jnp.asarray, weights)
        if not isinstance(parser, TransitionParser):
            return dict(zip(("heads", "labels"), parser.decode(constants, batch, search, None)))
        trellis = parser.trellis(constants, batch, search, None)
        heads, labels = read_trees(parser.system, trellis, trellis.final[:, 0], batch.capacity)
        actions = read_actions(trellis, parser.system.max_steps(batch.capacity))
        return {"actions": actions, "heads": heads, "labels": labels}

    return parse
