"""Which of a log's rows are meant. Different metrics, filters and settings are never averaged."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable

import attrs

from bestk_framework import InputError
from bestk_framework.plugin import Metric

from ..columns.describe import matches
from ..options import Reading
from ..tables import fold, tidy
from ..wording import counted, listed, quoted, typed
from .collect import Log
from .rows import Coded, Rows, shortened, varied


class UnknownName(InputError):
    """An option names a column or a metric that the log lacks."""


@attrs.frozen
class Chosen:
    rows: Rows
    metric: Metric
    notes: list[str]


#: Words the options that choose a value for each of these columns.
Hint = Callable[[dict[str, str]], str]


def as_options(picks: dict[str, str]) -> str:
    return " ".join(
        f"--metric {typed(text)}" if name == "metric" else f"--where {typed(f'{name}={text}')}"
        for name, text in picks.items()
    )


def find_name(log: Log, source: str, name: str, option: str) -> str:
    if name in log.names:
        return name
    if found := next((each for each in log.names if fold(each) == fold(name)), None):
        return found
    raise UnknownName(
        f'{source} has no column "{name}", which {option} asks for. As a file of '
        f"{log.tool.name}, its columns are {listed(list(log.names), 20)}."
    )


def choose_rows(log: Log, source: str, reading: Reading, hint: Hint) -> Chosen:
    rows, notes = _where(log, source, reading)
    named = _named_metric(log, source, rows, reading)
    if named:
        rows = _with_metric(rows, named)
    # All the open choices go in one message, each as if the first value of those before it stood.
    picks, questions = {}, []
    item, has_one_arm = fold(reading.item or "arm"), len(rows["arm"].distinct()) == 1
    for name in (name for name in log.tool.choices if name != item):
        values = rows[name].distinct()
        is_pooled = name == "task" and name in map(fold, reading.where)
        if not is_pooled and (len(values) > 1 if name == "task" else _varies(rows, "task", name)):
            picks[name] = next(filter(None, values))
            questions.append(f'several values of "{name}" ({listed(values, 12)})')
            rows = rows.keep(rows[name].is_among([picks[name]]))
    present = [log.metrics[name] for name in rows["metric"].distinct() if name]
    mains = [metric for metric in present if metric.is_main or named] or present
    if len(mains) > 1:
        picks["metric"] = mains[0].name
        questions.append(f"several metrics ({listed([m.name for m in present], 20)})")
    if picks:
        pooled = f" To pool the tasks, add {hint({'task': '*'})}." * ("task" in picks)
        pooled += " If the tasks are the items, add --item task." * (has_one_arm and bool(pooled))
        raise InputError(
            f"{source} has {' and '.join(questions)}, which bestk does not average. Choose, as "
            f"with {hint(picks)}.{pooled}"
        )
    metric = mains[0] if mains else Metric("score")
    if others := [each.name for each in present if each is not metric]:
        notes.append(f"--metric can also read {listed(others)}.")
    if not log.has_contents:  # Scores that are reused case by case may have been picked anyhow.
        _refuse_picked(log, source, rows)
    return Chosen(_qualified(log, _with_metric(rows, metric.name), item), metric, notes)


def _where(log: Log, source: str, reading: Reading) -> tuple[Rows, list[str]]:
    rows = log.writer.finish()
    tidied = {
        n: Coded.merged(rows[n].codes, list(map(tidy, rows[n].texts))) for n in log.tool.choices
    }
    rows = Rows({**rows.columns, **tidied}, rows.size)
    for given, globs in reading.where.items():
        name = find_name(log, source, given, "--where")
        held = rows[name].distinct()
        wanted = [text for text in held if any(matches(text, glob) for glob in globs)]
        if not wanted:
            raise InputError(
                f"No row of {source} matches --where. Check the pattern: {quoted(name)} holds "
                f"{listed(held, 12)}."
            )
        is_kept = rows[name].is_among(wanted)
        rows = rows.keep(is_kept | rows[name].is_among([""]) if name == "metric" else is_kept)
    left_out = log.writer.size - rows.size
    return rows, [f"--where left out {counted(left_out, 'row')}."] * bool(left_out)


def _refuse_picked(log: Log, source: str, rows: Rows) -> None:
    """The field "picked_from" is the length of a list whose cases were not taken at random."""
    marked = rows.keep(~rows["picked_from"].is_among([""]))
    if not marked.size:
        return
    every = log.writer.finish()
    every = every.keep(every["task"].is_among(marked["task"].distinct()))
    sizes = Counter(arm for arm, _ in every["arm"].paired(every["case"])[1])
    wanted = marked["arm"].paired(marked["picked_from"])[1]
    if short := [arm for arm, size in wanted if sizes[arm] < float(size)]:
        raise InputError(
            f"{source} is from a run that chose each item's cases, such as the hard ones first, or "
            f"had some scores already. So the means in it mislead: {listed(short, 3)} did not get "
            "every case. The run's own result allows for that, and `bestk status JOURNAL` shows it "
            "again. A new run can reuse these scores with --known."
        )


def _named_metric(log: Log, source: str, rows: Rows, reading: Reading) -> str | None:
    name = reading.metric or reading.value
    present = list(filter(None, rows["metric"].distinct()))
    if name is None or name in present:
        return name
    for form in fold, lambda each: fold(each).rpartition(".")[2]:
        if len(found := [each for each in present if form(each) == fold(name)]) == 1:
            return found[0]
    if reading.metric is None and fold(name) == "value":
        return None
    raise UnknownName(
        " ".join(
            [f'{source} has no metric "{name}". Give --metric one of {listed(present, 20)}.']
            + [remark for remark in log.remarks if f'"{name}"' in remark]
        )
    )


def _with_metric(rows: Rows, name: str) -> Rows:
    """A run that failed counts for the metric only in a task that has that metric."""
    tasks = rows.keep(rows["metric"].is_among([name]))["task"].distinct() or rows["task"].texts
    return rows.keep(rows["metric"].is_among([name, ""]) & rows["task"].is_among(tasks))


def _varies(rows: Rows, within: str, name: str) -> bool:
    pairs = rows[within].paired(rows[name])[1]
    return len(pairs) > len({first for first, _ in pairs})


def _qualified(log: Log, rows: Rows, item: str) -> Rows:
    """With the variant in the name of an arm that has several, and the task in a case's."""
    arms, cases, tasks = rows["arm"], rows["case"], rows["task"]
    for name in log.tool.variants:
        codes, pairs = arms.paired(rows[name])
        labels = [f"{arm} ({shortened(text, 80)})" if text else arm for arm, text in pairs]
        has_several = varied(arms, tasks, rows[name])
        names = [
            new if old in has_several else old for new, (old, _) in zip(labels, pairs, strict=True)
        ]
        arms = Coded.merged(codes, names)
    if item != "task" and len(tasks.distinct()) > 1:
        codes, pairs = tasks.paired(cases)
        cases = Coded.merged(codes, [f"{task}/{case}" if case else "" for task, case in pairs])
    return Rows({**rows.columns, "arm": arms, "case": cases}, rows.size)
