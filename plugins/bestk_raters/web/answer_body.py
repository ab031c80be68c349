"""An answer as the HTTP API has it, and as the dispatcher does: a list of values."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from starlette.exceptions import HTTPException

from ..design.study import Design

#: Each choice as the verdict for the first stimulus shown.
_VERDICTS = {"A": 1.0, "B": 0.0, "none": 0.5}


def read_answer(body: Mapping[str, Any], design: Design, stimuli: int) -> list[float | None]:
    scale = design.scale
    if design.screen == "choice":
        allowed = [name for name, verdict in _VERDICTS.items() if verdict in scale.points()]
        if body.get("choice") not in allowed:
            raise HTTPException(422, f'"choice" must be one of {", ".join(allowed)}.')
        return [_VERDICTS[body["choice"]]]
    rule = f"from {scale.low:g} to {scale.high:g}"
    if stimuli == 1 and "values" not in body:
        if not scale.holds(body.get("value")):
            raise HTTPException(422, f'"value" must be a number {rule}.')
        return [float(body["value"])]
    values = body.get("values")
    if not (isinstance(values, list) and len(values) == stimuli and all(map(scale.holds, values))):
        raise HTTPException(422, f'"values" must list a number {rule} for each of {stimuli}.')
    return [float(value) for value in values]


def write_answer(values: Sequence[float | None], design: Design) -> dict[str, Any]:
    """`values` is empty for a task that was skipped."""
    first = values[0] if values else None
    if design.screen == "choice":
        return {"choice": next((name for name, x in _VERDICTS.items() if x == first), None)}
    return {"value": first} if design.screen == "single" else {"values": list(values)}
