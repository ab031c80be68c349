"""The items table's column `role`: items that are on every screen, and never compete."""

from __future__ import annotations

import difflib
from collections.abc import Iterable

from bestk_framework import InputError
from bestk_reading.tables import fold

ANCHOR, HIDDEN_REFERENCE = ROLES = ("anchor", "hidden reference")


def holds_roles(cells: Iterable[str]) -> bool:
    """Whether a column of this name is ours, if misspelt, and not the user's own notes."""
    meant = (*ROLES, "reference")
    return any(difflib.get_close_matches(_plain(cell), meant, 1, 0.7) for cell in cells)


def read_role(cell: str, place: str) -> str | None:
    role = _plain(cell)
    if role and role not in ROLES:
        raise InputError(
            f'{place}: "{cell}" is no role. Write "{ANCHOR}" or "{HIDDEN_REFERENCE}", or leave '
            "the cell empty for an item that can be selected."
        )
    return role or None


def _plain(cell: str) -> str:
    return fold(cell.replace("_", " ").replace("-", " "))
