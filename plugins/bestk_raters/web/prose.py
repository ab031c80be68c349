"""A study's instructions and consent as HTML: paragraphs, lists and the points of a scale.

This is not Markdown, which renumbers "5. Excellent … 1. Bad" and reads "- 3" as a bullet.
"""

from __future__ import annotations

import re
from itertools import groupby

from markupsafe import Markup

_NUMBERED = re.compile(r"([0-9]{1,9})[.)]\s+(.*)")
_BULLET = re.compile(r"[-*•]\s+(.*)")
#: A minus sign and an en dash are signs too.
_POINT = re.compile(r"([-+\u2212\u2013]?\s*\d+(?:[.,]\d+)?|\+(?=\s))(.*)")
_SIGNED = re.compile(r"\+|-\s*\d")


def prose(text: str) -> Markup:
    """Every number and sign stays as it was typed, and all other markup stays text."""
    lines = [line.strip() for line in text.splitlines()]
    has_plus = any(re.match(r"\+\s+[^\d\s]", line) for line in lines)
    blocks = (list(block) for is_text, block in groupby(lines, bool) if is_text)
    return Markup().join(_block(block, has_plus) for block in blocks)


def _block(lines: list[str], has_plus: bool) -> Markup:
    """A hyphen is a minus before a number, and where the text has a plus to go with it."""
    has_signs = has_plus or any(map(_SIGNED.match, lines))

    def tag(entry: str) -> str:
        is_bullet = _BULLET.match(entry) and not (has_signs and entry.startswith("-"))
        return "ol" if _NUMBERED.match(entry) else "ul" if is_bullet else "p"

    return Markup().join(
        Markup('<{0} dir="auto">{1}</{0}>').format(
            name, Markup("\n").join(_entry(name, each) for each in entries)
        )
        for name, entries in groupby(_unwrapped(lines), tag)
    )


def _unwrapped(lines: list[str]) -> list[str]:
    """A line goes on from the last, unless it has a bullet or is one of several with a number."""
    is_list = sum(bool(_POINT.match(line) or _BULLET.match(line)) for line in lines) > 1
    entries = lines[:1]
    for line in lines[1:]:
        if _BULLET.match(line) or line.startswith("1. ") or (is_list and _POINT.match(line)):
            entries.append(line)
        else:
            entries[-1] += f" {line}"
    return entries


def _entry(tag: str, text: str) -> Markup:
    if tag == "ol" and (item := _NUMBERED.match(text)):
        return Markup('<li value="{}">{}</li>').format(*item.groups())
    if tag == "ul" and (item := _BULLET.match(text)):
        return Markup("<li>{}</li>").format(item[1])
    if point := _POINT.match(text):  # From right to left too, a sign stands before its number.
        text = Markup('<bdi dir="ltr">{}</bdi>{}').format(*point.groups())
    return Markup('<span class="line">{}</span>').format(text)
