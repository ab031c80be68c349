"""The table of options as CSV, with every digit, and as LaTeX."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator
from pathlib import Path

from bestk_framework.cli import money, printable
from bestk_framework.plugin import View, spreadsheet_text

from ..ranking import Ranking
from ..record import Record

_SPECIAL = {c: f"\\{c}" for c in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': "''",
    "[": "{[}",
    "*": "{*}",
    "σ": r"$\sigma$",
    "δ": r"$\delta$",
    "ε": r"$\varepsilon$",
}


def write_csv(path: Path, record: Record) -> None:
    views = record.in_budget_units().views()
    keys = [key for view in views.values() for key in view.result.arm_keys() if key != "beats"]
    keys = list(dict.fromkeys(keys))
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow([*["question"] * (len(views) > 1), *keys])
        for question, view in views.items():
            for arm in view.rows:
                said = {"state": view.state(arm), "selected": view.is_chosen(arm)}
                cells = [question] * (len(views) > 1) + [said.get(k, getattr(arm, k)) for k in keys]
                writer.writerow(spreadsheet_text(x) if isinstance(x, str) else x for x in cells)


def write_latex(path: Path, record: Record) -> None:
    """A table for each question. It needs the package booktabs."""
    lines = [line for view in record.in_budget_units().views().values() for line in _table(view)]
    path.write_text("\n".join(["% Needs \\usepackage{booktabs}.", *lines, ""]), encoding="utf-8")


def latex(text: str) -> str:
    escaped = "".join(_SPECIAL.get(character, character) for character in printable(text))
    # TeX would join the hyphens of a name such as "--fast" into a dash.
    return re.sub(r"(?<!\S)''", "``", re.sub("-(?=-)", "-{}", escaped))


def _table(view: View) -> Iterator[str]:
    result, ranking = view.result, Ranking(view)

    def number(text: str) -> str:
        return "--" if text == "–" else f"${text.replace(',', '{,}')}$"

    def span(low: str, high: str) -> str:
        return f"[{number(low)}, {number(high)}]"

    value, difference = ranking.value, ranking.difference
    rows = []
    for arm in view.rows:
        name = latex(arm.name)
        row = {"Option": f"\\textbf{{{name}}}" if view.is_chosen(arm) else name}
        row[view.measure.heading.capitalize()] = number(value(arm.mean))
        if ranking.has_bounds:
            ends = span(value(arm.lower), value(arm.upper))
            row["Interval"] = "exact" if ranking.is_exact(arm) else ends
        if ranking.draws_differences:
            ends = span(difference(arm.difference_lower), difference(arm.difference_upper))
            own = f"{number(difference(arm.difference))} {ends}"
            row["Difference"] = "reference" if view.state(arm) == "reference" else own
        if result.order or result.model:
            row["Rank"] = ranking.ranks(arm).replace("–", "--")
        row[latex(result.unit.capitalize())] = f"{arm.samples + (arm.known or 0):,}"
        if view.description.weighs_prices:
            row["Price"] = money(arm.price or 0)
        rows.append(row)
    caption = [result.facts.get("Question", ""), view.verdict, *view.details]
    caption += [
        "The answer is in bold." * bool(ranking.chosen),
        "Each interval is for one mean by itself." * ranking.has_bounds,
    ]
    yield from (
        r"\begin{table}",
        r"\centering",
        f"\\caption{{{latex(' '.join(filter(None, caption)))}}}",
    )
    yield from (f"\\begin{{tabular}}{{l{'r' * (len(rows[0]) - 1)}}}", r"\toprule")
    yield from (" & ".join(rows[0]) + r" \\", r"\midrule")
    yield from (" & ".join(row.values()) + r" \\" for row in rows)
    yield from (r"\bottomrule", r"\end{tabular}", r"\end{table}")
