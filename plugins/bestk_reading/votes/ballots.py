"""The columns of a vote log: the two items, and what says who won."""

from __future__ import annotations

import enum
import re
from collections.abc import Iterator, Sequence

import attrs

from bestk_framework import InputError

from ..columns.describe import Column, choose_columns, find_column
from ..columns.names import words_of
from ..options import Reading
from ..tables import Table, fold
from ..wording import listed

#: What tells the first item's column from the second's, in their names.
_SIDES = [
    ("a", "b"),
    ("1", "2"),
    ("left", "right"),
    ("first", "second"),
    ("home", "away"),
    ("home", "visitor"),
    ("white", "black"),
    ("0", "1"),
    ("x", "y"),
    ("i", "j"),
]
_OUTCOME = re.compile(
    r"(.+ )?(winner|won|better|best|preferred|preference|pref|choice|chosen|vote|verdict|result"
    r"|outcome|answer|selected|selection|judge?ment|label|response|decision)( .+)?"
)
_WINNERS = re.compile(r"(.+ )?(winner|winning|chosen|preferred)( .+)?")
_LOSERS = re.compile(r"(.+ )?(loser|losing|rejected)( .+)?")
_TIE = re.compile(
    r"(tie|tied|draw|both|neither|equal|equally|same|about the same|no preference|no difference)"
    r"( .+)?"
)
_FILLER = r"(?:model|option|item|system|response|answer|assistant|sample|player|team|output|win)"


class Form(enum.Enum):
    VERDICT = "a column says who won"
    ORDERED = "the winner stands first"
    SCORES = "the higher of two numbers wins"
    TOTALS = "two numbers count each side's wins"


@attrs.frozen
class Ballot:
    form: Form
    first: Column
    second: Column
    #: What says who won: nothing, a verdict, or a number for each side and perhaps for ties.
    outcome: Sequence[Column] = ()

    def read_verdict(self, text: str) -> float | None:
        """What a cell that names a side or a tie gives the first item: 1, ½ or 0."""
        if (score := _RESULTS.get(text.replace(" ", ""))) is not None:
            return score
        words = _spaced(text).removeprefix("selected ")  # Label Studio's [{"selected": "left"}]
        if _TIE.fullmatch(words):
            return 0.5
        for verdict, column in ((1.0, self.first), (0.0, self.second)):
            if words == _spaced(column.name):
                return verdict
        side = re.sub(rf"^{_FILLER} | (is )?(much |slightly )?(better|wins?|won)$", "", words)
        own = _sides_of(self.first, self.second)
        if side.isdigit() and (own is None or side not in own):
            return None
        for sides in filter(None, [own, *_SIDES[:4]]):
            if side in sides:
                return float(side == sides[0])
        return None


_RESULTS = {"1-0": 1.0, "0-1": 0.0, "1/2-1/2": 0.5, "½-½": 0.5, "=": 0.5, "A>B": 1.0, "B>A": 0.0}
_RESULTS |= {"0.5": 0.5, "1.5": 0.5, "A=B": 0.5, "A>>B": 1.0, "B>>A": 0.0}


def _spaced(text: str) -> str:
    """`model1`, `Model 1` and `model_1` are alike."""
    return re.sub(r"(?<=[a-z])(?=\d)", " ", words_of(text))


def _sides_of(first: Column, second: Column) -> tuple[str, str] | None:
    """The one word in which the columns' names differ, if it tells two sides apart."""
    ours, theirs = _spaced(first.name).split(), _spaced(second.name).split()
    differing = [pair for pair in zip(ours, theirs, strict=False) if pair[0] != pair[1]]
    is_sided = len(ours) == len(theirs) and len(differing) == 1 and differing[0] in _SIDES
    return differing[0] if is_sided else None


def _twins(columns: Sequence[Column]) -> Iterator[tuple[Column, Column]]:
    """Pairs such as `model_a` and `model_b`."""
    by_name = {_spaced(column.name): column for column in columns}
    for name, column in by_name.items():
        words = name.split()
        for place, word in enumerate(words):
            for other in (second for first, second in _SIDES if first == word):
                if twin := by_name.get(" ".join([*words[:place], other, *words[place + 1 :]])):
                    yield column, twin


