"""An answer as the HTTP API has it, and as the dispatcher does: a list of values."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from starlette.exceptions import HTTPException

from ..design.study import Design, Scale
from ..fieldwork.roster import Task, Values

#: Each choice as the verdict for the first stimulus shown.
_VERDICTS = {"A": 1.0, "B": 0.0, "none": 0.5}


def read_answer(
    body: Mapping[str, Any], design: Design, stimuli: int
) -> tuple[Values, dict[str, Values]]:
    """The answer to the first question, and to each further one by its name."""
    questions = design.questions
    if not questions or (len(questions) == 1 and "answers" not in body):
        is_one = stimuli == 1 and "values" not in body
        field = "choice" if design.screen == "choice" else "value" if is_one else "values"
        return _read(body.get(field), field, design, design.scale, stimuli, is_one), {}
    given, names = body.get("answers"), [question.name for question in questions]
    if not isinstance(given, dict) or given.keys() != set(names):
        raise HTTPException(422, f'"answers" must have an answer for each of: {", ".join(names)}.')
    answers = {}
    for question in questions:
        answer = given[question.name]
        is_one = stimuli == 1 and not isinstance(answer, list)
        answers[question.name] = _read(
            answer, question.name, design, question.scale, stimuli, is_one
        )
    return answers.pop(names[0]), answers


def write_answer(task: Task, design: Design) -> dict[str, Any]:
    """What is stored. A task that was skipped has no values."""
    field = {"single": "value", "side-by-side": "values", "choice": "choice"}[design.screen]
    if not design.questions:
        return {field: _written(task.values, design)}
    answers = {design.questions[0].name: task.values, **task.further}
    return {"answers": {name: _written(values, design) for name, values in answers.items()}}


def _read(
    given: Any, field: str, design: Design, scale: Scale, stimuli: int, is_one: bool
) -> Values:
    if design.screen == "choice":
        allowed = [name for name, verdict in _VERDICTS.items() if verdict in scale.points()]
        if given not in allowed:
            raise HTTPException(422, f'"{field}" must be one of {", ".join(allowed)}.')
        return [_VERDICTS[given]]
    rule = f"from {scale.low:g} to {scale.high:g}"
    if is_one:
        if not scale.holds(given):
            raise HTTPException(422, f'"{field}" must be a number {rule}.')
        return [float(given)]
    if not (isinstance(given, list) and len(given) == stimuli and all(map(scale.holds, given))):
        raise HTTPException(422, f'"{field}" must list a number {rule} for each of {stimuli}.')
    return [float(value) for value in given]


def _written(values: Values, design: Design) -> Any:
    first = values[0] if values else None
    if design.screen == "choice":
        return next((name for name, verdict in _VERDICTS.items() if verdict == first), None)
    return first if design.screen == "single" else list(values)
