"""How long a large ratings file takes to load, beside a bare `csv.reader` pass over it.

Usage: python examples/benchmarks/reading.py [ROWS]

The files are simulated. Times are CPU seconds, the better of two runs.
"""

import csv
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from bestk_reading import Reading, read_ratings

BLOCK = 250_000
rng = np.random.default_rng(0)


def stars(rows: int) -> list[str]:
    return rng.choice(["1", "2", "3", "4", "5", "NA"], rows).tolist()


def numbered(prefix: str, most: int, rows: int) -> list[str]:
    return [f"{prefix}{number}" for number in rng.integers(most, size=rows).tolist()]


def measurements(rows: int) -> list[str]:
    return [f"{value:.6f}" for value in rng.lognormal(size=rows).tolist()]


SHAPES: dict[str, tuple[str, Callable[[int], list[list[str]]]]] = {
    "one row a rating, 1 to 5": (
        "rater,item,rating",
        lambda rows: [numbered("r", 10**5, rows), numbered("item ", 1000, rows), stars(rows)],
    ),
    "one row a measurement": (
        "run,item,value",
        lambda rows: [
            numbered("r", 10**5, rows),
            numbered("item ", 1000, rows),
            measurements(rows),
        ],
    ),
    "one row a rating, quoted names": (
        "rater,item,rating",
        lambda rows: [
            numbered("r", 10**5, rows),
            [f'"{name}"' for name in numbered("item ", 1000, rows)],
            stars(rows),
        ],
    ),
    "one column an item, five items": (
        "a,b,c,d,e",
        lambda rows: [stars(rows) for _ in range(5)],
    ),
    "the same, with an ID for each row": (
        "respondent,a,b,c,d,e",
        lambda rows: [numbered("r", 10**12, rows), *(stars(rows) for _ in range(5))],
    ),
    "one row a vote": (
        "judge,model_a,model_b,winner",
        lambda rows: [
            numbered("r", 10**5, rows),
            *(numbered("model ", 100, rows) for _ in range(2)),
            rng.choice(["model_a", "model_b", "tie"], rows).tolist(),
        ],
    ),
}


def blocks(rows: int) -> Iterable[int]:
    return (min(BLOCK, rows - start) for start in range(0, rows, BLOCK))


def bare_pass(path: Path) -> None:
    with path.open(newline="", encoding="utf-8") as file:
        for _ in csv.reader(file):
            pass


def seconds(path: Path, reading: Reading) -> list[float]:
    """For a bare pass, for reading, and for reading and then telling the raters apart."""
    start = time.process_time()
    bare_pass(path)
    passed = time.process_time()
    ratings = read_ratings(path, reading)
    read = time.process_time()
    assert ratings.responses
    return [passed - start, read - passed, time.process_time() - passed]


def main(rows: int) -> None:
    print(
        f"{f'{rows:,} rows':36}{'MB':>6}{'csv.reader':>12}{'bestk':>8}{'ratio':>7}{'by rater':>10}"
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "ratings.csv")
        for shape, (header, columns) in SHAPES.items():
            with path.open("w", encoding="utf-8") as file:
                print(header, file=file)
                for block in blocks(rows):
                    print("\n".join(map(",".join, zip(*columns(block), strict=True))), file=file)
            reading = Reading(votes=header.endswith("winner"))
            bare, *ours = np.min([seconds(path, reading) for _ in range(2)], axis=0)
            ratio, by_rater = np.divide(ours, max(bare, 1e-9))
            size = path.stat().st_size / 1e6
            print(f"{shape:36}{size:6.0f}{bare:12.2f}{ours[0]:8.2f}{ratio:7.1f}{by_rater:10.1f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 5_000_000)
