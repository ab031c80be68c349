"""Which arms get how many cases in a step, and with what chances. None of it is in the proof."""

from __future__ import annotations

import attrs
import numpy as np

from bestk_framework.plugin import Flags, Floats, Ints, Problem

from ..cases.pacing import step_size, whole_batches
from .standings import Standings

#: An arm grows by this part of what it lacks over its lead, within these limits.
SURE, LEAST_GROWTH, MOST_GROWTH = 0.6, 0.1, 0.7
#: It gets at least this many cases at a time, and a step has at least this many calls.
FEWEST_CASES, FEWEST_CALLS = 2, 8
#: An arm's turn takes time for every case of the list, so among many arms on a long list it gets
#: a further case for each so many scores that are missing.
CELLS_A_CASE = 1_000_000
#: The leaders may have this part of the others' calls, and grow by this many cases to get there.
LEAD, LEADER_CASES = 0.5, 24
#: A case's weight is its predicted standard deviation and this floor. It also gets its predicted
#: loss to a power, times a tilt that grows with the arm's distance from the bar.
FLOOR, POWER, LEAST_TILT, TILT = 0.02, 1.5, 0.4, 2.0
#: A guess at a total is taken to be uncertain by this many standard errors.
DOUBT = 0.5
#: An arm counts as a near copy of another once the predictions explain this part of its variance.
COPY = 0.6
#: An arm's next step is lined up early, unless it lacks less than this part of its lead. Among
#: several arms, so is a further part of the run, up to this many calls.
NEARLY_DONE, STOCK, MOST_STOCK = 0.5, 0.16, 400


@attrs.frozen(eq=False)
class Targets:
    """What each arm has to show: a leader that its total is under its bar, and any other over."""

    leading: Flags
    bars: Floats
    #: How far the guess at its total is on the right side of the bar, and how far its bound is
    #: from where it will surely have to be.
    leads: Floats
    lacking: Floats
    #: For `TotalBounds.add`.
    aims: Floats

    @classmethod
    def of(cls, standings: Standings, leaders: Ints, others: Ints, slack: float) -> Targets:
        """From the arms on both sides of the claims that are still off by more than `slack`."""
        totals, leading = standings.totals, np.isin(np.arange(len(standings.totals)), leaders)
        last, rival = totals[leaders].max(), totals[others].min()
        # The leaders may turn out better than they look, and the others then need fewer cases.
        hoped = (totals - DOUBT * standings.errors)[leaders].max() - slack
        bars = np.where(leading, rival + slack, last - slack)
        leads = np.where(leading, bars - totals, totals - bars)
        lacking = np.where(leading, standings.most - bars, hoped - standings.least)
        # The two sides' bounds will meet in the gap, nearer to the side that is better known.
        errors = standings.errors[
            [leaders[totals[leaders].argmax()], others[totals[others].argmin()]]
        ]
        gap, part = max(rival - last + slack, 0), errors[0] / max(errors.sum(), 1e-9)
        floors = hoped + gap * part
        ceilings = np.where(
            leading, np.maximum(rival + slack - gap * (1 - part), totals), last + slack
        )
        aims = np.array([np.minimum(floors, totals), standings.cases - ceilings])
        return cls(leading, bars, leads, lacking, aims)


def side_by_side(standings: Standings, targets: Targets, needed: Ints, problem: Problem) -> Ints:
    """Cases for the least clear of the `needed` arms, and for the leaders up to their share."""
    counts, sizes = standings.counts, _sizes(standings, targets, problem)
    leaders, others = needed[targets.leading[needed]], needed[~targets.leading[needed]]
    sure, wanted = others[targets.lacking[others] > 0], np.zeros_like(counts)
    if len(leaders):
        share = int(LEAD * counts[~targets.leading].sum() / len(leaders))
        served = leaders[(counts[leaders] <= share) | (not len(sure))]
        wanted[served] = np.maximum(sizes, np.minimum(LEADER_CASES, share - counts))[served]
    if not len(sure):
        sure = others[counts[others] < counts[leaders].min(initial=2**62) / 2]
    calls, thrift = step_size(int(counts.sum()), problem.budget)
    clarity = (targets.leads.clip(0) / standings.errors.clip(1e-9)) ** 2 / 2
    order = sure[(clarity + thrift * np.log1p(counts))[sure].argsort(kind="stable")]
    served = order[sizes[order].cumsum() - sizes[order] < max(calls - wanted.sum(), calls / 2)]
    wanted[served] = sizes[served]
    return _rounded(wanted, standings, problem)


def in_visits(standings: Standings, targets: Targets, needed: Ints, problem: Problem) -> Ints:
    """Cases for the first of the `needed` arms, as many as can be loaded at once."""
    wanted, loaded = np.zeros_like(standings.counts), needed[: problem.resident]
    wanted[loaded] = _sizes(standings, targets, problem)[loaded]
    return _rounded(wanted, standings, problem)


def with_stock(wanted: Ints, standings: Standings, targets: Targets, problem: Problem) -> Ints:
    """How many cases to have lined up. More keep workers busy, but are chosen by older scores."""
    if problem.batch_sizes is not None or problem.resident:
        return wanted
    counts, early = standings.counts, targets.lacking > NEARLY_DONE * targets.leads
    stock = min(int(STOCK * (counts.sum() - counts.max())), MOST_STOCK)
    queues: Ints = np.minimum(wanted * (1 + early) + wanted * stock // wanted.sum(), standings.left)
    return queues


def weights(predicted: Floats, lead: float, error: float, leading: bool) -> Floats:
    """For cases with these predicted losses: hard ones first, unless the arm looks the better.

    In proportion to their standard deviations, draws estimate a total best, which suits a close
    arm. For one that is far from the bar, it pays more to find losses fast. A near copy may
    differ either way on any case, so its weights are more even.
    """
    deviations = np.sqrt(predicted * (1 - predicted))
    is_better = (lead if leading else -lead) > DOUBT * error
    tilt = LEAST_TILT + TILT * (abs(lead) + DOUBT * error) / deviations.sum()
    usual = predicted.mean()
    explained = 1 - deviations @ deviations / (len(predicted) * usual * (1 - usual))
    even = max(explained - COPY, 0) / (1.001 - COPY)
    chances: Floats = (
        deviations + FLOOR + tilt * np.maximum(abs(is_better - predicted) ** POWER, even)
    )
    return chances


def _sizes(standings: Standings, targets: Targets, problem: Problem) -> Ints:
    """A bound's width falls with the root of the count, so this is under half of what it needs."""
    counts, left = standings.counts, standings.left
    growth = (SURE * targets.lacking / targets.leads.clip(1e-9)).clip(LEAST_GROWTH, MOST_GROWTH)
    sizes = 1 + growth * counts * left / np.maximum(left + counts, 1)
    fewest = FEWEST_CASES + left.sum() // CELLS_A_CASE
    return whole_batches(np.maximum(sizes, fewest).astype(np.int64), problem.batch_sizes)


def _rounded(wanted: Ints, standings: Standings, problem: Problem) -> Ints:
    if 0 < wanted.sum() < FEWEST_CALLS:
        wanted = wanted * FEWEST_CALLS // wanted.sum()
    rounded: Ints = np.minimum(whole_batches(wanted, problem.batch_sizes), standings.left)
    return rounded
