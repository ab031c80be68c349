"""Arms whose samples are the ratings in a file."""

from __future__ import annotations

import hashlib
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from functools import cached_property, partial
from typing import Any

import attrs
from numpy.typing import NDArray

from bestk_framework import InputError, Result
from bestk_framework.plugin import ArmSet, Settings
from bestk_reading import ASSUMED_SCALE, Ratings, Reading, Sources, read_ratings

from .cases import CaseScores
from .judge import VoteJudge
from .observed import ObservedRatings
from .simulators import Resampler, Shuffler

_REHEARSAL = (
    "This run resamples the file, so it ranks the file's means, noise and all. "
    "For what the ratings prove about people, use `bestk analyze`."
)

_REPEATED_CASES = (
    "Some cases were rated several times, and this run counts each rating as a new case's. So "
    "the result holds only on {these}. `bestk analyze --rater none` counts each case once."
)
_REPEATERS = (
    "Some people gave an item several ratings, and this run counts each as a new person's. "
    "`bestk analyze` counts each person once."
)


class Replay:
    """A backend of the items in a file or a pandas data frame, which is read at once.

    With `resample`, a sample is one of the item's ratings picked anew, and the guarantee is about
    the means in the file. Without, each rating is used once, and it is about the people who might
    have given them. In a run with `paired` or `by="wins"`, the file is a finite list of cases.
    With `votes`, the samples are duels.

    `options` say how to read the file, as those of `bestk run replay` do: `item`, `value`,
    `columns`, `rows`, `counts`, `votes`, `rater`, `case`, `where`, `labels`, `missing`,
    `header_row`, `min_ratings`, `sheet` and `decimal`. `counts`, `where` and `labels` are mappings.
    """

    def __init__(self, path: Sources, *, resample: bool = True, **options: Any):
        self._source, self._reading, self._resample = path, Reading(**options), resample
        self._as_read = _File(read_ratings(path, self._reading), resample)
        #: The same with its failed runs counted as each of these scores.
        self._filled: dict[float, _File] = {}

    @asynccontextmanager
    async def open(self, settings: Settings) -> AsyncIterator[ArmSet]:
        if settings.cases is not None:
            raise InputError(
                "The file's own rows are the cases. Give --paired in place of --cases."
            )
        file, score = self._as_read, settings.failure_score
        if score is not None and file.ratings.failures:
            if score not in self._filled:
                reading = attrs.evolve(self._reading, failure_score=score)
                self._filled[score] = _File(read_ratings(self._source, reading), self._resample)
            file = self._filled[score]
        yield file.arm_set(settings)


class _File:
    def __init__(self, ratings: Ratings, resample: bool) -> None:
        self.ratings, self._resample = ratings, resample
        self._simulator = (Resampler if resample else Shuffler)(ratings)
        self._lists: dict[float | None, CaseScores] = {}

    def arm_set(self, settings: Settings) -> ArmSet:
        if self.ratings.are_votes:
            arm_set = self._duels(settings)
        else:
            arm_set = self._cases(settings) if settings.has_rows else self._samples(settings)
        ratings, is_paired = self.ratings, arm_set.cases is not None
        notes = ratings.notes_with_authors if is_paired else ratings.notes_without_authors
        return attrs.evolve(
            arm_set,
            notes=[*notes, *arm_set.notes],
            observed=ObservedRatings(ratings),
            minimize=bool(ratings.minimize),
            review=partial(self._review, arm_set),
            doubts=self._doubts,
            remarks=self._remarks,
        )

    def _samples(self, settings: Settings) -> ArmSet:
        ratings = self.ratings
        # The file's range bounds what resampling can draw, but not what other people might say.
        noise = settings.noise or (None if self._resample else ratings.scale)
        is_assumed = not self._resample and noise is None
        return ArmSet(
            names=ratings.names,
            simulator=self._simulator,
            means=ratings.means if self._resample else None,
            scope="file" if self._resample else "population",
            guarantee="approximate" if is_assumed else "proven",
            noise=ratings.noise(noise),
            fingerprint=self._fingerprint,
            notes=[_REHEARSAL] * self._resample,
        )

    def _cases(self, settings: Settings) -> ArmSet:
        if settings.noise:
            self.ratings.noise(settings.noise)
        if settings.failure_score not in self._lists:
            self._lists[settings.failure_score] = CaseScores(self.ratings, settings.failure_score)
        listed = self._lists[settings.failure_score]
        return ArmSet(
            names=self.ratings.names,
            simulator=listed,
            cases=listed.cases,
            means=listed.scores.mean(axis=0),
            noise=self.ratings.scale,
            fingerprint=_digest(b"cases", listed.scores),
            notes=listed.notes,
        )

    def _duels(self, settings: Settings) -> ArmSet:
        if settings.paired:
            raise InputError("Votes are replayed as duels, which have no rows. Leave out --paired.")
        judge = VoteJudge(self.ratings, settings, resample=self._resample)
        return ArmSet(
            names=self.ratings.names,
            judge=judge,
            scope="file" if self._resample else "population",
            unit="votes",
            fingerprint=_digest(b"votes" if self._resample else b"votes once", judge.tally),
        )

    @cached_property
    def _fingerprint(self) -> str:
        ratings, kind = self.ratings, b"resampled" if self._resample else b"once"
        return _digest(kind, ratings.levels, ratings.counts, ratings.edges)

    def _review(self, arm_set: ArmSet, result: Result) -> Iterator[str]:
        yield from self.ratings.warnings
        if arm_set.simulator is self._simulator:
            yield from self.ratings.warn_of_few(result.selected)
        if arm_set.guarantee == "approximate":
            yield ASSUMED_SCALE

    def _doubts(self, result: Result) -> Iterator[str]:
        if result.scope == "population" and self.ratings.caveat:
            yield self.ratings.caveat
        is_independent = result.scope == "population" and result.rows is None
        if is_independent and any("--failure-score" in said for said in self.ratings.warnings):
            yield "Runs that failed were left out, so the result is approximate."
        responses = self.ratings.responses if is_independent else None
        if responses and responses.has_repeaters:
            yield _REPEATERS
        if responses and (cases := self._repeated_cases):
            yield _REPEATED_CASES.format(
                these="this one case" if cases == 1 else f"these {cases:,} cases"
            )

    @cached_property
    def _repeated_cases(self) -> int:
        """The number of cases, if an item or a pair has several ratings on one. Otherwise 0."""
        responses = self.ratings.responses
        if not responses or not responses.cases:
            return 0
        by_case = attrs.evolve(responses, raters=responses.cases)
        return len(responses.numbered(responses.cases)[1]) * by_case.has_repeaters

    def _remarks(self, result: Result) -> Iterator[str]:
        ratings = self.ratings
        total = int(ratings.sizes.sum()) // (1 + ratings.are_votes)
        if result.status == "exhausted" and not result.rows and result.samples < total:
            unit, of = ("votes", "pairs") if ratings.are_votes else ("ratings", "items")
            yield (
                f"It used {result.samples:,} of the {total:,} {unit}: the {of} that the answer "
                f"rests on have none left. `bestk analyze{' --votes' * ratings.are_votes}` uses "
                "them all."
            )


def _digest(kind: bytes, *arrays: NDArray[Any]) -> str:
    digest = hashlib.sha256(kind)
    for array in arrays:
        digest.update(array.tobytes())
    return digest.hexdigest()
