"""From a table to each item's ratings, with an account of what was read."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

import attrs
import numpy as np

from bestk_framework import InputError
from bestk_framework.plugin import Ints, TableFormat

from ..authors import Authors
from ..cells.values import Cells, Counts
from ..columns.describe import describe_columns, find_column
from ..columns.groups import OVERLAP, is_declined, noun_of
from ..columns.names import note_alike, parts_of, shorten
from ..filters import Selection, with_metric
from ..options import Reading
from ..ratings import Ratings, keep_items
from ..responses import Responses
from ..tables import Table, tidy
from ..tables.records import KEYS_AS_ROWS
from ..votes.read import read_votes, refuse_votes
from ..wording import counted, listed, quoted, typed
from .layout import Layout, Shape, choose_layout
from .remarks import note_marked, warn_of_codes, warn_of_failures, warn_of_paths
from .scan import Scan, scan_table
from .tally import merge_items, tally_counts, tally_ratings
from .totals import count_rows_of_totals, find_summaries

#: Beyond this, sums of squares are no longer safe in floating point.
_LARGEST = 1e100


def read_scores(
    table: Table, reading: Reading, tool: TableFormat | None, log: str | None = None
) -> Ratings:
    """`log` describes the log that the table was made from. Then it has nothing but scores."""
    reading = with_metric(table, reading)
    selection = Selection(table, reading, tool)
    cells = (Counts if reading.counts else Cells)(table, reading)
    named = {"--rater": reading.rater, "--case": reading.case}
    taken = [find_column(table, n, flag) for flag, n in named.items() if n and not is_declined(n)]
    columns = describe_columns(table, cells, tool, taken)
    if tool and not tool.drops_marked:
        table.notes += note_marked(selection, columns, tool)
    if reading.votes:
        return read_votes(selection, reading, columns, cells)
    refuse_votes(selection, reading, columns, cells)
    layout = choose_layout(table, reading, columns, cells, tool)
    selection.refuse_mixtures(columns, {*layout.sources, layout.key, *layout.groups.columns})
    scan = scan_table(selection, layout, cells)
    if not log and layout.groups.case and (summaries := find_summaries(scan, layout.groups.case)):
        selection.leave_out(layout.groups.case, summaries)
        scan = scan_table(selection, layout, cells)
    notes = [*table.notes, *layout.notes, *selection.notes()]
    if KEYS_AS_ROWS in notes and (layout.shape is not Shape.WIDE or reading.columns):
        notes.remove(KEYS_AS_ROWS)
    if not log and (totals := count_rows_of_totals(scan, layout)):
        scan = _without_last(scan, totals)
        notes.append("Skipped the totals or averages below the ratings.")

    if layout.shape is Shape.WIDE:
        names, prefix = _column_names(table, layout, scan)
        if prefix:
            notes.append(f"Dropped {quoted(prefix)} from the front of each name.")
    else:
        names = scan.names
        _refuse_nameless(selection, layout, scan)
        notes += _repeats(layout, scan)
    if legend := cells.legend():
        notes.append(f"Labels: {', '.join(legend)}.")

    noun = "person" if tool and tool.is_survey else noun_of(layout.groups, layout.sources)
    gaps: Counter[str] = Counter()
    if not reading.counts:
        scan, gaps = _count_gaps(scan, layout, names, reading.failure_score)
    if gaps and reading.failure_score is not None:
        notes.append(
            f"Counted {counted(gaps.total(), 'missing score')} as {reading.failure_score:g}."
        )
        gaps.clear()
    elif gaps and not log:
        kinds = ", ".join(quoted(text) if text else "blank" for text in list(cells.blanks)[:6])
        notes.append(
            f"Skipped {counted(gaps.total(), 'cell')} with no rating ({kinds or 'missing'})."
        )

    ratings = _gather(table, reading, layout, scan, names)
    # People may skip a question. Where there are none, a gap is a run that failed.
    has_errors = any(column.words in ("error", "exception", "failure") for column in columns)
    is_of_runs = not log and (has_errors or noun not in ("", "person")) and not layout.groups.rater
    warnings = [*warn_of_codes(ratings.levels), *warn_of_paths(ratings.names)] * (not log)
    return attrs.evolve(
        ratings,
        notes=[_headline(ratings, layout, log), *notes, *ratings.notes],
        warnings=[
            *warnings,
            *layout.groups.doubts,
            *[warn_of_failures(gaps)] * bool(gaps and is_of_runs),
        ],
        failures=gaps.total(),
        noun=noun,
        caveat=OVERLAP * (noun == "fold"),
        lists_skips=bool(tool and tool.lists_skips),
    )


def _count_gaps(
    scan: Scan, layout: Layout, names: list[str], worth: float | None
) -> tuple[Scan, Counter[str]]:
    """Each item's cells with no score, which are then given their `worth` if they have one."""
    is_gap = np.isnan(scan.values)
    if not is_gap.any():
        return scan, Counter()
    if layout.shape is Shape.WIDE:
        is_gap &= ~(is_gap & ~np.signbit(scan.values)).all(axis=1, keepdims=True)  # blank rows
        items = np.arange(len(names))[None, :]
    else:
        items = scan.keys[:, None]
    is_gap &= np.array(list(map(bool, names)))[items]
    times = np.bincount(np.broadcast_to(items, is_gap.shape)[is_gap], minlength=len(names))
    if worth is not None:
        scan = attrs.evolve(scan, values=np.where(is_gap, worth, scan.values))
    return scan, +Counter(dict(zip(names, times.tolist(), strict=True)))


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

    merged = np.arange(len(names))
    if reading.item_pattern:
        merged, names = parts_of(names, reading.item_pattern)
        owners, levels, counts = merge_items((owners, levels, counts), merged)
    sizes = np.bincount(owners, weights=counts, minlength=len(names))
    places, notes = keep_items(table.name, names, sizes, reading.min_ratings, "ratings")
    authors = None if reading.counts else _authors(reading, layout, scan, places[merged])
    return Ratings.of(table.name, names, places, (owners, levels, counts), notes, authors)


def _authors(reading: Reading, layout: Layout, scan: Scan, places: Ints) -> Authors:
    items = places[None, :] if layout.shape is Shape.WIDE else places[scan.keys][:, None]
    axis = None if is_declined(reading.rater) else {Shape.WIDE: 0, Shape.ROWS: 1}.get(layout.shape)
    return Authors(Responses(scan.values, items), layout.groups, scan.texts, axis)


def _headline(ratings: Ratings, layout: Layout, log: str | None) -> str:
    shape = layout.shape.value
    if layout.shape is Shape.LONG:
        shape += f", {layout.sources[0]} by {layout.key}"
    elif layout.shape is not Shape.WIDE:
        shape += f", named by {layout.key or 'row number'}"
    fewest, most = ratings.sizes.min(), ratings.sizes.max()
    each = f"{fewest:,}" if fewest == most else f"{fewest:,} to {most:,}"
    return (
        f"Read {ratings.source} ({log or shape}): {counted(len(ratings.names), 'item')}, "
        f"{counted(int(ratings.sizes.sum()), 'score' if log else 'rating')} ({each} an item), "
        f"from {ratings.levels.min():g} to {ratings.levels.max():g}."
    )
