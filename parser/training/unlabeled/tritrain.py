"""`tritrain`: silver data from the sentences on which two parsers agree (section 3.3)."""

import contextlib
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from parser.base.arguments import checked
from parser.base.errors import ArcbeamError, BadSentences, plural
from parser.base.files import check_not_input, make_folder
from parser.base.paths import PathLike, as_paths
from parser.corpus.sentence import TEACHER_DATA, TEACHER_ENGINE, Sentence
from parser.corpus.side_by_side import aligned
from parser.evaluation.scores import evaluate
from parser.formats.output import open_output
from parser.formats.readers import open_sources
from parser.formats.source import ReadError, Source, paths_of
from parser.formats.treebank_files import read_gold, read_sentences
from parser.jobs import shard_folder
from parser.jobs.executors import choose_executor
from parser.jobs.task import SHARD_WORDS, input_identity
from parser.loading import engine_for
from parser.pipeline import model_folder, model_names, records
from parser.training.unlabeled.agreement import NO_ENGINE, AgreementTask, Labelled, is_file
from parser.training.unlabeled.silver_filter import Selection

logger = logging.getLogger(__name__)


@checked
def tritrain(
    paths: PathLike | Sequence[PathLike],
    output: PathLike,
    *,
    parsers: PathLike | Sequence[PathLike],
    min_confidence: float = 0.0,
    max_words: int | None = None,
    match_lengths: PathLike | Sequence[PathLike] | None = None,
    gold: PathLike | None = None,
    gold_parses: PathLike | Sequence[PathLike] | None = None,
    input_format: str = "auto",
    text_column: str | None = None,
    sentence_per_line: bool = False,
    shard_words: int = SHARD_WORDS,
    ray: str | None = None,
    workers: int | None = None,
    engine: str = "auto",
    precision: str = "auto",
    encoding: str = "utf-8",
    skip_invalid: bool = False,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Writes silver data to `output`, and returns the report. The same call again resumes.

    The arguments are the flags of `arcbeam tritrain`. With one parser, every sentence is kept.
    """
    paths, parsers, gold_parses = as_paths(paths), as_paths(parsers), as_paths(gold_parses or [])
    files = list(filter(is_file, parsers))
    _check(paths, parsers, files, max_words, shard_words)
    if not 0 <= min_confidence < 1:
        raise ArcbeamError(f"min_confidence must be at least 0 and below 1, not {min_confidence}")
    if match_lengths and not max_words:
        raise ArcbeamError("--match_lengths shares out a budget; give one with --max_words")
    if len(gold_parses) != (len(files) if gold else 0):
        wanted = "one file for each parser that is a CoNLL file: its parse of --gold"
        raise ArcbeamError(f"--gold_parses must name {wanted}")
    executor = choose_executor(ray, workers)
    if output == "-":
        raise ArcbeamError("the output must be a file, so that labelling can be continued")
    shards = Path(f"{output}.shards")
    sources = open_sources(files or paths, encoding, input_format, leave_out=shards)
    inputs = [
        *paths_of(sources),
        *gold_parses,
        *as_paths(gold or []),
        *as_paths(match_lengths or []),
    ]
    inputs += [file for p in parsers if p not in files for file in model_names.files_of(p)]
    check_not_input(output, inputs)
    if Path(output).exists() and not overwrite:
        raise ArcbeamError(f"{output}: exists already; pass --overwrite to replace it")

    def trees_in(names: PathLike | Sequence[PathLike] | None, bad: BadSentences) -> list[Sentence]:
        sources = (Source(name, encoding) for name in as_paths(names or []))
        return [tree for source in sources for tree in read_gold(source, bad)]

    bad_gold = BadSentences(skip_invalid)
    gold_trees = trees_in(gold, bad_gold)
    treebank = trees_in(match_lengths, BadSentences(skip_invalid))
    selection = Selection(max_words, list(map(len, treebank)), [*gold_trees, *treebank])
    options: dict[str, Any] = {"input_format": input_format, "text_column": text_column}
    options |= {"sentence_per_line": sentence_per_line, "skip_invalid": skip_invalid}
    engines = [NO_ENGINE if p in files else engine_for(p, engine, precision) for p in parsers]
    task = AgreementTask(sources, parsers, engines, shard_words, min_confidence, options, precision)
    folder = shard_folder.ShardFolder(shards, ".json.gz")
    with contextlib.ExitStack() as stack:
        if files == parsers:
            stretches = task.compare_files()
        else:
            identity = _identity(task)
            make_folder(folder.folder, 0o700)  # the output may be private
            stack.enter_context(folder.claim(identity, overwrite, inputs))
            finished = stack.enter_context(contextlib.closing(folder.run(task, executor)))
            stretches = map(_read_shard, finished)
        report = {}
        if gold:
            given = [read_sentences(Source(path, encoding), bad_gold) for path in gold_parses]
            report["gold"] = _on_gold(gold, gold_trees, task, dict(zip(files, given)), bad_gold)
        report = _select(stretches, selection, output, _teacher_comments(task)) | report
    if files != parsers:
        folder.remove()
    if match_lengths and not selection.is_full:
        lengths = ", ".join(selection.unfilled_lengths())
        logger.warning("the text has too few agreed sentences of these lengths: %s", lengths)
    return report


def _check(
    paths: list[PathLike],
    parsers: list[PathLike],
    files: list[PathLike],
    max_words: int | None,
    shard_words: int,
) -> None:
    if len(parsers) not in (1, 2):
        raise ArcbeamError(f"name two parsers, or one for up-training, not {len(parsers)}")
    for parser in parsers:
        if not is_file(parser):
            model_names.find(parser)
    if len({Path(parser).resolve() for parser in parsers}) < len(parsers):
        raise ArcbeamError("the two parsers are the same; for up-training, name it once")
    if files and paths:
        raise ArcbeamError(f"the sentences of {files[0]} are the input; name no other file")
    if not (files or paths):
        raise ArcbeamError("name one or more files of text to label")
    for name, number in {"max_words": max_words, "shard_words": shard_words}.items():
        if number is not None and number < 1:
            raise ArcbeamError(f"{name} must be at least 1, not {number}")


def _identity(task: AgreementTask) -> dict[str, Any]:
    """Returns what the shards depend on.

    The selection is made afresh, so its options may change.
    """
    parsers = ["file" if is_file(p) else model_folder.checksum(p) for p in task.teachers]
    choices: dict[str, Any] = {
        "engine": task.engines,
        "shard_words": task.shard_words,
        "min_confidence": task.min_confidence,
    }
    choices |= {} if task.precision == "auto" else {"precision": task.precision}
    return {**input_identity(task.sources), "parsers": parsers, **choices, **task.options}


def _read_shard(path: Path) -> Labelled:
    try:
        return Labelled.read(path)
    except ReadError as error:
        raise ArcbeamError(f"{path}: {error}; delete this shard") from None


def _teacher_comments(task: AgreementTask) -> list[str]:
    """Names the engines, and gives what `train` needs to keep the teachers' text out of dev."""
    models = (model_names.find(parser) for parser in task.teachers if not is_file(parser))
    seen = (records.read(model / model_names.MODEL_FILE).get("trained_on") for model in models)
    comments = [f"# {TEACHER_DATA} = {record}" for record in dict.fromkeys(seen) if record]
    if set(task.engines) == {NO_ENGINE}:
        return comments
    return [*comments, f"# {TEACHER_ENGINE} = {', '.join(task.engines)}"]


def _select(
    stretches: Iterator[Labelled], selection: Selection, output: PathLike, comments: list[str]
) -> dict:
    """Writes the selected sentences, the first with `comments`, and returns the report."""
    totals = dict.fromkeys(("sentences", "words", "agreed_sentences", "agreed_words"), 0)
    with open_output(output) as file:
        for num_sentences, num_words, agreed in stretches:
            sizes = num_sentences, num_words, len(agreed), sum(map(len, agreed))
            totals = {name: total + size for (name, total), size in zip(totals.items(), sizes)}
            for sentence in filter(selection.accept, agreed):
                sentence.comments += comments if selection.num_sentences == 1 else []
                file.write(sentence.to_conllu().encode())
            progress = plural(totals["words"], "word"), f"{selection.num_words:,}"
            logger.info("read %s, kept %s", *progress)
            if selection.is_full:
                break
        if not selection.num_sentences:
            read, agreed_on = plural(totals["sentences"], "sentence"), totals["agreed_sentences"]
            raise ArcbeamError(f"nothing to keep: of {read}, the parsers agree on {agreed_on}")
    kept = {"sentences": selection.num_sentences, "words": selection.num_words}
    kept |= {"duplicates": selection.num_duplicates}
    mean = {"mean_length": _ratio(selection.num_words, selection.num_sentences)}
    return {"text": _rates(**totals), "kept": kept | mean}


def _on_gold(
    name: PathLike,
    gold: list[Sentence],
    task: AgreementTask,
    given: dict[PathLike, Any],
    bad: BadSentences,
) -> dict[str, Any]:
    words = [Sentence.unannotated(sentence.forms) for sentence in gold]
    parses = [
        given[p]
        if p in given
        else task.model(number).parse(words, confidence=task.needs_confidence(number))
        for number, p in enumerate(task.teachers)
    ]
    names = [str(name), *(f"the parse by {parser}" for parser in task.teachers)]
    groups = list(aligned(names, [gold, *parses], bad))
    pairs = [(tree, rest[0]) for tree, *rest in groups if task.agree(rest)]
    sizes = [[len(group[0]) for group in chosen] for chosen in (groups, pairs)]
    report = _rates(len(groups), sum(sizes[0]), len(pairs), sum(sizes[1]))
    if pairs:
        for tree, parsed in pairs:
            parsed.multiword_tokens = tree.multiword_tokens
        scores = evaluate(*map(list, zip(*pairs)))
        report |= {f"agreed_{metric}": round(scores[metric], 2) for metric in ("UAS", "LAS")}
    return report


def _rates(sentences: int, words: int, agreed_sentences: int, agreed_words: int) -> dict[str, Any]:
    return {
        "sentences": sentences,
        "words": words,
        "mean_length": _ratio(words, sentences),
        "agreement": _ratio(100 * agreed_sentences, sentences),
        "agreed_words": agreed_words,
        "agreed_mean_length": _ratio(agreed_words, agreed_sentences),
    }


def _ratio(numerator: int, denominator: int) -> float:
    return round(numerator / max(1, denominator), 2)
