"""From a file as people export it to its ratings or votes, with who gave each."""

from .options import Reading, reading_keywords, reading_params
from .ratings import ASSUMED_SCALE, Ratings
from .read import read_ratings
from .responses import Grouping, Responses

__all__ = [
    "ASSUMED_SCALE",
    "Grouping",
    "Ratings",
    "Reading",
    "Responses",
    "read_ratings",
    "reading_keywords",
    "reading_params",
]
