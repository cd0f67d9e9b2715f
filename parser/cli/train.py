"""usage: arcbeam train --train=FILE[,FILE...] [--dev=FILE] --model=DIR [--preset=NAME]
       arcbeam train --treebank=CODE --model=DIR [--preset=NAME]

Trains every stage on CoNLL-U or CoNLL-X files. Running the same command again resumes.
"""

import os

from absl import flags

import parser
from parser.base.errors import ArcbeamError
from parser.cli import common, device_flags, download
from parser.config.presets import DEFAULT_ENCODER, DEFAULT_PRESET, DEFAULT_SEED, PRESETS

# With it, XLA runs a scatter with repeated indices, such as an embedding's gradient, serially.
REPEATABLE = "--xla_gpu_deterministic_ops=true"


def define_flags(values: flags.FlagValues) -> None:
    flags.DEFINE_string("train", None, "Training files, separated by commas.", values)
    flags.DEFINE_string("dev", None, "Files for early stopping. Default: a tenth held out.", values)
    treebank = "Instead of --train: treebanks to download, such as en_ewt, separated by commas."
    flags.DEFINE_string("treebank", None, treebank, values)
    flags.DEFINE_string("model", None, "The folder for the model and its checkpoints.", values)
    kind = f"The kind of parser. Default: {DEFAULT_PRESET}, or that of --init_from."
    flags.DEFINE_enum("preset", None, list(PRESETS), kind, values)
    flags.DEFINE_string("init_from", None, "A model to continue: a folder or a name.", values)
    encoder = f"A Hugging Face id or a folder, for the transformer. Default: {DEFAULT_ENCODER}."
    flags.DEFINE_string("encoder", None, encoder, values)
    flags.DEFINE_string("vectors", None, "Word vectors: word2vec, GloVe or fastText .vec.", values)
    flags.DEFINE_string(
        "silver", None, "Parsed text to learn from too, as from `tritrain`.", values
    )
    flags.DEFINE_integer("seed", DEFAULT_SEED, "Fixes every random choice.", flag_values=values)
    flags.DEFINE_integer("max_epochs", None, "Caps the epochs of every stage.", flag_values=values)
    flags.DEFINE_multi_string("set", [], "KEY=VALUE, overriding a setting of the preset", values)
    flags.DEFINE_bool("overwrite", False, "Start afresh in a folder that holds a run.", values)
    repeatable = "On a GPU, make sums exactly repeatable. That can be many times slower."
    flags.DEFINE_bool("repeatable", False, repeatable, values)
    device_flags.define_flags(values)
    common.define_input_flags(values)
    download.define_flags(values)


def run(values: flags.FlagValues, operands: list[str]) -> None:
    common.refuse_operands(operands)
    if bool(values.train) == bool(values.treebank):
        raise common.UsageError("either --train or --treebank is required, but not both")
    for name in download.FLAGS:
        if values[name].present and not values.treebank:
            raise common.UsageError(f"--{name} is for --treebank")
    common.require(values, "model")
    for setting in values.set:
        if "=" not in setting:
            raise common.UsageError(f"--set takes KEY=VALUE, not {setting!r}")
    if values.repeatable:
        os.environ["XLA_FLAGS"] = f"{os.environ.get('XLA_FLAGS', '')} {REPEATABLE}".lstrip()
    train, dev = _downloaded(values) if values.treebank else (common.split_paths(values.train), [])
    device_flags.connect(values)
    parser.train(
        train,
        common.expand_home(values.model),
        dev=common.split_paths(values.dev) or dev,
        preset=values.preset,
        init_from=values.init_from and common.expand_home(values.init_from),
        encoder=values.encoder and common.expand_home(values.encoder),
        vectors=values.vectors and common.expand_home(values.vectors),
        silver=common.split_paths(values.silver),
        seed=values.seed,
        max_epochs=values.max_epochs,
        precision=values.precision,
        settings=dict(setting.split("=", 1) for setting in values.set),
        encoding=values.encoding,
        skip_invalid=values.skip_invalid,
        overwrite=values.overwrite,
        progress=not values.quiet,
    )


def _downloaded(values: flags.FlagValues) -> tuple[list[str], list[str]]:
    """Returns the training files, and the dev files of those treebanks that have one."""
    train, dev = [], []
    for name in values.treebank.split(","):
        treebank = download.fetch(values, name.strip())
        if treebank.train is None:
            advice = "choose another treebank, or pass one of its files to --train"
            raise ArcbeamError(f"{treebank.folder}: has no training file; {advice}")
        train.append(str(treebank.train))
        dev += [str(treebank.dev)] if treebank.dev else []
    return train, dev
