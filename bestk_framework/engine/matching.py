"""Finding which case of a list each known score belongs to, by its content or its ID."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from ..model.errors import InputError
from ..storage import cases as stored

#: From a text to the indices of the cases that have it.
Index = Mapping[str | None, Sequence[int]]


class CaseFinder:
    def __init__(self, cases: Sequence[Any]) -> None:
        self.cases = cases

    def find(self, *namings: Sequence[str | None]) -> list[Sequence[int]]:
        """For each score, the cases that it may belong to: none, or the copies of one case.

        Each of `namings` has a text for every score. One naming and one property of the cases
        serve all the scores: those that match the most.
        """
        best: list[Sequence[int]] = [()] * len(namings[0])
        for texts in namings:
            best = max(best, _look_up(self._by_content, texts), key=_matched)
        if _matched(best) == len(best):
            return best
        chosen: str | None = None
        for field, index in self._by_field.items():
            for texts in namings:
                found = _look_up(index, texts)
                if _matched(found) > _matched(best):
                    best, chosen = found, field
                elif chosen not in (None, "id") and all(found) and found != best:
                    raise InputError(
                        f'The known scores\' IDs fit both "{chosen}" and "{field}" of the cases. '
                        'Give each case an "id".'
                    )
        return best

    @cached_property
    def texts(self) -> list[str]:
        return [stored.text(case) for case in self.cases]

    @cached_property
    def _by_content(self) -> Index:
        """Journals and exports shorten a long case, so its label counts if it tells it apart."""
        index: defaultdict[str | None, list[int]] = defaultdict(list)
        shortened: defaultdict[str | None, set[str]] = defaultdict(set)
        for place, text in enumerate(self.texts):
            index[text].append(place)
            if len(text) > stored.LABEL_LENGTH:
                index[stored.digest(text)].append(place)
                shortened[stored.shortened(text)].add(text)
        labels = {label: index[min(texts)] for label, texts in shortened.items() if len(texts) == 1}
        return {**labels, **index}

    @cached_property
    def _by_field(self) -> dict[str, Index]:
        """The fields that have another value in every case, with "id" first."""
        indices: defaultdict[str, dict[str | None, Sequence[int]]] = defaultdict(dict)
        for place, case in enumerate(self.cases):
            for field, value in stored.fields(case).items():
                indices[field][stored.text(value)] = (place,)
        distinct = (field for field, index in indices.items() if len(index) == len(self.cases))
        return {field: indices[field] for field in sorted(distinct, key=lambda name: name != "id")}


def _look_up(index: Index, texts: Sequence[str | None]) -> list[Sequence[int]]:
    return [index.get(text, ()) for text in texts]


def _matched(found: Sequence[Sequence[int]]) -> int:
    return sum(map(bool, found))
