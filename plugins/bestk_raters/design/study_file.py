"""Reading the TOML study file. Every fault is found here, before the server starts."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

import attrs

from bestk_framework import Bounded

from .sections import Section, is_number, is_texts, load_toml
from .stimuli import Stimulus, codec_notes
from .study import OUTCOMES, SCREENS, Check, Design, Ending, Practice, Scale, ScreenKind
from .words import Language, blanks, is_language_tag, read_language

#: A scale with more points than this is a slider.
MOST_BUTTONS = 11
#: As in a MUSHRA test, which allows 12 signals in a trial.
MOST_PER_SCREEN = 12
#: The right answer to a check in a choice, as the verdict for its first stimulus.
_VERDICTS = {"first": 1.0, "second": 0.0, "neither": 0.5}


def read_design(path: Path | None, question: str | None, bounds: Bounded | None) -> Design:
    """The design in a study file, or the default one. `question` and `bounds` come before it."""
    top = Section(load_toml(path) if path else {}, str(path))
    screen: ScreenKind = top.one_of("screen", SCREENS, "single")
    tag = top.take("language", "en", 'a tag such as "de" or "pt-BR"', is_language_tag)
    language = read_language(tag, screen)
    texts = language.texts
    asked = top.text("question", texts["question"])
    scale = _verdicts(top, bounds) if screen == "choice" else _scale(top, bounds)
    per_screen = _per_screen(top, screen)
    attention, panel, endings = map(top.section, ("attention", "panel", "endings"))
    folder = path.absolute().parent if path else Path()
    design = Design(
        title=top.text("title", texts["title"]),
        question=(question or "").strip() or asked,
        instructions=top.text("instructions", texts["instructions"]),
        consent=top.text("consent", texts["consent"]),
        language=tag,
        direction=top.one_of("direction", ("ltr", "rtl"), language.direction),
        words=_words(top.section("words"), language),
        screen=screen,
        per_screen=per_screen,
        scale=scale,
        practice=[
            _practice(section, screen, per_screen, folder) for section in top.sections("practice")
        ],
        comment=_comment(top, texts["comment"]),
        play_to_end=top.flag("play_to_end", False),
        block_size=top.count("block_size", 1),
        samples_per_item=top.count("samples_per_item", 1),
        ratings_per_rater=top.count("ratings_per_rater", 0) or None,
        max_raters=top.count("max_raters", 0) or None,
        max_wait=top.seconds("max_wait", 180),
        checks=[_check(section, screen, scale, folder) for section in top.sections("checks")],
        check_every=attention.count("every", 10),
        allowed_misses=attention.count("allowed_misses", 1, least=0),
        min_seconds=attention.seconds("min_seconds", 0),
        id_parameter=panel.text("id_parameter", "PROLIFIC_PID"),
        recorded_parameters=panel.take(
            "record", ["STUDY_ID", "SESSION_ID"], 'a list of names, as in ["STUDY_ID"]', is_texts
        ),
        endings={outcome: _ending(endings.section(outcome)) for outcome in OUTCOMES},
    )
    top.refuse_unknown()
    if (design.ratings_per_rater or math.inf) < design.block_size:
        raise top.fault("ratings_per_rater", f"must be at least block_size, {design.block_size}")
    if len({check.stimulus.key for check in design.checks}) < len(design.checks):
        raise top.fault("checks", "has one stimulus twice, and no rater gets it twice. Remove one")
    if design.id_parameter in ("key", "preview"):
        raise panel.fault("id_parameter", "is a name that the link uses already. Choose another")
    return attrs.evolve(design, notes=_notes(design, language))


def _words(section: Section, language: Language) -> dict[str, str]:
    words = {name: section.text(name, default) for name, default in language.words.items()}
    for name, default in language.words.items():
        if unknown := blanks(words[name]) - blanks(default):
            raise section.fault(name, f'cannot hold {min(unknown)}. Its default is "{default}"')
    return words


def _notes(design: Design, language: Language) -> list[str]:
    shown = [each for task in design.practice for each in (*task.stimuli, task.reference)]
    shown += [each for c in design.checks for each in (c.stimulus, c.rival, c.reference)]
    texts = {name: getattr(design, name) for name in language.texts}
    return codec_notes(shown) + language.notes(design.language, texts, design.words)


def _per_screen(top: Section, screen: ScreenKind) -> int:
    if screen != "side-by-side":
        top.forbid("per_screen", 'needs screen = "side-by-side"')
        return 2 if screen == "choice" else 1
    count = top.count("per_screen", 8)
    if count > MOST_PER_SCREEN:
        raise top.fault("per_screen", f"must be {MOST_PER_SCREEN} at most")
    return count


def _comment(top: Section, default: str) -> str:
    rule = "true, false or a question in quotes"
    comment = top.take("comment", False, rule, lambda x: isinstance(x, bool | str))
    return default if comment is True else (comment or "").strip()


def _verdicts(top: Section, bounds: Bounded | None) -> Scale:
    for key in ("scale", "step", "slider", "labels"):
        top.forbid(key, 'has no use with screen = "choice". Remove it')
    if bounds and (bounds.low, bounds.high) != (0, 1):
        raise top.fault("screen", 'is "choice", which has no scale. Leave out --scale')
    step = 0.5 if top.flag("no_preference", False) else 1
    return Scale(low=0.0, high=1.0, step=step, slider=False, labels={})


def _scale(top: Section, bounds: Bounded | None) -> Scale:
    top.forbid("no_preference", 'needs screen = "choice"')
    ends = top.take("scale", None, "its two ends, as in [1, 5]", lambda x: _is_pair(x, strict=True))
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


def _shown(
    section: Section, screen: ScreenKind, most: int, folder: Path
) -> tuple[list[Stimulus], Stimulus | None]:
    """A task's stimuli and its reference. `text` and `media` are lists if there are several."""
    texts, files = section.texts("text"), section.texts("media")
    if screen == "single":
        section.forbid("reference", 'needs screen = "side-by-side" or screen = "choice"')
    reference = Stimulus.in_cell(section.text("reference", ""), folder, section.place)
    section.refuse_unknown()
    key, count = "media" if files else "text", max(len(texts), len(files), 1)
    if texts and files and len(texts) != len(files):
        raise section.fault("text", 'must have as many entries as "media"')
    if screen == "choice" and count != 2:
        raise section.fault(key, 'must list the two to choose from, as in ["one", "other"]')
    if count > most:
        raise section.fault(key, f"lists {count} stimuli, and this task has room for {most}")
    pairs = zip(texts or [""] * count, files or [""] * count, strict=True)
    return [Stimulus.of(text, file, folder, section.place) for text, file in pairs], reference


