"""JSON, a value at a time, so that a large log is never in memory whole.

The standard decoder does the parsing. Streaming libraries refuse the NaN that these tools write.
"""

from __future__ import annotations

import io
import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TextIO

from ..tables import read_text
from ..tables.file_types import unfenced

Keys = tuple[str, ...]

#: A file's format is told by this many characters.
HEAD = 64_000
#: Nobody saves a larger log again in an editor, so it is in UTF-8 as its tool wrote it.
_SMALL = 1_000_000
_BLOCK = 1 << 16
#: A value that ends this near the end of what was read may be a number that goes on.
_MARGIN = 32
_TOKEN = re.compile(r"\S")
_TRANSPORT = re.compile(
    r"max_(connections|retries)|num_concurrent|(cache|batch|device).*|.*(timeout|key|token|url)"
    r"|.*(secret|password|auth|header|credential).*",
    re.IGNORECASE,
)
_DECODER = json.JSONDecoder()


def open_text(path: Path) -> TextIO:
    if path.stat().st_size < _SMALL:
        return io.StringIO(unfenced(read_text(path)))
    return path.open(encoding="utf-8-sig")


def has_keys(head: str, *keys: str) -> bool:
    """Whether the start of a JSON file has all of these keys, at any depth."""
    is_json = head.lstrip().startswith(("{", "["))
    return is_json and all(re.search(rf'"(?:{key})"\s*:', head) for key in keys)


def walk(source: Path | TextIO, *wanted: str) -> Iterator[tuple[Keys, Any]]:
    """The values at paths such as "eval" or "samples.*", each with its keys, in the file's order.

    `*` is any key or place in a list. A list at the top counts as its members, like JSON Lines.
    """
    patterns = [tuple(filter(None, path.split("."))) for path in wanted]
    with open_text(source) if isinstance(source, Path) else source as file:
        stream = _Stream(file)
        while first := stream.peek():
            for _ in stream.members() if first == "[" else [""]:
                yield from stream.walk((), patterns)


def records(source: Path | TextIO, path: str = "") -> Iterator[Any]:
    return (value for _, value in walk(source, path))


def prefixed(prefix: str, fields: Mapping[str, Any] | None) -> dict[str, Any]:
    return {f"{prefix}.{name}": value for name, value in (fields or {}).items()}


def settings_text(settings: Mapping[str, Any]) -> str:
    """Those that may change a model's answers, and never a key."""
    names = (name for name in sorted(settings) if not _TRANSPORT.fullmatch(name))
    return ", ".join(f"{name}={settings[name]}" for name in names if settings[name] is not None)


class _Stream:
    def __init__(self, file: TextIO) -> None:
        self._file, self._text, self._at, self._lines = file, "", 0, 0

    def walk(self, keys: Keys, patterns: list[Keys]) -> Iterator[tuple[Keys, Any]]:
        if () in patterns:
            yield keys, self._value()
        elif patterns and self.peek() in ("{", "["):
            for key in self.members():
                rests = [pattern[1:] for pattern in patterns if pattern[0] in ("*", key)]
                yield from self.walk((*keys, key), rests)
        else:
            self._value()

    def members(self) -> Iterator[str]:
        """The keys of an object, or the places of a list. The caller reads each one's value."""
        closing, place = "}" if self.peek() == "{" else "]", 0
        self._at += 1
        while self.peek() != closing:
            if place:
                self._expect(",")
            key = place if closing == "]" else self._value()
            if closing == "}":
                self._expect(":")
            yield str(key)
            place += 1
        self._at += 1

    def peek(self) -> str:
        while not (token := _TOKEN.search(self._text, self._at)):
            if not self._read_more():
                return ""
        self._at = token.start()
        return token[0]

    def _expect(self, mark: str) -> None:
        if self.peek() != mark:
            raise self._fault(f"Expecting {mark!r}", self._at)
        self._at += 1

    def _value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                is_cut = error.pos + _MARGIN > len(self._text) or "Unterminated" in error.msg
                if not (is_cut and self._read_more()):
                    raise self._fault(error.msg, error.pos) from None
            else:
                if end + _MARGIN < len(self._text) or not self._read_more():
                    self._at = end
                    return value

    def _read_more(self) -> bool:
        if more := self._file.read(max(_BLOCK, len(self._text) - self._at)):
            self._lines += self._text.count("\n", 0, self._at)
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)

    def _fault(self, cause: str, at: int) -> ValueError:
        line = self._lines + self._text.count("\n", 0, at) + 1
        return ValueError(f"line {line} is not valid JSON: {cause.removesuffix(' at')}")
