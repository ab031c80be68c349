"""Which question some options, a problem or a stored result stand for."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

import attrs

from ..model.algorithm import Problem
from ..model.errors import InputError
from ..model.records import restored
from ..model.result_data import ResultData
from .order import Order
from .question import Description, Question, flag_of
from .top import Top
from .versus import Versus
from .words import joined

BUILT_IN: tuple[type[Question], ...] = (Top, Order, Versus)


def keywords_of(kind: Any) -> dict[str, bool]:
    """A question's keywords, each with whether it must be given."""
    return {field.name: field.default is attrs.NOTHING for field in attrs.fields(kind)}


def chosen(options: Mapping[str, Any], kinds: Collection[type[Question]]) -> Question:
    """The question that takes all these options, and needs no other."""
    keywords = {kind: keywords_of(kind) for kind in kinds}
    if unknown := [name for name in options if not any(name in k for k in keywords.values())]:
        raise InputError(f'No question has the option "{unknown[0]}". Load the plugin that does.')
    missing = {
        kind: [name for name, needed in taken.items() if needed and name not in options]
        for kind, taken in keywords.items()
        if options.keys() <= taken.keys()
    }
    if complete := [kind for kind in missing if not missing[kind]]:
        make: Any = min(complete, key=lambda kind: len(keywords[kind]))
        question: Question = make(**options)
        return question
    given = [flag_of(name) for name in options]
    if ["k"] in missing.values() and len(given) <= 1:
        raise InputError("Say how many arms to select, with -k.")
    if missing:
        ways = " or ".join(joined([flag_of(name) for name in names]) for names in missing.values())
        raise InputError(f"{joined(given)} needs {ways} too.")
    if "-k" in given and any(options.keys() - {"k"} <= taken.keys() for taken in keywords.values()):
        given.remove("-k")
        raise InputError(f"With {joined(given)}, the scores say which to select. Leave out -k.")
    raise InputError(f"{joined(given)} ask different questions. Choose one of them.")


def question_of(problem: Problem) -> Question:
    """What a problem asks, also if it was made by hand from `k`, `order` and `versus`."""
    reference = None if problem.versus is None else problem.names[problem.versus]
    question: Question = problem.question or _built_in(problem.k, problem.order, reference)
    return question


def description_of(result: ResultData, noun: str) -> Description:
    if result.question:
        return restored(Description, result.question["description"], "result")
    return _built_in(len(result.selected), result.order, result.versus).describe(result, noun)


def _built_in(k: int, order: bool, reference: str | None) -> Question:
    if reference is not None:
        return Versus(reference)
    return Order(k, True) if order else Top(k)