def _overlap(pair: tuple[Column, Column]) -> tuple[bool, float, bool]:
    """Items turn up on both sides and again and again, which answers and scores do less."""
    ours, theirs = (set(column.texts) for column in pair)
    is_named = any(re.search("model|item|system|player|team|name|id", c.words) for c in pair)
    share = len(ours & theirs) / max(len(ours | theirs), 1)
    is_score = bool(re.search(r"\b(score|wins?|winner|goals|points|rating|elo)", pair[0].words))
    is_text = pair[0].holds_text
    return not is_score and (is_named or is_text), share - pair[0].variety, is_text


def guess_ballot(columns: Sequence[Column]) -> Ballot | None:
    """By the columns' usual names."""
    winners = [c for c in columns if _WINNERS.fullmatch(c.words)]
    losers = [c for c in columns if _LOSERS.fullmatch(c.words)]
    if winners and losers:
        winner, loser = (max(each, key=_names_players) for each in (winners, losers))
        return Ballot(Form.ORDERED, winner, loser)
    twins = list(_twins(columns))
    return _with_outcome(columns, *max(twins, key=_overlap)) if twins else None


def _names_players(column: Column) -> tuple[bool, bool]:
    return column.words in ("winner", "loser") or column.words.endswith("name"), column.holds_text


def _with_outcome(columns: Sequence[Column], first: Column, second: Column) -> Ballot | None:
    others = [c for c in columns if c not in (first, second) and not c.is_housekeeping]
    numbers = [pair for pair in _twins(others) if all(column.numbers for column in pair)]
    paired = {column for pair in _twins(others) for column in pair}
    ballot, items = Ballot(Form.VERDICT, first, second), set(map(fold, first.texts + second.texts))

    def share_read(column: Column) -> float:
        texts = column.texts[:200]
        read = sum(ballot.read_verdict(text) is not None or fold(text) in items for text in texts)
        return read / max(len(texts), 1)

    named = [c for c in others if _OUTCOME.fullmatch(c.words) and c not in paired]
    named = [c for c in named if not c.is_bookkeeping and not re.search(r"\bties?$", c.words)]
    if verdicts := [c for c in named if share_read(c) > 0.5]:
        return attrs.evolve(ballot, outcome=[max(verdicts, key=share_read)])
    for pair in numbers:
        if re.search(r"\b(wins?|winner|votes|won)\b", _spaced(pair[0].name)):
            ties = [c for c in others if re.search(r"\b(tie|draw)s?$", c.words) and c.numbers]
            return Ballot(Form.TOTALS, first, second, [*pair, *ties[:1]])
    if len(named) == 1:
        return attrs.evolve(ballot, outcome=named)
    scores = [pair for pair in numbers if re.search("score|goals|points", pair[0].words)]
    if scores:
        return Ballot(Form.SCORES, first, second, scores[0])
    unnamed = [c for c in others if c not in paired and c.holds_text and share_read(c) > 0.8]
    return attrs.evolve(ballot, outcome=unnamed) if len(unnamed) == 1 else None


def choose_ballot(table: Table, reading: Reading, columns: list[Column]) -> Ballot:
    """As `--columns` and `--value` say, or else by the usual names."""
    sides = [c for name in reading.columns for c in choose_columns(table, columns, [name])]
    value = None if reading.value is None else columns[find_column(table, reading.value, "--value")]
    if reading.columns and (len(set(sides)) != 2 or value in sides):
        raise InputError(
            f"With --votes, --columns must name just the two items of a vote, not {listed(sides)}."
        )
    if not sides and value and (twins := list(_twins([c for c in columns if c is not value]))):
        sides = list(max(twins, key=_overlap))
    if not sides:
        ballot = None if value else guess_ballot(columns)
    elif value:
        ballot = Ballot(Form.VERDICT, sides[0], sides[1], [value])
    elif _WINNERS.fullmatch(sides[0].words) or len(columns) == 2:
        ballot = Ballot(Form.ORDERED, sides[0], sides[1])
    else:
        ballot = _with_outcome(columns, sides[0], sides[1])
    if ballot is None:
        raise InputError(
            f"{table.name} is no square matrix of wins, and it is not clear which columns hold the "
            "votes. Name the two items' with --columns FIRST --columns SECOND, and the one that "
            f"says who won with --value COL. The columns are {listed(columns, 12)}."
        )
    return ballot
