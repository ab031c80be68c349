"""The contract of a subroutine: Lemma 4.1, 4.2 or 4.3 of the paper, according to its slot."""

from __future__ import annotations

import inspect
import itertools
import math
import numbers
from collections.abc import Callable, Sequence
from typing import Any

import attrs
import numpy as np

from ..model.algorithm import Subroutine
from ..model.noise import Bounded, SubGaussian
from ..model.sampler import MOST_SAMPLES, Batch, Sampler, Stopped
from ..model.vocabulary import Floats, Ints, Slot

#: The tolerance, which is also the distance between the thresholds of `eliminate`.
EPSILON = 0.25
DELTA = 0.01
#: The chance that a case fails a subroutine that errs exactly as often as it may.
FALSE_ALARM = 1e-4
#: A call that goes beyond either is taken never to end.
MOST_REQUESTS, MOST_VALUES = 100_000, 20_000_000


@attrs.frozen
class _Case:
    description: str
    #: In tolerances above a level that varies. For `eliminate`, the thresholds are 0 and 1.
    means: Sequence[float]
    k: int = 0


_CASES: dict[Slot, list[_Case]] = {
    "partition": [
        _Case("two arms, just over epsilon apart", [1.02, 0], k=1),
        _Case("one arm just over epsilon above 29 others", [1.02] + [0] * 29, k=1),
        _Case("one arm just over epsilon below 29 others", [1.02] * 29 + [0], k=29),
        _Case("ten arms just over epsilon above ten others", [1.02] * 10 + [0] * 10, k=10),
        _Case("one arm that must be chosen, and a tie for the rest", [1.02] + [0] * 11, k=4),
        _Case("one arm that must be left out, and a tie for the rest", [1.02] * 11 + [0], k=8),
    ],
    "estimate": [
        _Case("a single arm", [0]),
        _Case("50 equal arms", [0] * 50),
        _Case("one arm 1.5 epsilon above 29 others", [1.5] + [0] * 29),
        _Case("ten arms, evenly spread", np.linspace(2, -2, 10).tolist()),
    ],
    "eliminate": [
        _Case("a single arm at high", [1]),
        _Case("one arm at high and 29 at low", [1] + [0] * 29),
        _Case("17 arms at high and 3 at low", [1] * 17 + [0] * 3),
        _Case("30 arms at low", [0] * 30),
        _Case("nine arms from high to low", np.linspace(1, 0, 9).tolist()),
    ],
}


def check_subroutine(subroutine: Subroutine, *, trials: int = 50) -> None:
    """Raise `AssertionError` unless the subroutine keeps the promise of its slot.

    Each of a few hard cases is run `trials` times at δ = 0.01, on normal and on two-valued noise
    in turn, with fixed seeds. It fails on more errors than δ can explain: 6 or more of 50. More
    trials find rarer errors, but no number of them is a proof. The subroutine must also sample
    only its own arms, await only its sampler, repeat itself given the same samples, and let
    `Stopped` through.
    """
    title = f'The {subroutine.slot} subroutine "{subroutine.name}"'
    allowed = _errors_allowed(trials)
    try:
        _check_manners(subroutine)
        for number, case in enumerate(_CASES[subroutine.slot]):
            runs = (_LemmaTrial(subroutine, case, number, seed) for seed in range(trials))
            errors = [error for trial in runs if (error := trial.error())]
            if len(errors) > allowed:
                raise _Breach(
                    f"breaks {_LEMMAS[subroutine.slot][0]} on {case.description}: it erred in "
                    f"{len(errors)} of {trials} calls with epsilon = {EPSILON} and delta = "
                    f"{DELTA}, where chance explains at most {allowed}. In the first, {errors[0]}"
                )
    except _Breach as breach:
        raise AssertionError(f"{title} {breach}.") from None


class _Breach(Exception):
    """The end of a sentence that starts with the subroutine's name."""


