"""Questions with a margin: is it no worse than ours, and which is the cheapest that will do?"""

from __future__ import annotations

from bestk_framework import hookimpl
from bestk_framework.plugin import Question

from .cheapest import Cheapest
from .margin import NoWorse


@hookimpl
def bestk_questions() -> list[type[Question]]:
    return [NoWorse, Cheapest]
