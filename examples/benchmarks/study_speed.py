"""What one `Study.ask(1)` and its `tell` take, with few arms and with many."""

from __future__ import annotations

import argparse
import random
import tempfile
import time
from pathlib import Path

from bestk_framework import Study


def seconds_a_question(arms: int, questions: int, drift: bool) -> float:
    with tempfile.TemporaryDirectory() as folder:
        names = list(map(str, range(arms)))
        with Study.create(Path(folder, "study"), names, 1, scale="0:1", drift=drift) as study:
            study.result()
            dice, start = random.Random(0), time.perf_counter()
            for _ in range(questions):
                study.tell(study.ask(1)[0].id, dice.random())
            return (time.perf_counter() - start) / questions


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--questions", type=int, default=12_000)
    count = parser.parse_args().questions
    for drift in False, True:
        few, many = (seconds_a_question(arms, count, drift) for arms in (10, 5000))
        print(
            f"drift {drift}: {1000 * few:.2f} ms at 10 arms, {1000 * many:.2f} ms at 5,000: "
            f"{many / few:.1f} times"
        )
