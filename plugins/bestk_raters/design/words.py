"""The words of the raters' page, in the languages that come with it."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path

import attrs

_FOLDER = Path(__file__).parents[1] / "languages"
_RIGHT_TO_LEFT = {"ar", "ckb", "dv", "fa", "he", "ps", "sd", "ug", "ur", "yi"}


@attrs.frozen
class Language:
    #: What stands in for a study's own title, question, instructions, consent and comment.
    texts: Mapping[str, str]
    words: Mapping[str, str]
    direction: str
    #: If not, the texts and words are English.
    is_shipped: bool


def read_language(tag: str, screen: str) -> Language:
    """`tag` is one that `is_language_tag` allows, such as de-AT."""
    name = tag.partition("-")[0].lower()
    is_shipped = (_FOLDER / f"{name}.toml").exists()
    file = tomllib.loads((_FOLDER / f"{name if is_shipped else 'en'}.toml").read_text("utf-8"))
    texts = {key: text for key, text in file["study"].items() if isinstance(text, str)}
    direction = "rtl" if name in _RIGHT_TO_LEFT else "ltr"
    return Language(texts | file["study"].get(screen, {}), file["words"], direction, is_shipped)


def is_language_tag(value: object) -> bool:
    return isinstance(value, str) and bool(re.fullmatch(r"[A-Za-z]{2,3}(-[A-Za-z0-9]+)*", value))


def blanks(text: str) -> set[str]:
    """What the page fills in, such as {number}."""
    return set(re.findall(r"\{\w+\}", text))
