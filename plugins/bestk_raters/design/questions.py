"""What a study file asks of each stimulus, and on which scales."""

from __future__ import annotations

import math

from bestk_framework import Bounded, InputError

from .sections import Section, is_number, is_pair, is_texts
from .study import Question, Scale, ScreenKind

#: A scale with more points than this is a slider.
MOST_BUTTONS = 11
MOST_QUESTIONS = 8
_SCALE_KEYS = ("scale", "step", "slider", "labels", "no_preference")


def read_scale(section: Section, screen: ScreenKind, bounds: Bounded | None) -> Scale:
    return _verdicts(section, bounds) if screen == "choice" else _scale(section, bounds)


def read_questions(top: Section, screen: ScreenKind, bounds: Bounded | None) -> list[Question]:
    """One that says nothing of its scale has the file's. `bounds` are for the first."""
    sections, questions = top.sections("questions"), list[Question]()
    if sections:
        top.forbid("question", "cannot stand beside [[questions]]. Make it the first of them")
        read_scale(top, screen, None)
    if len(sections) > MOST_QUESTIONS:
        raise top.fault("questions", f"has {len(sections)}, and a screen holds {MOST_QUESTIONS}")
    for section in sections:
        name, text = section.text("name", ""), section.text("question", "")
        minimize = section.take("minimize", None, "true or false", lambda x: isinstance(x, bool))
        own = section if any(key in section for key in _SCALE_KEYS) else top
        if own is section and "scale" not in section:
            section.inherit(top, "scale")
        scale = read_scale(own, screen, None if questions else bounds)
        section.expect(_SCALE_KEYS if own is top else ())
        section.refuse_unknown()
        if not (name and name.isprintable()):
            raise section.fault("name", 'must be a short name on one line, such as "naturalness"')
        if not text:
            raise section.fault("question", "is missing. Give what raters are asked")
        if any(name.casefold() == other.name.casefold() for other in questions):
            raise section.fault("name", f'is "{name}", as for an earlier question. Choose another')
        if minimize is not None and (screen == "choice" or not questions):
            raise InputError(
                f'{section.place}: "minimize" is for a later question with a scale. Remove it.'
                + " For the first, give --minimize." * (screen != "choice")
            )
        questions.append(Question(name, text, scale, minimize))
    return questions


def _verdicts(top: Section, bounds: Bounded | None) -> Scale:
    for key in ("scale", "step", "slider", "labels"):
        top.forbid(key, 'has no use with screen = "choice". Remove it')
    if bounds and (bounds.low, bounds.high) != (0, 1):
        raise top.fault("screen", 'is "choice", which has no scale. Leave out --scale')
    step = 0.5 if top.flag("no_preference", False) else 1
    return Scale(low=0.0, high=1.0, step=step, slider=False, labels={})


def _scale(top: Section, bounds: Bounded | None) -> Scale:
    top.forbid("no_preference", 'needs screen = "choice"')
    ends = top.take("scale", None, "its two ends, as in [1, 5]", lambda x: is_pair(x, strict=True))
    if bounds and ends and [bounds.low, bounds.high] != ends:
        given = f"{bounds.low:g}:{bounds.high:g}"
        raise top.fault("scale", f"is {ends}, but --scale is {given}. Give only one of them")
    low, high = (bounds.low, bounds.high) if bounds else map(float, ends or (1, 5))
    span = high - low
    whole = low % 1 == high % 1 == 0
    step = top.take("step", None, "a number above 0", lambda x: is_number(x) and x > 0)
    slider = top.take("slider", None, "true or false", lambda x: isinstance(x, bool))
    if step is None:
        step = 1 if whole and (span > MOST_BUTTONS - 1 or not slider) else span / 100
    steps = span / step
    if not math.isfinite(steps) or not math.isclose(steps, round(steps)):
        raise top.fault("step", f"must divide the scale {low:g} to {high:g} evenly")
    if round(steps) >= MOST_BUTTONS:
        if slider is False:
            raise top.fault("slider", f"is false, but at most {MOST_BUTTONS} points fit as buttons")
        slider = True
    labels = _labels(top, low, high)
    scale = Scale(low=low, high=high, step=step, slider=bool(slider), labels=labels)
    if not slider and (astray := labels.keys() - set(scale.points())):
        raise top.fault(
            "labels",
            f"puts a label at {min(astray):g}, which is no point of the scale {low:g} to {high:g}. "
            "Give a label for each point, or for the two ends",
        )
    return scale


def _labels(top: Section, low: float, high: float) -> dict[float, str]:
    rule = 'a list of two or more from low to high, as in ["Bad", "Fair", "Good"]'
    labels = top.take("labels", [], rule, lambda x: is_texts(x) and len(x) > 1)
    gaps = len(labels) - 1
    places = (min(round(low + (high - low) * i / gaps, 10), high) for i in range(len(labels)))
    return {place: label for place, label in zip(places, labels, strict=True) if label}
