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
from bestk_reading import ASSUMED_SCALE, Reading, read_ratings
from bestk_reading.tables import Source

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

    def __init__(self, path: Source, *, resample: bool = True, **options: Any):
        self._ratings = read_ratings(path, Reading(**options))
        self._resample = resample
        self._simulator = (Resampler if resample else Shuffler)(self._ratings)
        self._lists: dict[float | None, CaseScores] = {}

    @asynccontextmanager
    async def open(self, settings: Settings) -> AsyncIterator[ArmSet]:
        if settings.cases is not None:
            raise InputError(
                "The file's own rows are the cases. Give --paired in place of --cases."
            )
        if self._ratings.are_votes:
            arm_set = self._duels(settings)
        else:
            arm_set = self._cases(settings) if settings.has_rows else self._samples(settings)
        ratings, is_paired = self._ratings, arm_set.cases is not None
        notes = ratings.notes_with_authors if is_paired else ratings.notes_without_authors
        yield attrs.evolve(
            arm_set, notes=[*notes, *arm_set.notes], observed=ObservedRatings(ratings)
        )

    def _samples(self, settings: Settings) -> ArmSet:
        ratings = self._ratings
        # The file's range bounds what resampling can draw, but not what other people might say.
        is_assumed = not self._resample and settings.noise is None
        return ArmSet(
            names=ratings.names,
            simulator=self._simulator,
            means=ratings.means if self._resample else None,
            scope="file" if self._resample else "population",
            guarantee="approximate" if is_assumed else "proven",
            noise=ratings.noise(settings.noise),
            fingerprint=self._fingerprint,
            notes=[_REHEARSAL] * self._resample,
            review=partial(self._review, is_assumed),
            doubts=self._doubts,
            remarks=self._remarks,
        )

    def _cases(self, settings: Settings) -> ArmSet:
        if settings.noise:
            self._ratings.noise(settings.noise)
        if settings.failure_score not in self._lists:
            self._lists[settings.failure_score] = CaseScores(self._ratings, settings.failure_score)
        listed = self._lists[settings.failure_score]
        return ArmSet(
            names=self._ratings.names,
            simulator=listed,
            cases=listed.cases,
            means=listed.scores.mean(axis=0),
            fingerprint=_digest(b"cases", listed.scores),
            notes=listed.notes,
        )

    def _duels(self, settings: Settings) -> ArmSet:
        if settings.paired:
            raise InputError("Votes are replayed as duels, which have no rows. Leave out --paired.")
        judge = VoteJudge(self._ratings, settings, resample=self._resample)
        return ArmSet(
            names=self._ratings.names,
            judge=judge,
            scope="file" if self._resample else "population",
            unit="votes",
            fingerprint=_digest(b"votes" if self._resample else b"votes once", judge.tally),
            doubts=self._doubts,
            remarks=self._remarks,
        )

    @cached_property
    def _fingerprint(self) -> str:
        ratings, kind = self._ratings, b"resampled" if self._resample else b"once"
        return _digest(kind, ratings.levels, ratings.counts, ratings.edges)

    def _review(self, is_assumed: bool, result: Result) -> Iterator[str]:
        yield from self._ratings.warn_of_few(result.selected)
        if is_assumed:
            yield ASSUMED_SCALE

    def _doubts(self, result: Result) -> Iterator[str]:
        responses = None if self._resample else self._ratings.responses
        if responses and responses.has_repeaters:
            yield _REPEATERS
        if responses and (cases := self._repeated_cases):
            yield _REPEATED_CASES.format(
                these="this one case" if cases == 1 else f"these {cases:,} cases"
            )

    @cached_property
    def _repeated_cases(self) -> int:
        """The number of cases, if an item or a pair has several ratings on one. Otherwise 0."""
        responses = self._ratings.responses
        if not responses or not responses.cases:
            return 0
        by_case = attrs.evolve(responses, raters=responses.cases)
        return len(responses.numbered(responses.cases)[1]) * by_case.has_repeaters

    def _remarks(self, result: Result) -> Iterator[str]:
        ratings = self._ratings
        total = int(ratings.sizes.sum()) // (1 + ratings.are_votes)
        if result.status == "exhausted" and result.samples < total:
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
