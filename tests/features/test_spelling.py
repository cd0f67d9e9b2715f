import pytest

from parser.features.spelling import shape


@pytest.mark.parametrize(
    ("form", "wanted"),
    [("McKay-2000", "XxXxx-dd"), ("ÉTÉ....", "XX.."), ("中文字²", "aad"), ("a-" * 9, "x-" * 6)],
)
def test_a_shape_has_a_class_for_each_character_and_no_long_run(form, wanted):
    assert shape(form) == wanted
