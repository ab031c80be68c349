"""A file's scores by arm and case, for `known=PATH`."""

from __future__ import annotations

import os
from collections import defaultdict
from typing import Any
from urllib.parse import parse_qsl, quote

import numpy as np

from bestk_framework import InputError
from bestk_framework.plugin import Metric, Registry, Score

from ..options import Reading
from ..read import read_source
from ..sources import Sources

#: The keywords of `Reading` that may follow a path. Any other name is a column to filter by.
_KEYWORDS = ("metric", "item", "value", "case", "sheet")


def read_known(
    source: Sources, registry: Registry, **options: Any
) -> tuple[list[Score], list[str]]:
    """One score for each arm and case, its repeats averaged, and notes on what was read.

    Options may follow a path, as in "logs#metric=acc&filter=strict-match".
    """
    given = source
    if isinstance(source, str | os.PathLike) and not os.path.exists(source):
        path, mark, query = os.fspath(source).rpartition("#")
        if mark:
            source, pairs = path, dict(parse_qsl(query))
            options |= {name: pairs.pop(name) for name in _KEYWORDS if name in pairs}
            options["where"] = {**(options.get("where") or {}), **pairs}

    def hint(picks: dict[str, str]) -> str:
        query = "&".join(f"{name}={quote(text, safe='*/ ')}" for name, text in picks.items())
        return f"the path '{given}{'#' if given is source else '&'}{query}'"

    ratings, chosen = read_source(source, Reading(plugins=registry, **options), hint)
    responses = ratings.responses
    if responses is None or ratings.are_votes:
        raise InputError(f"{ratings.source} has counts or votes, and no score for each case.")
    shape, cases = responses.cells.shape, responses.cases
    items = np.broadcast_to(responses.items, shape).ravel().tolist()
    codes = np.broadcast_to(cases.codes, shape).ravel().tolist() if cases else range(len(items))
    names = [str(cases.names[code]) if cases else None for code in codes]
    contents = [""] * len(items)
    if chosen:
        contents = [chosen.rows["content"].texts[code] for code in chosen.rows["content"].codes]
    repeats: dict[tuple[int, int], list[int]] = defaultdict(list)
    for place, key in enumerate(zip(items, codes, strict=True)):
        if key[0] >= 0:
            repeats[key].append(place)
    values, scale = responses.cells.ravel().tolist(), ratings.scale
    metric = Metric(
        "score", ratings.minimize, (scale.low, scale.high) if scale else None, ratings.unit
    )
    scores = []
    for (item, _), places in repeats.items():
        found = [values[place] for place in places if values[place] == values[place]]
        scores.append(
            Score(
                ratings.names[item],
                min(max(sum(found) / len(found), min(found)), max(found)) if found else None,
                metric=metric,
                case=names[places[0]],
                content=contents[places[0]] or None,
            )
        )
    return scores, ratings.notes_with_authors
