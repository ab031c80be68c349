"""A short summary for a pull request or a job's page.

Names and cases go in code spans, where nothing is markup, a link or a mention.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from bestk_framework.cli import printable
from bestk_framework.plugin import View

from ..record import Record
from ..repeating import redactor

#: Cases are listed for this many arms.
MOST_ARMS = 3


def write(path: Path, record: Record) -> None:
    view, safe = View(record.result, "option"), redactor(record)
    result, prose = view.result, _Prose(view)
    headings = ["option" if c.heading == "arm" else c.heading for c in view.columns]
    rows = [
        [
            code(x) if c.heading == "arm" else escaped(x)
            for c, x in zip(view.columns, row, strict=True)
        ]
        for row in view.cells()
    ]
    hidden = len(view.rows) - len(rows)
    problems = [*filter(None, [result.error]), *view.warnings]
    blocks = [
        f"### {prose(view.headline)}",
        prose(" ".join([view.verdict, *view.details])),
        _table(map(escaped, headings), rows),
        f"… and {hidden:,} more." * bool(hidden),
        *map(prose, view.legend),
        f"**Cost:** {prose(' '.join(view.savings) or f'{view.effort}.')}",
        *(prose(safe(remark)) for remark in result.remarks),
        *_regressions(view),
        *(f"**Warning:** {code(safe(problem))}" for problem in problems),
    ]
    path.write_text("\n\n".join(filter(None, blocks)) + "\n", encoding="utf-8")


def code(text: str) -> str:
    text = printable(text)
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    pad = " " * (not text.strip() or text[0] in "` " or text[-1] in "` ")
    return f"{fence}{pad}{text}{pad}{fence}"


def escaped(text: str) -> str:
    return re.sub(r"[\\`*_<>\[\]&#@~$!]", r"\\\g<0>", printable(text))


class _Prose:
    """Escapes a sentence, and sets the names in it as code."""

    def __init__(self, view: View) -> None:
        self._names = [arm.name for arm in view.rows]

    def __call__(self, text: str) -> str:
        names = sorted((name for name in self._names if name in text), key=len, reverse=True)
        quoted = f'["“]({"|".join(map(re.escape, names))})["”]'
        parts = re.split(quoted, text) if names else [text]
        return "".join(code(part) if i % 2 else escaped(part) for i, part in enumerate(parts))


def _regressions(view: View) -> Iterator[str]:
    result = view.result
    found = [(arm.name, result.regressions.get(arm.name)) for arm in reversed(view.rows)]
    for name, seen in [(name, seen) for name, seen in found if seen and seen["worse"]][:MOST_ARMS]:
        reference = code(result.reference or "")
        yield (
            f"On the {seen['compared']:,} cases compared, {code(name)} did worse than {reference} "
            f"on {seen['worse']:,} and better on {seen['better']:,}. Some that got worse:"
        )
        rows = (
            [
                f"{case['index'] + 1}",
                code(case["case"]),
                f"{case['was']:.4g}",
                f"{case['score']:.4g}",
            ]
            for case in seen["cases"]
        )
        yield _table(["number", "case", reference, code(name)], rows)


def _table(headings: Iterable[str], rows: Iterable[Sequence[str]]) -> str:
    header = list(headings)
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(x.replace("|", "\\|") for x in row) + " |" for row in lines)
