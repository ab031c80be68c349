"""An example study with a simulated crowd. Rate along with it, and watch the dashboard move."""

import argparse
import contextlib
import csv
import itertools
import random
import tempfile
import threading
import time
from pathlib import Path

from client import Rater, start_study

HERE = Path(__file__).parent
#: What the simulated crowd thinks of each style. These numbers are made up.
TASTE = {
    "cause and fix": 4.4,
    "fix only": 3.65,
    "cause only": 3.35,
    "playful": 2.9,
    "apology": 2.5,
    "error code": 1.6,
}
CROWD = 8
SESSION = 12

with (HERE / "items.csv").open(encoding="utf-8", newline="") as file:
    STYLE = {row["text"]: row["item"] for row in csv.DictReader(file)}


def simulate_rater(link: str, number: int, seconds: float) -> None:
    dice = random.Random(number)
    leniency, careless = dice.gauss(0, 0.3), dice.random() < 0.05
    with contextlib.closing(Rater(link, f"simulated-{number}")) as rater:
        while task := rater.next_task():
            time.sleep(seconds * dice.uniform(0.5, 1.5))
            text = task["text"]
            if careless:
                value = dice.randint(1, 5)
            elif text in STYLE:
                value = round(dice.gauss(TASTE[STYLE[text]] + leniency, 0.9))
            else:
                value = 2 if "Poor" in text else 4
            rater.answer(task, min(max(value, 1), 5))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=0.8, help="simulated time per rating")
    parser.add_argument("--grace", type=float, default=600, help="how long to serve after the end")
    parser.add_argument("--people", type=int, default=300, help="the most people who finish")
    parser.add_argument("--budget", type=int, default=3600, help="the most ratings to count")
    options = parser.parse_args()
    numbers, over = itertools.count(1), threading.Event()

    def one_after_another(link: str) -> None:
        with contextlib.suppress(ConnectionError):
            while not over.is_set():
                simulate_rater(link, next(numbers), options.seconds)
                over.wait(0.05)

    with tempfile.TemporaryDirectory() as folder:
        study, link, dashboard = start_study(
            *(HERE / "items.csv", "--study", HERE / "study.toml", "-k", 2),
            *("--people", options.people, "--session", SESSION, "--budget", options.budget),
            *("--journal", Path(folder, "demo.bestk"), "--port", 0, "--grace", options.grace),
        )
        print(f"Which 2 of {len(TASTE)} styles of error message are the most helpful?\n")
        print(f"  Rate some yourself:  {link}\n  Watch the dashboard: {dashboard}\n")
        print(f"{CROWD} simulated raters at a time are at work. Ctrl-C stops them.\n", flush=True)
        for _ in range(CROWD):
            threading.Thread(target=one_after_another, args=[link], daemon=True).start()
        try:
            for line in study.stdout:
                over.set()
                print(line, end="", flush=True)
        except KeyboardInterrupt:  # The terminal has sent it to the study too.
            over.set()
        print(study.communicate()[0], end="")


if __name__ == "__main__":
    main()
