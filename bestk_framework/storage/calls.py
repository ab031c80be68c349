"""The journal's record of calls that gave no ordinary sample."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import attrs

from ..model.slots import Place


def _places(places: Iterable[Sequence[int]]) -> list[Place]:
    return sorted((stream, slot) for stream, slot in places)


def _by_stream(counts: Mapping[Any, int]) -> dict[int, int]:
    return {int(stream): count for stream, count in counts.items()}


@attrs.frozen(kw_only=True)
class Calls:
    #: Started, and never stored.
    unfinished: int = 0
    #: The slots whose first call was cut off.
    repeated: list[Place] = attrs.field(factory=list, converter=_places)
    #: By stream: values that were paid for and do not count.
    set_aside: dict[int, int] = attrs.field(factory=dict, converter=_by_stream)
    #: Slots that got the declared score, since every attempt failed.
    failure_scores: int = 0
    #: Rows that had to be drawn in pieces.
    split_rows: int = 0
