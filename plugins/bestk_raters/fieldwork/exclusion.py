"""Taking raters out of a study: from a copy of its journal, or for good when they withdraw."""

from __future__ import annotations

import glob
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from typing import Any

from bestk_framework import InputError
from bestk_framework.plugin import Journal, amendments

from .tables import lay_out, read_rows, stored_state

#: Ends the fingerprint of such a copy, so that no run can take it for an untouched study.
MARK = "+excluded"


def without_raters(path: Path, options: dict[str, Any]) -> Path:
    """The journal to go on with. `options["exclude_rater"]` becomes all who are excluded there."""
    with Journal(path) as journal:
        before = _excluded(journal)
        new = sorted({id.strip() for id in options.get("exclude_rater", ())} - set(before))
        options["exclude_rater"] = everyone = sorted([*before, *new])
        if not new:
            return path
        journal.lock()
        _require_known([journal], new)
        target = _free_name(path, everyone)
        draft = target.with_name(f"{target.name}-draft")
        try:
            amendments.copy_journal(journal, draft)
            with Journal(draft) as copy, copy.transaction():
                lay_out(copy)
                for rater in new:
                    _exclude(copy, rater)
                _list_excluded(copy, everyone)
                copy.put("fingerprint", copy.get("fingerprint").removesuffix(MARK) + MARK)
                amendments.void_standings(copy)
            draft.rename(target)
        finally:
            draft.unlink(missing_ok=True)
    return target


def withdraw(path: Path, raters: Sequence[str]) -> Iterator[tuple[Path, bool]]:
    """Erase all trace of these raters from a journal, and from the study's others beside it.

    Yields each journal, and whether its result is void until it is resumed.
    """
    with ExitStack() as stack:
        journals = [stack.enter_context(Journal(each)) for each in _family(path)]
        for journal in journals:
            try:
                journal.lock()
            except InputError as error:
                raise InputError(
                    f"{error} To erase a rater, end the study's server with Ctrl-C first. The same "
                    "command starts it again, and open pages go on."
                ) from None
            amendments.scrub(journal)  # It finishes an erasure that was cut short.
        _require_known(journals, raters)
        for journal in journals:
            with journal.transaction():
                lay_out(journal)
                counted = [_erase(journal, rater) for rater in _known(journal) & set(raters)]
                if any(counted):
                    amendments.void_standings(journal)
            amendments.scrub(journal)
            yield journal.path, any(counted)


def _family(path: Path) -> Iterator[Path]:
    """A journal, the one that it was copied from, and the copies of either."""
    yield path
    with Journal(path) as journal:
        key = stored_state(journal)["dashboard_key"]
    stem = glob.escape(path.stem.partition("-excluded-")[0])
    for pattern in (stem, f"{stem}-excluded-*[0-9]"):
        for other in sorted(path.parent.glob(pattern + glob.escape(path.suffix))):
            with Journal(other) as journal:
                is_kin = (journal.get("raters") or {}).get("dashboard_key") == key
            if is_kin and not other.samefile(path):
                yield other


def _excluded(journal: Journal) -> list[str]:
    return stored_state(journal)["excluded"] if journal.get("raters") else []


def _known(journal: Journal) -> set[str]:
    rows = read_rows(journal, "raters_people") if journal.get("raters") else []
    return {row[0] for row in rows}


def _require_known(journals: Sequence[Journal], raters: Sequence[str]) -> None:
    if unknown := sorted(set(raters).difference(*map(_known, journals))):
        raise InputError(
            f'{journals[0].path} has no rater "{unknown[0]}". '
            "`bestk export --raters` lists the raters' IDs."
        )


def _free_name(path: Path, excluded: Sequence[str]) -> Path:
    numbers = count(1)
    while (target := path.with_stem(f"{path.stem}-excluded-{next(numbers)}")).exists():
        with Journal(target) as earlier:
            if _excluded(earlier) == excluded:
                raise InputError(
                    f"{target} already is this study without these raters, and may have newer "
                    "ratings. Resume that journal, or move it away."
                )
    return target


def _exclude(journal: Journal, rater: str) -> bool:
    """Take the rater's samples or row out of the run, and say if there were any."""
    query = "SELECT item, slot FROM raters_blocks WHERE rater = ? AND state = 'counted'"
    counted = sorted(journal.query(query, rater), reverse=True)
    with journal.transaction() as db:
        for item, slot in counted:
            if item:
                amendments.remove_sample(journal, item, slot)
                move_up = "UPDATE raters_blocks SET slot = slot - 1 WHERE item = ? AND slot > ?"
                db.execute(move_up, (item, slot))
            else:
                amendments.remove_row(journal, slot)
        amendments.exclude_answers_by(journal, rater, "rater excluded")
        for statement in (
            "UPDATE raters_blocks SET state = 'dropped' WHERE rater = ? AND state != 'cut'",
            "UPDATE raters_tasks SET state = 'withdrawn' WHERE rater = ? AND state = 'open'",
            "UPDATE raters_people SET outcome = coalesce(outcome, 'failed') WHERE id = ?",
        ):
            db.execute(statement, (rater,))
    return bool(counted)


def _erase(journal: Journal, rater: str) -> bool:
    had_counted = _exclude(journal, rater)
    amendments.remove_answers_by(journal, rater)
    with journal.transaction() as db:
        db.execute("DELETE FROM raters_tasks WHERE rater = ?", (rater,))
        db.execute("DELETE FROM raters_blocks WHERE rater = ?", (rater,))
        db.execute("DELETE FROM raters_people WHERE id = ?", (rater,))
    state = stored_state(journal)
    state["withdrawn"] += 1
    state["withdrawn_counted"] += had_counted
    journal.put("raters", state)
    if rater in state["excluded"]:  # The exclusion stays on record, without the name.
        nameless = f"(withdrawn {state['withdrawn']})"
        _list_excluded(journal, sorted({*state["excluded"], nameless} - {rater}))
    return had_counted


def _list_excluded(journal: Journal, raters: Sequence[str]) -> None:
    journal.put("raters", journal.get("raters") | {"excluded": raters})
    recipe = journal.get("recipe")
    journal.put("recipe", recipe | {"options": recipe["options"] | {"exclude_rater": raters}})
