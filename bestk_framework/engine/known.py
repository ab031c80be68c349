"""The option `known`: from lists, a data frame, a journal or a file to each arm's scores."""

from __future__ import annotations

import json
import math
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from contextlib import suppress
from typing import Any

import attrs
import numpy as np

from ..extension.formats import Score
from ..extension.registry import Registry
from ..model.errors import InputError
from ..model.vocabulary import Floats
from ..storage import cases as stored
from ..storage.journal import Journal
from ..storage.journal_file import is_database
from .matching import CaseFinder


@attrs.define
class Known:
    #: By name: a score for each case of the list, with NaN for a gap.
    scores: dict[str, Floats] = attrs.Factory(dict)
    #: The arms that the user named, and not merely a file.
    named: set[str] = attrs.Factory(set)
    notes: list[str] = attrs.Factory(list)
    warnings: list[str] = attrs.Factory(list)


def read_known(given: Any, cases: Sequence[Any], registry: Registry) -> Known:
    """Raises `InputError` for scores that conflict, are no numbers, or match no case."""
    reader = _KnownReader(CaseFinder(cases), registry)
    for source in given if isinstance(given, list | tuple) else [given]:
        reader.read(source)
    return reader.known


class _KnownReader:
    def __init__(self, finder: CaseFinder, registry: Registry) -> None:
        self._finder, self._registry = finder, registry
        self.known = Known()

    def read(self, source: Any) -> None:
        if isinstance(source, str | os.PathLike):
            if is_database(source):
                self._journal(os.fspath(source))
            else:
                self._file(os.fspath(source))
        elif hasattr(source, "columns"):
            self._frame(source)
        elif isinstance(source, Mapping):
            for arm, scores in source.items():
                if not isinstance(arm, str):
                    raise InputError(f"In known, an arm's name must be text, and {arm!r} is not.")
                self._column(arm, scores)
                self.known.named.add(arm)
        else:
            raise InputError(
                'known must map names to scores, as in {"main": [1, 0, None]}, or be a data frame '
                f"or the path of a journal or file, not {type(source).__name__}."
            )

    def _column(self, arm: str, scores: Any) -> None:
        if hasattr(scores, "isna"):  # A pandas series.
            scores = scores.astype(object).where(~scores.isna(), None)
            if scores.index.name is None and self._are_positions(arm, list(scores.index)):
                scores = scores.tolist()
        if hasattr(scores, "items"):
            pairs = list(scores.items())
            self._add(arm, [score for _, score in pairs], [stored.text(case) for case, _ in pairs])
        elif isinstance(scores, Iterable) and not isinstance(scores, str | bytes | Set):
            self._add(arm, list(scores))
        else:
            raise InputError(
                f'The known scores of "{arm}" must be a list with one for each case, or a mapping '
                f"from cases to scores, not {type(scores).__name__}. For a file, give known=PATH."
            )

    def _are_positions(self, arm: str, index: list[Any]) -> bool:
        """An index with no name may number the rows, or hold the cases' IDs."""
        if not all(label in range(len(self._finder.cases)) for label in index):
            return False
        found = self._finder.find([stored.text(label) for label in index])
        if not all(found):
            return index == list(range(len(index)))
        if any(label not in copies for label, copies in zip(index, found, strict=True)):
            raise InputError(
                f'The index of the known scores of "{arm}" fits both the cases\' positions and '
                'their IDs, which differ. If it holds IDs, name it with .rename_axis("case"). '
                "Otherwise give a list with a score or None for each case."
            )
        return False

    def _frame(self, frame: Any) -> None:
        """A column for each arm, or the columns arm, case and score."""
        if key := next((name for name in ("case", "id") if name in frame.columns), None):
            frame = frame.set_index(key)
        if "arm" not in frame.columns:
            for arm, scores in frame.items():
                self._column(str(arm), scores)
        elif key and (values := [name for name in ("score", "value") if name in frame.columns]):
            for arm, rows in frame.groupby("arm", sort=False):
                self._column(str(arm), rows[values[0]])
        else:
            raise InputError('A data frame with the column "arm" needs "case" and "score" too.')

    def _file(self, path: str) -> None:
        scores, notes = self._registry.get("reader", "files").read(path, self._registry)
        self.known.notes += notes
        by_arm: defaultdict[str, list[Score]] = defaultdict(list)
        for score in scores:
            by_arm[score.arm].append(score)
        for arm, rows in by_arm.items():
            ids, contents = [row.case for row in rows], [_canonical(row.content) for row in rows]
            namings = (texts for texts in (contents, ids) if any(texts))
            self._add(arm, [row.value for row in rows], *namings)

    def _journal(self, path: str) -> None:
        with Journal(path) as journal:
            listed, labels = journal.get("case_list"), journal.slot_map.cases or ()
            columns = journal.scores_to_reuse()
        cases = self._finder.cases
        if stored.fingerprint(cases[: len(labels)]) == listed["fingerprint"]:
            found: list[Sequence[int]] = [(place,) for place in range(len(labels))]
        else:
            whole = listed["cases"] and [stored.text(case) for case in listed["cases"]]
            found = self._finder.find(whole or listed.get("digests") or labels)
            if not (whole or "digests" in listed):
                self._check_shortened(path, labels, found, listed["fingerprint"])
        if not any(found):
            raise InputError(
                f'No case of {path} is on this list: its first is "{labels[0]}", and the '
                f'list\'s is "{stored.shortened(self._finder.texts[0])}". Give the same cases.'
            )
        if gone := sum(not copies for copies in found):
            self.known.warnings.append(
                f"{gone:,} of the {len(labels):,} cases of {path} are not on this list, so their "
                "scores were left out."
            )
        for arm, scores in columns.items():
            self._place(arm, scores.tolist(), found)

    def _check_shortened(
        self, path: str, labels: Sequence[str], found: list[Sequence[int]], fingerprint: str
    ) -> None:
        """An older journal has only the start of a long case, and a digest of its whole list."""
        if not any(len(label) == stored.LABEL_LENGTH and label[-1] == "…" for label in labels):
            return
        cases = self._finder.cases
        if not all(found) or stored.fingerprint([cases[at[0]] for at in found]) != fingerprint:
            raise InputError(
                f"{path} kept only the first {stored.LABEL_LENGTH} characters of each case, which "
                "do not show that these cases are the same. Begin the list with its cases, "
                "unchanged and in their order, and add any new ones at the end."
            )

    def _add(self, arm: str, given: Sequence[Any], *namings: Sequence[str | None]) -> None:
        """With no naming, the scores are in the order of the list."""
        values, size = [_number(arm, value) for value in given], len(self._finder.cases)
        if not namings and len(values) != size:
            raise InputError(
                f'"{arm}" has {len(values):,} known scores for {size:,} cases. Give one for each '
                "case, with None for a gap, or say which case each belongs to."
            )
        found = self._finder.find(*namings) if namings else [(at,) for at in range(size)]
        if strays := [i for i, at in enumerate(found) if not (at or math.isnan(values[i]))]:
            raise InputError(
                f'{len(strays):,} of the {len(values):,} known scores of "{arm}" match no case, '
                f'such as that of "{stored.shortened(namings[-1][strays[0]] or "")}". The list '
                f'begins with "{stored.shortened(self._finder.texts[0])}". Name each case by its '
                'content or its "id", and remove the scores of cases that are gone.'
            )
        self._place(arm, values, found)

    def _place(self, arm: str, values: Sequence[float], found: Sequence[Sequence[int]]) -> None:
        """The scores of a case that the list has more than once go to its copies in turn."""
        scores = self.known.scores.setdefault(arm, np.full(len(self._finder.cases), np.nan))
        met: Counter[int] = Counter()
        for value, copies in zip(values, found, strict=True):
            if not copies:
                continue
            place = copies[min(met[copies[0]], len(copies) - 1)]
            met[copies[0]] += 1
            if math.isnan(scores[place]):
                scores[place] = value
            elif not (math.isnan(value) or value == scores[place]):
                raise InputError(
                    f'The known scores of "{arm}" conflict on the case '
                    f'"{stored.shortened(self._finder.texts[place])}": {scores[place]:g} and '
                    f"{value:g}. Keep one of them."
                )


def _number(arm: str, value: Any) -> float:
    with suppress(TypeError, ValueError, OverflowError):
        if value is None or hasattr(value, "__float__"):
            return math.nan if value is None else float(value)
    raise InputError(f'A known score of "{arm}" is {value!r}. Give a number, or None for a gap.')


def _canonical(content: object) -> str | None:
    """A log's JSON, spelt as the same case of the list would be."""
    with suppress(ValueError):
        if isinstance(content, str) and content.startswith("{"):
            return stored.text(json.loads(content))
    return None if content is None else stored.text(content)
