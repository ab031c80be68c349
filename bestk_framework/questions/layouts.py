"""How the samples are laid out, and what a guarantee then assumes."""

from __future__ import annotations

from collections.abc import Iterator

import attrs

from ..model.result_data import ResultData
from .measures import measure_of
from .words import counted, joined


@attrs.frozen
class Layout:
    """Independent samples. `noun` is what to call an arm."""

    result: ResultData
    noun: str

    #: Where a win takes place.
    where = "on one case"

    @property
    def label(self) -> str | None:
        """What the arms are compared on."""
        return None

    @property
    def about(self) -> str:
        """Ends a claim with what it is about."""
        return ""

    @property
    def limit(self) -> str | None:
        """A sentence on what it is not about."""
        return None

    def assumptions(self) -> Iterator[str]:
        result = self.result
        yield f"the samples are independent and {result.noise}"
        yield f"any drift moves all {self.noun}s alike" if result.drift else self._no_drift

    def provided(self, assumptions: list[str]) -> str:
        """Ends a claim with these."""
        listed = ", and ".join(assumptions) if type(self) is Layout else joined(assumptions)
        return f", provided that {listed}" * bool(assumptions)

    @property
    def _no_drift(self) -> str:
        return f"no {self.noun}'s mean drifts"


class Cases(Layout):
    """A list of cases, or endless seeds, that any arm can be scored on at any time."""

    @property
    def label(self) -> str | None:
        cases = self.result.cases
        return f"a list of {counted(cases, 'case')}" if cases else "shared seeds"

    @property
    def about(self) -> str:
        return _on_these(self.result) if self.result.scope == "cases" else ""

    @property
    def limit(self) -> str | None:
        is_listed = self.result.scope == "cases"
        return "That is about this list, and says nothing of other cases." if is_listed else None

    def assumptions(self) -> Iterator[str]:
        result = self.result
        yield from measure_of(result).assumptions(result)
        if not result.cases:
            yield from self._independence()
        elif result.scope != "cases":
            yield f"the {result.cases:,} cases are a random sample of all those in question"
        if not result.is_analysis:
            yield from self._timing()
        if result.cases and result.scope != "cases":
            yield f"no {self.noun} was tuned on them, or picked for its known scores on them"
        elif (result.seed_given or not result.cases) and not result.is_analysis:
            yield f"no {self.noun} was tuned on an earlier run with the seed {result.seed}"

    def _independence(self) -> Iterator[str]:
        yield "each seed gives an independent case"

    def _timing(self) -> Iterator[str]:
        yield f"a {'verdict' if self.result.duels else 'score'} does not depend on when it is taken"


class Moments(Cases):
    """Rounds in which all arms are sampled at about the same time."""

    where = "in one round"

    @property
    def label(self) -> str | None:
        return "the same moments"

    def _independence(self) -> Iterator[str]:
        yield "each round of samples is independent of the others"

    def _timing(self) -> Iterator[str]:
        yield f"any drift moves the {self.noun}s of a round alike"


class People(Layout):
    where = "from one person"

    @property
    def label(self) -> str | None:
        return "the same people"

    @property
    def about(self) -> str:
        who = ", among people who finish" * (not self.result.is_analysis)
        return who + (_on_these(self.result) if self.result.cases else "")

    @property
    def limit(self) -> str | None:
        return "That says nothing of other cases." if self.result.cases else None

    def assumptions(self) -> Iterator[str]:
        result = self.result
        yield from measure_of(result).assumptions(result)
        who = "people" if result.people is None else counted(result.people, "person")
        yield f"the {who} counted are a random sample of the crowd in question"
        yield f"nobody's answers depend on which other {self.noun}s they were given"


class Duels(Layout):
    """Verdicts on pairs, with no cases or people in common."""

    def assumptions(self) -> Iterator[str]:
        yield from measure_of(self.result).assumptions(self.result)
        if self.result.unit == "votes":
            yield "the votes are independent"
        else:
            yield from ("the duels are independent", "the judge does not drift")


class Resampled(Layout):
    """Draws from one file, which are independent by construction."""

    @property
    def about(self) -> str:
        result = self.result
        means = " by their means in this file" if result.by == "mean" else ", in this file"
        return (
            f"{means}: this is a rehearsal on resampled {'votes' if result.duels else 'ratings'}, "
            "and says nothing about people outside the file"
        )

    def assumptions(self) -> Iterator[str]:
        return iter(())


def layout_of(result: ResultData, noun: str) -> Layout:
    if result.scope == "file":
        return Resampled(result, noun)
    unpaired = Duels if result.duels else Layout
    layouts = {"cases": Cases, "moments": Moments, "people": People, None: unpaired}
    return layouts[result.rows](result, noun)


def _on_these(result: ResultData) -> str:
    return ", on this one case" if result.cases == 1 else f", on these {result.cases:,} cases"
