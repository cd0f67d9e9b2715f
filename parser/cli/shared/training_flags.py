"""The flags that `train` and `distill` share."""

import os
from typing import Any

from absl import flags

from parser.base.errors import ArcbeamError
from parser.cli import common, download
from parser.config.presets import DEFAULT_ENCODER, DEFAULT_SEED

# With it, XLA runs a scatter with repeated indices, such as an embedding's gradient, serially.
REPEATABLE = "--xla_gpu_deterministic_ops=true"


def define_flags(values: flags.FlagValues) -> None:
    flags.DEFINE_string("train", None, "Training files, separated by commas.", values)
    flags.DEFINE_string("dev", None, "Files for early stopping. Default: a tenth held out.", values)
    treebank = "Instead of --train: treebanks to download, such as en_ewt, separated by commas."
    flags.DEFINE_string("treebank", None, treebank, values)
    flags.DEFINE_string("model", None, "The folder for the model and its checkpoints.", values)
    text = "Files or folders of plain text in the treebank's language."
    flags.DEFINE_string("text", None, text, values)
    flags.DEFINE_string("lexicon", None, "Files of irregular forms: FORM LEMMA on a line.", values)
    encoder = f"A Hugging Face id or a folder, for the transformer. Default: {DEFAULT_ENCODER}."
    flags.DEFINE_string("encoder", None, encoder, values)
    flags.DEFINE_integer("seed", DEFAULT_SEED, "Fixes every random choice.", flag_values=values)
    flags.DEFINE_integer("max_epochs", None, "Caps the epochs of every stage.", flag_values=values)
    flags.DEFINE_multi_string("set", [], "KEY=VALUE, overriding a setting of the preset", values)
    flags.DEFINE_bool("overwrite", False, "Start afresh in a folder that holds a run.", values)
    repeatable = "On a GPU, make sums exactly repeatable. That can be many times slower."
    flags.DEFINE_bool("repeatable", False, repeatable, values)
    common.define_input_flags(values)
    download.define_flags(values)


def arguments(values: flags.FlagValues, operands: list[str]) -> dict[str, Any]:
    """Checks the flags, downloads any treebank, and returns the arguments that they stand for."""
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
    names = "seed", "max_epochs", "precision", "encoding", "skip_invalid", "overwrite"
    return {
        "train": train,
        "dev": common.split_paths(values.dev) or dev,
        "text": common.split_paths(values.text),
        "lexicon": common.split_paths(values.lexicon),
        "settings": dict(setting.split("=", 1) for setting in values.set),
        "progress": not values.quiet,
        **paths(values, "model", "encoder"),
        **common.options(values, names),
    }


def paths(values: flags.FlagValues, *names: str) -> dict[str, Any]:
    given = common.options(values, names)
    return {name: path and common.expand_home(path) for name, path in given.items()}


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
