"""From a path to its bytes or its text, within the size limit."""

from __future__ import annotations

import os
from pathlib import Path

from bestk_framework import InputError
from bestk_framework.plugin import decode

MAX_BYTES = 500_000_000


def check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{path} holds more than {MAX_BYTES / 1e6:g} MB, which is the limit. "
            "Leave out the columns that you do not need, or save ratings as counts per level."
        )


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            check_size(path, size)
            data = file.read() if size else file.read(MAX_BYTES + 1)  # a pipe has no size
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from error
    check_size(path, len(data))
    return data


def read_text(path: str | os.PathLike[str]) -> str:
    """The text of a file in UTF-8, UTF-16 or Windows-1252, with its line ends as they are."""
    return decode(Path(path), read_bytes(Path(path)))
