"""Simulated studies in which a person is a row, and what they say of the real one."""

from __future__ import annotations

import attrs
import numpy as np

from bestk_framework import InputError
from bestk_framework.plugin import (
    ArmBounds,
    ArmSet,
    Board,
    Floats,
    Ints,
    Registry,
    Row,
    Settings,
    question_of,
    session_ratings,
)

from ..asking import problem_of
from ..marking import miss_by_means, weights_of
from ..waves import run_in_waves
from .crowd import Crowd, PeoplePilot
from .figures import Need, Outlook, ladder
from .forecast import DEFAULT

#: The people who are at work at once, and where a study is given up, unless the user says.
WAVE, LIMIT = 20, 500
#: Each study's crowd is one of this many, picked at a place that moves on by the golden ratio.
_CROWDS, _GOLDEN = 100, 0.6180339887


@attrs.frozen(kw_only=True)
class Recruitment:
    """How people come, and what each is asked."""

    #: The most who are paid. None for no budget.
    people: int | None
    session: int
    wave: int
    #: How often one person can rate an item. None for as often as a session wants.
    stimuli: int | None


class PeopleForecaster:
    """`asked` has the fields of `Recruitment` that the user gave."""

    def __init__(
        self, arm_set: ArmSet, settings: Settings, registry: Registry, asked: dict[str, int]
    ) -> None:
        rows, n = arm_set.observed.rows() if arm_set.observed else None, len(arm_set.names)
        if not rows:
            raise InputError(
                "To plan in people, plan needs a pilot that says who gave each rating: "
                "`bestk plan replay FILE --rater COLUMN`."
            )
        self.pilot = pilot = PeoplePilot(rows, n, settings.noise or arm_set.noise)
        self.pilot_ratings = pilot.ratings
        session = asked.get("session", pilot.session)
        self.recruitment = Recruitment(
            people=asked.get("people"),
            session=session,
            wave=asked.get("wave", WAVE),
            stimuli=asked.get("stimuli", None if pilot.repeats or session > n else 1),
        )
        self.limit = LIMIT
        self._settings, self._algorithm = settings, registry.get("algorithm", DEFAULT)
        self.problem = attrs.evolve(
            problem_of(settings, arm_set.names, registry, pilot.scale), rows="people"
        )
        if (question := question_of(self.problem)).uses_intervals or question.uses_prices:
            raise InputError(f"plan cannot forecast {question.flags()} for people.")
        self._weights = weights_of(self.problem)
        tolerances = np.array(ladder(pilot.spread, settings.epsilon))
        self._tolerances = tolerances[tolerances >= settings.epsilon]
        #: For each study, the people paid by the time that it certifies each tolerance.
        self._milestones: list[Floats] = []
        #: For each study within the budget, its true tolerance and the one that it certified.
        self._marks: list[tuple[float | None, float]] = []
        self._guarantee = "approximate" if settings.approximate else self._algorithm.guarantee

    async def simulate(self, limit: int) -> None:
        """One more study. It goes on past the budget, and is marked as it stood there."""
        rng = np.random.default_rng([self._settings.seed + len(self._milestones), 3])
        crowd, plan = self._next_crowd(rng), self.recruitment
        milestones = np.full(len(self._tolerances), np.inf)
        mark: tuple[float | None, float] = 0.0, 0.0

        def person(board: Board) -> Row:
            assert board.urgency is not None
            row = crowd.person(session_ratings(board.urgency, plan.session, rng, plan.stimuli))
            return attrs.evolve(row, values=self._weights[row.arms] * row.values)

        def watch(people: int, board: Board) -> None:
            nonlocal mark
            paid = min(people + -people % plan.wave, limit)
            if people <= (plan.people or 0):
                missed = miss_by_means(self.problem, _answer(board), crowd.means)
                paid, mark = min(paid, plan.people or 0), (missed, board.tolerance)
            met = board.tolerance <= self._tolerances
            milestones[met] = np.minimum(milestones[met], paid)

        problem = attrs.evolve(self.problem, people=limit)
        _, board = await run_in_waves(self._algorithm, problem, person, plan.wave, watch)
        self._milestones.append(milestones)
        self._marks.append(mark)
        if board.doubts:
            self._guarantee = "approximate"

    def needs(self) -> list[Need]:
        return list(map(Need.of, self._tolerances.tolist(), np.transpose(self._milestones)))

    def outlooks(self) -> list[Outlook]:
        outlook = Outlook.of(DEFAULT, self._guarantee, self._marks, self._settings.epsilon)
        return [outlook] if self.recruitment.people else []

    def people_paid(self, limit: int) -> float:
        """On average, by a study that ends at its certificate or with its budget."""
        ends = np.transpose(self._milestones)[-1]
        return float(np.minimum(ends, self.recruitment.people or limit).mean())

    def assumptions(self) -> list[str]:
        plan, pilot = self.recruitment, self.pilot
        lines = [
            f"Each draws true means that fit the pilot's {pilot.ratings:,} ratings by "
            f"{pilot.people:,} people.",
            f"People come {plan.wave:,} at a time (--wave), and all who have begun are paid.",
        ]
        if plan.stimuli:
            lines.append(f"One person rates at most {plan.stimuli:,} of each item (--stimuli).")
        if not pilot.repeats and plan.stimuli != 1:
            lines.append(
                "Nobody in the pilot rated an item twice, so it cannot show personal tastes. "
                "If there are any, more people are needed."
            )
        if self._guarantee == "approximate" and not self._settings.approximate:
            lines.append("With as many skips as in the pilot, the result will be approximate.")
        return lines

    def _next_crowd(self, rng: np.random.Generator) -> Crowd:
        """The gap at the boundary sets the cost, so a few studies must span its range evenly."""

        problem, wide = self.problem, 2 * (self.pilot.scale.high - self.pilot.scale.low)

        def gap(crowd: Crowd) -> float:
            """Under bounds that are all as wide, the closest claim falls the furthest short."""
            merits, goal = self._weights * crowd.means, question_of(problem).goal(problem)
            return -goal.read(ArmBounds(merits - wide, merits + wide), merits).tolerance

        crowds = sorted((self.pilot.crowd(rng) for _ in range(_CROWDS)), key=gap)
        return crowds[int((0.5 + len(self._milestones) * _GOLDEN) % 1 * _CROWDS)]


def _answer(board: Board) -> Ints:
    if board.order is not None:
        return board.order
    assert board.leaders is not None
    return np.union1d(np.flatnonzero(board.state == 1), board.leaders)
