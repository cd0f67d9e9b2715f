"""A model's tagger and search as StableHLO, with the weights inside, for use without arcbeam."""

from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from parser.base import limits
from parser.base.errors import ArcbeamError
from parser.base.extras import import_extra
from parser.base.files import make_folder, not_ours, replace_when_complete
from parser.base.paths import PathLike
from parser.corpus.sentence import Sentence
from parser.features.batching import PADDING
from parser.features.tagset import NO_TAG, TAG_COLUMNS
from parser.features.vocabulary import NUM_SPECIALS, UNKNOWN_ID
from parser.jax_engine.engine import PARSER_PARTS, JaxEngine
from parser.jax_engine.tagger import Tagger
from parser.models.search_batch import SearchBatch
from parser.pipeline import records
from parser.pipeline.decoding import choose_search
from parser.pipeline.model_folder import SavedModel
from parser.pipeline.tagging_step import parser_inputs

PLATFORMS = ("cpu", "cuda", "tpu")
EXPORT_FILE, SUFFIX = "export.json", ".jaxexport"
FUNCTIONS = ("search", "tagger")


def export(
    model: SavedModel, output: PathLike, rows: int, row_words: int, *, overwrite: bool = False
) -> None:
    """Both functions take `rows` sentences of at most `row_words` words, and their lengths."""
    import_extra("flatbuffers", "stablehlo")
    components, folder = model.components, Path(output)
    parser, tagger = components.parser, components.tagger
    if tagger and tagger.num_piece_columns:
        advice = "let it teach an `accurate` model with `arcbeam tritrain`, and export that"
        cause = "a transformer cannot be exported as StableHLO"
        raise ArcbeamError(f"{model.path.parent}: {cause}; {advice}")
    if row_words > parser.max_words:
        raise ArcbeamError(f"--row_words: {limits.sentence_too_long(parser.max_words)}")
    engine = JaxEngine.open(model)
    _check_replaceable(folder, overwrite)
    make_folder(folder)
    functions = {"search": (_search(engine), parser_inputs(engine, [Sentence.unannotated(["a"])]))}
    if engine.tagger:
        functions["tagger"] = (
            _tagger(engine, engine.tagger),
            engine.tagger.vocabulary.features(["a"]),
        )
    programs = {}
    for name, (function, example) in functions.items():
        words = jax.ShapeDtypeStruct((rows, row_words, example.shape[1]), example.dtype)
        lengths = jax.ShapeDtypeStruct((rows,), np.int32)
        exported = jax.export.export(jax.jit(function), platforms=PLATFORMS)(words, lengths)
        programs[name] = exported.serialize()
    fields = {
        "rows": rows,
        "row_words": row_words,
        **choose_search(engine)._asdict(),
        "features": tagger.spelling.vocabulary.entries if tagger else [],
        "folding": components.folding.tables(),
        "vectors": components.vectors.words.entries,
        "words": parser.words.entries,
        **{name: components.tagset.vocabularies[name].entries for name in TAG_COLUMNS},
        "labels": parser.labels.entries,
        "actions": parser.describe().get("actions", []),
    }
    for name in (*(name + SUFFIX for name in FUNCTIONS), EXPORT_FILE):
        (folder / name).unlink(missing_ok=True)
    # First, so that even after a kill the folder says whose the other files are.
    records.write(folder / EXPORT_FILE, fields)
    for name, program in programs.items():
        with replace_when_complete(folder / f"{name}{SUFFIX}") as file:
            file.write(program)


def _check_replaceable(folder: Path, overwrite: bool) -> None:
    records.check_replaceable(record := folder / EXPORT_FILE)
    if record.exists() and not overwrite:
        raise ArcbeamError(f"{folder}: holds an export already; pass --overwrite to replace it")
    for path in (folder / f"{name}{SUFFIX}" for name in FUNCTIONS):
        if path.exists() and not record.exists():
            raise not_ours(path)


def _tagger(engine: JaxEngine, tagger: Tagger) -> Any:
    (weights,) = jax.device_get(engine.attached(tagger.vocabulary.PART)).values()

    def tag(features: jax.Array, lengths: jax.Array) -> dict[str, jax.Array]:
        segments = jnp.where(jnp.arange(features.shape[1]) < lengths[:, None], 0, PADDING)
        free, constants = jnp.full_like(segments, NO_TAG), jax.tree.map(jnp.asarray, weights)
        classes, vectors = tagger.predict(constants, features, segments, free, None)
        found = dict(zip(tagger.vocabulary.columns, jnp.unstack(classes + NUM_SPECIALS, axis=-1)))
        tags = [found.get(n, jnp.full_like(segments, UNKNOWN_ID)) for n in range(len(TAG_COLUMNS))]
        return {"tags": jnp.stack(tags, axis=-1)} | (
            {} if vectors is None else {"vectors": vectors}
        )

    return tag


def _search(engine: JaxEngine) -> Any:
    weights, search = jax.device_get(engine.attached(*PARSER_PARTS)), choose_search(engine)

    def parse(tokens: jax.Array, lengths: jax.Array) -> dict[str, jax.Array]:
        constants = jax.tree.map(jnp.asarray, weights)
        return engine.parser.exported(constants, SearchBatch.of_rows(tokens, lengths), search)

    return parse
