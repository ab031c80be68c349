"""Deciding which cells are ratings and what they rate: as told, or where there is no doubt."""

from __future__ import annotations

import enum
import re
from collections.abc import Collection, Sequence

import attrs

from bestk_framework import InputError
from bestk_framework.plugin import TableFormat

from ..cells.values import Cells
from ..columns.describe import PEOPLE, Column, choose_columns, find_column
from ..columns.groups import GroupColumns, find_groups, is_plain_id
from ..columns.names import shorten
from ..columns.questions import Battery, as_option, find_batteries, on_one_scale
from ..options import Reading
from ..tables import NumberReader, Table, is_number
from ..wording import counted, listed, typed

_TEXTS = re.compile(
    r"(prompt|input|output|answer|completion|prediction|target|label|text|error|status)s?( id)?"
)
_WEIGHT = re.compile(r"counts?|n|freq(uency)?|weight")


class Shape(enum.Enum):
    LONG = "one row a rating"
    WIDE = "one column an item"
    ROWS = "one row an item"
    COUNTS = "counts per level"


@attrs.frozen
class Layout:
    shape: Shape
    #: The columns that hold ratings, or counts of ratings.
    sources: Sequence[Column]
    #: The column that names each row's item.
    key: Column | None = None
    groups: GroupColumns = attrs.Factory(GroupColumns)
    notes: Sequence[str] = ()


def choose_layout(
    table: Table, reading: Reading, columns: list[Column], cells: Cells, tool: TableFormat | None
) -> Layout:
    item = None if reading.item is None else columns[find_column(table, reading.item, "--item")]
    if reading.counts:
        levels = [columns[find_column(table, name, "--counts")] for name in reading.counts]
        layout = Layout(Shape.COUNTS, levels, item or _row_names(columns, levels, unique=True))
    elif reading.rows:
        chosen = choose_columns(table, columns, reading.columns)
        key = item or _row_names(columns, chosen, unique=False)
        sources = [c for c in chosen if c is not key] or _rating_columns(table, columns, key)
        layout = Layout(Shape.ROWS, sources, key)
    elif reading.columns:
        layout = Layout(Shape.WIDE, choose_columns(table, columns, reading.columns))
    elif reading.value is not None:
        value = columns[find_column(table, reading.value, "--value")]
        layout = Layout(Shape.LONG, [value], item or _item_column(table, columns, value))
    else:
        layout = _guess(table, columns, item, is_survey=bool(tool and tool.is_survey))

    if len({*layout.sources, layout.key}) <= len(layout.sources):
        raise InputError(f"The options give one column of {table.name} two uses. Check them.")
    if layout.shape in (Shape.LONG, Shape.WIDE):
        groups = find_groups(table, reading, columns, [*layout.sources, layout.key], layout.key)
        if tool and tool.is_survey and groups.case in groups.guessed and not groups.rater:
            # In a survey, a plain ID numbers the people.
            is_id = groups.case and is_plain_id(groups.case) and reading.rater is None
            groups = attrs.evolve(groups, rater=groups.case, case=None) if is_id else groups
        layout = attrs.evolve(layout, groups=groups)
    if reading.header_row is None and not reading.counts and table.has_free_form:
        _check_header(table, columns, layout, cells)
    return attrs.evolve(layout, notes=_remarks(columns, layout))


