"""From a file as people export it to its ratings or votes, with who gave each."""

from typing import Any

from bestk_framework import hookimpl
from bestk_framework.plugin import Format, Reader, TableFormat

from .formats import BUILT_IN
from .options import Reading, reading_keywords, reading_params
from .ratings import ASSUMED_SCALE, Ratings
from .responses import Grouping, Responses
from .sources import Sources, paths_of

__all__ = [
    "ASSUMED_SCALE",
    "Grouping",
    "Ratings",
    "Reading",
    "Responses",
    "Sources",
    "paths_of",
    "read_ratings",
    "reading_keywords",
    "reading_params",
]


def read_ratings(source: Sources, reading: Reading) -> Ratings:
    from .read import read_source  # Only now, so that a command that reads no file starts sooner.

    return read_source(source, reading)[0]


def _read_known(*arguments: Any, **keywords: Any) -> Any:
    from .logs.known import read_known

    return read_known(*arguments, **keywords)


@hookimpl
def bestk_formats() -> list[Format | TableFormat]:
    return list(BUILT_IN)


@hookimpl
def bestk_readers() -> list[Reader]:
    return [Reader("files", "Any file that `analyze` reads, for --known.", _read_known)]
