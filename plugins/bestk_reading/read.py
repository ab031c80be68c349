"""From a file to each item's ratings, with an account of what was read."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator

import attrs
import numpy as np

from bestk_framework import InputError
from bestk_framework.plugin import Ints, TableFormat

from .authors import Authors
from .cells.values import Cells, Counts
from .columns.describe import Column, describe_columns, find_column
from .columns.groups import is_declined
from .columns.names import note_alike, shorten
from .filters import Selection
from .options import Reading
from .ratings import Ratings, keep_items
from .responses import Responses
from .scores.layout import Layout, Shape, choose_layout
from .scores.scan import Scan, scan_table
from .scores.tally import tally_counts, tally_ratings
from .scores.totals import count_rows_of_totals
from .sources import known_formats, table_format
from .tables import Source, Table, fold, read_table, tidy
from .votes.read import read_votes, refuse_votes
from .wording import counted, listed, quoted, typed

#: Beyond this, sums of squares are no longer safe in floating point.
_LARGEST = 1e100


def read_ratings(source: Source, reading: Reading) -> Ratings:
    table = read_table(source, reading.header_row, sheet=reading.sheet)
    tool = table_format(table, known_formats(reading.plugins))
    selection = Selection(table, reading, tool)
    cells = (Counts if reading.counts else Cells)(table, reading)
    named = {"--rater": reading.rater, "--case": reading.case}
    taken = [find_column(table, n, flag) for flag, n in named.items() if n and not is_declined(n)]
    columns = describe_columns(table, cells, tool, taken)
    if tool and tool.keep and not reading.where:
        table.notes += _note_marked(columns, tool)
    if reading.votes:
        return read_votes(selection, reading, columns, cells)
    refuse_votes(selection, reading, columns, cells)
    layout = choose_layout(table, reading, columns, cells, tool)
    scan = scan_table(selection, layout, cells)
    notes = [*table.notes, *layout.notes, *selection.notes()]
    if totals := count_rows_of_totals(scan, layout):
        scan = _without_last(scan, totals)
        notes.append("Skipped the totals or averages below the ratings.")

    if layout.shape is Shape.WIDE:
        names, prefix = _column_names(table, layout, scan)
        if prefix:
            notes.append(f"Dropped {quoted(prefix)} from the front of each name.")
    else:
        names = scan.names
        if (
            tool and tool.name == "bestk-export"
        ):  # Our export puts an apostrophe before what a spreadsheet would run.
            names = [re.sub(r"^'(?= ?[-=+@])", "", name) for name in names]
        _refuse_nameless(selection, layout, scan)
        notes += _repeats(layout, scan)
    if legend := cells.legend():
        notes.append(f"Labels: {', '.join(legend)}.")
    if not reading.counts and (gaps := int(np.isnan(scan.values).sum())):
        kinds = ", ".join(quoted(text) if text else "blank" for text in list(cells.blanks)[:6])
        notes.append(f"Skipped {counted(gaps, 'cell')} with no rating ({kinds or 'missing'}).")

    ratings = _gather(table, reading, layout, scan, names)
    notes = [_headline(ratings, layout), *notes, *ratings.notes]
    return attrs.evolve(ratings, notes=notes, lists_skips=bool(tool and tool.lists_skips))


def _note_marked(columns: list[Column], tool: TableFormat) -> Iterator[str]:
    for column in columns:
        marks = sorted({text for text in column.texts if fold(text) in tool.marks})
        if marks and column.name == tool.status:
            where = typed(f"{column.name}={tool.keep}")
            yield f"Counted the rows marked {listed(marks)}; --where {where} leaves them out."


def _without_last(scan: Scan, rows: int) -> Scan:
    keys = scan.keys[:-rows]
    # Names are numbered as they first appear, so those of the last rows come last.
    names = scan.names[: keys.max(initial=-1) + 1]
    return attrs.evolve(scan, values=scan.values[:-rows], keys=keys, names=names)


def _column_names(table: Table, layout: Layout, scan: Scan) -> tuple[list[str], str]:
    for place, column in enumerate(layout.sources):
        if not column.name and not np.isnan(scan.values[:, place]).all():
            raise InputError(
                f"{table.name}: {column} has ratings but no name in row {table.header_row}. "
                "If the items' names are in another row, give its number with --header-row."
            )
    times = Counter(column.name for column in layout.sources)
    headers = {
        column: f"{column.name} (column {column.index + 1})"
        if times[column.name] > 1
        else column.name
        for column in layout.sources
        if column.name
    }
    is_repeated = len(set(times) - {""}) < len(headers)
    short, prefix = (list(headers.values()), "") if is_repeated else shorten(list(headers.values()))
    names = dict(zip(headers, short, strict=True))
    return [names.get(column, "") for column in layout.sources], prefix


def _refuse_nameless(selection: Selection, layout: Layout, scan: Scan) -> None:
    if layout.key is None or "" not in scan.names:
        return
    if np.isnan(scan.values[scan.keys == scan.names.index("")]).all():
        return
    line = next(
        line
        for line, row in selection.rows()
        if not tidy(row[layout.key.index]) and any(row[c.index] for c in layout.sources)
    )
    raise InputError(
        f"{selection.table.place(line)} has a rating and no item in {layout.key}. Fill it in, or "
        f"leave such rows out with --where {typed(f'{layout.key.index + 1}=?*')}."
    )


def _repeats(layout: Layout, scan: Scan) -> Iterator[str]:
    if layout.shape is not Shape.LONG:
        rows = np.bincount(scan.keys, minlength=len(scan.names)).tolist()
        if repeats := {name: n for name, n in zip(scan.names, rows, strict=True) if name and n > 1}:
            merged = sum(repeats.values()) - len(repeats)
            yield f"Merged {counted(merged, 'row')} that repeat a name: {listed(list(repeats), 2)}."
    yield from note_alike(scan.names)


def _gather(
    table: Table, reading: Reading, layout: Layout, scan: Scan, names: list[str]
) -> Ratings:
    if reading.counts:
        owners, levels, counts = tally_counts(scan, reading.counts.values())
    else:
        owners, levels, counts = tally_ratings(scan, layout.shape)
    if not len(levels):
        raise InputError(
            f"{table.name} has no ratings in {listed(layout.sources)}. Check the columns."
        )
    if abs(levels).max() > _LARGEST:
        raise InputError(f"{table.name} has a rating beyond ±{_LARGEST:g}. Use a larger unit.")

    sizes = np.bincount(owners, weights=counts, minlength=len(names))
    places, notes = keep_items(table.name, names, sizes, reading.min_ratings, "ratings")
    authors = None if reading.counts else _authors(reading, layout, scan, places)
    return Ratings.of(table.name, names, places, (owners, levels, counts), notes, authors)


def _authors(reading: Reading, layout: Layout, scan: Scan, places: Ints) -> Authors:
    items = places[None, :] if layout.shape is Shape.WIDE else places[scan.keys][:, None]
    axis = None if is_declined(reading.rater) else {Shape.WIDE: 0, Shape.ROWS: 1}.get(layout.shape)
    return Authors(Responses(scan.values, items), layout.groups, scan.texts, axis)


def _headline(ratings: Ratings, layout: Layout) -> str:
    shape = layout.shape.value
    if layout.shape is Shape.LONG:
        shape += f", {layout.sources[0]} by {layout.key}"
    elif layout.shape is not Shape.WIDE:
        shape += f", named by {layout.key or 'row number'}"
    fewest, most = ratings.sizes.min(), ratings.sizes.max()
    each = f"{fewest:,}" if fewest == most else f"{fewest:,} to {most:,}"
    return (
        f"Read {ratings.source} ({shape}): {counted(len(ratings.names), 'item')}, "
        f"{counted(int(ratings.sizes.sum()), 'rating')} ({each} an item), "
        f"from {ratings.levels.min():g} to {ratings.levels.max():g}."
    )