class _LemmaTrial:
    """One call, on arms that are shuffled among others which it must leave alone."""

    def __init__(self, subroutine: Subroutine, case: _Case, number: int, seed: int) -> None:
        self._subroutine = subroutine
        self._rng, own = np.random.default_rng([number, seed]).spawn(2)
        self._coins = seed % 2 == 1
        self.k = case.k
        self.low = self._rng.uniform(-0.4, 0.2) if self._coins else self._rng.uniform(-20, 20)
        self.high = self.low + EPSILON
        #: In the order of the case.
        self.arms = self._rng.permutation(2 * len(case.means))[: len(case.means)]
        self.means = np.full(2 * len(case.means), np.nan)
        self.means[self.arms] = self.low + EPSILON * np.array(case.means)
        noise = Bounded(-1, 1) if self._coins else SubGaussian(1)
        self.sampler = Sampler(self._fetch, noise, own)
        self.history: list[bytes] = []
        self._samples = self._values = 0.0

    def error(self) -> str | None:
        """How the answer falls short of the lemma, if it does."""
        return _LEMMAS[self._subroutine.slot][1](self, self.answer())

    def answer(self) -> Any:
        parameters = {
            "partition": (self.k, EPSILON),
            "estimate": (EPSILON,),
            "eliminate": (self.low, self.high),
        }[self._subroutine.slot]
        call = self._subroutine.run(self.sampler, np.sort(self.arms), *parameters, DELTA)
        if not inspect.iscoroutine(call):
            raise _Breach("must be an async function")
        try:
            call.send(None)  # This sampler never waits, so one step is the whole call.
        except StopIteration as end:
            return end.value
        call.close()
        raise _Breach("awaited something other than its sampler")

    def subset(self, answer: Any) -> Ints:
        chosen = np.array(list(answer) if np.iterable(answer) else [math.nan])
        whole = chosen.dtype.kind in "iu" or not len(chosen)
        if not whole or np.isin(self.arms, chosen).sum() != len(chosen):
            raise _Breach(
                f"must return some of the arms that it is given, each once, but of "
                f"{sorted(self.arms.tolist())} it returned {answer!r}"
            )
        return chosen.astype(np.int64)

    async def _fetch(self, arms: Ints, counts: Ints, sums_only: bool) -> Batch:
        means: Floats = self.means.take(arms, mode="clip")
        if np.isnan(means).any() or ((arms < 0) | (arms >= len(self.means))).any():
            raise _Breach("sampled an arm that it was not given")
        self.history.append(arms.tobytes() + counts.tobytes())
        self._samples += counts.sum(dtype=float)
        self._values += 0 if sums_only else counts.sum(dtype=float)
        if len(self.history) > MOST_REQUESTS or self._samples > MOST_SAMPLES:
            raise _Breach(f"had not ended after {len(self.history):,} requests")
        if self._values > MOST_VALUES:
            raise _Breach(f"drew over {MOST_VALUES:,} values in one call; if it must, draw sums")
        if sums_only:
            return Batch(arms, counts, self._sums(means, counts), None)
        return Batch.of(arms, counts, self._sums(means.repeat(counts), 1))

    def _sums(self, means: Floats, counts: Ints | int) -> Floats:
        if self._coins:
            return 2.0 * self._rng.binomial(counts, (1 + means) / 2) - counts
        return self._rng.normal(counts * means, np.sqrt(counts))


def _partition_error(trial: _LemmaTrial, answer: Any) -> str | None:
    large = trial.subset(answer)
    if len(large) != trial.k:
        raise _Breach(f"returned {len(large)} arms, not k = {trial.k}")
    ranked = np.sort(trial.means[trial.arms])[::-1]
    if (under := ranked[trial.k - 1] - trial.means[large].min()) > EPSILON:
        return f"it chose an arm {under:.3g} under the k-th largest mean"
    if (over := trial.means[np.setdiff1d(trial.arms, large)].max() - ranked[trial.k]) > EPSILON:
        return f"it left out an arm {over:.3g} over the (k+1)-th largest mean"
    return None


def _estimate_error(trial: _LemmaTrial, answer: Any) -> str | None:
    if not isinstance(answer, numbers.Real) or not math.isfinite(answer):
        raise _Breach(f"returned {answer!r}, not a finite number")
    largest = trial.means[trial.arms].max()
    if abs(answer - largest) > EPSILON:
        return f"it returned {float(answer):.3f} for a largest mean of {largest:.3f}"
    return None


def _eliminate_error(trial: _LemmaTrial, answer: Any) -> str | None:
    kept = trial.subset(answer)
    marked = trial.arms[0]  # The lemma protects any one arm, not all at once.
    if trial.means[marked] >= trial.high and marked not in kept:
        return "it dropped an arm whose mean is high"
    if 10 * (small := np.count_nonzero(trial.means[kept] <= trial.low)) > len(kept):
        return f"{small} of the {len(kept)} arms that it kept had the mean low, over a tenth"
    return None


_LEMMAS: dict[Slot, tuple[str, Callable[[_LemmaTrial, Any], str | None]]] = {
    "partition": ("Lemma 4.1", _partition_error),
    "estimate": ("Lemma 4.2", _estimate_error),
    "eliminate": ("Lemma 4.3", _eliminate_error),
}


def _check_manners(subroutine: Subroutine) -> None:
    """What stopping and resuming a run rely on."""
    case = _CASES[subroutine.slot][1]
    first, again, stopped = (_LemmaTrial(subroutine, case, 0, 0) for _ in range(3))
    if (first.error(), first.history) != (again.error(), again.history):
        raise _Breach(
            "did something else when given the same samples again, so a run could not be "
            "resumed. Keep no state between calls, and take randomness from sampler.rng"
        )

    stops = [Stopped("budget")]

    async def stop_once(arms: Ints, counts: Ints, sums_only: bool) -> Batch:
        if stops:
            raise stops.pop()
        raise _Breach("went on sampling after Stopped, which it must let through")

    stopped.sampler = attrs.evolve(stopped.sampler, fetch=stop_once)
    try:
        stopped.answer()
    except Stopped:
        return
    if not stops:
        raise _Breach("caught Stopped and answered all the same; it must let that through")


def _errors_allowed(trials: int) -> int:
    """The upper `FALSE_ALARM` quantile of the binomial distribution."""
    log_odds = math.log(DELTA / (1 - DELTA))
    logs = itertools.accumulate(
        (math.log((trials - i) / (i + 1)) + log_odds for i in range(trials)),
        initial=trials * math.log1p(-DELTA),
    )
    totals = itertools.accumulate(map(math.exp, logs))
    return next(errors for errors, total in enumerate(totals) if total >= 1 - FALSE_ALARM)
