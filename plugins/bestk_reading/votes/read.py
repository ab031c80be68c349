"""Votes between two items: from a log with one a row, or from a square matrix of wins."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import attrs
import numpy as np
from numpy.typing import NDArray

from bestk_framework import InputError
from bestk_framework.plugin import Floats, Ints

from ..authors import Authors
from ..cells.lookup import Coder, Texts
from ..cells.values import MOST_NUMBERS_HINTED, BadCell, Cells, Counts, label_hint, missing_hint
from ..columns.describe import Column
from ..columns.groups import find_groups
from ..columns.names import note_alike, parts_of
from ..filters import Selection
from ..options import Reading
from ..ratings import Ratings, keep_items
from ..responses import Responses
from ..scores.layout import note_skipped
from ..tables import fold, is_number
from ..wording import counted, listed, quoted
from .ballots import Ballot, Form, choose_ballot, guess_ballot
from .matrix import Square, find_square

Coded = tuple[Ints, list[str]]
_LEVELS = np.array([0.0, 0.5, 1.0])


def refuse_votes(
    selection: Selection, reading: Reading, columns: list[Column], cells: Cells
) -> None:
    """Read as ratings, votes would give a wrong answer with no sign of it."""
    if reading.columns or reading.rows or reading.counts or reading.item is not None:
        return
    table = selection.table
    square = find_square(table) if reading.value is None else None
    if square and (square.is_labelled or square.is_hollow):
        raise InputError(
            f"{table.name} looks like a matrix of wins, with a row and a column for each item. Add "
            "--votes if each row's item beat each column's so often. If these are ratings, give "
            '--columns "*".'
        )
    ballot = guess_ballot(columns)
    if ballot and not _may_be_ratings(ballot, columns):
        message = (
            f"{table.name} looks like a log of votes between {ballot.first} and {ballot.second}. "
            "Add --votes. If it holds ratings, name them with --item COL --value COL or --columns."
        )
        try:
            _read_log(selection, reading, columns, ballot, cells)
        except InputError as next_fault:
            message += f" As votes, it has a fault too: {next_fault}"
        raise InputError(message)


def _may_be_ratings(ballot: Ballot, columns: list[Column]) -> bool:
    """Ratings of two products beside a preference, say, or scores beside a pair of texts."""
    others = [c for c in columns if c not in (ballot.first, ballot.second, *ballot.outcome)]
    is_rated = any(c.names_items for c in others) and any(c.names_values for c in others)
    is_mixed = not set(ballot.first.texts).isdisjoint(ballot.second.texts)
    return (is_rated and not is_mixed) or (
        ballot.first.holds_ratings and ballot.form is Form.VERDICT
    )


def read_votes(
    selection: Selection, reading: Reading, columns: list[Column], cells: Cells
) -> Ratings:
    table = selection.table
    square = None if reading.columns or reading.value is not None else find_square(table)
    if square and (square.is_hollow or not guess_ballot(columns)):
        names, (authors, notes) = square.names, _read_square(selection, reading, columns, square)
        shape = "a matrix of wins, each row's over each column's"
    else:
        ballot = choose_ballot(table, reading, columns)
        names, authors, notes = _read_log(selection, reading, columns, ballot, cells)
        shape = f"{ballot.first} against {ballot.second}"
        shape += f", by {listed(ballot.outcome)}" if ballot.outcome else ", who lost"

    if reading.item_pattern:
        merged, names = parts_of(names, reading.item_pattern)
        among = _among(authors.bare, merged)
        verdicts = np.where(among.items == among.rivals, math.nan, among.cells)
        authors = attrs.evolve(authors, bare=attrs.evolve(among, cells=verdicts))
    votes, tally = authors.bare, _tally(authors.bare, len(names))
    if not tally.any():
        raise InputError(f"{table.name} has no votes. Check the columns.")
    places, left_out = keep_items(
        table.name, names, tally.sum(axis=1), reading.min_ratings, "votes"
    )
    if left_out:  # An item that met only those left out goes too.
        tally = _tally(_among(votes, places), len(names))[places] * (places >= 0)[:, None]
        if not tally.any():
            raise InputError(f"No two such items met in {table.name}. Lower --min-ratings.")
        places, _ = keep_items(table.name, names, tally.sum(axis=1), 1, "votes")
    if (places < 0).any():
        authors = attrs.evolve(authors, bare=_among(votes, places))
    owners, levels = np.nonzero(tally)
    ties = int(tally[:, 1].sum()) // 2
    headline = (
        f"Read {table.name} (votes: {shape}): {counted(int(places.max()) + 1, 'item')}, "
        f"{counted(int(tally.sum()) // 2, 'vote')}, {counted(ties, 'tie')} among them."
    )
    notes = [headline, *table.notes, *notes, *selection.notes(), *left_out, *note_alike(names)]
    counts = owners, _LEVELS[levels], tally[owners, levels]
    ratings = Ratings.of(table.name, names, places, counts, notes, authors)
    return attrs.evolve(ratings, warnings=authors.columns.doubts)


def _among(votes: Responses, places: Ints) -> Responses:
    assert votes.rivals is not None
    return attrs.evolve(votes, items=places[votes.items], rivals=places[votes.rivals])


def _tally(votes: Responses, n: int) -> Ints:
    """Each item's losses, ties and wins."""
    assert votes.rivals is not None
    halves = (2 * votes.values).astype(np.int64)
    tally = np.bincount(3 * votes.beside(votes.items) + halves, votes.counts, 3 * n)
    tally += np.bincount(3 * votes.beside(votes.rivals) + 2 - halves, votes.counts, 3 * n)
    return tally.astype(np.int64).reshape(n, 3)


