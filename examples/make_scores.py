"""Write scores.csv: simulated right (1) and wrong (0) answers on a test set. No model was asked.

Usage: python examples/make_scores.py [FILE]
"""

import csv
import random
import sys
from pathlib import Path

QUESTIONS = 2000
SKILLS = {
    "alder": 0.1,
    "birch": 0.7,
    "cedar": -0.4,
    "elm": 0.4,
    "fir": -0.9,
    "hazel": 1.0,
    "larch": -0.1,
    "maple": 0.6,
    "oak": 0.2,
    "pine": -0.6,
    "rowan": 0.5,
    "willow": -0.2,
}


def main(path: Path) -> None:
    rng = random.Random(1)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["question", *(f"simulated-{name}" for name in SKILLS)])
        for question in range(1, QUESTIONS + 1):
            difficulty = rng.gauss(0, 1)  # A hard question is hard for every model.
            scores = [int(rng.gauss(skill, 0.5) > difficulty) for skill in SKILLS.values()]
            writer.writerow([f"q{question}", *scores])


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).with_name("scores.csv"))
