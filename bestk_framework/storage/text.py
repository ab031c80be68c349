"""From a file's bytes to its text."""

from __future__ import annotations

import math
from pathlib import Path

from ..model.errors import InputError


def decode(path: Path, data: bytes) -> str:
    from charset_normalizer import from_bytes

    encodings = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
    # Tables look messy beside prose, so the library's measure of mess may not rule one out, and
    # may not rank Windows-1252 above bytes that are valid UTF-8.
    matches = from_bytes(data, cp_isolation=encodings, threshold=math.inf)
    match = next((each for each in matches if each.encoding == "utf_8"), matches.best())
    if match is None:
        raise InputError(
            f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Save it again as UTF-8."
        )
    return str(match)