def _read_square(
    selection: Selection, reading: Reading, columns: list[Column], square: Square
) -> tuple[Authors, list[str]]:
    if reading.where or {reading.rater, reading.case} - {None, "none"}:
        raise InputError("A matrix of wins has no use for --where, --rater or --case.")
    try:
        responses, notes = square.read(selection.table.name, Counts(selection.table, reading))
    except BadCell as bad:
        raise selection.locate(bad, columns) from None
    used = [c for c in columns if c.name in square.names or set(c.texts) & set(square.names)]
    return Authors(responses), [*note_skipped(columns, used), *notes]


def _read_log(
    selection: Selection, reading: Reading, columns: list[Column], ballot: Ballot, cells: Cells
) -> tuple[list[str], Authors, list[str]]:
    table, used = selection.table, [ballot.first, ballot.second, *ballot.outcome]
    groups = find_groups(table, reading, columns, used, ballot.first)
    coders = {column: Coder() for column in used}
    aside = {column: Texts() for column in groups.columns}
    for chunk in selection.chunks():
        for column in used:
            coders[column].add(chunk[column.index :: len(table.header)])
        for column, texts in aside.items():
            texts.add(chunk[column.index :: len(table.header)])
    coded = {column: coder.finish() for column, coder in coders.items()}
    numbers: dict[str, int] = {}
    firsts, seconds = (
        np.array([numbers.setdefault(text, len(numbers)) for text in texts])[codes]
        for codes, texts in (coded[ballot.first], coded[ballot.second])
    )
    is_vote = (firsts != seconds) & (firsts != numbers.get("")) & (seconds != numbers.get(""))
    outcome = [coded[column] for column in ballot.outcome]
    weights = None
    try:
        if ballot.form is Form.VERDICT:
            sides = np.stack([firsts, seconds])
            verdicts = _verdicts(ballot, reading, cells, outcome[0], sides, numbers, is_vote)
        elif ballot.form is Form.ORDERED:
            verdicts = np.ones(len(firsts))
        elif ballot.form is Form.SCORES:
            ours, theirs = (cells.read_all(texts)[codes] for codes, texts in outcome)
            cells.check(lambda: selection.count_texts(ballot.outcome))
            verdicts = (np.sign(ours - theirs) + 1) / 2
        else:
            counts = Counts(table, reading)
            weights = np.stack([counts.read_all(texts)[codes] for codes, texts in outcome], axis=1)
            verdicts = np.where(weights > 0, [1.0, 0.0, 0.5][: len(outcome)], math.nan)
    except BadCell as bad:
        raise selection.locate(bad, ballot.outcome) from None

    verdicts = np.where(is_vote[:, None], verdicts.reshape(len(firsts), -1), math.nan)
    responses = Responses(verdicts, firsts[:, None], rivals=seconds[:, None], weights=weights)
    notes = note_skipped(columns, {*used, *aside})
    is_blank = (firsts == numbers.get("")) & (firsts == seconds)
    if skipped := int((np.isnan(verdicts).all(axis=1) & ~is_blank).sum()):
        notes.append(f"Skipped {counted(skipped, 'row')} with no verdict between two items.")
    if ballot.form is Form.VERDICT:
        notes += _one_sided(responses, list(numbers))
    return list(numbers), Authors(responses, groups, aside), notes


