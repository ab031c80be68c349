"""Items' names, as columns' headers give them and as people type them."""

from __future__ import annotations

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from bestk_framework import InputError
from bestk_framework.plugin import Ints

from ..cells.lookup import merge
from ..wording import listed, quoted

#: A shorter prefix, such as "Product", belongs to the name.
_LONG = 12
_BREAKS = " _[("
_BRACKETS = {"[": "]", "(": ")"}
#: The rest of a longer name is not searched for clues.
_LONGEST_NAME = 500


def words_of(name: str) -> str:
    """`RespondentID` and `respondent_id` are both `respondent id`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name[:_LONGEST_NAME])
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))


def shorten(headers: Sequence[str]) -> tuple[list[str], str]:
    """The headers without the question that they all begin with, and that question."""
    shared = os.path.commonprefix(list(headers))  # noqa: RUF071 (these are not paths)
    rests = [header[len(shared) :] for header in headers]
    spaced = [rest.startswith(" ") for rest in rests]
    # A no-break space that was saved in another encoding reads as a stray letter.
    garbled = [not rest[:1].isascii() and rest[1:2].isupper() for rest in rests]
    if any(spaced) and all(map(max, spaced, garbled)):
        cut = len(shared) + 1
    else:
        cut = max(shared.rfind(mark) for mark in _BREAKS) + 1
    prefix = shared[:cut]
    names = [header[cut:] for header in headers]
    for opening, closing in _BRACKETS.items():
        if prefix.count(opening) > prefix.count(closing):
            names = [name.removesuffix(closing) for name in names]
    if all(name.endswith((".", ":", "?")) for name in names):
        names = [name[:-1].rstrip() for name in names]
    if len(prefix) < _LONG or not all(names) or len(set(names)) < len(names):
        return list(headers), ""
    return names, prefix.rstrip(_BREAKS + "-:")


def note_alike(names: Sequence[str]) -> Iterator[str]:
    """Names that may be one item's, typed in two ways."""
    forms = list(map(loosely, names))
    times = Counter(forms)
    if alike := sorted(
        (form, name) for form, name in zip(forms, names, strict=True) if times[form] > 1
    ):
        shown = listed([name for _, name in alike], 2)
        yield f"Kept apart names that differ only in letter case or a last full stop: {shown}."


def loosely(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().removesuffix(".")


def parts_of(names: Sequence[str], pattern: str) -> tuple[Ints, list[str]]:
    """What `--item-pattern` takes from the names, and each name's index among those."""

    def part(name: str) -> str:
        found = re.search(pattern, name)
        if taken := found and "/".join(filter(None, found.groups() or [found[0]])):
            return taken
        if name:
            raise InputError(
                f"--item-pattern finds nothing in {quoted(name)}. Put brackets around the part "
                "that names the item, as in '([^/]+)/', or leave such rows out with --where."
            )
        return ""

    return merge(np.arange(len(names)), list(names), part)
