"""What each column seems to hold, going by its name and its first rows."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase
from functools import cache, cached_property
from itertools import islice, pairwise

import attrs

from bestk_framework import InputError
from bestk_framework.plugin import TableFormat

from ..cells import labels
from ..cells.values import Cells
from ..tables import NumberReader, Table, fold, is_number
from ..wording import listed, quoted
from .names import words_of

_SAMPLED_CELLS = 20_000

_ITEM = re.compile(
    r"(item|arm|option|product|system|model|candidate|variant|alternative|(rating )?stimulus"
    r"|condition|treatment|caption|title|movie|film|design|idea|prompt)s?"
    r"( ?(id|name|no|number|code))?"
)
_VALUE = re.compile(r"(rating|(rating )?score|value|reward|grade|vote|star|point)s?")
PEOPLE = (
    r"respondent|rater|user|participant|subject|subj|worker|annotator|judge|reviewer|person"
    r"|customer|panell?ist|taster|voter|student|listener|assessor|evaluator|observer|viewer"
    r"|consumer|turker|labell?er|coder|grader|tester|expert|contributor"
)
CASES = (
    r"case|question|seg|segment|sentence|utterance|example|instance|problem|task|query|topic"
    r"|split|fold|seed|content|instruction|dataset|benchmark"
)
_BOOKKEEPING = re.compile(
    rf"({PEOPLE}|{CASES}|response|session|submission|record|row|trial|run)"
    r"( ?(id|name|no|number|code|idx|index))?|(.+ )?(id|uuid|pid|timestamp|e ?mail( address)?)"
    r"|(.+ )?date( time)?|((start|end|completion|submit) )?time|(created|updated|submitted)( at)?"
    r"|id .+|index|no|nr|n|unnamed \d+|year|age|gender|sex|zip( code)?|ip address"
    r"|total|sum|mean|average|avg|count|comments?|notes?|remarks?|"
)
_AGGREGATES = r"mean|average|avg|median|std|sd|std ?dev|std ?err|sem|min|max|rank|ranking"
#: Figures that were worked out from the scores, and settings that produced them.
_DERIVED = re.compile(
    rf"({_AGGREGATES}) .+|.+ ({_AGGREGATES})|std|sd|std ?dev|std ?err|median|rank|ranking"
    r"|(params?|parameters?|hparams?|config) .+"
)
_TIMESTAMP = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}([ T].*)?|\d{1,2}:\d\d(:\d\d)?.{0,9}")


@attrs.frozen(eq=False, slots=False)
class Column:
    index: int
    name: str
    #: The sampled cells that are not missing.
    texts: list[str]
    #: The share of them that are numbers or known labels.
    rating_share: float
    #: Whether the tool that exported the file adds it, or an option gives it another use.
    is_housekeeping: bool

    def __str__(self) -> str:
        return quoted(self.name) if self.name else f"column {self.index + 1}"

    @cached_property
    def words(self) -> str:
        return words_of(self.name)

    @cached_property
    def numbers(self) -> list[float]:
        reader = NumberReader()
        read = {text: reader.read(text) for text in set(self.texts)}
        return [number for text in self.texts if (number := read[text]) is not None]

    @property
    def holds_ratings(self) -> bool:
        """A stray word does not make a column text: it is reported when the column is read."""
        return self.rating_share >= 0.5

    @property
    def holds_text(self) -> bool:
        return bool(self.texts) and not self.holds_ratings

    @property
    def names_items(self) -> bool:
        return not self.is_housekeeping and bool(_ITEM.fullmatch(self._own_words))

    @property
    def names_values(self) -> bool:
        return not self.is_housekeeping and bool(_VALUE.fullmatch(self._own_words))

    @property
    def names_cases(self) -> bool:
        return not self.is_housekeeping and bool(re.fullmatch(f"({CASES})( ?name)?", self.words))

    @property
    def _own_words(self) -> str:
        """Without the part before a point, as in MTurk's `Input.item` or a nested JSON key."""
        return words_of(re.sub(r"^([A-Za-z_]+\.)+(?=[A-Za-z])", "", self.name))

    @property
    def is_tick_box(self) -> bool:
        """SurveyMonkey gives each choice a column, which holds that choice or nothing."""
        return len(set(self.texts)) == 1 and self.name.endswith(f" - {self.texts[0]}")

    @property
    def variety(self) -> float:
        """The share of the cells that are distinct."""
        return len(set(self.texts)) / max(len(self.texts), 1)

    @cached_property
    def is_bookkeeping(self) -> bool:
        """Whether it is an ID, a timestamp or the like, rather than an item or its ratings."""
        if self.names_items or self.names_values:
            return False
        if (self.words or not self.name or self.name == "#") and _BOOKKEEPING.fullmatch(self.words):
            return True
        return self.is_housekeeping or self.is_derived or self._counts_up() or self._holds_stamps()

    @cached_property
    def is_derived(self) -> bool:
        """A parameter, a rank or an aggregate. "Pro Max" is a name, where `score_max` is not."""
        is_code = self.name.islower() or bool(re.search(r"[_.]", self.name)) or " " not in self.name
        return is_code and bool(_DERIVED.fullmatch(self.words)) and bool(self.numbers)

    def could_be_among(self, items: list[Column]) -> bool:
        """Whether it holds what these hold, whatever its name: a fruit may be called "Date"."""
        if not self.holds_ratings or self.is_housekeeping or self.is_derived or not items:
            return False
        theirs = [number for column in items for number in column.numbers]
        if not theirs or not self.numbers:
            return not theirs and not self.numbers
        if self._holds_stamps():
            return max(theirs) * 1000 > min(self.numbers)
        is_within = min(theirs) <= min(self.numbers) and max(self.numbers) <= max(theirs)
        return is_within and (self.variety < 1 or any(number % 1 for number in self.numbers))

    def _counts_up(self) -> bool:
        whole = len(self.numbers) >= 8 and not self.numbers[0] % 1
        return whole and all(after == before + 1 for before, after in pairwise(self.numbers))

    def _holds_stamps(self) -> bool:
        """Dates, times of day, or serial numbers as long as a Unix time."""
        if not self.texts:
            return False
        if all(text.isdigit() and len(text) >= 9 for text in self.texts):
            return True
        return all(_TIMESTAMP.fullmatch(text) and not is_number(text) for text in self.texts)


