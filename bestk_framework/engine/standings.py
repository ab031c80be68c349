"""From the board and the counts to a `Result`."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import attrs
import numpy as np

from ..model.board import ACCEPTED
from ..model.errors import SampleError
from ..model.vocabulary import Floats, Ints, State, Status, weakest
from ..questions.choosing import question_of
from ..results.result import ArmResult, Result
from ..sampling.backend import ArmSet
from ..sampling.source import RunTerms, Source
from ..stats.pairs import ArmBounds
from .preparation import Prepared
from .tally import Tally

_STATES: tuple[State, ...] = ("open", "accepted", "rejected")
#: Calls that were not needed are worth a warning from this many on, and this share of the rest.
NOTABLE_WASTE, NOTABLE_SHARE = 50, 0.25


@attrs.frozen
class Standings:
    _prepared: Prepared
    _arm_set: ArmSet
    _terms: RunTerms
    _source: Source
    _tally: Tally

    def result(self, status: Status, more_warnings: list[str]) -> Result:
        prepared, arm_set, terms = self._prepared, self._arm_set, self._terms
        board, settings, problem = terms.board, prepared.settings, prepared.problem
        received, samples = self._source.received()
        chosen, tolerance = self._answer(), board.tolerance
        if status != "certified" and (guess := self._better_guess(chosen, received)) is not None:
            chosen, tolerance = guess, math.inf
        if status == "running" and (guess := self._guess_from_everyone(chosen)) is not None:
            chosen, tolerance = guess, math.inf
        costs, cost = terms.budget.spent(received)
        error = terms.control.error
        void = isinstance(error, SampleError)
        in_full = terms.slot_map.size and int(terms.slot_map.sizes().sum())
        result = Result(
            selected=board.names(chosen),
            status=status,
            guarantee="heuristic" if void else prepared.guarantee,
            scope=prepared.scope,
            algorithm=prepared.algorithm.name,
            delta=settings.delta,
            epsilon=None if void or math.isinf(tolerance) else tolerance,
            epsilon_requested=settings.epsilon,
            samples=samples,
            samples_unused=samples - self._tally.used,
            rounds=board.rounds,
            seed=settings.seed,
            minimize=settings.minimize,
            drift=bool(settings.drift),
            noise=prepared.noise,
            error=None if error is None else str(error),
            warnings=[*prepared.warnings, *terms.ledger.warnings(), *more_warnings],
            calls_unfinished=terms.ledger.unfinished,
            rows=problem.rows,
            cases=problem.cases,
            seed_given=prepared.seed_given,
            samples_known=sum(terms.slot_map.known_counts.values()),
            calls_in_full=in_full,
            cost=cost,
            cost_in_full=terms.budget.in_full(received),
            max_cost=settings.max_cost,
            people=self._source.people(),
            by=problem.by,
            duels=problem.duels,
            graded=self._tally.graded,
            assumptions=list(board.assumptions),
            reference=None if board.reference is None else arm_set.names[board.reference],
            cycle=None if board.cycle is None else board.names(board.cycle),
            facts=dict(arm_set.facts()) if arm_set.facts else {},
            unit=arm_set.unit,
            sample_cost=arm_set.sample_cost,
            arms=self._arms(chosen, received, costs),
        )
        question = question_of(problem)
        result = question.record(result)
        result.warnings.extend([*self._source.warnings(), *self._cost_warnings(result)])
        if arm_set.review:
            result.warnings.extend(arm_set.review(result))
        doubts = [*terms.ledger.doubts(), *board.doubts, *self._source.doubts()]
        doubts += [
            *terms.stand_ins.doubts(result),
            *(arm_set.doubts(result) if arm_set.doubts else ()),
        ]
        if doubts:
            guarantee = weakest(result.guarantee, "approximate")
            result = attrs.evolve(result, guarantee=guarantee, warnings=doubts + result.warnings)
            result = question.record(result)
        if arm_set.remarks:
            result.remarks.extend(arm_set.remarks(result))
        return result

    def figures(self, most: int | None = None) -> list[dict[str, Any]]:
        """Each arm's figures for an event, or those of the `most` that are nearest the boundary."""
        means, (lower, upper) = self._used_means(), self._bounds()
        arms = np.arange(len(means))
        if most is not None and most < len(arms):
            first = min(max(self._prepared.settings.k - most // 2, 0), len(arms) - most)
            arms = np.sort(self._ranked(arms)[first : first + most])
        columns = (
            self._terms.board.names(arms),
            self._tally.counts[arms].tolist(),
            *(_known(numbers[arms]) for numbers in (means, lower, upper)),
        )
        keys = "name", "samples", "mean", "lower", "upper"
        return [dict(zip(keys, row, strict=True)) for row in zip(*columns, strict=True)]

    def _ranked(self, arms: Ints) -> Ints:
        """Best first: by paired differences if all are known, else by means."""
        differences = self._terms.board.differences
        if differences is not None and np.isfinite(differences[0]).all():
            return arms[np.argsort(-differences[0, arms], kind="stable")]
        means = self._means()[arms]
        return arms[
            np.argsort(means if self._prepared.settings.minimize else -means, kind="stable")
        ]

    def _answer(self) -> Ints:
        """The selected arms, best first. With no leaders posted, the best means stand in."""
        board, problem = self._terms.board, self._prepared.problem
        leaders = board.leaders
        if leaders is None:
            leaders = self._ranked(board.active)[: board.k_large]
        chosen = np.union1d(np.flatnonzero(board.state == ACCEPTED), leaders)
        name = self._prepared.algorithm.name
        if problem.k and len(chosen) != problem.k:
            raise ValueError(f"{name} named one leader twice.")
        if board.order is None:
            return self._ranked(chosen)
        if not np.array_equal(np.sort(board.order), chosen):
            raise ValueError(f"{name} put other arms in order than it selected.")
        return board.order

    def _better_guess(self, chosen: Ints, received: Ints) -> Ints | None:
        """Another answer, if this one holds an open arm of which nothing was seen."""
        board, means = self._terms.board, self._means()
        is_open = np.isin(chosen, board.active)
        is_blind = is_open & np.isnan(means[chosen])
        if not self._prepared.problem.k and board.differences is not None:
            is_blind = is_open & np.isnan(board.differences[0, chosen])
        if not is_blind.any() or not received.any():
            return None
        if not self._prepared.problem.k:
            return chosen.compress(~is_blind)
        merits = -means if self._prepared.settings.minimize else means
        best = board.active[np.lexsort((-received[board.active], -merits[board.active]))]
        return np.concatenate([chosen[~is_open], best[: is_open.sum()]])

    def _guess_from_everyone(self, chosen: Ints) -> Ints | None:
        """Another answer, if the people who wait behind an unfinished session point to one."""
        if not self._source.is_held_back():
            return None
        problem, merits = self._prepared.problem, self._means()
        if (factors := self._factors()) is not None:
            merits = merits * factors
        merits = -merits if problem.minimize else merits
        merits = np.nan_to_num(merits, nan=np.nanmin(merits, initial=0) - 1)
        goal = question_of(problem).goal(problem)
        goal.state[:] = self._terms.board.state
        guess = goal.read(ArmBounds(merits, merits), merits).selected
        is_same = list(guess) == list(chosen) if goal.ordered else set(guess) == set(chosen)
        return None if is_same else guess

    def _factors(self) -> Floats | None:
        problem = self._prepared.problem
        return question_of(problem).factors(problem)

    def _means(self) -> Floats:
        people = self._source.person_means()
        return people.means() if people else self._used_means()

    def _used_means(self) -> Floats:
        means, estimates = self._tally.means(), self._terms.board.estimates
        if estimates is None:
            return means
        sign = -1 if self._prepared.settings.minimize else 1
        return np.where(np.isnan(estimates), means, sign * estimates)

    def _bounds(self) -> tuple[Floats, Floats]:
        board, floor = self._terms.board, self._arm_set.floor
        lower, upper = board.lower, board.upper
        if self._prepared.settings.minimize:
            lower, upper = -upper, -lower
        if (factors := self._factors()) is not None:
            lower, upper = lower / factors, upper / factors
        if floor is None:
            return lower, upper
        return np.where(np.isfinite(lower), np.maximum(lower, floor), lower), upper.clip(floor)

    def _arms(self, chosen: Ints, received: Ints, costs: Floats | None) -> list[ArmResult]:
        board, slot_map = self._terms.board, self._terms.slot_map
        selected = np.zeros(len(slot_map.names), dtype=bool)
        selected[chosen] = True
        columns: list[Any] = [
            slot_map.names,
            selected.tolist(),
            [_STATES[state] for state in board.state.tolist()],
            received.tolist(),
            slot_map.by_arm(self._terms.ledger.failures).tolist(),
            *(_known(numbers) for numbers in (self._means(), *self._bounds())),
        ]
        if board.rank_best is not None or board.differences is not None:
            columns += self._comparisons()
        arms = list(map(ArmResult, *columns))
        if slot_map.known:
            arms = [self._with_known(index, arm) for index, arm in enumerate(arms)]
        for name, money in ("price", self._prepared.problem.prices), ("cost", costs):
            if money is not None:
                amounts = zip(arms, money.tolist(), strict=True)
                arms = [attrs.evolve(arm, **{name: amount}) for arm, amount in amounts]
        return arms

    def _with_known(self, index: int, arm: ArmResult) -> ArmResult:
        """The mean of an arm that is known in full is exact, if the result is about the list."""
        slot_map, problem = self._terms.slot_map, self._prepared.problem
        arm = attrs.evolve(arm, known=slot_map.known_counts.get(index, 0))
        if arm.known != problem.cases or problem.generalize:
            return arm
        mean = float(slot_map.known[index].mean())
        return attrs.evolve(arm, mean=mean, lower=mean, upper=mean)

    def _comparisons(self) -> list[list[Any]]:
        """The ranks, who is beaten, and the differences."""
        board = self._terms.board
        nothing = [None] * len(board.state)
        columns = [
            nothing if r is None else r.tolist() for r in (board.rank_best, board.rank_worst)
        ]
        beats = board.beats
        columns.append(
            nothing if beats is None else [board.names(np.flatnonzero(b)) for b in beats]
        )
        if (differences := board.differences) is None:
            return columns
        if self._prepared.settings.minimize:
            differences = -differences[[0, 2, 1]]
        problem, people = self._prepared.problem, self._source.person_means()
        if people and problem.by == "mean" and board.reference is not None:
            estimates = people.differences(board.reference, self._factors())
            differences = np.array([estimates, *differences[1:]])
        return columns + [_known(numbers) for numbers in differences]

    def _cost_warnings(self, result: Result) -> Iterator[str]:
        used, terms = self._tally.used, self._terms
        yield from terms.stand_ins.warnings(result)
        wasted = result.samples_unused + result.calls_unfinished - terms.ledger.set_aside.total()
        notable = wasted > max(NOTABLE_WASTE, NOTABLE_SHARE * used)
        if notable and result.status == "certified" and result.people is None:
            yield (
                f"Beside the {used:,} samples that were needed, {wasted:,} calls were made and "
                "never used. To waste fewer, ask for fewer at a time, or give a lower --ahead."
            )


def _known(numbers: Floats) -> list[float | None]:
    return [number + 0.0 if math.isfinite(number) else None for number in numbers.tolist()]
