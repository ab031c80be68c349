"""The system prompt whose replies a model likes best. chat.py says how to name its endpoint.

    python examples/judge.py
    bestk run python examples/judge.py:duels -k 1 --cases QUESTIONS.txt --journal judge.db

The judge only says which of two replies is better. On a list of questions each duel is asked both
ways round, so its liking for the first reply decides nothing.
"""

import re
from contextlib import suppress
from functools import cache
from queue import Empty, SimpleQueue

from chat import complete
from prompts import PROMPTS, TEST_SET

from bestk_framework import Duels, Sample, select_sync

RULES = "You judge two replies to a question. End with A or B for the better one, or with TIE."
VERDICTS = {"A": 1.0, "B": 0.0}
unreported = SimpleQueue()  # The costs of new replies, which the next verdict reports with its own.


@cache  # One reply serves all the duels on its question.
def reply(name, question):
    text = complete(PROMPTS[name], question)
    unreported.put(text.cost or 0)
    return text


def cost_with_replies(cost):
    with suppress(Empty):
        while cost is not None:
            cost += unreported.get_nowait()
    return cost


def judge(first, second, question):
    pair = f"{question}\nReply A: {reply(first, question)}\nReply B: {reply(second, question)}"
    opinion = complete(RULES, pair)
    # An opinion with no verdict is a tie. To raise an error would hide the duels that are unclear.
    verdict = ["TIE", *re.findall(r"\b(?:A|B|TIE)\b", opinion)][-1]
    return Sample(
        VERDICTS.get(verdict, 0.5), {"opinion": opinion}, cost=cost_with_replies(opinion.cost)
    )


duels = Duels(list(PROMPTS), judge)

if __name__ == "__main__":
    questions = [case["question"] for case in TEST_SET]
    result = select_sync(duels, k=1, cases=questions, timeout=180, retries=8)
    print(result.summary())
