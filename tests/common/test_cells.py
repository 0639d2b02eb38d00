import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from common.cells import escape_cell, unescape_cell


@pytest.mark.parametrize("text", ["-3.69", "+2", "-.5", "-1e-3", "-3,69", "'s-Hertogenbosch", ""])
def test_numbers_and_plain_text_are_written_as_they_are(text):
    assert escape_cell(text) == unescape_cell(text) == text


@pytest.mark.parametrize("text", ["=1+1", "-1+1", "-", "@studio", "\t=1", "-1\n", "'=1", "'-3"])
def test_anything_else_that_starts_like_a_formula_gets_an_apostrophe(text):
    assert escape_cell(text) == f"'{text}"


@settings(derandomize=True, database=None, deadline=None)
@given(st.text("'=+-@\t1.a", max_size=5))
def test_the_escaping_is_undone_exactly(text):
    assert unescape_cell(escape_cell(text)) == text
