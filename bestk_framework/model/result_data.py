"""What a run found, as data. `Result` adds the ways to store, say and show it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import attrs

from .noise import Bounded, Noise
from .vocabulary import By, Guarantee, Rows, Scope, State, Status


@attrs.frozen
class ArmResult:
    """One arm's standing. `lower` and `upper` hold one arm at a time; None means unknown."""

    name: str
    selected: bool
    state: State
    samples: int
    failures: int
    mean: float | None
    lower: float | None
    upper: float | None
    #: With `order`: the range of its rank, from 1, and the arms that it is shown to beat.
    rank_best: int | None = None
    rank_worst: int | None = None
    beats: list[str] | None = None
    #: By how much it exceeds the result's `reference`. By wins, in P(higher) − P(lower).
    difference: float | None = None
    difference_lower: float | None = None
    difference_upper: float | None = None
    #: The declared price of one of its calls, and the money that all of them took.
    price: float | None = None
    cost: float | None = None
    #: If the run has known scores: how many are this arm's. They are not among its `samples`.
    known: int | None = None

    @property
    def differs(self) -> bool:
        """Whether the interval of its difference from the reference rules out a tie."""
        return (self.difference_lower or 0) > 0 or (self.difference_upper or 0) < 0

    @property
    def is_tied(self) -> bool:
        """Whether that interval holds nothing but a tie."""
        return self.difference_lower == self.difference_upper == 0


@attrs.frozen(kw_only=True)
class ResultData:
    """The fields of a `Result`, and what follows from them."""

    #: Names, best first. The set is certified; its order is not, except with `order`.
    selected: list[str]
    #: How the run ended. Only "certified" says that `epsilon_requested` was reached.
    status: Status
    #: What the confidence rests on: a theorem, an estimate, or nothing.
    guarantee: Guarantee
    #: What the answer is about: a list of cases, a resampled file, or the whole population.
    scope: Scope
    algorithm: str
    delta: float
    #: The tolerance that is certified now, or None if there is none.
    epsilon: float | None
    epsilon_requested: float
    #: How many samples were drawn in all.
    samples: int
    #: How many of the `samples` were prefetched and never needed.
    samples_unused: int
    rounds: int
    seed: int
    minimize: bool
    drift: bool
    noise: Noise
    #: Why the run failed, if it did.
    error: str | None = None
    warnings: list[str] = attrs.Factory(list)
    #: Calls that were started and never stored. They count against the budget.
    calls_unfinished: int = 0
    #: What the arms were compared on, or None for independent samples.
    rows: Rows | None = None
    #: False if bestk drew the seed, so that no arm can have been tuned on its order.
    seed_given: bool = True
    #: Scores that were given as `known`. They are not among the `samples`.
    samples_known: int = 0
    #: The length of the list of cases.
    cases: int | None = None
    #: The calls that scoring the whole list would take, apart from known scores.
    calls_in_full: int | None = None
    #: The money spent, if calls have a price or report one.
    cost: float | None = None
    #: What scoring the whole list would cost.
    cost_in_full: float | None = None
    max_cost: float | None = None
    #: How many finished, where a person is a row.
    people: int | None = None
    by: By = "mean"
    duels: bool = False
    #: Whether the order of `selected` is certified too.
    order: bool = False
    #: Whether some duel's verdict was other than a win, a loss or a tie.
    graded: bool = False
    #: If the arms' figures are strengths in a fitted model: its name.
    model: str | None = None
    #: For a plugin's question: its `name`, its `options`, and its `description` of this result.
    question: dict[str, Any] | None = None
    #: What the rule or the backend assumes beyond the usual. Each follows "provided that".
    assumptions: list[str] = attrs.Factory(list)
    #: The arm that all others are held against.
    versus: str | None = None
    #: The arm that the arms' differences are from.
    reference: str | None = None
    #: With the status "cycle": each beats the next, and the last beats the first.
    cycle: list[str] | None = None
    #: Against a reference on a list, by arm: how many cases were `compared`, were `worse` and were
    #: `better`; and some worse `cases`, with their `index`, `case`, `score` and what that `was`.
    regressions: dict[str, dict[str, Any]] = attrs.field(factory=dict, repr=False)
    #: What the backend makes of the result, in sentences.
    remarks: list[str] = attrs.Factory(list)
    #: About the study, by label.
    facts: dict[str, str] = attrs.Factory(dict)
    #: What the budget counts, and how many of those one sample takes.
    unit: str = "samples"
    sample_cost: int = 1
    #: In the order that they were given.
    arms: list[ArmResult] = attrs.field(repr=False)

    @property
    def has_claim(self) -> bool:
        """Whether the tolerance rules out any answer, as one as wide as the scale does not."""
        if self.epsilon is None or self.status == "cycle":
            return False
        if self.by == "wins":
            return self.epsilon < 1
        return not isinstance(self.noise, Bounded) or self.epsilon < 2 * self.noise.sigma

    @property
    def baseline(self) -> str | None:
        """The reference, if the question named it. Otherwise that is only the leader."""
        return self.versus

    @property
    def is_analysis(self) -> bool:
        """Whether it is about samples that were there already."""
        return self.algorithm == "analyze"

    def arm_keys(self) -> list[str]:
        """The fields of the arms, less the optional ones that none has."""
        return [
            field.name
            for field in attrs.fields(ArmResult)
            if field.default is not None
            or any(getattr(arm, field.name) is not None for arm in self.arms)
        ]

    def ranked(self, is_first: Callable[[ArmResult], bool] | None = None) -> list[ArmResult]:
        """The selected arms and then the others, each best first. `is_first` picks other leaders.

        With `order` that is the order that is claimed. Against a reference it is the order of the
        differences, and otherwise that of the means.
        """
        sign = 1 if self.minimize else -1
        claimed = {name: place for place, name in enumerate(self.selected)} if self.order else {}

        def place(arm: ArmResult) -> tuple[float, ...]:
            figure = arm.mean
            if self.versus is not None:
                figure = 0.0 if arm.name == self.versus else arm.difference
            ranks = ((arm.rank_best or 0) + (arm.rank_worst or 0)) * self.order
            leads = is_first(arm) if is_first else arm.selected
            return not leads, claimed.get(arm.name, ranks), figure is None, sign * (figure or 0)

        return sorted(self.arms, key=place)
