import pytest

from experiments.untokenized import untokenized


@pytest.mark.parametrize(
    ("tokens", "text"),
    [
        ("I ca n't , and she wo n’t .", "I can't, and she won’t."),
        ("It 's the boys ' ( cheap ) $ 5 toy !", "It's the boys' (cheap) $5 toy!"),
        ('" Go , " he said , " now . "', '"Go," he said, "now."'),
        ("A well - known and / or .5 rule", "A well-known and/or .5 rule"),
        ("We can not , can nothing ?", "We cannot, can nothing?"),
    ],
)
def test_only_the_spaces_that_a_tokenizer_added_are_taken_out(tokens, text):
    assert untokenized(tokens) == text
