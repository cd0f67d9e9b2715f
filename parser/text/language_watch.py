"""Notices when a model is given text that is plainly in another language."""

import logging
from collections.abc import Callable, Mapping, Sequence

from parser.corpus.sentence import Sentence, column
from parser.formats.ud.names import LANGUAGES
from parser.text.common_words import CommonWords, Sample

logger = logging.getLogger(__name__)

SAMPLE_WORDS = 500
# Of the common words that a sample should have, running text of any genre has a larger share.
DOUBTFUL_SHARE, FOREIGN_SHARE = 0.3, 0.12
# How many a sample should have, to be judged against another language, and to be judged alone.
MIN_EXPECTED, MIN_EXPECTED_ALONE = 3, 25
# Another language fits if the sample has this share of its words, and this many beyond twice ours.
FITTING_SHARE, MIN_LEAD = 0.35, 3

# Gives the bundled models' words by language. It is called only if a text is in doubt.
Languages = Callable[[], Mapping[str, CommonWords]]


class LanguageWatch:
    """Lasts as long as its model, so that short texts add up, and it warns only once."""

    def __init__(self, bundled: Languages) -> None:
        self._bundled = bundled
        self.notice: str | None = None
        self.logs = True  # a worker leaves that to the process that has started it
        self._forms: list[str] = []
        self._due = 1

    def see(self, own: CommonWords | None, sentences: Sequence[Sentence]) -> None:
        """Judges the first words at each doubling of their number, and then each full sample."""
        if own is None or self.notice:
            return
        step = max(sum(map(len, sentences)) // SAMPLE_WORDS, 1)
        forms = self._forms = self._forms + column(sentences[::step], "forms")
        if len(forms) < self._due:
            return
        self._due = max(self._due, min(2 * len(forms), SAMPLE_WORDS))
        if len(forms) >= SAMPLE_WORDS:
            self._forms = []
        if (notice := _notice(own, Sample.of(forms), self._bundled)) and not self.notice:
            self.notice = notice
            if self.logs:
                logger.warning("%s", notice)


def _notice(own: CommonWords, sample: Sample, bundled: Languages) -> str | None:
    fit = own.fit(sample)
    if fit.expected < MIN_EXPECTED or fit.share > DOUBTFUL_SHARE:
        return None
    fits = {code: words.fit(sample) for code, words in bundled().items()}
    if best := max(fits, key=lambda code: fits[code].found, default=None):
        other = fits[best]
        if other.found >= 2 * fit.found + MIN_LEAD and other.share >= FITTING_SHARE:
            if own.is_same_language(bundled()[best]):
                return None  # the model knows a narrow kind of text
            problem = f"this text looks like {LANGUAGES[best]}, which is not the model's language"
            return f"{problem}; the bundled model `{best}` fits it"
    if fit.expected < MIN_EXPECTED_ALONE or fit.share > FOREIGN_SHARE:
        return None
    problem = "this text does not seem to be in the model's language: it lacks its commonest words"
    return f"{problem}; `arcbeam info` lists the bundled models, and `arcbeam distill` builds one"