def _guess(table: Table, columns: list[Column], item: Column | None, *, is_survey: bool) -> Layout:
    free = [c for c in columns if not c.is_bookkeeping and not c.names_items and c is not item]
    numeric = [c for c in free if c.holds_ratings]
    values = [c for c in free if c.names_values] or numeric
    if not values:  # One run's own mean, such as its mean reward, is that run's score.
        values = [c for c in columns if c.is_derived and re.search("mean|av(g|erage)", c.words)]
    if item is None and len(numeric) > 1:
        batteries = find_batteries(numeric)
        has_names = any(c.names_items or c.names_values for c in columns)
        if is_survey or (batteries[0].is_question and not has_names):
            return _survey_layout(table, columns, numeric, batteries)
    if len(values) == 1:
        if weights := [c for c in columns if _WEIGHT.fullmatch(c.words) and c.holds_ratings]:
            raise InputError(
                f"{table.name}: {weights[0]} may say how often each row's rating was given. If so, "
                "make a column for each level and give --counts. If each row is one rating, give "
                "--item COL --value COL."
            )
        key = item or _item_column(table, columns, values[0])
        # Beside other numbers, a lone "score" for each item is more likely their summary.
        if item or key.variety < 0.8 or (len(numeric) <= 1 and not values[0].is_derived):
            return Layout(Shape.LONG, values, key)
    elif item:
        raise InputError(
            f"{table.name}: it is not clear which column holds the ratings. "
            f"Name it with --value; it may be {listed(numeric or columns, 12)}."
        )

    keys = [c for c in columns if c.names_items]
    keys += [c for c in free if c.holds_text and (c.index == 0 or c.variety < 0.8)]
    stems = {re.sub(r"\d+$", "#", c.words.replace(" ", "")) for c in numeric}
    is_numbered = len(numeric) > 1 and len(stems) == 1 and min(stems).endswith("#")
    if is_numbered and re.fullmatch(f"(r|rating|score|run|{PEOPLE})#", min(stems)):
        keys += [c for c in columns if c.names_cases]
    if is_numbered and len(keys) == 1 and keys[0].names_items and keys[0].variety == 1:
        return Layout(Shape.ROWS, _rating_columns(table, columns, keys[0]), keys[0])
    if len(numeric) < 2 or (keys and not is_numbered) or any(c.index == 0 for c in keys):
        raise _unclear_shape(table, numeric, keys)
    if any(c.names_values or c.names_items for c in columns):
        raise _unclear_shape(table, numeric, keys)
    _refuse_files_of_items(table, columns, numeric)
    return Layout(Shape.WIDE, _rating_columns(table, columns, None))


def _refuse_files_of_items(table: Table, columns: list[Column], numeric: list[Column]) -> None:
    """Files of one row each, or with the same named cases, may well be one item's each."""
    files = next((c for c in columns if c.name == table.file_column), None)
    cases = [c for c in columns if c.holds_text and (is_plain_id(c) or c.names_cases)]
    if files and (files.variety == 1 or cases):
        way = (
            f"--metric, one of {listed(numeric, 12)}"
            if cases
            else f"--rows --item {typed(files.name)}"
        )
        raise InputError(
            f"{table.name}: it is not clear whether the files or the columns are the items. For "
            f"the files, give {way}. For the columns, give {as_option(numeric)}."
        )


def _survey_layout(
    table: Table, columns: list[Column], numeric: list[Column], batteries: list[Battery]
) -> Layout:
    """Each row is a person, and the items are the columns of one question."""
    chosen = batteries[0].columns
    if len(chosen) < len(numeric):
        others = [column for column in numeric if column not in chosen]
        raise InputError(
            f"{table.name}: its columns seem to ask different questions, such as {chosen[0]} and "
            f"{others[0]}. Name the items' columns: give {_choices(numeric)}."
        )
    # A column of the same question may be empty so far, or hold mostly labels that are not known.
    rest = [
        c for c in columns if not c.is_housekeeping and c.name and (c.rating_share or not c.texts)
    ]
    whole = (b.columns for b in find_batteries(rest) if b.is_question and chosen[0] in b.columns)
    asked: Sequence[Column] = next(whole, ())
    return Layout(Shape.WIDE, asked or _rating_columns(table, columns, None))


def _choices(candidates: Sequence[Column], every: Sequence[Column] = ()) -> str:
    """The `--columns` for each set of like columns, the likeliest first."""
    sets = [battery.columns for battery in find_batteries(candidates)[:4]]
    names = (shorten([column.name for column in columns])[0] for columns in sets)
    choices = [f"{as_option(c)} for {listed(n, 2)}" for c, n in zip(sets, names, strict=True)]
    if len(sets[0]) < len(every := every or candidates):
        choices.append(f"{as_option(every)} if all {len(every):,} are items")
    return ", or ".join(choices)


def _unclear_shape(table: Table, numeric: list[Column], keys: list[Column]) -> InputError:
    if not numeric:
        return InputError(
            f"{table.name}: no column seems to hold ratings; it has {listed(table.header, 12)}. "
            "Name them with --item COL --value COL or with --columns."
        )
    text = f", and {keys[0]} may name items" if keys else ""
    return InputError(
        f"{table.name}: the shape is not clear, since ratings may be in {listed(numeric, 3)}"
        f"{text}. If each column is an item, give {_choices(numeric)}. If each row is an item, "
        "give --rows or --counts. If each row is a rating, give --item COL --value COL."
    )


