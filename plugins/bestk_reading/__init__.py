"""From a file as people export it to its ratings or votes, with who gave each."""

from bestk_framework import hookimpl
from bestk_framework.plugin import Format, TableFormat

from .formats import built_in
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
    return built_in()
