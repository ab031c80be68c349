"""From a file as people export it to its ratings or votes, with who gave each."""

from bestk_framework import hookimpl
from bestk_framework.plugin import Format, Reader, TableFormat

from .formats import BUILT_IN
from .logs.known import read_known
from .options import Reading, reading_keywords, reading_params
from .ratings import ASSUMED_SCALE, Ratings
from .read import read_ratings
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


@hookimpl
def bestk_formats() -> list[Format | TableFormat]:
    return list(BUILT_IN)


@hookimpl
def bestk_readers() -> list[Reader]:
    return [Reader("files", "Any file that `analyze` reads, for --known.", read_known)]
