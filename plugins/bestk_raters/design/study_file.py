"""Reading the TOML study file. Every fault is found here, before the server starts."""

from __future__ import annotations

import math
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import attrs

from bestk_framework import Bounded, InputError

from .questions import read_questions, read_scale
from .sections import Section, is_number, is_pair, is_texts, load_toml
from .stimuli import Stimulus, codec_notes
from .study import OUTCOMES, SCREENS, Check, Design, Ending, Practice, Scale, Screening, ScreenKind
from .words import Language, blanks, is_language_tag, read_language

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
    if questions := read_questions(top, screen, bounds):
        if question:
            raise InputError(f"{path} has [[questions]], so leave out --question.")
        asked, scale = questions[0].text, questions[0].scale
    else:
        scale = read_scale(top, screen, bounds)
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
        questions=questions,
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
        screening=_screening(attention, scale),
        require_id=panel.flag("require_id", False),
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


def _screening(attention: Section, scale: Scale) -> Screening | None:
    rule = "the lowest and highest ratings that pass, as in [90, 100]"
    ends = attention.take("hidden_reference", None, rule, is_pair)
    if ends is None:
        attention.forbid("hidden_reference_misses", 'needs "hidden_reference", as in [90, 100]')
        return None
    if not all(map(scale.holds, ends)):
        cause = f"is not on the scale {scale.low:g} to {scale.high:g}"
        raise attention.fault("hidden_reference", cause)
    rule = "a share from 0 to under 1, such as 0.15"
    share = attention.take(
        "hidden_reference_misses", 0.15, rule, lambda x: is_number(x) and 0 <= x < 1
    )
    return Screening(ends[0], ends[1], share)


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
    answer = section.take("answer", None, rule, lambda x: is_number(x) or is_pair(x))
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


def _is_url(value: object) -> bool:
    try:
        parts = urlsplit(value) if isinstance(value, str) else None
    except ValueError:
        return False
    return parts is not None and parts.scheme in ("http", "https") and bool(parts.netloc)