def _practice(section: Section, screen: ScreenKind, per_screen: int, folder: Path) -> Practice:
    note = section.text("note", "")
    return Practice(*_shown(section, screen, per_screen, folder), note)


def _check(section: Section, screen: ScreenKind, scale: Scale, folder: Path) -> Check:
    if screen == "choice":
        right = section.one_of("answer", [k for k, v in _VERDICTS.items() if v in scale.points()])
        (first, second), reference = _shown(section, screen, 2, folder)
        if right is None:
            raise section.fault("answer", 'is missing. Give "first" or "second", as listed')
        return Check(first, _VERDICTS[right], _VERDICTS[right], second, reference)
    rule = "the right rating, or the lowest and highest right ones as in [4, 5]"
    answer = section.take("answer", None, rule, lambda x: is_number(x) or _is_pair(x))
    (stimulus,), reference = _shown(section, screen, 1, folder)
    if answer is None:
        raise section.fault("answer", f"is missing. Give {rule}")
    low, high = answer if isinstance(answer, list) else (answer, answer)
    reachable = scale.slider or any(low <= point <= high for point in scale.points())
    if not (scale.holds(low) and scale.holds(high) and reachable):
        raise section.fault("answer", f"is not on the scale {scale.low:g} to {scale.high:g}")
    return Check(stimulus, low, high, reference=reference)


def _ending(section: Section) -> Ending:
    code = section.text("code", "")
    url = section.take("url", "", "an address that starts with https:// or http://", _is_url)
    in_url = parse_qs(urlsplit(url).query).get("cc", [""])[0]  # Prolific's name for the code
    return Ending(code or in_url.replace("{code}", "") or None, url or None)


def _is_pair(value: Any, strict: bool = False) -> bool:
    pair = isinstance(value, list) and len(value) == 2 and all(map(is_number, value))
    return pair and bool(value[0] < value[1] if strict else value[0] <= value[1])


def _is_url(value: object) -> bool:
    try:
        parts = urlsplit(value) if isinstance(value, str) else None
    except ValueError:
        return False
    return parts is not None and parts.scheme in ("http", "https") and bool(parts.netloc)
