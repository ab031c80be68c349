"""JSON as a grid of text cells: lists of records, JSON Lines, and pandas's forms."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, zip_longest
from operator import methodcaller
from typing import Any

from bestk_framework import InputError

from .grids import ListGrid, cell_text

Record = dict[str, Any]

#: A header such as `[Tea],[Milk]` begins with a bracket too.
_OPENING = re.compile(r'\s*(\{\s*["}]|\[\s*[\[{]|\[\s*(\]|[-\d"][^\]]{0,9999}\])\s*$)')
_SPACE = re.compile(r"\s*")
#: Records that share few keys would make a table of little but gaps.
MOST_KEYS = 10_000
_MOST_CELLS = 100_000_000
_DEEPEST = 4
KEYS_AS_ROWS = "Took the inner keys as the items; --rows takes the outer ones."


def is_json(text: str) -> bool:
    return bool(_OPENING.match(text))


def read_json(name: str, text: str) -> ListGrid:
    """A column for each key, where `{"a": {"b": 1}}` has the key `a.b`."""
    try:
        values = _lines(text) or list(_values(text))
    except json.JSONDecodeError as error:
        raise InputError(
            f"{name}, line {error.lineno} is not valid JSON: {error.msg} at column {error.colno}. "
            "Mend or remove that line."
        ) from error
    except (RecursionError, ValueError) as error:
        raise InputError(f"{name} is JSON that cannot be read: {error}.") from error
    notes: list[str] = []
    records = _records(name, values[0], notes) if len(values) == 1 else values
    if set(map(type, records)) != {dict}:
        raise InputError(
            f"{name} is JSON, but holds no list of records such as "
            '[{"item": "a", "score": 4}, …]. Save it so, or with one record a line.'
        )
    if dict in set(map(type, chain.from_iterable(map(dict.values, records)))):
        records = [dict(flattened(record)) for record in records]
    keys = list(dict.fromkeys(chain.from_iterable(records)))
    if len(keys) > MOST_KEYS or len(keys) * len(records) > _MOST_CELLS:
        raise InputError(
            f"{name} has {len(keys):,} keys in {len(records):,} records, which is too large a "
            "table. Leave out the keys that you do not need."
        )
    columns = [_texts(list(map(methodcaller("get", key), records))) for key in keys]
    rows = [keys, *map(list, zip(*columns, strict=True))]
    return ListGrid(name, rows, notes=notes, is_records=True)


def _lines(text: str) -> list[Any] | None:
    """JSON Lines in one call of the parser, which is faster and shares the keys' memory."""
    if text.count("}\n{") + text.count("}\r\n{") != text.rstrip().count("\n"):
        return None
    try:
        values: list[Any] = json.loads("[" + text.rstrip().replace("\n", ",") + "]")
    except json.JSONDecodeError:
        return None  # The slow way names the line.
    return values


def _values(text: str) -> Iterator[Any]:
    """Each of the values that follow one another, on a line each or not."""
    decoder, at = json.JSONDecoder(), 0
    while (at := _SPACE.match(text, at).end()) < len(text):  # type: ignore[union-attr]
        value, at = decoder.raw_decode(text, at)
        yield value


def _records(name: str, value: Any, notes: list[str]) -> list[Any]:
    """The records within the one value that a file holds."""
    if isinstance(value, list):
        return value
    if isinstance(value.get("columns"), list) and _holds(value.get("data"), list):
        return _zipped(value["columns"], value["data"])  # pandas, "split"
    lists = [key for key, each in value.items() if _holds(each, dict)]
    if len(lists) > 1:
        raise InputError(
            f"{name} holds several lists of records: {', '.join(map(json.dumps, lists[:6]))}. "
            "Save the one with the ratings by itself."
        )
    if lists:
        return list(value[lists[0]])
    if all(isinstance(each, list) for each in value.values()):
        return _zipped(value, zip_longest(*value.values()))  # a list for each column
    if all(isinstance(each, dict) for each in value.values()):
        rows = dict.fromkeys(chain.from_iterable(value.values()))
        if all(row.isdigit() for row in rows):  # pandas, "columns"
            return [{key: each.get(row) for key, each in value.items()} for row in rows]
        notes.append(KEYS_AS_ROWS)
        return [{"id": key, **each} for key, each in value.items()]
    return [value]


def _holds(value: Any, kind: type) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(v, kind) for v in value)


def _zipped(keys: Iterable[Any], rows: Iterable[Iterable[Any]]) -> list[Record]:
    return [dict(zip(map(str, keys), row, strict=False)) for row in rows]


def flattened(record: Record, prefix: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict) and depth < _DEEPEST:
            yield from flattened(value, f"{prefix}{key}.", depth + 1)
        else:
            yield prefix + key, value


def _texts(values: list[Any]) -> list[str]:
    return list(map(str if set(map(type, values)) <= {str, int} else json_text, values))


def json_text(value: Any) -> str:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    return "" if value is None else cell_text(value)
