"""How many more shared cases each arm gets in a step. Nothing here bears on the guarantee."""

from __future__ import annotations

import numpy as np

from bestk_framework.plugin import CaseEvidence, Ints

#: The limit of an arm whose cases do not end.
ENDLESS = 2**62
#: Where cases pass, the arms in play grow by this much in a step.
ROW_GROWTH = 0.03
#: Otherwise a pair grows by this much, and the run by about this much or this many calls.
PAIR_GROWTH, RUN_GROWTH, LEAST_CALLS = 0.12, 0.04, 32
#: Every arm starts with this many cases, before any is favoured.
FIRST_CASES = 2
#: The leaders may run ahead until they have this part of the calls of the arms that they face.
LEAD = 0.3
LEAD_GROWTH = 0.5


def together(evidence: CaseEvidence, arms: Ints, limits: Ints) -> Ints:
    """The same number for each of `arms`."""
    wanted = np.zeros_like(limits)
    if len(arms):
        seen = int(evidence.counts[arms].max())
        wanted[arms] = min(max(1, int(ROW_GROWTH * seen)), limits[arms].min() - seen)
    return wanted


def catching_up(
    evidence: CaseEvidence, firsts: Ints, seconds: Ints, epsilon: float, limits: Ints
) -> Ints:
    """More for the least clear of these pairs, where each first is claimed to be the better."""
    counts = evidence.counts
    if not counts.any():
        return np.minimum(FIRST_CASES, limits)
    goals = counts.copy()
    if evidence.by_arms:
        leaders, faced = np.unique(firsts), np.unique(seconds)
        ahead = int(LEAD * counts[faced].sum() / len(leaders))
        most = np.minimum(limits[leaders], (1 + LEAD_GROWTH) * counts[leaders]).astype(np.int64)
        goals[leaders] = np.maximum(counts[leaders], np.minimum(ahead, most))
    seen = np.minimum(counts[firsts], counts[seconds])
    room = np.minimum(limits[firsts], limits[seconds]) - seen
    firsts, seconds, seen, room = (part[room > 0] for part in (firsts, seconds, seen, room))
    if len(firsts):
        order = evidence.pairs.clarity(firsts, seconds, epsilon).argsort(kind="stable")
        depths = seen + np.minimum(room, 1 + (PAIR_GROWTH * seen).astype(np.int64))
        arms, depths = np.column_stack([firsts, seconds])[order].ravel(), depths[order].repeat(2)
        # An arm goes as deep as the first pair that needs more of it.
        more = np.flatnonzero(depths > counts[arms])
        turns = np.sort(more[np.unique(arms[more], return_index=True)[1]])
        calls = (depths[turns] - counts[arms[turns]]).cumsum()
        last = turns[
            min(calls.searchsorted(max(RUN_GROWTH * counts.sum(), LEAST_CALLS)), len(turns) - 1)
        ]
        turns = turns[turns <= last | 1]
        goals[arms[turns]] = np.maximum(goals[arms[turns]], depths[turns])
    return goals - counts
