"""What a run found, as data. `Result` adds the ways to store, say and show it."""

from __future__ import annotations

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


@attrs.frozen(kw_only=True)
class Findings:
    """The fields of a `Result`, and what follows from them."""

    #: Names, best first. The set is certified; its order is not, except with `order`.
    selected: list[str]
    status: Status
    guarantee: Guarantee
    scope: Scope
    algorithm: str
    delta: float
    #: The tolerance that is certified now, or None if there is none.
    epsilon: float | None
    epsilon_requested: float
    #: All that were drawn.
    samples: int
    #: Those of them that were drawn ahead and never needed.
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
    #: The length of the list of cases, and the calls that scoring all that is not known would take.
    cases: int | None = None
    calls_in_full: int | None = None
    #: Money, if calls have a price or report one: spent, for scoring the whole list, and allowed.
    cost: float | None = None
    cost_in_full: float | None = None
    max_cost: float | None = None
    #: How many finished, where a person is a row.
    people: int | None = None
    by: By = "mean"
    duels: bool = False
    #: Whether the order of `selected` is certified too.
    order: bool = False
    #: The arm that the selected ones are better than.
    versus: str | None = None
    #: The arm that the arms' differences are from.
    reference: str | None = None
    #: With the status "cycle": each beats the next, and the last beats the first.
    cycle: list[str] | None = None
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

    def ranked(self) -> list[ArmResult]:
        """The selected arms, any arm that they are `versus`, and the others, each best first.

        With `order` that is the order that is claimed, and otherwise the order of the estimates.
        """
        sign = 1 if self.minimize else -1
        claimed = {name: place for place, name in enumerate(self.selected)} if self.order else {}

        # On rows, arms' means are over different cases, and their differences are not.
        paired = self.reference is not None and all(a.difference is not None for a in self.arms)

        def place(arm: ArmResult) -> tuple[float, ...]:
            estimate = arm.difference if paired else arm.mean
            proved = claimed.get(arm.name, (arm.rank_best or 0) + (arm.rank_worst or 0))
            side = not arm.selected, arm.name != self.versus
            return *side, proved, estimate is None, sign * (estimate or 0)

        return sorted(self.arms, key=place)
