"""What a paper's methods section says of a study. Nothing here holds a rater's ID."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from statistics import median

from ..design.stimuli import Items
from ..design.study import Design, Scale
from ..fieldwork.roster import SCREENED, Rater, Roster

_SCREENS = {
    "single": "one stimulus at a time",
    "side-by-side": "up to {} stimuli side by side, in random order",
    "choice": "two stimuli to choose between, on random sides",
}
_DESIGNS = {
    ("balanced",): "balanced: every person rated every item equally often",
    ("adaptive",): "adaptive: each session went to the items that earlier ratings had left closest",
    (): "adaptive: each task went to an item that earlier ratings had left open",
}
_MIXED = "adaptive for some people, and balanced for others"
_BALANCED_CHOICES = "balanced: every person judged every pair equally often"


def facts(roster: Roster | None, items: Items, design: Design, fixed: int | None) -> dict[str, str]:
    """By label. `Methods` has most of the others as one paragraph.

    `fixed` is the number of people, if the study does not stop early.
    """
    about = {"Title": design.title, "Question": design.question}
    if len(design.questions) > 1:
        about["Question's name"] = design.questions[0].name
    if roster is None:
        return about
    about |= _procedure(roster, items, design, fixed) | _people(roster, design)
    about = {label: text for label, text in about.items() if text}
    return about | {"Methods": " ".join(_methods(about))}


def _procedure(roster: Roster, items: Items, design: Design, fixed: int | None) -> dict[str, str]:
    stimuli, contents = sum(map(len, items.stimuli.values())), len(items.contents)
    allocation = _DESIGNS.get(tuple(roster.state["designs"]), _MIXED)
    if design.screen == "choice" and allocation.startswith("balanced"):
        allocation = _BALANCED_CHOICES
    further = (f'"{q.text}" ({_scale(q.scale, design)})' for q in design.questions[1:])
    most_shown = min(design.per_screen, len(items.stimuli) + len(items.roles))
    has_reference = any(content.reference for content in items.contents.values())
    about = {
        "Further questions": "; ".join(further),
        "Design": allocation,
        "Stopping": f"at a fixed number of people ({fixed:,})"
        if fixed
        else "as soon as the answer was certified, or at its limit",
        "Screen": _SCREENS[design.screen].format(most_shown) + ", with a reference" * has_reference,
        "Scale": _scale(design.scale, design),
        "Items": f"{len(items.stimuli):,} items, with {stimuli:,} stimuli"
        + f" on {contents:,} contents" * (contents > 1),
    }
    for role in dict.fromkeys(items.roles.values()):
        named = (item for item in items.roles if items.roles[item] == role)
        about[role.capitalize()] = "; ".join(_with_mean(roster, item) for item in named)
    return about


def _with_mean(roster: Roster, item: str) -> str:
    count = roster.counts[item]
    return f'"{item}"' + (f" (mean {roster.sums[item] / count:.4g})" if count else "")


def _scale(scale: Scale, design: Design) -> str:
    if design.screen == "choice":
        return "A, B or no preference" if scale.step < 1 else "A or B"
    kind = "a slider" if scale.slider else f"{len(scale.points())} points"
    labels = ", labelled " + ", ".join(scale.labels.values()) if scale.labels else ""
    return f"{kind} from {scale.low:g} to {scale.high:g}{labels}"


def _people(roster: Roster, design: Design) -> dict[str, str]:
    began = [rater for rater in roster.raters.values() if rater.seen]
    counted = [rater for rater in began if rater.tally["counted"]]
    reasons = Counter(_why_not(roster, rater) for rater in began if not rater.tally["counted"])
    reasons["withdrew"] += roster.state["withdrawn"]
    minutes = [(r.ended - r.began) / 60 for r in counted if r.began and r.ended]
    checks = screening = ""
    if design.checks and counted:
        each = _span(rater.tally["checks"] for rater in counted)
        checks = f"{each} a person, of which {design.allowed_misses} could be missed"
    if rule := design.screening:
        screening = (
            f"rating the hidden reference outside {rule.low:g} to {rule.high:g} on more than "
            f"{100 * rule.allowed_share:g}% of their screens"
        )
    return {
        "Recruited": f"{len(began) + roster.state['withdrawn']:,}",
        "People": f"{len(counted):,}",
        "Excluded": ", ".join(f"{count:,} {why}" for why, count in (+reasons).most_common()),
        "Ratings each": _span(rater.tally["counted"] for rater in counted),
        "Ratings": f"{roster.tally['counted']:,}",
        "Checks": checks,
        "Screening": screening,
        "Median minutes": f"{median(minutes):.1f}" if minutes else "",
    }


def _why_not(roster: Roster, rater: Rater) -> str:
    """Why none of the ratings count of someone who began."""
    if rater.id in roster.state["excluded"]:
        return "excluded after their ratings were seen"
    if rater.screened:
        return SCREENED
    if rater.outcome in ("failed", "no_consent"):
        return "failed the checks" if rater.outcome == "failed" else "took their consent back"
    if rater.study_over:
        return "cut short by the end of the study"
    if rater.tally["skipped"] and rater.outcome and not rater.tally["ratings"]:
        return "skipped every task"
    is_at_work = rater.turn and rater.turn.state == "held"
    return "had not yet finished" if is_at_work else "left before the end"


def _span(counts: Iterable[int]) -> str:
    ends = sorted(set(counts))
    return " to ".join(dict.fromkeys(f"{end:,}" for end in ends[:1] + ends[-1:]))


def _methods(about: dict[str, str]) -> Iterator[str]:
    """Each sentence whose facts the study has."""
    for sentence in (
        "We compared {Items}.",
        'People were shown {Screen}, and were asked "{Question}" ({Scale}).',
        "They were also asked {Further questions}.",
        "Every screen had the hidden reference {Hidden reference}.",
        "Every screen had the anchor {Anchor}.",
        "The design was {Design}.",
        "The study was to stop {Stopping}.",
        "Attention checks were mixed in: {Checks}.",
        "People were screened out for {Screening}.",
        "Of {Recruited} people who began, {People} are in the analysis.",
        "Left out: {Excluded}.",
        "Each person in the analysis gave {Ratings each} ratings of the items, {Ratings} in all.",
        "The median session took {Median minutes} minutes.",
    ):
        with suppress(KeyError):
            yield sentence.format_map(about)
