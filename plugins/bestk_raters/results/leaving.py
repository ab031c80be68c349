"""People who leave are in no result. These warnings say when that may have shaped the answer."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from bestk_framework import Result

from ..fieldwork.roster import Roster, Task, Turn

#: Leaving is worth a warning from this many people on, and this share of those who began.
FEWEST, NOTABLE_SHARE = 3, 0.15
#: How often chance alone may blame some item, at one look.
FALSE_ALARMS = 0.01


def was_left(turn: Turn) -> bool:
    """Whether its rater went quiet for a whole lease, or took their consent back."""
    if turn.state != "dropped" or turn.rater.outcome == "failed":
        return turn.state == "lapsed"
    return any(task.state in ("open", "late") for task in turn.tasks)


def warnings(roster: Roster, result: Result) -> Iterator[str]:
    left = [turn for turn in roster.turns.values() if was_left(turn)]
    if len(left) < FEWEST:
        return
    if result.people is not None and len(left) >= NOTABLE_SHARE * (len(left) + result.people):
        yield (
            f"{len(left):,} people left their session, and {result.people:,} finished. The result "
            "is about people who finish, and those who left may think otherwise."
        )
    # People leave on the screen that puts them off, or rate it and leave on the next.
    ends = [_until_left(turn) for turn in left]
    for back, when in (1, "while it was shown"), (2, "just after rating it"):
        if blamed := _blamed(roster, [tasks[-back] for tasks in ends if len(tasks) >= back]):
            item, count = blamed
            yield (
                f'Leaving follows "{item}": of {len(left):,} people who left, {count:,} did so '
                f"{when}. If it puts people off, their ratings are missing and it looks better "
                "than it is. Check that it loads and plays."
            )
            return


def _until_left(turn: Turn) -> Sequence[Task]:
    done = (task.state in ("answered", "skipped") for task in turn.tasks)
    last = next((place for place, is_done in enumerate(done) if not is_done), len(turn.tasks))
    return turn.tasks[: last + 1]


def _blamed(roster: Roster, tasks: Sequence[Task]) -> tuple[str, int] | None:
    """An item that is in more of these tasks than its share of all tasks explains."""
    from scipy.special import bdtrc

    shown = sum(len(turn.tasks) for turn in roster.turns.values())
    for item, count in Counter(i for task in tasks for i in task.screen.items).most_common():
        chance = bdtrc(count - 1, len(tasks), roster.showings[item] / shown)
        if count >= FEWEST and chance < FALSE_ALARMS / (2 * len(roster.showings)):
            return item, count
    return None
