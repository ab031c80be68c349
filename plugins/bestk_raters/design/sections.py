"""TOML tables whose every fault is named, a misspelt setting included."""

from __future__ import annotations

import difflib
import tomllib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from bestk_framework import InputError
from bestk_reading.tables import read_text


def load_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f'{path} is not valid TOML: {error}. Text goes in straight "quotes", or in three of '
            "them if it has several lines; write paths with /."
        ) from error


class Section:
    """A TOML table, which remembers what was asked of it so that it can name what was not."""

    def __init__(self, values: Mapping[str, Any], place: str) -> None:
        self.place = place
        self._values = values
        self._known: list[str] = []
        self._inner: list[Section] = []

    def expect(self, keys: Sequence[str]) -> None:
        """Settings that may stand here, so that a misspelt one gets its hint."""
        self._known += keys

    def __contains__(self, key: str) -> bool:
        return key in self._values

    def inherit(self, outer: Section, key: str) -> None:
        if key in outer:
            self._values = {key: outer._values[key], **self._values}

    def fault(self, key: str, cause: str) -> InputError:
        return InputError(f'{self.place}: "{key}" {cause}.')

    def take(self, key: str, default: Any, rule: str, holds: Callable[[Any], bool]) -> Any:
        self._known.append(key)
        if key in self._values and not holds(self._values[key]):
            raise self.fault(key, f"must be {rule}, not {self._values[key]!r}")
        return self._values.get(key, default)

    def text(self, key: str, default: str) -> str:
        text: str = self.take(key, default, "text in quotes", lambda x: isinstance(x, str))
        return text.strip() or default

    def texts(self, key: str) -> list[str]:
        rule = "text in quotes, or a list of such"
        given = self.take(key, [], rule, lambda x: isinstance(x, str) or is_texts(x))
        texts = [each.strip() for each in ([given] if isinstance(given, str) else given)]
        return texts if any(texts) else []

    def one_of(self, key: str, options: Sequence[str], default: str | None = None) -> Any:
        rule = " or ".join(f'"{option}"' for option in options)
        return self.take(key, default, rule, lambda x: x in options)

    def forbid(self, key: str, cause: str) -> None:
        if key in self._values:
            raise self.fault(key, cause)

    def flag(self, key: str, default: bool) -> bool:
        return bool(self.take(key, default, "true or false", lambda x: isinstance(x, bool)))

    def count(self, key: str, default: int, least: int = 1) -> int:
        rule = f"a whole number, {least} or more"
        return int(self.take(key, default, rule, lambda x: type(x) is int and x >= least))

    def seconds(self, key: str, default: float) -> float:
        rule = "a number of seconds, 0 or more"
        return float(self.take(key, default, rule, lambda x: is_number(x) and x >= 0))

    def section(self, key: str) -> Section:
        values = self.take(key, {}, f"a table, begun by [{key}]", lambda x: isinstance(x, dict))
        self._inner.append(Section(values, f"{self.place}, {key}"))
        return self._inner[-1]

    def sections(self, key: str) -> list[Section]:
        tables = self.take(
            key,
            [],
            f"a list of tables, each begun by [[{key}]]",
            lambda x: isinstance(x, list) and all(isinstance(each, dict) for each in x),
        )
        return [Section(table, f"{self.place}, {key} {n}") for n, table in enumerate(tables, 1)]

    def refuse_unknown(self) -> None:
        for key in self._values:
            if key not in self._known:
                close = difflib.get_close_matches(key.lower(), self._known, 1)
                known = f"Known here: {', '.join(self._known)}."
                hint = f'Did you mean "{close[0]}"?' if close else known
                raise InputError(f'{self.place}: there is no setting "{key}". {hint}')
        for section in self._inner:
            section.refuse_unknown()


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e300


def is_texts(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(each, str) for each in value)


def is_pair(value: Any, strict: bool = False) -> bool:
    pair = isinstance(value, list) and len(value) == 2 and all(map(is_number, value))
    return pair and bool(value[0] < value[1] if strict else value[0] <= value[1])
