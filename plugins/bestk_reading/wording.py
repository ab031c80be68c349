"""Numbers and lists of names, as they stand in a sentence."""

from __future__ import annotations

import math
import re
import shlex
from collections.abc import Sequence


def counted(number: int, noun: str) -> str:
    return f"{number:,} {plural(number, noun)}"


def plural(number: int, noun: str) -> str:
    return noun if number == 1 else "people" if noun == "person" else f"{noun}s"


def listed(things: Sequence[object], most: int = 6, *, whole: bool = False) -> str:
    """The first few, with texts in quotes, and how many more there are."""
    quote = '"{}"'.format if whole else quoted
    shown = [quote(thing) if isinstance(thing, str) else str(thing) for thing in things[:most]]
    if len(things) > most:
        shown.append(f"{len(things) - most:,} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def quoted(text: str) -> str:
    return f'"{text}"' if len(text) <= 60 else f'"{text[:59]}…"'


def typed(text: str) -> str:
    """In full, and in quotes under which a shell passes it on unchanged."""
    return shlex.quote(text) if re.search(r'["$`!\\]', text) else f'"{text}"'


def about(number: float) -> str:
    """Rounded up to two figures, and nothing for 0."""
    if not number:
        return ""
    step = 10 ** max(math.floor(math.log10(number)) - 1, 0)
    return f"{math.ceil(number / step) * step:,}"