def _item_column(table: Table, columns: list[Column], value: Column) -> Column:
    others = [c for c in columns if c is not value and not c.is_bookkeeping]
    files = [c for c in columns if c.name == table.file_column]
    if files and not any(c.names_items and not _TEXTS.fullmatch(c.words) for c in others):
        # Each file is an item, unless a column with few values may name them.
        others = files + [c for c in others if _may_name_items(c)]
    found = (
        [c for c in others if c.words == "item"]
        or [c for c in others if c.names_items and not re.fullmatch("prompt ?id", c.words)]
        or [c for c in others if c.names_items]
        or [c for c in others if c.holds_text or c in files]
        or [c for c in columns if c.names_cases and c is not value]
    )
    if len(found) != 1:
        raise InputError(
            f"{table.name}: it is not clear which column names the items that {value} rates. Name "
            f"it with --item; it may be {listed(found or columns, 12)}. If each column is an item, "
            "name them with --columns."
        )
    return found[0]


def _may_name_items(column: Column) -> bool:
    is_short = max(map(len, column.texts), default=0) <= 40
    return column.holds_text and is_short and not _TEXTS.fullmatch(column.words)


def _row_names(columns: list[Column], sources: Sequence[Column], *, unique: bool) -> Column | None:
    """The first column, if it is text."""
    first = next((column for column in columns if column.name or column.texts), columns[0])
    is_padded = any(re.match(r"0\d", text) for text in first.texts)
    is_text = first.holds_text or (first not in sources and (first.names_items or is_padded))
    return first if is_text and not (unique and first.variety < 1) else None


def _rating_columns(table: Table, columns: list[Column], key: Column | None) -> list[Column]:
    """Every column that can hold ratings, unless one of them is doubtful."""
    candidates = [c for c in columns if c is not key]
    found = [c for c in candidates if not c.is_bookkeeping and not c.holds_text]
    if not found:
        raise _unclear_shape(table, [], [])
    levels, usual = {c: set(c.numbers) for c in found if c.texts}, set(on_one_scale(found))
    asking = [c for c in found if c.name.endswith("?")]
    for column in candidates:
        if column.is_bookkeeping:
            is_doubtful = column.could_be_among(found)
        elif column.holds_text:
            is_doubtful = column.rating_share > 0.1
        else:
            is_doubtful = column not in usual or (asking == [column] and len(found) > 2)
            is_doubtful |= len(found) < 200 and _is_off_scale(column, levels)
        if is_doubtful:
            rest = on_one_scale([c for c in found if c is not column and c.texts]) or [column]
            raise InputError(
                f"{table.name}: it is not clear whether {column} holds ratings. Say which columns "
                f"do: give {_choices(rest, [c for c in candidates if c is column or c in found])}."
            )
    return found


def _is_off_scale(column: Column, levels: dict[Column, set[float]]) -> bool:
    """Whether the other columns share a short scale, and this one goes far beyond it."""
    others = set().union(*(each for other, each in levels.items() if other is not column))
    if len(levels) < 3 or not 2 <= len(others) <= 11 or any(level % 1 for level in others):
        return False
    far = 2 * max(others) - min(others)
    return 2 * sum(number > far for number in column.numbers) > len(column.numbers)


def _check_header(table: Table, columns: list[Column], layout: Layout, cells: Cells) -> None:
    """Refuse a header that may as well be the first row of ratings."""
    if any(c.names_items or (c.is_bookkeeping and re.search(r"^\D+$", c.name)) for c in columns):
        return
    names = [c.name for c in layout.sources if not cells.means_nothing(c.name)]
    if not names or any(re.match(r"0\d", name) for name in names):
        return
    if all(map(is_number, names)):
        below = [number for column in layout.sources for number in column.numbers] or [0]
        reach = 2 * (max(below) - min(below)) or max(map(abs, below))
        numbers = (NumberReader().read(name) or 0 for name in names)
        if not all(min(below) - reach <= number <= max(below) + reach for number in numbers):
            return
    elif not all(map(cells.is_label, names)) or any(c.numbers for c in layout.sources):
        return
    raise InputError(
        f"{table.name}: row {table.header_row} looks like ratings ({listed(names, 4)}), not like "
        "the columns' names. Give --header-row 0 if there is no header, or "
        f"--header-row {table.header_row} if these are the names."
    )


def note_skipped(columns: list[Column], used: Collection[Column | None]) -> list[str]:
    skipped = [c for c in columns if c not in used and (c.name or c.texts)]
    return [f"Skipped {counted(len(skipped), 'column')}: {listed(skipped, 4)}."] * bool(skipped)


def _remarks(columns: list[Column], layout: Layout) -> list[str]:
    notes = note_skipped(columns, {*layout.sources, layout.key, *layout.groups.columns})
    is_item = layout.shape in (Shape.WIDE, Shape.ROWS)
    if is_item and (odd := [c for c in layout.sources if c.is_bookkeeping and c.name]):
        notes.append(f"Read as ratings, though like an ID or a timestamp: {listed(odd)}.")
    return notes
