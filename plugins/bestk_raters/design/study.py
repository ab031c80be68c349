"""A study's design: what raters read, how they answer, and how they are checked and sent home."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, Literal, get_args
from urllib.parse import quote

import attrs

from .sections import is_number
from .stimuli import Stimulus

Outcome = Literal["completed", "failed", "no_consent", "full"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
ScreenKind = Literal["single", "side-by-side", "choice"]
SCREENS: tuple[ScreenKind, ...] = get_args(ScreenKind)


@attrs.frozen(kw_only=True)
class Scale:
    low: float
    high: float
    step: float
    slider: bool
    labels: Mapping[float, str]

    def points(self) -> list[float]:
        count = round((self.high - self.low) / self.step)
        return [min(round(self.low + i * self.step, 10), self.high) for i in range(count + 1)]

    def holds(self, value: Any) -> bool:
        return is_number(value) and self.low <= value <= self.high


@attrs.frozen
class Question:
    """One of a study file's [[questions]]."""

    name: str
    text: str
    scale: Scale
    #: Whether lower is better. None is as for the study.
    minimize: bool | None = None


@attrs.frozen
class Screening:
    """Whoever rates the hidden reference outside these ends too often does not count."""

    low: float
    high: float
    #: The share of their ratings of it that may lie outside.
    allowed_share: float

    def passes(self, ratings: Sequence[float]) -> bool:
        misses = sum(not self.low <= rating <= self.high for rating in ratings)
        return not misses or misses / len(ratings) <= self.allowed_share


@attrs.frozen
class Check:
    """A stimulus to which any answer from `low` to `high` is right.

    In a choice it has a `rival`, and the answer is the verdict for `stimulus`: 1 if it is chosen.
    """

    stimulus: Stimulus
    low: float
    high: float
    rival: Stimulus | None = None
    reference: Stimulus | None = None


@attrs.frozen
class Practice:
    """A task that comes before the others, and does not count."""

    stimuli: Sequence[Stimulus]
    reference: Stimulus | None = None
    #: Shown with the task, to say what to look for.
    note: str = ""


@attrs.frozen
class Ending:
    """What a rater leaves with."""

    code: str | None = None
    url: str | None = None

    def address(self, rater: str) -> str | None:
        """The URL with `{code}` and `{rater}` filled in."""
        if self.url is None:
            return None
        url = self.url.replace("{code}", quote(self.code or "", safe=""))
        return url.replace("{rater}", quote(rater, safe=""))


@attrs.frozen(kw_only=True)
class Design:
    title: str
    question: str
    instructions: str
    consent: str
    #: A tag such as de-AT, and "ltr" or "rtl".
    language: str
    direction: str
    words: Mapping[str, str]
    screen: ScreenKind
    #: The most stimuli in a task, besides a reference.
    per_screen: int
    #: For a choice, the verdicts for the first stimulus: 0 and 1, and 0.5 for no preference.
    scale: Scale
    #: Empty unless the study file names them. Then `question` and `scale` are the first's.
    questions: Sequence[Question]
    play_to_end: bool
    practice: Sequence[Practice]
    #: What raters are asked at the end, if anything.
    comment: str

    #: How many ratings, on different stimuli of one item, are averaged into one sample.
    block_size: int
    #: How many samples one rater may give of one item.
    samples_per_item: int
    ratings_per_rater: int | None
    max_raters: int | None
    #: Seconds without a task, after which a rater gets their code.
    max_wait: float

    checks: Sequence[Check]
    check_every: int
    allowed_misses: int
    min_seconds: float
    screening: Screening | None

    id_parameter: str
    require_id: bool
    recorded_parameters: Sequence[str]
    endings: Mapping[Outcome, Ending]
    #: What the user should hear at the start.
    notes: Sequence[str] = ()

    def checks_in_session(self, ratings: int) -> int:
        return min(len(self.checks), math.ceil(ratings / self.check_every))
