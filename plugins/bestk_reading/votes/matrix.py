"""A matrix of wins: a row and a column for each item, and how often the row's beat the column's."""

from __future__ import annotations

import math
from itertools import islice

import attrs
import numpy as np

from bestk_framework import InputError

from ..cells.values import Counts
from ..responses import Responses
from ..scores.totals import TOTALS_LABEL
from ..tables import NumberReader, Table, fold, is_missing, is_number
from ..wording import listed

#: Beside the items, there may be so many rows of totals.
_MORE_ROWS = 3


@attrs.frozen
class Square:
    names: list[str]
    rows: list[list[str]]
    #: Whether its rows are named, which leaves no doubt that it is a matrix.
    is_labelled: bool
    #: The rows' names that no column has.
    strays: list[str] = attrs.Factory(list)

    @property
    def is_hollow(self) -> bool:
        """No item beats itself."""
        diagonal = {row[i] for i, row in enumerate(self.rows)}
        is_empty = all(not NumberReader().read(cell) for cell in diagonal)
        return is_empty and (len(self.rows) > 2 or len(diagonal) == 1)

    def read(self, source: str, counts: Counts) -> tuple[Responses, list[str]]:
        """The wins, and notes. Raises `BadCell`."""
        if self.strays:
            raise InputError(
                f"{source} has a row for {listed(self.strays)}, and no column. In a matrix of "
                "wins, spell each item's name the same in both places."
            )
        n = len(self.names)
        texts = ["" if i == j else c for i, row in enumerate(self.rows) for j, c in enumerate(row)]
        is_shares = all(0 <= (NumberReader().read(text) or 0) <= 1 for text in set(texts))
        if not (self.is_labelled or self.is_hollow) or (is_shares and not self.is_hollow):
            raise InputError(
                f"{source} is square, but a matrix of wins has 0 or nothing on its diagonal, and "
                "counts elsewhere. Shares of wins do not say how many votes there were."
            )
        wins, items = np.nan_to_num(counts.read_all(texts)).reshape(n, n), np.arange(n)
        notes = []
        if n > 2 and (wins + wins.T + 100 * np.eye(n) == 100).all():
            notes.append("Each pair has 100 votes. If these are percentages, give the counts.")
        cells = np.where(wins > 0, 1.0, math.nan)
        return Responses(cells, items[:, None], rivals=items[None, :], weights=wins), notes


def find_square(table: Table) -> Square | None:
    most = len(table.header) + _MORE_ROWS
    rows = [row for _, row in islice(table, most + 1)]
    if not 2 <= len(rows) <= most:
        return None
    square = _labelled(table.header, rows) or _unlabelled(table.header, rows)
    cells = {cell for row in square.rows for cell in row} if square else set()
    numeric = sum(is_number(cell) or is_missing(cell) for cell in cells)
    return square if 2 * numeric > len(cells) else None


def _labelled(header: tuple[str, ...], rows: list[list[str]]) -> Square | None:
    places = {fold(name): index for index, name in enumerate(header) if name}
    for key in range(len(header)):
        own = [row for row in rows if not TOTALS_LABEL.fullmatch(fold(row[key]))]
        found = {places[name]: row for row in own if (name := fold(row[key])) in places}
        strays = [row[key] for row in own if fold(row[key]) not in places]
        is_once_each = len(found) + len(strays) == len(own) and key not in found
        if is_once_each and len(found) > max(len(strays), 1) and not is_number(own[0][key]):
            order = sorted(found)
            cells = [[found[i][j] for j in order] for i in order]
            return Square([header[i] for i in order], cells, is_labelled=True, strays=strays)
    return None


def _unlabelled(header: tuple[str, ...], rows: list[list[str]]) -> Square | None:
    """Its rows go in the order of its columns, perhaps after a column that numbers them."""
    named = [index for index, name in enumerate(header) if name]
    if len({header[index] for index in named}) != len(named) or len(named) != len(rows):
        return None
    cells = [[row[index] for index in named] for row in rows]
    return Square([header[index] for index in named], cells, is_labelled=False)
