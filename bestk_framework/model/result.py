"""The answer of a run, and what it is worth in plain words."""

from __future__ import annotations

import decimal
import html
from collections.abc import Mapping
from typing import Any

import attrs

from .noise import Noise, noise_from_dict, noise_to_dict
from .records import restored, too_new
from .vocabulary import By, Guarantee, Rows, Scope, State, Status

SCHEMA = 1
ROWS_SHOWN = 20

_ENDINGS = {
    "budget": "The budget ran out",
    "exhausted": "The samples ran out",
    "interrupted": "The run was interrupted",
    "failed": "The run failed",
    "running": "The run is still going",
    "cycle": "The arms beat each other in a cycle",
}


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


@attrs.frozen(kw_only=True)
class Result:
    """With probability 1 − `delta`, no arm is on the wrong side by more than `epsilon`."""

    #: Names, best estimated mean first. The set is certified; its order is not.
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
    #: The length of the list of cases, and the calls that scoring all of it would take.
    cases: int | None = None
    calls_in_full: int | None = None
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

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "schema": SCHEMA,
            **attrs.asdict(self, recurse=False),
            "selected": list(self.selected),
            "noise": noise_to_dict(self.noise),
            "warnings": list(self.warnings),
            "remarks": list(self.remarks),
            "facts": dict(self.facts),
            "arms": [attrs.asdict(arm, recurse=False) for arm in self.arms],
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Result:
        """The inverse of `to_dict`. Within a schema, keys from a later release are ignored."""
        if stored.get("schema", SCHEMA) > SCHEMA:
            raise too_new(f"This result, of schema {stored['schema']},")
        plain = restored(cls, stored, "result")
        arms = [restored(ArmResult, arm, "result") for arm in stored["arms"]]
        return attrs.evolve(plain, noise=noise_from_dict(stored["noise"]), arms=arms)

    def ranked(self) -> list[ArmResult]:
        """The selected arms and then the others, each best estimated mean first."""
        sign = 1 if self.minimize else -1
        return sorted(
            self.arms, key=lambda arm: (not arm.selected, arm.mean is None, sign * (arm.mean or 0))
        )

    def summary(self) -> str:
        """What is guaranteed, and under what assumption."""
        k, n = len(self.selected), len(self.arms)
        names = _listed(self.selected)
        best = "lowest" if self.minimize else "best"
        place = f"is the {best} of {n:,}" if k == 1 else f"are the {best} {k:,} of {n:,}"
        if k == n:
            return f"All {n:,} arms are selected, so no sample was needed."
        ending = _ENDINGS.get(self.status)
        if self.epsilon is None:
            guess = f"the best guess so far is {names}" if self.samples else "there is no guess"
            return f"{ending}, and nothing is certified: {guess}."
        if self.epsilon > 0:
            place += f" to within {_rounded_up(self.epsilon)}"
        percent = f"{(100 - 100 * decimal.Decimal(repr(self.delta))).normalize():f}%"
        confidence = {
            "proven": f"with {percent} confidence",
            "approximate": f"with about {percent} confidence (approximate, not proven)",
            "heuristic": f"by a rule that aims at {percent} confidence and guarantees nothing",
        }[self.guarantee]
        claim = f"{confidence}, {names} {place}"
        opening = f"{ending}; {claim}" if ending else claim[0].upper() + claim[1:]
        if self.scope == "file":
            return (
                f"{opening} by their means in this file: this is a rehearsal on resampled "
                "ratings, and says nothing about people outside the file."
            )
        steady = "any drift moves all arms alike" if self.drift else "no arm's mean drifts"
        return (
            f"{opening}, provided that the samples are independent and {self.noise}, and {steady}."
        )

    def table(self) -> tuple[list[str], list[list[str]], int]:
        """For display: the headings, the rows around the boundary, and how many were left out."""
        ranked = self.ranked()
        k = len(self.selected)
        shown = ranked[: max(ROWS_SHOWN, k + 5)]
        failures = any(arm.failures for arm in self.arms)
        headings = ["", "arm", "state", "mean", "lower", "upper", "samples"]
        rows = [
            [
                "✓" if arm.selected and (self.samples or self.epsilon is not None) else "",
                arm.name,
                arm.state,
            ]
            + ["" if x is None else f"{x:#.4g}" for x in (arm.mean, arm.lower, arm.upper)]
            + [f"{arm.samples:,}"]
            + [f"{arm.failures:,}"] * failures
            for arm in shown
        ]
        return headings + ["failures"] * failures, rows, len(ranked) - len(shown)

    def _repr_html_(self) -> str:
        def row(tag: str, cells: list[str]) -> str:
            return "<tr>" + "".join(f"<{tag}>{html.escape(c)}</{tag}>" for c in cells) + "</tr>"

        headings, rows, hidden = self.table()
        lines = [f"… and {hidden:,} more."] * bool(hidden) + [self.summary(), *self.warnings]
        # The classes keep a notebook from reading dollar signs in names as mathematics.
        return (
            '<div class="tex2jax_ignore mathjax_ignore"><table>'
            f"<thead>{row('th', headings)}</thead>"
            f"<tbody>{''.join(row('td', cells) for cells in rows)}</tbody></table>"
            f"{''.join(f'<p>{html.escape(line)}</p>' for line in lines)}</div>"
        )


def _listed(names: list[str]) -> str:
    if len(names) > 6:
        return f"the {len(names):,} selected arms"
    quoted = [f'"{name}"' for name in names]
    return " and ".join(filter(None, [", ".join(quoted[:-1]), quoted[-1]]))


def _rounded_up(tolerance: float) -> str:
    """Three figures, never fewer than is certified."""
    context = decimal.Context(prec=3, rounding=decimal.ROUND_CEILING)
    return f"{float(context.create_decimal(repr(tolerance))):g}"
