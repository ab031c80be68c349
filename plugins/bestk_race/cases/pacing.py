"""How many more shared cases each arm gets in a step. Nothing here bears on the guarantee."""

from __future__ import annotations

import numpy as np

from bestk_framework.plugin import CaseEvidence, Claims, Floats, Ints, Problem

#: The limit of an arm whose cases do not end.
ENDLESS = 2**62
#: An arm with this many times the samples of one that has run out has a quarter of its width.
MOST_TIMES_DRY = 16
#: Where cases pass, the arms in play grow by this much in a step.
ROW_GROWTH = 0.03
#: Otherwise a step may add this part to the run, or this many calls. It waits for its slowest call,
#: so smaller steps leave workers idle.
RUN_GROWTH, STEP_CALLS = 0.12, 256
#: But it takes at most this part of what is left of a budget, or this many calls.
BUDGET_PART, LAST_STEP_CALLS = 0.15, 32
#: A pair grows by the least when it is nearly clear.
LEAST_GROWTH, MOST_GROWTH = 0.15, 0.7
#: For a goal with `small_steps`, a pair grows by this part of that.
SMALL = 0.3
#: Every arm starts with this many cases, before any is favoured.
FIRST_CASES = 2
#: The leaders may run ahead until they have this part of the calls of the arms that they face.
LEAD = 0.5
#: See `PairTable.clarity`. With more, an unlucky best arm gets its second chance sooner.
THRIFT = 0.3


def row_step(seen: int) -> int:
    """How many rows to add to `seen`, for arms that step together."""
    return max(1, int(ROW_GROWTH * seen))


def step_size(used: int, budget: int | None) -> tuple[float, float]:
    """The calls of a step after `used`, and its `THRIFT`."""
    calls = max(RUN_GROWTH * used, STEP_CALLS)
    if not budget or used >= budget:
        return calls, THRIFT
    # Towards its end, only the closest pairs can still change the answer.
    left = budget - used
    return min(calls, max(BUDGET_PART * left, LAST_STEP_CALLS)), THRIFT * min(1, 2 * left / budget)


def whole_batches(counts: Ints, batch_sizes: Ints | None) -> Ints:
    return counts if batch_sizes is None else -(-counts // batch_sizes) * batch_sizes


def together(evidence: CaseEvidence, arms: Ints, limits: Ints) -> Ints:
    """The same number for each of `arms`."""
    wanted = np.zeros_like(limits)
    if len(arms):
        seen = int(evidence.counts[arms].max())
        wanted[arms] = min(row_step(seen), limits[arms].min() - seen)
    return wanted


def catching_up(
    evidence: CaseEvidence,
    claims: Claims,
    problem: Problem,
    limits: Ints,
    unknown: Floats,
    small: bool = False,
) -> Ints:
    """More for the least clear of these claims. `unknown` is the share of each arm that costs."""
    counts, firsts, seconds = evidence.counts, claims.firsts, claims.seconds
    if not counts.any():
        return np.minimum(FIRST_CASES, limits)
    arms = np.union1d(firsts, seconds)
    if len(dry := arms[counts[arms] >= limits[arms]]):
        limits = np.minimum(limits, MOST_TIMES_DRY * counts[dry].max())
    seen = np.minimum(counts[firsts], counts[seconds])
    most = np.minimum(limits[firsts], limits[seconds])
    claims, seen, most = claims.only(seen < most), seen[seen < most], most[seen < most]
    firsts, seconds, slack = claims.firsts, claims.seconds, problem.epsilon - claims.levels
    if not len(firsts):
        return np.zeros_like(limits)
    calls, thrift = step_size(int(counts @ unknown), problem.budget)
    order = evidence.pairs.clarity(firsts, seconds, slack, thrift).argsort(kind="stable")
    growth = _sure_growth(evidence, claims, problem.epsilon) * (1 - seen / most)
    if evidence.by_arms:
        # Where only the leader's own interval is too wide, one arm's cases serve many pairs.
        share = int(LEAD * counts[np.unique(seconds)].sum() / len(np.unique(firsts)))
        ahead = np.minimum(share, limits[firsts])
        alone = (growth == 0) & (counts[firsts] < ahead)
        seconds = np.where(alone, firsts, seconds)
        growth, most = np.where(alone, MOST_GROWTH, growth), np.where(alone, ahead, most)
    seen = np.minimum(counts[firsts], counts[seconds])
    growth = np.maximum(growth, LEAST_GROWTH) * (SMALL if small else 1)
    depths = np.minimum(most, 1 + (1 + growth) * seen).astype(np.int64)
    return _first_served(counts, np.column_stack([firsts, seconds])[order], depths[order], calls)


def _sure_growth(evidence: CaseEvidence, claims: Claims, epsilon: float) -> Floats:
    """By what part each pair can grow, up to `MOST_GROWTH`, with little risk of a needless case.

    A bound's width falls with the root of the count, so this is about half of what it needs.
    A pair with no bound yet may be about to get a good one, and so may an arm by itself.
    """
    firsts, seconds = claims.firsts, claims.seconds
    leads = evidence.pairs.means(firsts, seconds) + epsilon - claims.levels
    lacking = np.where(firsts == seconds, np.inf, claims.shortfalls - epsilon)
    if evidence.by_arms:  # The leader's own interval may yet close.
        own = evidence.arms.high[seconds] - evidence.means()[firsts] - epsilon
        lacking = np.minimum(lacking, own.clip(0))
    growth: Floats = np.select([np.isinf(lacking), lacking > 0], [LEAST_GROWTH, MOST_GROWTH])
    np.divide(lacking, leads, out=growth, where=lacking < MOST_GROWTH * leads)
    return growth


def _first_served(counts: Ints, pairs: Ints, depths: Ints, calls: float) -> Ints:
    """Take pairs in turn to their depths until the step has `calls`. An arm is served once."""
    arms, depths = pairs.ravel(), depths.repeat(2)
    short = np.flatnonzero(depths > counts[arms])
    turns = np.sort(short[np.unique(arms[short], return_index=True)[1]])
    more = depths[turns] - counts[arms[turns]]
    room = more.cumsum() - more < calls
    served = turns // 2 <= turns[room][-1] // 2
    wanted = np.zeros_like(counts)
    wanted[arms[turns[served]]] = more[served]
    return wanted