def _one_sided(votes: Responses, names: list[str]) -> Iterator[str]:
    """A liking for a side cancels only if each item stands on both about equally often."""
    assert votes.rivals is not None
    first, second = (
        np.bincount(votes.beside(side), minlength=len(names))
        for side in (votes.items, votes.rivals)
    )
    excess = abs(first - second) - np.maximum(4 * np.sqrt(first + second), (first + second) / 4)
    if excess.max() > 0:
        item = excess.argmax()
        yield (
            f"{quoted(names[item])} stands first in {first[item]:,} of its "
            f"{first[item] + second[item]:,} votes. Unless the sides were shuffled when shown, a "
            "liking for one side counts as a liking for the item on it."
        )


def _verdicts(
    ballot: Ballot,
    reading: Reading,
    cells: Cells,
    outcome: Coded,
    sides: Ints,
    numbers: dict[str, int],
    is_vote: NDArray[np.bool_],
) -> Floats:
    """Each row's verdict for its first item. A cell names the winner, its side, or a tie."""
    codes, texts = outcome
    given = {fold(text): value for text, value in reading.labels.items()}
    if not set(given.values()) <= {0, 0.5, 1}:
        raise InputError(
            "With --votes, a --label is 1 if the first item wins, 0 if the second does, and 0.5 "
            "for a tie."
        )
    by_fold = {fold(name): number for name, number in numbers.items() if name}
    named = np.array([numbers.get(t or "\n", by_fold.get(fold(t), -1)) for t in texts])[codes]
    is_named = (named == sides).any(axis=0)
    is_given = np.array([fold(text) in given for text in texts])
    is_blank = np.array(list(map(cells.means_nothing, texts)))
    counts = is_vote & ~is_blank[codes]
    meant = [given.get(fold(text), ballot.read_verdict(text)) for text in texts]
    by_side = np.array([math.nan if each is None else each for each in meant])[codes]
    # Items may be called A and B. The cells then name items only if all of them can.
    names_items = (is_named | (by_side == 0.5) | is_given[codes] | np.isnan(by_side))[counts].all()
    is_by_name = is_named & ~is_given[codes] & (names_items | np.isnan(by_side))
    verdicts: Floats = np.where(is_by_name, named == sides[0], by_side)
    if names_items and is_named[counts].any():
        verdicts[~is_named & ~is_given[codes] & (by_side != 0.5)] = math.nan
    is_unknown = counts & np.isnan(verdicts)
    if is_unknown.any():
        raise _unknown_verdicts([texts[code] for code in dict.fromkeys(codes[is_unknown].tolist())])
    return np.where(counts, verdicts, math.nan)


def _unknown_verdicts(texts: Sequence[str]) -> BadCell:
    if sum(map(is_number, texts)) > MOST_NUMBERS_HINTED:
        return BadCell(
            texts[0],
            "is one of many numbers, where a vote is a win, a loss or a tie. Name the column that "
            "says who won with --value, or leave out --votes and read these as scores, with "
            "--item COL --value COL.",
        )
    others = f" Nor does {listed(texts[1:], 20)}." if texts[1:] else ""
    return BadCell(
        texts[0],
        f"names neither of its row's items, nor a side or a tie.{others} To skip such votes, add "
        f"{missing_hint(texts[:20])}. To count them, add {label_hint(texts[:20])}, with 1 if the "
        "first item wins, 0 if the second does, and 0.5 for a tie.",
    )
