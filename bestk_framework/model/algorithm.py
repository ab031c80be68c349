"""What an algorithm or a subroutine is given, and what it declares."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any

import attrs

from .board import Board
from .events import Audience
from .noise import Noise
from .sampler import Sampler
from .vocabulary import GUARANTEES, SLOTS, By, Floats, Guarantee, Ints, Rows, Slot


@attrs.frozen
class Subroutine:
    """One way to fill a slot of Algorithm 1. Its sampler's values are 1-sub-Gaussian.

    `run` is async, takes `(sampler, arms, ...)`, and with probability 1 − `delta`:

    - partition `(…, k, epsilon, delta)` returns k arms, none more than `epsilon` under the k-th
      largest mean, and leaves out none more than `epsilon` over the (k+1)-th (Lemma 4.1).
    - estimate `(…, epsilon, delta)` returns the largest mean, to within `epsilon` (Lemma 4.2).
    - eliminate `(…, low, high, delta)` returns the arms to keep. Any one arm with a mean of `high`
      or more is kept, and at most a tenth of those kept have a mean of `low` or less (Lemma 4.3).

    The core makes the mirror images, EstMean-Small and Elim-Large, by negating the samples.
    """

    slot: Slot = attrs.field(validator=attrs.validators.in_(SLOTS))
    name: str
    run: Callable[..., Awaitable[Any]]
    guarantee: Guarantee = attrs.field(validator=attrs.validators.in_(GUARANTEES))
    help: str = ""
    #: Only for one that no backend could serve sample by sample: the fewest samples that a call
    #: takes, from `(arms, k, epsilon, delta)`. A backend without cheap sums is then refused.
    least_samples: Callable[[int, int, float, float], int] | None = None


@attrs.frozen(kw_only=True)
class Problem:
    """Find the `k` of arms 0 to `n` − 1 with the largest means, or answer another `question`.

    Numbers are in the samples' own units. To minimise, the samples and `noise` arrive negated.
    """

    n: int
    #: 0 if the question selects however many pass.
    k: int
    delta: float
    epsilon: float
    noise: Noise
    #: In samples. The sampler enforces it.
    budget: int | None = None
    #: A budget in the money of `prices`. The sampler enforces it too.
    max_cost: float | None = None
    drift: bool = False
    #: Whether `Sampler.sums` costs the same for any count.
    cheap_sums: bool = False
    subroutines: Mapping[Slot, Subroutine] = attrs.Factory(dict)
    parallel_simulation: bool = False
    #: "cases": every arm's slot s is the same case, and an arm may catch up. "moments": so too,
    #: but all open arms must be drawn alike. "people": rows come from `Sampler.row`.
    rows: Rows | None = None
    #: The length of the list of cases, if it ends; and whether it stands for endless ones.
    cases: int | None = None
    generalize: bool = False
    #: Whether pairs are to be compared by the normal approximation.
    approximate: bool = False
    by: By = "mean"
    #: Whether the samples are verdicts on pairs: see `Sampler.duel` and `Row.rivals`.
    duels: bool = False
    #: Whether the order of the selected arms is to be certified too.
    order: bool = False
    #: The arm that the question holds all others against, if there is one.
    versus: int | None = None
    #: The most rows, where they are people.
    people: int | None = None
    #: Whether to return once the answer is certified. Otherwise every person is to be taken in.
    early_stop: bool = True
    #: Whether part of δ may go to each arm's own interval, where rows are people. Not if the run
    #: began without: its bounds have been seen, and a second split would spend δ again.
    own_intervals: bool = True
    #: The declared price of one call of each arm, 0 or more.
    prices: Floats | None = attrs.field(default=None, eq=False)
    #: How many slots each arm scores in one go, if any arm takes batches.
    batch_sizes: Ints | None = attrs.field(default=None, eq=False)
    #: The most arms that are loaded at once, if that is not all. To ask for another costs a load.
    resident: int | None = None
    #: By arm: a score for each case of the list, with NaN for a gap. `Sampler.draw` hands them
    #: over in their turn, at no cost. Under `generalize` it still does, and this is empty.
    known: Mapping[int, Floats] = attrs.field(factory=dict, eq=False)
    #: If `Sampler.line_up` may be used: the problem with the settings that the run began with.
    #: Only these may decide what is lined up, or a resumed run would spend δ a second time.
    begun: Problem | None = None
    #: What is asked. Read it with `question_of`.
    question: Any = None
    #: The arms' names. Without one for each, they are the arms' numbers.
    names: Sequence[str] = attrs.field(default=(), repr=False)
    #: Whether the samples were negated.
    minimize: bool = False

    def __attrs_post_init__(self) -> None:
        if len(self.names) != self.n:  # As after `attrs.evolve(problem, n=…)`.
            object.__setattr__(self, "names", list(map(str, range(self.n))))

    @property
    def cycle_epsilon(self) -> float:
        """Only a win by more than this bars an answer.

        Where cases pass, ε must not decide who is in a row, since it may change on resuming.
        """
        return 0.0 if self.drift or self.rows == "people" else self.epsilon

    def board(self, audience: Audience | None = None, samples: Callable[[], int] = int) -> Board:
        """An empty board for this problem."""
        return Board(self.names, self.k, audience, samples, order=self.order, versus=self.versus)

    @property
    def has_question(self) -> bool:
        """Whether it takes any sample to answer."""
        return self.k < self.n or (self.order and self.n > 1)


@attrs.frozen
class Algorithm:
    """A whole method. `run` knows nothing of time: it awaits only its sampler.

    It is called with 0 < k < n, unless it handles questions. It returns once a side is empty, once
    the tolerance on the board is at most ε, or when it can do no more.
    """

    name: str
    run: Callable[[Problem, Sampler, Board], Awaitable[None]]
    guarantee: Guarantee = attrs.field(validator=attrs.validators.in_(GUARANTEES))
    help: str = ""
    #: Raise it whenever the same samples would lead to other requests or decisions.
    revision: int = 1
    #: Whether it keeps its promise under `Problem.drift`.
    handles_drift: bool = False
    #: Raises `InputError` for a problem that it cannot take, before any sample is drawn.
    check: Callable[[Problem], None] | None = None
    #: The name of its default set, if it takes `Problem.subroutines`.
    subroutines: str | None = None
    #: Whether it takes `Problem.rows`; `duels`; and `by` wins and the core's own questions.
    handles_rows: bool = False
    handles_duels: bool = False
    handles_questions: bool = False
    #: Whether it answers any plugin's question, through that question's `Goal`.
    handles_goals: bool = attrs.field(default=False, kw_only=True)
    #: Whether, on a declared scale, it counts the values in `Batch.repeated` at their worst.
    charges_repeats: bool = False
    #: Whether it must run to its end even if the answer is plain, as with one arm.
    exhaustive: bool = False
