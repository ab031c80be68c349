"""The best system prompts for a model. chat.py says how to name its endpoint.

On a fixed test set, where each prompt answers each question at most once:

    python examples/prompts.py

On endless fresh questions, which `--paired` makes the same for every prompt:

    bestk run python examples/prompts.py:arms -k 2 --scale 0:1 --paired --epsilon 0.05 \
        --max-cost 0.1 --timeout 60 --retries 8 --journal prompts.db
"""

import random
import re
from functools import partial

from chat import complete

from bestk_framework import Sample, current_draw, select_sync

PROMPTS = {
    "bare": "Answer the question.",
    "terse": "Reply with the number only.",
    "expert": "You are an expert in arithmetic. End with the number.",
    "steps": "Work step by step. End with the number.",
    "steps-and-check": "Work step by step, then check the result. End with the number.",
}


def make_case(seed):
    rng = random.Random(seed)
    a, b = rng.randint(100, 9999), rng.randint(100, 9999)
    return {"question": f"What is {a} times {b}?", "answer": str(a * b)}


TEST_SET = [make_case(number) for number in range(500)]


def score(prompt, case=None):
    # Seeded by the slot, so that a retry asks the same question and cannot swap it for an easy one.
    case = case or make_case(current_draw().seed)
    reply = complete(prompt, case["question"])
    # A reply without a number scores 0. To raise an error would hide the prompt's bad replies.
    right = re.findall(r"\d+", reply.replace(",", ""))[-1:] == [case["answer"]]
    return Sample(float(right), {"question": case["question"], "reply": reply}, cost=reply.cost)


arms = {name: partial(score, prompt) for name, prompt in PROMPTS.items()}

if __name__ == "__main__":
    result = select_sync(arms, k=1, cases=TEST_SET, scale="0:1", timeout=60, retries=8)
    print(result.summary())
