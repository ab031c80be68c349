"""Keeping credentials out of a page that is made to be passed on."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable

HIDDEN = "REDACTED"

_WORD = r"(?:(?<![a-z])(?:api)?key|token|secret|password|passwd|passphrase)"
_SECRET_NAME = re.compile(rf"{_WORD}(?![a-z])", re.IGNORECASE)
#: A value that begins with $ names a variable, and gives nothing away.
_VALUE = r"""(?:"(?!\$)[^"]*"|'[^']*'|(?!\$)[^\s"'&]+)"""
#: Each keeps its first group and hides the rest.
_PATTERNS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(\bBearer\s+|\bAuthorization:\s*(?:Basic|Token)\s+){_VALUE}",
        rf"""({_WORD}["']?\s*[=:]\s*){_VALUE}""",
        rf"(--[\w-]{{0,40}}{_WORD}\s+)(?!-){_VALUE}",
        r"""((?<!\S)(?:-u|--user)[\s=]+["']?[^\s:"']+:)(?!\$)[^\s"']+""",
        r"(://[^\s/:@]*:)(?!\$)[^\s/]+(?=@)",
        r"()\bsk-[\w-]{16,}",
    )
]
#: As in `sort --key=2,2n`.
_SORT_KEY = re.compile(r"(?:--)?key[=\s]+\d{1,2}(?:[.,]\d{1,2}|[bfghnrMV]){0,4}")


def is_secret(name: str) -> bool:
    """Whether an option of this name holds a credential."""
    return bool(_SECRET_NAME.search(name))


def redacted(text: str, known: Iterable[str] = (), harmless: Collection[str] = ()) -> str:
    """`text` without the `known` secrets, and without what looks like one.

    What lies wholly within one of the `harmless` phrases only looks like one, and is kept.
    """
    for secret in known:
        text = re.sub(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", HIDDEN, text)

    def hide(match: re.Match[str]) -> str:
        found = match[0].rstrip(".,;")
        is_harmless = _SORT_KEY.fullmatch(found) or any(found in phrase for phrase in harmless)
        return match[0] if is_harmless else match[1] + HIDDEN

    for pattern in _PATTERNS:
        text = pattern.sub(hide, text)
    return text
