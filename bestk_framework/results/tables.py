"""A view as a table: of text for a terminal, of HTML for a notebook, or a data frame."""

from __future__ import annotations

import html
import io
import re
from typing import TYPE_CHECKING, Any, NamedTuple

import attrs

from .view import View

if TYPE_CHECKING:
    import rich.table

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_TEXT = ("", "arm", "state", "beats")


def printable(text: str) -> str:
    """Users' text with its control characters spelt out, so that a terminal only shows it."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text)


class Table(NamedTuple):
    """Prints as a table, and unpacks as a tuple."""

    headings: list[str]
    rows: list[list[str]]
    #: How many arms have no row.
    hidden: int

    @classmethod
    def of(cls, view: View) -> Table:
        rows = list(view.cells())
        return cls([column.heading for column in view.columns], rows, len(view.rows) - len(rows))

    def for_terminal(self, noun: str = "arm") -> rich.table.Table:
        from rich import box
        from rich.table import Table
        from rich.text import Text

        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for heading in self.headings:
            table.add_column(
                noun if heading == "arm" else heading,
                justify="left" if heading in _TEXT else "right",
                no_wrap=heading not in ("arm", "beats"),
                overflow="fold",
            )
        for row in self.rows:
            cells = (Text(printable(cell)) for cell in row)
            table.add_row(*cells, style="bold" if row[0] else None)
        return table

    def __repr__(self) -> str:
        from rich.console import Console

        text = io.StringIO()
        console = Console(file=text, width=400, color_system=None, force_jupyter=False)
        console.print(self.for_terminal())
        return "\n".join([*map(str.rstrip, text.getvalue().splitlines()), *self._more()])

    def _repr_html_(self, notes: tuple[str, ...] = ()) -> str:
        def row(tag: str, cells: list[str]) -> str:
            return "<tr>" + "".join(f"<{tag}>{html.escape(c)}</{tag}>" for c in cells) + "</tr>"

        # The classes keep a notebook from reading dollar signs in names as mathematics.
        return (
            '<div class="tex2jax_ignore mathjax_ignore"><table>'
            f"<thead>{row('th', self.headings)}</thead>"
            f"<tbody>{''.join(row('td', cells) for cells in self.rows)}</tbody></table>"
            f"{''.join(f'<p>{html.escape(line)}</p>' for line in (*self._more(), *notes))}</div>"
        )

    def _more(self) -> list[str]:
        return [f"… and {self.hidden:,} more."] * bool(self.hidden)


def notebook_html(view: View) -> str:
    notes = *view.legend, view.status_line, view.summary, *view.result.remarks, *view.warnings
    title = f'<p class="tex2jax_ignore mathjax_ignore"><b>{html.escape(view.title or "")}</b></p>'
    return title * bool(view.title) + Table.of(view)._repr_html_(notes)


def frame(view: View) -> Any:
    try:
        import pandas as pd
    except ImportError as error:
        raise ImportError("to_frame() needs pandas: pip install pandas") from error

    keys = view.result.arm_keys()
    arms = pd.DataFrame([attrs.asdict(arm, recurse=False) for arm in view.rows], columns=keys)
    figures = {"mean", "lower", "upper", "difference", "difference_lower", "difference_upper"}
    return arms.astype(dict.fromkeys(figures.intersection(keys), float))
