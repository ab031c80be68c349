"""One pass over a table, from its rows to a matrix of numbers."""

from __future__ import annotations

from collections import deque
from functools import partial, reduce
from operator import iadd

import attrs
import numpy as np

from bestk_framework.plugin import Floats, Ints

from ..cells.lookup import Coder, Texts
from ..cells.values import BadCell, Cells
from ..columns.describe import Column
from ..filters import Selection, split_rows
from .layout import Layout, Shape


@attrs.frozen(eq=False)
class Scan:
    #: A row for each row that was kept, and a column for each of the layout's sources.
    values: Floats
    #: Each row's index in `names`. Both are empty if the columns are the items.
    keys: Ints
    names: list[str]
    #: The columns that name raters and cases.
    texts: dict[Column, Texts]
    #: The text of the last few hundred rows.
    tail: list[list[str]]


def scan_table(selection: Selection, layout: Layout, cells: Cells) -> Scan:
    try:
        scan = _pass(selection, layout, cells)
        while cells.start_over():
            scan = _pass(selection, layout, cells)
        cells.check(partial(selection.count_texts, layout.sources))
    except BadCell as bad:
        raise selection.locate(bad, layout.sources) from None
    return scan


def _pass(selection: Selection, layout: Layout, reader: Cells) -> Scan:
    """No Python code runs for each row of a clean file, which keeps near the parser's speed."""
    is_numbered = layout.key is None and layout.shape is not Shape.WIDE
    width = len(selection.table.header) + is_numbered
    key = layout.key.index if layout.key else width - 1
    sources = [column.index for column in layout.sources]
    items, aside = Coder(), {column: Texts() for column in layout.groups.columns}
    values = []
    tail: deque[list[str]] = deque(maxlen=2)
    for cells in selection.chunks(numbered=is_numbered):
        texts = reduce(iadd, (cells[index::width] for index in sources))
        values.append(reader.read_all(texts).reshape(len(sources), -1))
        if layout.shape is not Shape.WIDE:
            items.add(cells[key::width])
        for column, own in aside.items():
            own.add(cells[column.index :: width])
        tail.append(cells)
    return Scan(
        np.concatenate(values, axis=1).T,
        *items.finish(),
        aside,
        [list(row) for cells in tail for row in split_rows(cells, width)],
    )
