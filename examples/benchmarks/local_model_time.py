"""The time of examples/local_model.py beside a plain loop that scores everything, in turns."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from page import parser_for, publish

sys.path.insert(0, str(Path(__file__).parent.parent))
import local_model as example


def everything(what: str, cases: list[Any]) -> dict[str, float]:
    """Each option's accuracy. Every model is loaded once, and every batch but the last is full."""
    batches = [cases[i : i + example.BATCH] for i in range(0, len(cases), example.BATCH)]
    means = {}
    for model in example.MODELS if what == "models" else example.MODELS[:1]:
        prompts = {model: example.PROMPTS["labelled"]} if what == "models" else example.PROMPTS
        with example.loaded(model) as generate:
            for name, prompt in prompts.items():
                scores = [x for batch in batches for x in example.score(prompt, generate, batch)]
                means[name] = float(np.mean(scores))
    return means


def timed(work: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, float, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    outcome = work(*arguments, **options)
    return outcome, time.perf_counter() - wall, time.process_time() - cpu


def main() -> None:
    parser = parser_for(__doc__, seeds=2)
    parser.add_argument("--questions", type=int, default=256)
    parser.add_argument("--only", nargs="+", choices=example.RACES, default=list(example.RACES))
    options = parser.parse_args()
    cases, rows = example.questions(options.questions), []
    for what in options.only:
        everything(what, cases[:1])  # Neither side pays for imports or downloads.
        turns, right = [], 0
        for seed in range(options.seeds):
            means, *full = timed(everything, what, cases)
            result, *raced = timed(example.RACES[what], cases, seed=seed)
            turns.append([[result.calls_in_full, *full], [result.samples, *raced]])
            right += means[result.selected[0]] == max(means.values())
            print(what, means, turns[-1], file=sys.stderr)
        cells = [
            f"{part:,.0f} of {whole:,.0f} ({part / whole:.0%})"
            for whole, part in np.mean(turns, axis=0).T
        ]
        rows.append([f"{len(means)} {what}", *cells, f"{right} of {options.seeds}"])
    header = ["race", "calls", "wall seconds", "CPU seconds", "right"]
    publish("local-model", header, rows, options.write)


if __name__ == "__main__":
    main()
