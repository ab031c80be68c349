"""The study's own tables in the journal, and its state there."""

from __future__ import annotations

import secrets
from typing import Any

from bestk_framework import InputError
from bestk_framework.plugin import Journal

FORMAT = 3

#: A row of `raters_blocks` is a turn. In a session, `slot` is the row's number and `item` is empty.
_COLUMNS = {
    "raters_people": "id TEXT PRIMARY KEY, token TEXT NOT NULL, parameters TEXT NOT NULL,"
    " outcome TEXT, code TEXT, study_over INTEGER NOT NULL, began REAL, ended REAL,"
    " comment TEXT NOT NULL, comment_row INTEGER, earlier_codes TEXT NOT NULL",
    "raters_blocks": "id INTEGER PRIMARY KEY, rater TEXT NOT NULL, item TEXT NOT NULL,"
    " slot INTEGER NOT NULL, state TEXT NOT NULL, screens TEXT NOT NULL",
    "raters_tasks": "number INTEGER PRIMARY KEY, id TEXT NOT NULL, rater TEXT NOT NULL,"
    " block INTEGER, stimulus TEXT NOT NULL, issued REAL NOT NULL, state TEXT NOT NULL,"
    " missed INTEGER NOT NULL, answer TEXT NOT NULL, export_rows TEXT NOT NULL,"
    " further TEXT NOT NULL",
}
#: Format 1's tables in the shape of format 2's. `quote` keeps every digit of a value.
_FROM_FORMAT_1 = {
    "raters_people": "*, NULL, 0, NULL, NULL, '', NULL",
    "raters_blocks": "*, '[]'",
    "raters_tasks": "number, id, rater, block, stimulus, issued, state, missed,"
    " iif(value IS NULL, '[]', '[' || quote(value) || ']'),"
    " iif(export_row IS NULL, '[]', '[' || export_row || ']')",
}
_ADDED_IN_FORMAT_3 = {"raters_people": ", '[]'", "raters_blocks": "", "raters_tasks": ", '{}'"}
_SINCE_FORMAT_1 = {
    "withdrawn": 0,
    "withdrawn_counted": 0,
    "out_of_step": False,
    "skips_left_out": False,
    "stranded": [],
    "designs": [],
}
_SKIPPED_BLOCKS = (
    "SELECT 1 FROM raters_tasks AS task JOIN raters_blocks AS turn ON task.block = turn.id"
    " WHERE task.state = 'skipped' AND turn.item != '' LIMIT 1"
)
_CODE_LETTERS = "ABCDEFGHJKLMNPQRSTUVWXYZ23456789"


def stored_state(journal: Journal) -> dict[str, Any]:
    """The keys, codes and switches of the study in a journal."""
    state: dict[str, Any] | None = journal.get("raters")
    if state is None:
        raise InputError(f"{journal.path} holds no study with raters.")
    if state["format"] > FORMAT:
        raise InputError(
            f"{journal.path} holds a study of format {state['format']}, from a newer version of "
            f"bestk; this one reads format {FORMAT}. Upgrade bestk."
        )
    return _SINCE_FORMAT_1 | state


def read_rows(journal: Journal, table: str) -> list[Any]:
    """A table's rows in today's shape, whichever format it has. Nothing is written."""
    format = stored_state(journal)["format"]
    columns = _FROM_FORMAT_1[table] if format == 1 else "*"
    if format < 3:
        columns += _ADDED_IN_FORMAT_3[table]
    return journal.query(f"SELECT {columns} FROM {table} ORDER BY rowid")


def lay_out(journal: Journal) -> None:
    """Make the tables and the state, or bring older ones up to date."""
    is_new = journal.get("raters") is None
    if not is_new and stored_state(journal)["format"] == FORMAT:
        return
    with journal.transaction() as db:
        for table, columns in _COLUMNS.items():
            rows = [] if is_new else read_rows(journal, table)
            db.execute(f"DROP TABLE IF EXISTS {table}")
            db.execute(f"CREATE TABLE {table} ({columns})")
            for row in rows:
                db.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)
        state = _new_state() if is_new else stored_state(journal)
        if journal.query("SELECT 1 FROM raters_blocks WHERE item = '' LIMIT 1"):
            state["designs"] = ["adaptive"]
        # Earlier formats filled a skipped slot again, and made no allowance for it.
        skipped = journal.query(_SKIPPED_BLOCKS)
        journal.put("raters", state | {"format": FORMAT, "skips_left_out": bool(skipped)})


def _new_state() -> dict[str, Any]:
    return _SINCE_FORMAT_1 | {
        "rater_key": secrets.token_hex(12),
        "dashboard_key": secrets.token_hex(16),
        "codes": {
            outcome: "".join(secrets.choice(_CODE_LETTERS) for _ in range(8))
            for outcome in ("completed", "failed", "no_consent")
        },
        "port": None,
        "paused": False,
        "excluded": [],
    }
