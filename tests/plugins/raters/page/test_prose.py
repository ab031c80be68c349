"""Instructions and consent keep every number and sign."""

import re

import pytest

from bestk_raters.web.prose import prose


def as_read(text):
    """Each line of the page, with the marker that a browser draws."""
    html = re.sub(r'<li value="(\d+)">', r"\1. ", str(prose(text))).replace("<li>", "• ")
    return re.sub(r"<[^>]*>", "", re.sub("</(p|ol|ul)>", "\n", html)).splitlines()


@pytest.mark.parametrize(
    "scale",
    [
        "5. Excellent\n4. Good\n1. Bad",
        "Use this scale:\n5. Excellent\n1. Bad",
        "+ 3 much better\n0 the same\n- 3 much worse",
        "- 3 much worse\n- 1 worse",
        "-3 = worse\n0. the same\n+3 = better",
        "+ better\n- worse",
        "100: perfect\n0.5: barely\n0: nothing",
    ],
)
def test_a_scale_reads_as_it_was_typed(scale):
    assert as_read(scale) == scale.splitlines()
    assert as_read(scale.replace("\n", "\r\n\r\n  ")) == scale.splitlines()


def test_wrapped_lines_are_joined_and_hyphens_make_a_list():
    text = "It takes\n10 minutes.\n\nYou need:\n- a quiet\n  room\n* headphones"
    assert as_read(text) == ["It takes 10 minutes.", "You need:", "• a quiet room", "• headphones"]


def test_markup_stays_text():
    assert "<img" not in prose("<img>\n\n- <img>\n1. <img>\n+ 3 <img>")
