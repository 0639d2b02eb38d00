import pytest

from common.wording import some_of


@pytest.mark.parametrize(
    ("names", "options", "text"),
    [
        ("ab", {}, "a, b"),
        ("abc", {}, "a, b and 1 more"),
        ("ab", {"total": 1202}, "a, b and 1,200 more"),
        ("abcd", {"separator": "; "}, "a; b; and 2 more"),
    ],
)
def test_a_long_list_is_cut_short(names, options, text):
    assert some_of(list(names), 2, **options) == text
