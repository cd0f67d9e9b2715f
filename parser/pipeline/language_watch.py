"""Notices when a model is given text that is plainly in another language."""

import functools
import logging
from collections.abc import Sequence

from parser.corpus.sentence import Sentence, column
from parser.formats.ud.names import LANGUAGES
from parser.pipeline import model_names, records
from parser.text.common_words import CommonWords, Sample

logger = logging.getLogger(__name__)

SAMPLE_WORDS = 500
# Of the common words that a sample should have, running text of any genre has a larger share.
DOUBTFUL_SHARE, FOREIGN_SHARE = 0.3, 0.12
# How many a sample should have, to be judged against another language, and to be judged alone.
MIN_EXPECTED, MIN_EXPECTED_ALONE = 3, 25
# Another language fits if the sample has this share of its words, and this many beyond twice ours.
FITTING_SHARE, MIN_LEAD = 0.35, 3


class LanguageWatch:
    """Lasts as long as its model, so that short texts add up, and it warns only once."""

    def __init__(self) -> None:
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
        if (notice := _notice(own, Sample.of(forms))) and not self.notice:
            self.notice = notice
            if self.logs:
                logger.warning("%s", notice)


def _notice(own: CommonWords, sample: Sample) -> str | None:
    fit = own.fit(sample)
    if fit.expected < MIN_EXPECTED or fit.share > DOUBTFUL_SHARE:
        return None
    fits = {code: words.fit(sample) for code, words in _bundled_languages().items()}
    if best := max(fits, key=lambda code: fits[code].found, default=None):
        other = fits[best]
        if other.found >= 2 * fit.found + MIN_LEAD and other.share >= FITTING_SHARE:
            if own.is_same_language(_bundled_languages()[best]):
                return None  # the model knows a narrow kind of text
            problem = f"this text looks like {LANGUAGES[best]}, which is not the model's language"
            return f"{problem}; the bundled model `{best}` fits it"
    if fit.expected < MIN_EXPECTED_ALONE or fit.share > FOREIGN_SHARE:
        return None
    problem = "this text does not seem to be in the model's language: it lacks its commonest words"
    return f"{problem}; `arcbeam info` lists the bundled models, and `arcbeam distill` builds one"


@functools.cache
def _bundled_languages() -> dict[str, CommonWords]:
    described = {
        code: records.read(model_names.BUNDLED / code / model_names.MODEL_FILE)["common_words"]
        for code in model_names.bundled()
        if code in LANGUAGES
    }
    return {code: CommonWords(**words) for code, words in described.items() if words}
