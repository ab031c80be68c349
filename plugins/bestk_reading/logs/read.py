"""From a log's chosen rows to its ratings."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

import attrs

from bestk_framework import Bounded, InputError

from ..columns.groups import is_declined
from ..options import Reading
from ..ratings import Ratings
from ..scores.read import read_scores
from ..scores.remarks import warn_of_failures
from ..tables import Table
from ..tables.grids import ListGrid
from ..wording import counted, listed, quoted
from .choose import Chosen, Hint, as_options, choose_rows, find_name
from .collect import OWN, Log, Pace
from .rows import Rows, varied

#: By the column that bestk's export has for it.
_DOUBTS = {
    "under_drift": "The run allowed for drift, and plain means do not: an item that it dropped "
    "early was sampled at other times than the rest. So this result is approximate, and may "
    "mislead. `bestk status JOURNAL` shows the run's own.",
    "raters_excluded": "Raters were excluded after their ratings were seen. That choice can favour "
    "an answer, so the result is approximate.",
}


def read_log(
    log: Log, source: str, reading: Reading, hint: Hint = as_options
) -> tuple[Ratings, Chosen]:
    """The ratings, and the rows that they stand for one by one."""
    tool = log.tool
    if not log.writer.size:
        raise InputError(
            " ".join(
                [f"{source} has no single scores to compare.", *log.remarks, tool.advice]
            ).strip()
        )
    chosen = choose_rows(log, source, reading, hint)
    rows, metric = chosen.rows, chosen.metric
    item, case, rater = _roles(log, source, reading, rows)
    if rows["value"].distinct() == ["NA"] and reading.failure_score is None:
        causes = list(filter(None, rows["error"].distinct()))
        why = f", because of {listed(causes, 2)}" * bool(causes)
        raise InputError(" ".join([f"No run in {source} has a score{why}.", *log.remarks]))
    names = list(filter(None, [item, "value", case, rater]))
    cells = Rows({name: rows[name] for name in names}, rows.size)
    plain = attrs.evolve(
        reading,
        item=item,
        value="value",
        case=case or "none",
        rater=rater or "none",
        where=None,
        metric=None,
        votes=False,
    )
    shape = f"{tool.name}, {quoted(metric.name)}" + f" in {metric.unit}" * bool(metric.unit)
    ratings = read_scores(Table(ListGrid(source, cells, is_records=True), None), plain, None, shape)

    low, high = metric.scale or (1, 0)
    fits = low <= ratings.levels.min() and ratings.levels.max() <= high
    notes = [
        *ratings.notes,
        *chosen.notes,
        *map(str, log.remarks),
        *_note_repeats(rows, item, case),
    ]
    if metric.minimize:
        notes.append(f"Less is better for {quoted(metric.name)}.")
    if log.empty:
        number = counted(len(log.empty), "file")
        notes.append(f"Skipped {number} with no single scores: {listed(log.empty, 1, whole=True)}.")
    if reading.votes:
        notes.append("These are scores, so --votes has no use.")
    failed = rows.keep(~rows["error"].is_among([""]))
    failures = failed.size if reading.failure_score is None else 0
    return attrs.evolve(
        ratings,
        notes=notes,
        warnings=[*ratings.warnings, *_warn_of_failures(failed, item) * bool(failures)],
        failures=failures,
        minimize=metric.minimize,
        scale=Bounded(low, high) if fits else None,
        unit=metric.unit,
        noun="person" if rater else tool.noun,
        caveat=tool.caveat or _doubt_run(rows) or _doubt_tasks(rows, item),
        seconds=next((each.seconds for each in log.remarks if isinstance(each, Pace)), None),
        lists_skips=tool.lists_skips,
    ), chosen


def _roles(log: Log, source: str, reading: Reading, rows: Rows) -> tuple[str, str, str]:
    """The columns of the items, the cases and the raters. The last two may be none."""
    item = find_name(log, source, reading.item or "arm", "--item")
    found = []
    for given, own in (reading.case, "case"), (reading.rater, "rater"):
        if given is None:
            own = "arm" if own == item == "case" else own
            found.append(own if own != item and any(rows[own].distinct()) else "")
        else:
            found.append("" if is_declined(given) else find_name(log, source, given, f"--{own}"))
    if len({item, "value", *filter(None, found)}) < 2 + sum(map(bool, found)):
        raise InputError(f"The options give one column of {source} two uses. Check them.")
    if not any(items := rows[item].distinct()):
        fields = [name for name in log.names if name not in OWN]
        raise InputError(
            f"{source}: it is not clear which column names the items. Name it with --item; it "
            f"may be {listed([*fields, 'file'], 20)}."
        )
    if "" in items:
        raise InputError(
            f"{source} has scores with no item in {quoted(item)}. Leave them out with "
            f"{as_options({item: '?*'})}."
        )
    return item, found[0], found[1]


def _doubt_run(rows: Rows) -> str:
    return " ".join(said for field, said in _DOUBTS.items() if any(rows[field].distinct()))


def _doubt_tasks(rows: Rows, item: str) -> str:
    tasks = len(rows["task"].distinct())
    times = Counter(name for name, _ in rows[item].paired(rows["task"])[1])
    if item == "task" or not (short := [name for name in times if times[name] < tasks]):
        return ""
    return (
        f"The {tasks:,} tasks were pooled, but {listed(short, 3)} did not run all of them. So the "
        "means are over different tasks, and the result is approximate."
    )


def _note_repeats(rows: Rows, item: str, case: str) -> Iterator[str]:
    if case and (arms := sorted(varied(rows[item], rows["task"], rows["file"]))):
        yield f"Pooled several files of {listed(arms, 2)}; --item file tells them apart."


def _warn_of_failures(failed: Rows, item: str) -> list[str]:
    if not failed.size:
        return []
    times = Counter(failed[item].texts[code] for code in failed[item].codes.tolist())
    return [warn_of_failures(times, failed["error"].distinct())]
