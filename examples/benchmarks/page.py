"""What the scripts that write docs/benchmarks share: many runs, and their tables."""

from __future__ import annotations

import argparse
import re
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")


def parser_for(description: str | None, seeds: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--seeds", type=int, default=seeds, help="runs for each figure")
    parser.add_argument("--write", type=Path, metavar="PAGE", help="replace this page's tables")
    return parser


def in_parallel(work: Callable[..., T], jobs: Sequence[tuple[Any, ...]]) -> list[T]:
    with ProcessPoolExecutor() as pool:
        return list(pool.map(work, *zip(*jobs, strict=True)))


def publish(
    name: str, header: Sequence[str], rows: Iterable[Sequence[str]], page: Path | None
) -> None:
    """Print a table, and put it under the page's comment `<!-- name -->`."""
    rule = ["---"] + ["---:"] * (len(header) - 1)
    table = "".join(f"| {' | '.join(row)} |\n" for row in [header, rule, *rows])
    print(table)
    if page:
        mark = f"<!-- {name} -->\n"
        text = page.read_text(encoding="utf-8")
        text, found = re.subn(rf"{mark}(\|.*\n)*", lambda _: mark + table, text)
        if not found:
            raise SystemExit(f"{page} has no line {mark}")
        page.write_text(text, encoding="utf-8")
