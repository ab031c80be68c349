"""An Inspect task. Its mock models are simulated: "mockllm/70" gets about 70% of the sums right.

bestk run inspect examples/inspect_task.py -k 1 --model mockllm/60 --model mockllm/90
"""

import random

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput
from inspect_ai.scorer import match
from inspect_ai.solver import solver


@solver
def answer():
    async def solve(state, generate):
        if state.model.api != "mockllm":
            return await generate(state)
        luck = random.Random(f"{state.model} {state.input_text}").uniform(0, 100)
        reply = state.target.text if luck < float(state.model.name) else "I do not know."
        state.output = ModelOutput.from_content(str(state.model), reply)
        return state

    return solve


@task
def sums(largest=20):
    pairs = [(a, b) for a in range(largest) for b in range(largest)]
    samples = [Sample(f"What is {a} + {b}?", target=str(a + b)) for a, b in pairs]
    return Task(samples, solver=answer(), scorer=match(numeric=True))
