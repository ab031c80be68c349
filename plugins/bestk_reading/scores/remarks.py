"""What looks wrong in a file that could be read all the same, and the option that mends it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from bestk_framework.plugin import Floats, TableFormat

from ..columns.describe import Column
from ..filters import Selection
from ..tables import fold, tidy
from ..wording import counted, listed, quoted, typed

#: The numbers that statistics packages and code books use for "no answer".
_CODES = (-9999, -999, -99, -98, -88, -77, -66, -9, 77, 88, 97, 98, 99, 999, 9999)
_FOLDER = re.compile(r"(?:.*[/\\])?([^/\\]+)[/\\][^/\\]+\.[A-Za-z]\w{1,3}")


def warn_of_failures(times: Counter[str], causes: Sequence[str] = ()) -> str:
    """`times` counts them by item."""
    whose = [f"{number:,} of {quoted(name)}" for name, number in times.most_common(4)]
    why = f" ({'; '.join(quoted(cause) for cause in causes[:2])})" * bool(causes)
    return (
        f"Left out {counted(times.total(), 'run')} that failed or gave no score{why}: "
        f"{', '.join(whose)}{', and more' * (len(times) > 4)}. An item that fails on hard cases "
        "then looks better than it is. Give --failure-score the score to count each as."
    )


def warn_of_codes(levels: Floats) -> Iterator[str]:
    """Such a number is suspect only if it lies far from all the other ratings."""
    is_code = np.isin(levels, _CODES)
    if is_code.any() and not is_code.all():
        low, high = levels[~is_code].min(), levels[~is_code].max()
        reach = max(high - low, 1)
        codes = [
            f"{code:g}"
            for code in np.unique(levels[is_code])
            if not low - 2 * reach <= code <= high + 2 * reach or (code < -9 < 0 <= low)
        ]
        if codes:
            yield (
                f"{' and '.join(codes)} counted, though all other ratings lie from {low:g} to "
                f"{high:g}. If that means no rating, add --missing {' --missing '.join(codes)}."
            )


def warn_of_paths(names: Sequence[str]) -> Iterator[str]:
    found = [_FOLDER.fullmatch(name) for name in names if name]
    folders = list(dict.fromkeys(each[1] for each in found if each))
    if all(found) and 1 < len(folders) < len(found):
        pattern = r"([^/\\]+)[/\\][^/\\]+$" if "\\" in names[0] else "([^/]+)/[^/]+$"
        yield (
            f"Each file counts as an item. To compare their folders, {listed(folders, 3)}, add "
            f"--item-pattern {typed(pattern)}."
        )


def note_marked(selection: Selection, columns: list[Column], tool: TableFormat) -> Iterator[str]:
    """Of previews, spam and rejected work."""
    for column in (column for column in columns if column.name == tool.status):
        texts = list(dict.fromkeys(map(tidy, selection.count_texts([column]))))
        if marks := sorted(text for text in texts if fold(text) in tool.marks):
            others = [text for text in texts if text and text not in marks]
            where = " ".join(f"--where {typed(f'{column.name}={text}')}" for text in others)
            meaning = ", which are previews, tests or spam" * marks[0].isdigit()
            way_out = f"; {where} leaves them out" * bool(others)
            yield f"Counted the rows marked {listed(marks)}{meaning}{way_out}."
