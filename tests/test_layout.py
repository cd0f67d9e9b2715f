"""The rules of BUILD_NOTES.md that import-linter cannot check."""

import re
from collections import Counter

from tests.support.helpers import REPOSITORY

FILES = sorted((REPOSITORY / "parser").rglob("*.py"))
MAX_FILES_IN_A_FOLDER, MAX_QUESTIONS_OF_KIND = 18, 8
ASKS_FOR_KIND = re.compile(
    r"config\.parser\b|(?<!def )kind_of\(|RUNNERS\["
    r"|isinstance\(.*(Parser|Tagger|Encoder|Vocabulary|Scorer|Examples|Batcher)"
)


def test_no_folder_is_a_drawer():
    sizes = Counter(path.parent.name for path in FILES)
    assert max(sizes.values()) <= MAX_FILES_IN_A_FOLDER, sizes


def test_few_lines_ask_for_a_models_kind():
    lines = [line for path in FILES for line in path.read_text("utf-8").splitlines()]
    asking = list(filter(ASKS_FOR_KIND.search, lines))
    assert 0 < len(asking) <= MAX_QUESTIONS_OF_KIND, asking
