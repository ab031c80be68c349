"""Which rule a problem gets."""

from __future__ import annotations

from bestk_framework.plugin import Board, Problem, Sampler, Scorer, question_of


async def race(problem: Problem, sampler: Sampler, board: Board) -> None:
    # Every command imports the plugins, and most run no rule.
    from .cases.rule import CasesRule
    from .drift.rule import DriftRule
    from .duels import DuelsRule
    from .independent.rule import IndependentRule
    from .lists.rule import ListRule, suits
    from .people.rule import PeopleRule

    if problem.rows == "people":
        return await PeopleRule(problem, sampler, board).run()
    if problem.duels:
        return await DuelsRule(problem, sampler, board).run()
    if suits(problem):
        return await ListRule(problem, sampler, board).run()
    # Only the rule for cases asks for long runs of one arm, which is what saves loads.
    if problem.rows or (problem.resident and not problem.drift) or not question_of(problem).is_top:
        return await CasesRule(problem, sampler, board).run()
    scorer = await Scorer.prepare(sampler, problem.n, problem.delta, problem.drift)
    rule = DriftRule if problem.drift else IndependentRule
    await rule(problem, sampler, board, scorer).run()
