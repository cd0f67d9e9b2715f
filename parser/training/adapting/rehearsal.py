"""Lets a continued model go on learning its base's parses of `--text`, so that it forgets less."""

import dataclasses
import itertools

from parser.corpus.sentence import Sentence, column
from parser.features.batching import windows
from parser.loading import model_of
from parser.training.recipe import Recipe

MAX_WORDS = 100_000
# A sentence with more of its words in the new data would repeat the errors that were corrected.
MAX_SHARED_WORDS = 0.75


def with_rehearsal(recipe: Recipe) -> Recipe:
    """Silver of the user's own takes its place."""
    base, text = recipe.base, recipe.text
    if not (base and text and base.components.tokenizer) or recipe.silver:
        return recipe
    known = set(map(str.lower, column(recipe.treebanks.train, "forms")))

    def is_unlike(sentence: Sentence) -> bool:
        shared = sum(form.lower() in known for form in sentence.forms)
        return shared <= MAX_SHARED_WORDS * len(sentence)

    documents = model_of(base).parse_texts(text.sample, skip_invalid=True)
    sentences = itertools.chain.from_iterable(document.sentences for document in documents)
    if chosen := next(windows(filter(is_unlike, sentences), MAX_WORDS), None):
        recipe = dataclasses.replace(recipe)
        recipe.add_silver("--text", chosen)
    return recipe
