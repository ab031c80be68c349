"""AlpacaEval's annotations: how much a judge preferred each model's answer to a baseline's."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from bestk_framework.plugin import Format, Metric, Score

from ..logs.parsing import has_keys, records
from ..tables import NumberReader

_WIN_RATE = Metric("win_rate", minimize=False, scale=(0, 1))


def _recognises(path: Path, head: str) -> bool:
    return has_keys(head, "instruction", "generator_1", "generator_2", "preference")


def _read(path: Path) -> Iterator[Score | str]:
    baselines = set()
    for row in records(path):
        # 1 is for the baseline and 2 for the model. Older versions write 0 for a draw.
        given = NumberReader().read(str(row.get("preference")))
        preference = -1 if given is None else given or 1.5
        baselines.add(row["generator_1"])
        yield Score(
            row["generator_2"],
            round(preference - 1, 12) if 1 <= preference <= 2 else None,
            metric=_WIN_RATE,
            case=row["instruction"],
            content=row["instruction"],
            error="the judge gave no preference",
            fields={key: row.get(key) for key in ("generator_1", "annotator", "dataset")},
        )
    if len(baselines) == 1:
        yield (
            f'A score is the chance of beating "{baselines.pop()}", so 0.5 is level with it. '
            "It is not controlled for length."
        )


FORMAT = Format(
    name="alpaca-eval",
    help="AlpacaEval's annotations.json.",
    recognises=_recognises,
    read=_read,
    noun="case",
    choices=["generator_1", "annotator"],
)
