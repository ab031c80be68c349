"""Survey and crowd tools, whose exports are ordinary tables with some columns of their own."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from bestk_framework.plugin import TableFormat

_TIMESTAMPS = {"timestamp", "zeitstempel", "horodateur", "marca temporal", "tijdstempel"}
_NAME = "name|nom|nombre|nome|naam"
_ADDRESS = "e ?mail.*|adresse de messagerie|correo electr.nico|posta elettronica"


def _has(*signs: set[str]) -> Callable[[Sequence[str]], bool]:
    """Whether a header has all the columns of one of these sets."""
    return lambda header: any(sign <= set(header) for sign in signs)


def _is_google_form(header: Sequence[str]) -> bool:
    """Logs of every kind begin with a timestamp, and only a form's columns are questions."""
    return header[0] in _TIMESTAMPS and sum(name.endswith("?") for name in header) > 1


def _is_microsoft_form(header: Sequence[str]) -> bool:
    """It begins with an ID, two times, an address and a name, in the language of its maker."""
    is_named = len(header) > 5 and re.fullmatch(_NAME, header[4])
    return bool(is_named and header[0] == "id" and re.fullmatch(_ADDRESS, header[3]))


FORMATS = [
    TableFormat(
        name="mturk",
        help="A batch's results from Amazon Mechanical Turk.",
        recognises=_has(
            {"hit id", "worker id"}, {"assignment id", "worker id"}, {"hitid", "workerid"}
        ),
        housekeeping=(
            r"hit ?(type ?)?id|title|description|keywords|reward|max ?assignments|expiration"
            r"|requester ?\w+|assignment ?(id|status)|number of similar .+|.+ in seconds"
            r"|(creation|accept|submit|(auto )?approval|rejection) ?time|.+ approval rate"
            r"|approve|reject|answer (.+ )?(time|duration)( .+)?"
        ),
        status="AssignmentStatus",
        marks=frozenset({"rejected"}),
    ),
    TableFormat(
        name="qualtrics",
        help="A Qualtrics export, with labels or with numbers.",
        recognises=_has(
            *({"start date", name} for name in ("progress", "response id", "finished", "status"))
        ),
        housekeeping=(
            r"status|response type|progress|duration in seconds|finished|recipient .+|location .+"
            r"|external (data )?reference|distribution channel|user language"
            r"|q (recaptcha|relevant) .+"
            r"|.+ (first click|last click|page submit|click count|display order( .+)?)"
            r"|q\d[\d ]*(text|do( .+)?)|sc\d+"
        ),
        is_survey=True,
        status="Status",
        marks=frozenset({"survey preview", "survey test", "spam", "1", "2", "8", "9", "12", "17"}),
    ),
    TableFormat(
        name="surveymonkey",
        help="A SurveyMonkey export.",
        recognises=_has({"respondent id", "collector id"}),
        housekeeping=r"(first|last) name|custom( data)?( \d+)?|.*open ended response"
        r"|.*please specify",
        is_survey=True,
    ),
    TableFormat(
        name="microsoft-forms",
        help="The responses to a Microsoft Form.",
        recognises=_is_microsoft_form,
        housekeeping=rf"id|{_NAME}|{_ADDRESS}|(start|completion|last modified) time|language"
        r"|(start|fertigstellungs)zeit|zeitpunkt der .+|(heure|hora) d[ea] .+|ora (di|ultima) .+"
        r"|begintijd|tijd van .+|total points|quiz feedback"
        r"|grade posted time|(points|feedback) .+",
        is_survey=True,
    ),
    TableFormat(
        name="google-forms",
        help="The responses to a Google Form.",
        recognises=_is_google_form,
        housekeeping=r"user ?name|(total )?score|.+ feedback",
    ),
]