def describe_columns(
    table: Table, cells: Cells, tool: TableFormat | None, taken: Collection[int]
) -> list[Column]:
    """`taken` are the columns that the options name as raters or cases."""
    depth = min(max(_SAMPLED_CELLS // len(table.header), 20), 1000)
    rows = [row for _, row in islice(table, depth)]
    is_blank, is_label = cache(cells.means_nothing), cache(cells.is_label)
    samples = [[text for text in each if not is_blank(text)] for each in zip(*rows, strict=True)]
    homes = Counter(text for texts in samples for text in set(texts))
    columns = []
    for index, (name, texts) in enumerate(zip(table.header, samples, strict=True)):
        distinct = set(texts)
        ratings = {text for text in distinct if is_number(text) or is_label(text)}
        if all(homes[text] == 1 and _may_be_a_name(text) for text in distinct):
            ratings.clear()
        share = sum(text in ratings for text in texts) / max(len(texts), 1)
        is_added = tool is not None and bool(re.fullmatch(tool.housekeeping, words_of(name)))
        is_added |= name == table.file_column
        column = Column(index, name, texts, share, is_added or index in taken)
        is_choice = table.has_two_headers and column.is_tick_box
        columns.append(attrs.evolve(column, is_housekeeping=True) if is_choice else column)
    return columns


def _may_be_a_name(text: str) -> bool:
    """`1. Tea` has the form of `1. Poor`."""
    return labels.split_number(text) is not None and not labels.sounds_like_a_rating(text)


def matches(text: str, glob: str) -> bool:
    """Survey tools put brackets in their headers, so a bracket may also stand for itself."""
    text, glob = fold(text), fold(glob)
    return fnmatchcase(text, glob.replace("[", "[[]")) or fnmatchcase(text, glob)


def find_column(table: Table, name: str, option: str) -> int:
    """The index of the column with this name, or else with this number."""
    if (index := table.find(name)) is not None:
        return index
    if re.fullmatch(r"\d{1,9}", name.strip()) and 1 <= int(name) <= len(table.header):
        return int(name) - 1
    raise _no_column(table, name, option)


def choose_columns(table: Table, columns: list[Column], wanted: Iterable[str]) -> list[Column]:
    """The columns of `--columns`. A wildcard passes over what is plainly bookkeeping."""
    chosen: set[Column] = set()
    for pattern in wanted:
        found = [column for column in columns if fold(column.name) == fold(pattern)]
        if not found and re.fullmatch(r"\d{1,9}(-\d{1,9})?(,\d{1,9}(-\d{1,9})?)*", pattern):
            for span in pattern.split(","):
                first, last = int(span.split("-")[0]), int(span.split("-")[-1])
                if not 1 <= first <= last <= len(columns):
                    raise InputError(
                        f"--columns {span} is not within the columns of {table.name}, "
                        f"which run from 1 to {len(columns)}."
                    )
                found += columns[first - 1 : last]
        elif not found:
            found = [column for column in columns if matches(column.name, pattern)]
            if items := [column for column in found if not column.is_bookkeeping]:
                found = [c for c in found if not c.is_bookkeeping or c.could_be_among(items)]
        if not found:
            raise _no_column(table, pattern, "--columns")
        chosen.update(found)
    return [column for column in columns if column in chosen]


def _no_column(table: Table, name: str, option: str) -> InputError:
    return InputError(
        f'{table.name} has no column "{name}", which {option} asks for. Its columns are '
        f"{listed(table.header, 12)}. If those are not the "
        "columns' names, give --header-row N, or --header-row 0 if there is no header."
    )
