"""Trains the tokenizer on the text that a treebank's tokens and spacing spell out."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from flax.traverse_util import flatten_dict, unflatten_dict

from parser.corpus.atoms import Atomizer, find_unspaced_scripts, slices
from parser.corpus.normalization import nfc
from parser.corpus.sentence import Sentence, has_space_after
from parser.corpus.spacing import paragraphs
from parser.corpus.spelling import atom_features, select_features
from parser.corpus.vocabulary import extend
from parser.models.config import LabelerConfig
from parser.models.word_vectors import VectorTable
from parser.pipeline.multiword import Expander
from parser.pipeline.tokenizer import (
    BOUNDARIES,
    ENDS_SENTENCE,
    ENDS_TOKEN,
    IS_MULTIWORD,
    Text,
    Tokenizer,
)
from parser.training.data import Data
from parser.training.labeling import LabelerTraining, Sequences
from parser.training.loop import Trainer
from parser.training.silver import Mixture

STAGE = "tokenizer"
PAIR_COUNT_BINS = [1, 2, 5]
PAIR_RUN_ATOMS = 2000


class GoldText(NamedTuple):
    text: str
    forms: list[str]
    token_ends: np.ndarray
    boundaries: np.ndarray

    def at_atoms(self, text: Text) -> np.ndarray:
        """The boundary after each atom. One that falls inside an atom cannot be learned."""
        by_offset = np.zeros(len(self.text) + 1, np.int8)
        by_offset[self.token_ends] = self.boundaries
        return by_offset[text.atoms.ends]


def gold_text(sentences: Sequence[Sentence]) -> GoldText:
    pieces, forms, ends, boundaries = [], [], [], []
    length = 0
    for paragraph in paragraphs(sentences):
        for sentence in paragraph:
            for token in sentence.tokens():
                forms.append(nfc(token.form))
                pieces.append(forms[-1] + " " * has_space_after(token.misc))
                ends.append(length + len(forms[-1]))
                boundaries.append(ENDS_TOKEN + IS_MULTIWORD * (token.last > token.first))
                length += len(pieces[-1])
            boundaries[-1] += ENDS_SENTENCE
        pieces.append("\n\n")
        length += len(pieces[-1])
    return GoldText("".join(pieces), forms, np.array(ends), np.array(boundaries))


def with_text(sentences: Sequence[Sentence]) -> list[Sentence]:
    """Without `# text`, nothing says that a sentence's spacing is real."""
    return [sentence for sentence in sentences if sentence.comment("text")]


def build_tokenizer(
    config: LabelerConfig, sentences: Sequence[Sentence], base: Tokenizer | None = None
) -> Tokenizer | None:
    """With `base`, one that knows all that it does and has its weights to start from."""
    if not (sentences := with_text(sentences)):
        return base
    gold = gold_text(sentences)
    following = slices(gold.text, gold.token_ends, gold.token_ends + 1)
    scripts = find_unspaced_scripts(zip(gold.forms, following))
    scripts = extend(base.atomizer.unspaced_scripts, scripts) if base else scripts
    atoms = Atomizer(scripts).split(gold.text)
    features = select_features(atom_features, slices(gold.text, atoms.starts, atoms.ends), 2)
    joins_spaces = any(len(form.split()) > 1 for form in gold.forms)
    multiword = Expander.learn(sentences).describe()
    if base:
        features = extend(base.spelling.vocabulary.entries, features)
        joins_spaces |= base.joins_spaces
        multiword = {
            name: {**old, **multiword[name]} for name, old in base.expander.describe().items()
        }
    tokenizer = Tokenizer(config, scripts, joins_spaces, features, {}, multiword)
    text = tokenizer.read(gold.text)
    names, pairs = _number_pairs(tokenizer, text)
    is_joined = gold.at_atoms(text) == 0
    kinds = _pair_kinds(pairs, is_joined, np.zeros(len(pairs), int), leave_out=False)
    tokenizer.pairs = {names[pair]: kind for pair, kind in zip(pairs, kinds.tolist()) if kind}
    if base:
        tokenizer.pairs = {**base.pairs, **tokenizer.pairs}
        tokenizer.weights = _with_new_features(base, len(tokenizer.spelling.vocabulary))
    return tokenizer


def _with_new_features(base: Tokenizer, size: int) -> Any:
    """The weights, with room made before the rows of gaps and pairs, which follow the features."""
    weights, known = flatten_dict(base.weights), len(base.spelling.vocabulary)
    (path,) = (path for path in weights if path[-1] == "embedding")
    weights[path] = np.insert(np.asarray(weights[path]), [known] * (size - known), 0, axis=0)
    return unflatten_dict(weights)


def train_tokenizer(
    trainer: Trainer, config: LabelerConfig, tokenizer: Tokenizer, data: Data
) -> None:
    sentences = with_text(data.train)
    gold = gold_text(sentences)
    text = tokenizer.read(gold.text)
    boundaries = gold.at_atoms(text)
    _, pairs = _number_pairs(tokenizer, text)
    runs = np.arange(len(pairs)) // PAIR_RUN_ATOMS
    features = tokenizer.features(text, _pair_kinds(pairs, boundaries == 0, runs, leave_out=True))
    lengths = np.diff(np.flatnonzero(text.is_last), prepend=-1)
    sequences = Sequences(
        features, np.searchsorted(BOUNDARIES, boundaries).astype(np.int32), lengths
    )
    dev = with_text(data.dev)
    training = LabelerTraining(tokenizer, config, len(features), VectorTable())
    score = _boundary_f1(tokenizer, gold_text(dev)) if dev else None
    stage = training.stage(STAGE, Mixture(sequences), score, "boundary F1")
    tokenizer.weights = trainer.run(stage, tokenizer.weights)


def _boundary_f1(tokenizer: Tokenizer, gold: GoldText) -> Callable[[], float]:
    text = tokenizer.read(gold.text)
    wanted = gold.at_atoms(text)

    def score() -> float:
        found = tokenizer.boundaries(text)
        return 200 * float(
            ((found == wanted) & (found > 0)).sum() / np.count_nonzero([found, wanted])
        )

    return score


def _number_pairs(tokenizer: Tokenizer, text: Text) -> tuple[list[str], np.ndarray]:
    """The distinct pairs, the empty name first, and which one stands at each atom."""
    numbers = {"": 0}
    pairs = [numbers.setdefault(name, len(numbers)) for name in tokenizer.pair_names(text)]
    return list(numbers), np.array(pairs)


def is_never_split(pair_kind: int) -> bool:
    return pair_kind % (len(PAIR_COUNT_BINS) + 1) == 0


def _pair_kinds(
    pairs: np.ndarray, is_joined: np.ndarray, runs: np.ndarray, *, leave_out: bool
) -> np.ndarray:
    """How often each atom's pair is inside one token, and how often not, in four bins each.

    Training leaves out the counts of the pair's own run of text. Otherwise every pair would be
    known, and the network would trust the counts more than new text allows.
    """
    in_run = np.unique(runs * len(pairs) + pairs, return_inverse=True)[1]

    def binned(events: np.ndarray) -> np.ndarray:
        counts = np.bincount(pairs, events)[pairs] - leave_out * np.bincount(in_run, events)[in_run]
        return np.digitize(counts, PAIR_COUNT_BINS)

    return (pairs > 0) * (binned(is_joined) * (len(PAIR_COUNT_BINS) + 1) + binned(~is_joined))
