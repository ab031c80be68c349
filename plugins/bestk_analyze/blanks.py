"""Ratings that are missing within a row, from an item of which that row has other ratings.

A row that lacks an item is left out of that item's mean. A row that lacks only some of its ratings
stays in, and its average of the rest is biased if those were left blank for what they would say.
"""

from __future__ import annotations

import attrs
import numpy as np

from bestk_framework.plugin import Ints, counter_rng
from bestk_reading import Grouping, Responses

from .panel import Panel

#: By this many standard errors, an item has more than its share of the blanks.
_UNEVEN = 3.0


@attrs.frozen(eq=False)
class Blanks:
    panel: Panel
    #: Of each blank: its row, its case within the row, and its item.
    rows: Ints
    cases: Ints
    items: Ints

    @classmethod
    def of(cls, panel: Panel) -> Blanks | None:
        """The cells that say so, and those that a crossed design implies; or None."""
        responses, n = panel.responses, len(panel.ratings.names)
        cells, own = responses.cells, panel.grouping
        is_wide = cells.shape[1] > 1
        if panel.ratings.are_votes or own.column is None:
            return None
        is_blank = np.isnan(cells) & (responses.items >= 0)
        if not (panel.inner or (is_blank.any() and len(cells) > panel.size)):
            return None
        if is_wide:  # There an empty cell beside a rating may never have been asked.
            is_blank &= ~responses.is_unasked | np.isnan(cells).all(axis=1, keepdims=True)
        row_of = np.full(own.codes.max() + 1, -1)
        row_of[responses.beside(own.codes)] = panel.rows
        within = panel.inner.codes if panel.inner else np.arange(len(cells))[:, None]
        parts = row_of[own.codes], within, responses.items
        found = np.array([np.broadcast_to(part, cells.shape)[is_blank] for part in parts])
        found = found[:, np.isin(found[0] * n + found[2], panel.scored_rows * n + panel.owners)]
        if (panel.inner or is_wide) and not panel.ratings.lists_skips:
            asked = np.hstack([found, [responses.beside(part) for part in parts]])
            found = np.hstack([found, _implied(panel, *asked)])
        return cls(panel, *found) if found.size else None

    @property
    def overrepresented(self) -> int | None:
        """An item with more than its share of them, which is a sign that they are not random."""
        blanks = np.bincount(self.items, minlength=len(self.panel.ratings.names))
        asked = blanks + self.panel.ratings.sizes
        share = blanks.sum() / asked.sum()
        variances = asked * share * (1 - share) * (1 - asked / asked.sum())
        excess = blanks - share * asked - 0.5 - _UNEVEN * np.sqrt(variances)
        return int(excess.argmax()) if excess.max() > 0 else None

    def filled(self, value: float) -> Panel:
        """The panel with this rating in every blank."""
        panel, given = self.panel, self.panel.responses
        rows, cases = np.append(panel.rows, self.rows), None
        if panel.inner:
            codes = np.append(given.beside(panel.inner.codes), self.cases)
            cases = Grouping(codes[:, None], panel.inner.names)
        values = np.append(given.values, np.full(len(self.rows), value))
        items = np.append(given.beside(given.items), self.items)
        responses = Responses(values[:, None], items[:, None], cases=cases)
        return attrs.evolve(panel, responses=responses, rows=rows)


def short_item(panel: Panel) -> int | None:
    """An item that rows rated fewer times than their other items, and unevenly so.

    It may have been asked less often, or its lines may have been dropped: the file cannot say.
    """
    if panel.ratings.are_votes or panel.ratings.lists_skips or panel.repeats.max() == 1:
        return None
    repeats, rows, items = panel.repeats, panel.scored_rows, panel.owners
    most_in_row, most_of_item = np.zeros(panel.size), np.zeros(len(panel.ratings.names))
    np.maximum.at(most_in_row, rows, repeats)
    np.maximum.at(most_of_item, items, repeats)
    lacks = np.minimum(most_in_row[rows], most_of_item[items]) - repeats
    sizes = np.bincount(items)
    errors = lacks.std() * np.sqrt(sizes * (1 - sizes / sizes.sum()))
    excess = np.bincount(items, lacks - lacks.mean()) - 0.5 - (_UNEVEN + 1) * errors
    return int(excess.argmax()) if excess.max() > 0 else None


def _implied(panel: Panel, rows: Ints, cases: Ints, items: Ints) -> Ints:
    """Where a row's cases mostly have all of its items, the ones that they lack."""
    n, width = len(panel.ratings.names), int(cases.max()) + 1
    present = _distinct(np.sort((rows * width + cases) * n + items))
    units = _distinct(present // n)
    sizes = np.bincount(panel.scored_rows)
    wanted = sizes[units // width]
    # Any case has one item, so only the further ones say that the design is crossed.
    if not (wanted.sum() + len(units)) / 2 < len(present) < wanted.sum():
        return np.zeros((3, 0), dtype=np.int64)
    starts = (sizes.cumsum() - sizes)[units // width]
    owners, slots = counter_rng.slots_of(np.arange(len(units)), starts, wanted)
    expected = units[owners] * n + panel.owners[panel.scored_rows.argsort(kind="stable")][slots]
    places, items = np.divmod(np.setdiff1d(expected, present, assume_unique=True), n)
    return np.array([*np.divmod(places, width), items])


def _distinct(ascending: Ints) -> Ints:
    return ascending.compress(np.diff(ascending, prepend=-1) > 0)
