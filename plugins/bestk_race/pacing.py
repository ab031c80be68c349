"""How many more shared cases each arm gets in a step. Nothing here bears on the guarantee."""

from __future__ import annotations

import numpy as np

from bestk_framework.plugin import CaseEvidence, Ints

#: The limit of an arm whose cases do not end.
ENDLESS = 2**62
#: An arm with this many times the samples of one that has run out has a quarter of its width.
MOST_TIMES_DRY = 16
#: Where cases pass, the arms in play grow by this much in a step.
ROW_GROWTH = 0.03
#: Otherwise the run grows by about this much, and by at least this many calls.
RUN_GROWTH, LEAST_CALLS = 0.04, 32
#: A pair grows by the least once its log odds near `NEARLY_CLEAR`, and by more before that.
LEAST_GROWTH, MOST_GROWTH, NEARLY_CLEAR = 0.08, 0.5, 3.0
#: Every arm starts with this many cases, before any is favoured.
FIRST_CASES = 2
#: The leaders may run ahead until they have this part of the calls of the arms that they face.
LEAD = 0.5
#: See `PairTable.clarity`. More finds an unlucky best arm sooner, and less is better on a budget.
THRIFT = 0.3


def row_step(seen: int) -> int:
    """How many rows to add to `seen`, for arms that step together."""
    return max(1, int(ROW_GROWTH * seen))


def together(evidence: CaseEvidence, arms: Ints, limits: Ints) -> Ints:
    """The same number for each of `arms`."""
    wanted = np.zeros_like(limits)
    if len(arms):
        seen = int(evidence.counts[arms].max())
        wanted[arms] = min(row_step(seen), limits[arms].min() - seen)
    return wanted


def catching_up(
    evidence: CaseEvidence, firsts: Ints, seconds: Ints, epsilon: float, limits: Ints
) -> Ints:
    """More for the least clear of these pairs, where each first is claimed to be the better."""
    counts = evidence.counts
    if not counts.any():
        return np.minimum(FIRST_CASES, limits)
    arms = np.union1d(firsts, seconds)
    if len(dry := arms[counts[arms] >= limits[arms]]):
        limits = np.minimum(limits, MOST_TIMES_DRY * counts[dry].max())
    seen = np.minimum(counts[firsts], counts[seconds])
    room = np.minimum(limits[firsts], limits[seconds]) - seen
    firsts, seconds, seen, room = (part[room > 0] for part in (firsts, seconds, seen, room))
    if not len(firsts):
        return np.zeros_like(limits)
    odds = np.maximum(evidence.pairs.clarity(firsts, seconds, epsilon, thrift=0), 1e-9)
    growth = ((NEARLY_CLEAR / odds - 1) / 2).clip(LEAST_GROWTH, MOST_GROWTH)
    depths = seen + np.minimum(room, 1 + (growth * seen).astype(np.int64))
    if evidence.by_arms:
        # Where only the leader's own interval is too wide, one arm's cases serve many pairs.
        leaders, faced = np.unique(firsts), np.unique(seconds)
        most = np.minimum(int(LEAD * counts[faced].sum() / len(leaders)), limits[firsts])
        alone = evidence.arms.high[seconds] < evidence.means()[firsts] + epsilon
        alone &= counts[firsts] < most
        ahead = np.minimum(most, 1 + (1 + MOST_GROWTH) * counts[firsts]).astype(np.int64)
        seconds, depths = np.where(alone, firsts, seconds), np.where(alone, ahead, depths)
    order = evidence.pairs.clarity(firsts, seconds, epsilon, THRIFT).argsort(kind="stable")
    return _first_served(counts, np.column_stack([firsts, seconds])[order], depths[order])


def _first_served(counts: Ints, pairs: Ints, depths: Ints) -> Ints:
    """Take pairs in turn to their depths until the step is full. An arm is served once."""
    arms, depths = pairs.ravel(), depths.repeat(2)
    short = np.flatnonzero(depths > counts[arms])
    turns = np.sort(short[np.unique(arms[short], return_index=True)[1]])
    more = depths[turns] - counts[arms[turns]]
    room = more.cumsum() - more < max(RUN_GROWTH * counts.sum(), LEAST_CALLS)
    served = turns // 2 <= turns[room][-1] // 2
    wanted = np.zeros_like(counts)
    wanted[arms[turns[served]]] = more[served]
    return wanted
