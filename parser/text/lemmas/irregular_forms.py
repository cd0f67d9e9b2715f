"""The irregular forms of a treebank, which show the lemma of a new form that begins like them.

No edit of a small French treebank leads from `avais` to `avoir`, but it has `avait`.
"""

import bisect
import itertools
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from parser.text.lemmas.rules import Entry, Rule, shared_start

MAX_FOLLOWERS = 3  # lemmas that an irregular edit leads to
MIN_FORMS = 2  # irregular ones, of a lemma
MAX_ENDING = 3  # of a new form, after what it shares
MAX_CLOSED_LEMMAS = 30  # of a UPOS whose new forms seldom have a new lemma, and so need share less
NEIGHBOURS = 3  # on each side in the alphabet

Listing = Mapping[str, Sequence[Sequence[str]]]  # by UPOS: forms in lower case, with their lemmas


def list_irregular(examples: Mapping[tuple[Entry, str], int], base: Listing) -> Listing:
    """Lists only words in lower case, since any other may be a name, and people share models."""
    edits = {
        (upos, form, lemma): (upos, *Rule.between(form, lemma)[1:])
        for (form, upos, _, _), lemma in examples
        if form.isalpha() and form.islower() and lemma.islower() and form != lemma
    }
    followers = Counter(edit for edit, _ in {(edit, key[2]) for key, edit in edits.items()})
    rare = [key for key, edit in edits.items() if followers[edit] <= MAX_FOLLOWERS]
    forms = Counter((upos, lemma) for upos, _, lemma in rare)
    found = {key for key in rare if forms[key[0], key[2]] >= MIN_FORMS}
    found |= {(upos, form, lemma) for upos, own in base.items() for form, lemma in own}
    listing = defaultdict(list)
    for upos, form, lemma in sorted(found):
        listing[upos].append([form, lemma])
    return dict(listing)


def _unaccented(word: str) -> str:
    if word.isascii():
        return word
    return "".join(itertools.filterfalse(unicodedata.combining, unicodedata.normalize("NFD", word)))


class IrregularForms:
    def __init__(self, listing: Listing, lemmas: Mapping[str, Sequence[str]]) -> None:
        self.listing = listing
        self.closed = {upos for upos, own in lemmas.items() if len(own) <= MAX_CLOSED_LEMMAS}
        self._sorted = {
            upos: sorted((_unaccented(form), form, lemma) for form, lemma in own)
            for upos, own in listing.items()
        }

    def like(self, word: str, upos: str) -> dict[str, int]:
        """Returns lemmas, each with the most letters that another of its forms shares."""
        if not (forms := self._sorted.get(upos)):
            return {}
        plain, found = _unaccented(word), dict[str, int]()
        if word.startswith("-"):  # a clitic, with what joins it to its host
            plain = plain.rpartition("-")[2]
        least = max(len(plain) - MAX_ENDING, 1 + (len(plain) > 2))
        if upos in self.closed:
            least = 1 + (len(plain) > 2 * MAX_ENDING)
        place = bisect.bisect(forms, (plain,))
        for other, form, lemma in forms[max(place - NEIGHBOURS, 0) : place + NEIGHBOURS]:
            if form != word and other.startswith(plain[:least]):
                found[lemma] = max(shared_start(plain, other), found.get(lemma, 0))
        return found
