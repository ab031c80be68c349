"""A list of cases as the journal keeps it, and as a file gives it."""

from __future__ import annotations

import dataclasses
import hashlib
import json
import re
from collections.abc import Mapping, Sequence, Set
from pathlib import Path
from typing import Any

import attrs

from ..model.errors import InputError
from .text import decode

MOST_BYTES = 100_000_000
#: In the export, a case is cut to this many characters.
LABEL_LENGTH = 200


def read_cases(path: Path) -> list[str]:
    """One a line, without the space around it. Blank lines are no cases."""
    try:
        with path.open("rb") as file:
            data = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from error
    if len(data) > MOST_BYTES:
        raise InputError(f"{path} is over {MOST_BYTES / 1e6:g} MB. List the cases' IDs or paths.")
    lines = decode(path, data)
    if "\0" in lines:
        raise InputError(f"{path} is not plain text. Save it as text, with one case a line.")
    if not (cases := [case for line in re.split("[\r\n]", lines) if (case := line.strip())]):
        raise InputError(f"{path} has no cases. Write one a line.")
    return cases


def fingerprint(cases: Sequence[Any]) -> str:
    """The same in every process for the same list, in the same order."""
    hashed = hashlib.sha256()
    for case in cases:
        hashed.update(json.dumps(_described(case, ())).encode() + b"\n")
    return hashed.hexdigest()


def labels(cases: Sequence[Any]) -> list[str]:
    return [_label(case) for case in cases]


def is_json(cases: Sequence[Any]) -> bool:
    """Whether the cases come back from JSON as they are."""
    try:
        return bool(json.loads(json.dumps(list(cases))) == list(cases))
    except (TypeError, ValueError):
        return False


def text(case: Any) -> str:
    """The whole content of a case."""
    return case if isinstance(case, str) else json.dumps(_described(case, ()), ensure_ascii=False)


def fields(case: Any) -> Mapping[str, Any]:
    """A record's fields by name. Other cases have none."""
    described = _described(case._asdict() if hasattr(case, "_asdict") else case, ())
    return described if isinstance(described, dict) else {}


def shortened(text: str) -> str:
    return text if len(text) <= LABEL_LENGTH else text[: LABEL_LENGTH - 1] + "…"


def digest(text: str) -> str:
    """Stands for a case that is too long for its label. A short one stands for itself."""
    if len(text) <= LABEL_LENGTH:
        return text
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:32]


def _label(case: Any) -> str:
    return shortened(text(case))


def _described(thing: Any, within: tuple[int, ...]) -> Any:
    """As JSON, by content: `repr` shortens arrays, and shows addresses that change."""
    if thing is None or isinstance(thing, str | int | float):
        return thing
    if id(thing) in within:
        return "…"
    within = (*within, id(thing))
    if isinstance(thing, Mapping):
        pairs = ((_label(key), _described(value, within)) for key, value in thing.items())
        return dict(sorted(pairs, key=lambda pair: pair[0]))
    if isinstance(thing, Set):
        return sorted((_described(item, within) for item in thing), key=json.dumps)
    if isinstance(thing, list | tuple):
        return [_described(item, within) for item in thing]
    if hasattr(thing, "__array__") and not isinstance(thing, type):
        return _described(thing.__array__().tolist(), within)
    if dataclasses.is_dataclass(thing) and not isinstance(thing, type):
        fields = {field.name: getattr(thing, field.name) for field in dataclasses.fields(thing)}
        return _described(fields, within)
    if attrs.has(type(thing)):
        return _described(attrs.asdict(thing, recurse=False), within)
    if repr(thing) == object.__repr__(thing) and hasattr(thing, "__dict__"):
        return _described(vars(thing), within)
    return re.sub(r" at 0x[0-9A-Fa-f]+", "", str(thing))
