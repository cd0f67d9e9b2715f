"""The table of output formats, and the comments that every written sentence gets."""

from collections.abc import Callable, Iterable, Iterator

from parser.corpus.sentence import Sentence, comment_key
from parser.formats.conllu import format_conllu
from parser.formats.jsonl import format_jsonl

WRITERS: dict[str, Callable[[Sentence], str]] = {"conllu": format_conllu, "jsonl": format_jsonl}


def identify(sentences: Iterable[Sentence], first_id: int = 1) -> Iterator[Sentence]:
    """Gives `# sent_id` and `# text` to the sentences that lack them."""
    for number, sentence in enumerate(sentences, first_id):
        if (own := sentence.comment("sent_id")) is None:
            sentence.comments.append(f"# sent_id = {number}")
        elif not own:
            keys = list(map(comment_key, sentence.comments))
            sentence.comments[keys.index("sent_id")] = f"# sent_id = {number}"
        if sentence.comment("text") is None:
            sentence.comments.append(f"# text = {sentence.spell()}")
        yield sentence
