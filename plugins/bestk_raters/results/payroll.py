"""Who came, and what each left with: the list to pay from."""

from __future__ import annotations

import csv
import re
from collections import Counter
from datetime import UTC, datetime
from typing import TextIO

from bestk_framework.plugin import spreadsheet_text

from ..fieldwork.roster import COUNTS, GUEST, SCREENED, Rater, Roster

#: The outcome of someone who has none yet, and so no code.
UNFINISHED = "unfinished"


def write_people(roster: Roster, file: TextIO) -> None:
    """One row of CSV a person, in the order that they came."""
    raters, writer = roster.raters.values(), csv.writer(file)
    columns = ["rater", "outcome", "code", *COUNTS, "began", "ended", "minutes", "note", "comment"]
    recorded = list(dict.fromkeys(name for rater in raters for name in rater.parameters))
    headings = (f"{name} (link)" if name in columns else name for name in recorded)
    writer.writerow([*columns, *map(spreadsheet_text, headings)])
    for rater in raters:
        texts = note(roster, rater), rater.comment, *map(rater.parameters.get, recorded)
        writer.writerow(
            [
                *map(spreadsheet_text, (rater.id, rater.outcome or UNFINISHED, rater.code)),
                *(rater.tally[count] for count in COUNTS),
                *map(_moment, (rater.began, rater.ended)),
                rater.began and rater.ended and round((rater.ended - rater.began) / 60, 1),
                *map(spreadsheet_text, texts),
            ]
        )


def ids_to_approve(roster: Roster) -> tuple[list[str], int]:
    """Everyone from a panel who has the completion code, and how many of those are left out.

    Raters send their own IDs, and one with a comma in it would approve someone else too.
    """
    done = (rater.id for rater in roster.raters.values() if rater.outcome == "completed")
    ids = [id for id in done if not id.startswith(GUEST)]
    plain = [id for id in ids if re.fullmatch(r"\w[\w.@-]*", id)]
    return plain, len(ids) - len(plain)


def totals(roster: Roster) -> dict[str, int]:
    """The number of people with each outcome that has any. Those who withdrew have only this."""
    counts = Counter({outcome or UNFINISHED: n for outcome, n in roster.outcomes.items()})
    counts["withdrawn"] = roster.state["withdrawn"]
    return dict((+counts).most_common())


def note(roster: Roster, rater: Rater) -> str:
    """What to know before paying someone."""
    earlier = [f"was first given the code {code}" for code in rater.earlier_codes[:1]]
    return "; ".join(filter(None, [_shortfall(roster, rater), *earlier]))


def _shortfall(roster: Roster, rater: Rater) -> str:
    """Why someone with the completion code has few ratings that count, or none."""
    if rater.id in roster.state["excluded"]:
        return "excluded"
    if rater.screened:
        return SCREENED
    if rater.study_over:
        return "the study ended"
    is_lost = rater.outcome == "completed" and rater.tally["late"] and not rater.tally["counted"]
    return "finished after the lease" if is_lost else ""


def _moment(time: float | None) -> str:
    return "" if time is None else datetime.fromtimestamp(time, UTC).isoformat(timespec="seconds")
