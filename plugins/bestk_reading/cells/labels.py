"""The usual scales of words, and the usual ways to decline a question."""

from __future__ import annotations

import re
from collections.abc import Iterator, Set

from ..tables import fold, tidy

NEUTRAL = "neutral"

_NO_ANSWER = re.compile(
    r"(i )?(don|do no)t know|no answer|not applicable|does not apply|n a"
    r"|(i )?prefer not to (answer|say)|dont know (not applicable|n a|no answer|not sure)"
)
#: With its number: `5 - Very good`, `(5) Very good`, `Very good (5)`, `(Great) 5` or `5 stars`.
_NUMBER = r"(?P<number>[-+−]?\d{1,3})"
_WORDS = r"(?P<words>[^\W\d]\D{0,39}?)"
_NUMBERED = [
    re.compile(rf"{_NUMBER} ?[-–—=:.)] ?{_WORDS}"),
    re.compile(rf"[(\[]{_NUMBER}[)\]] ?{_WORDS}"),
    re.compile(rf"{_NUMBER} ?[(\[]{_WORDS}[)\]]"),
    re.compile(rf"{_WORDS} ?[(\[]{_NUMBER}[)\]]"),
    re.compile(rf"[(\[]{_WORDS}[)\]] ?{_NUMBER}"),
    re.compile(rf"{_WORDS} ?(=|: | [-–—] ) ?{_NUMBER}"),
    re.compile(rf"{_NUMBER} (?P<words>[Ss]tars?|[Pp]oints?)"),
    re.compile(rf'\[\{{"(?P<words>rating|number)": ?{_NUMBER}\}}\]'),  # Label Studio's flat exports
]
#: With only a space between them, the words may be a unit or a name, so they must be known.
_SPACED = [re.compile(rf"{_NUMBER} {_WORDS}"), re.compile(rf"{_WORDS} {_NUMBER}")]

_POLES = [
    ("disagree", "agree"),
    ("dissatisfied", "satisfied"),
    ("unsatisfied", "satisfied"),
    ("unfavorably", "favorably"),
    ("unfavorable", "favorable"),
    ("unlikely", "likely"),
    ("unimportant", "important"),
    ("dislike", "like"),
    ("negative", "positive"),
    ("bad", "good"),
    ("difficult", "easy"),
]
_STRONG = ["strongly", "very", "extremely", "completely", "totally"]
_MILD = ["somewhat", "slightly"]
_ONE_SIDED = [
    ["never", "rarely", "sometimes", "often", "always"],
    ["poor", "fair", "good", "very good", "excellent"],
    ["very poor", "poor", "fair", "good", "very good"],
    ["very poor", "poor", "fair", "good", "excellent"],
    ["terrible", "poor", "average", "good", "excellent"],
    ["very poor", "poor", "average", "good", "very good"],
    ["very poor", "poor", "average", "good", "excellent"],
]


def _scales() -> Iterator[list[str]]:
    """Each from worst to best, and five points before seven."""
    fives = [[strong, mild] for strong in _STRONG for mild in ["", *_MILD]]
    sevens = [[s, middle, m] for s in _STRONG for middle in ["", "moderately"] for m in _MILD]
    for degrees in fives + sevens:
        for low, high in _POLES:
            below = [f"{degree} {low}".strip() for degree in degrees]
            above = [f"{degree} {high}".strip() for degree in reversed(degrees)]
            yield [*below, NEUTRAL, *above]
    yield from _ONE_SIDED


_SCALES = [{label: float(n) for n, label in enumerate(scale, 1)} for scale in _scales()]
_SCALES += [{"no": 0.0, "yes": 1.0}, {"false": 0.0, "true": 1.0}]
KNOWN = frozenset().union(*_SCALES)


_SCALE_WORDS = {word for label in KNOWN for word in label.split()}
_SCALE_WORDS |= {"not", "star", "stars", "rating"}


def standard_form(text: str) -> str:
    """The spelling under which a label is looked up: its words, without punctuation."""
    spelt = re.sub("['’`´]", "", fold(text)).replace("favour", "favor")
    label = " ".join(re.findall(r"[^\W_]+", spelt))
    if re.fullmatch(r"neither \w+ n?or \w+( neutral)?|undecided", label):
        return NEUTRAL
    return label


def is_no_answer(text: str) -> bool:
    words = numbered[1] if (numbered := split_number(text)) else text
    return bool(_NO_ANSWER.fullmatch(standard_form(words))) or fold(text).endswith("(n/a)")


def split_number(text: str) -> tuple[float, str] | None:
    """The number that a label carries, and its words."""
    text = tidy(text)
    for pattern in (*_NUMBERED, *_SPACED):
        found = pattern.fullmatch(text)
        if found and (pattern in _NUMBERED or standard_form(found["words"]) in KNOWN):
            return float(found["number"].replace("−", "-")), found["words"]
    return None


def sounds_like_a_rating(text: str) -> bool:
    return not _SCALE_WORDS.isdisjoint(standard_form(text).split())


def scale_with(labels: Set[str]) -> dict[str, float] | None:
    """The shortest known scale that has all of these labels."""
    return next((scale for scale in _SCALES if labels <= scale.keys()), None)
