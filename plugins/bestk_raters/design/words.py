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

    def notes(self, tag: str, texts: Mapping[str, str], words: Mapping[str, str]) -> list[str]:
        """What stays English in a study in language `tag` that has these texts and words."""
        if self.is_shipped:
            return []
        notes = []
        if left := [name for name, default in self.words.items() if words[name] == default]:
            notes.append(
                f'The page has no words of its own for "{tag}", so {len(left)} stay English, '
                f"such as {', '.join(left[:3])}. Give them under [words] in the study file."
            )
        if left := [name for name, default in self.texts.items() if texts[name] == default]:
            notes.append(
                f'Warning: raters will read these texts in English, not in "{tag}": '
                f'{", ".join(left)}. Give each in the study file, as in {left[-1]} = "…".'
            )
        return notes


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
