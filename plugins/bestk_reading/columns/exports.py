"""The files that known tools export: how to tell them, and which of their columns are not data."""

from __future__ import annotations

import re
from collections.abc import Sequence

import attrs

from ..tables import Table

#: The rest of a longer name is not searched for clues.
_LONGEST_NAME = 500


def words_of(name: str) -> str:
    """`RespondentID` and `respondent_id` are both `respondent id`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name[:_LONGEST_NAME])
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))


@attrs.frozen(kw_only=True)
class Tool:
    #: The file is the tool's if it has all the columns of one of these sets, by `words_of`.
    signs: Sequence[set[str]]
    #: Matches the `words_of` the columns that the tool adds.
    housekeeping: str
    #: Whether each row is one person's answers to all the questions.
    is_survey: bool = False
    #: The column that marks rows which should not count, and those marks in lower case.
    status: str | None = None
    marks: frozenset[str] = frozenset()
    #: A pattern for the other rows, to offer the user. Without one, marked rows never count.
    keep: str | None = None
    #: The columns of items and of ratings, if they are always the same.
    item: str | None = None
    value: str | None = None


BESTK = Tool(
    signs=[{"arm", "slot", "value", "status", "rater"}],
    housekeeping="slot|status|stimulus|time|meta",
    status="status",
    marks=frozenset({"check", "excluded", "late", "practice"}),
    item="arm",
    value="value",
)
_MTURK = Tool(
    signs=[{"hit id", "worker id"}, {"assignment id", "worker id"}, {"hitid", "workerid"}],
    housekeeping=(
        r"hit ?(type ?)?id|title|description|keywords|reward|max ?assignments|expiration"
        r"|requester ?\w+|assignment ?(id|status)|number of similar .+|.+ in seconds"
        r"|(creation|accept|submit|(auto )?approval|rejection) ?time|.+ approval rate"
        r"|approve|reject|answer (.+ )?(time|duration)( .+)?"
    ),
    status="AssignmentStatus",
    marks=frozenset({"rejected"}),
    keep="[AS]*",
)
_QUALTRICS = Tool(
    signs=[{"start date", name} for name in ("progress", "response id", "finished", "status")],
    housekeeping=(
        r"status|response type|progress|duration in seconds|finished|recipient .+|location .+"
        r"|external (data )?reference|distribution channel|user language|q (recaptcha|relevant) .+"
        r"|.+ (first click|last click|page submit|click count|display order( .+)?)"
        r"|q\d[\d ]*(text|do( .+)?)|sc\d+"
    ),
    is_survey=True,
    status="Status",
    marks=frozenset({"survey preview", "survey test", "spam"}),
    keep="[!S]*",
)
_SURVEY_MONKEY = Tool(
    signs=[{"respondent id", "collector id"}],
    housekeeping=r"(first|last) name|custom( data)?( \d+)?|.*open ended response|.*please specify",
    is_survey=True,
)
_GOOGLE_FORMS = Tool(
    signs=[
        {name}
        for name in ("timestamp", "zeitstempel", "horodateur", "marca temporal", "tijdstempel")
    ],
    housekeeping=r"user ?name|(total )?score|.+ feedback",
)


def recognise(table: Table) -> Tool | None:
    if table.has_two_headers:
        return _SURVEY_MONKEY
    names = set(map(words_of, table.header))
    for tool in BESTK, _MTURK, _QUALTRICS, _SURVEY_MONKEY:
        if any(sign <= names for sign in tool.signs):
            return tool
    # Logs of every kind begin with a timestamp, and only a form's columns are questions.
    has_questions = sum(bool(re.search(r"\?|\]$", name)) for name in table.header) > 1
    is_form = has_questions and {words_of(table.header[0])} in _GOOGLE_FORMS.signs
    return _GOOGLE_FORMS if is_form else None
