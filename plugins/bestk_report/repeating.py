"""What it takes to repeat a run: its settings, and the command or the call."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import attrs
import click

from bestk_framework import Bounded, Estimated, SubGaussian
from bestk_framework.cli import current_registry, question_options
from bestk_framework.plugin import Settings, View

from .record import Record
from .redaction import HIDDEN, is_secret, redacted

#: Given even at their defaults: the reader wants to see them, or a backend may differ.
_ALWAYS = ("delta", "seed", "drift", "algorithm", "concurrency")
#: A backend may fill these in. To declare one that the user did not could change the label.
_FILLED_IN = ("noise", "drift", "ahead", "cases", "paired", "by", "approximate")
#: Options of a command that say where its output goes.
_OUTPUTS = ("report", "markdown", "as_json")
#: The metavars of options that name things in the user's data, such as `--where key=major`.
_DATA = re.compile(r"(COL|GLOB|TEXT|LABEL|PATTERN)\b|NAME$")
_LINE = 84


@attrs.frozen
class Origin:
    """The command line that a run or an analysis began on."""

    #: The backend's name, or None for a command of its own, such as `analyze`.
    backend: str | None
    recipe: Mapping[str, Any]
    #: None if it is not installed. A journal's own plugin files are never run to find it.
    params: Sequence[click.Parameter] | None
    resume_params: Sequence[click.Parameter] = ()

    @classmethod
    def of(cls, recipe: Mapping[str, Any]) -> Origin:
        if "command" in recipe:
            own = current_registry().get("command", recipe["command"]).params
            params = {p.name: p for p in [*question_options(built_in=True), *own]}.values()
            return cls(None, recipe, [param for param in params if param.name not in _OUTPUTS])
        if spec := current_registry().all("backend").get(recipe["backend"]):
            return cls(spec.name, recipe, spec.params, spec.resume_params)
        return cls(recipe["backend"], recipe, None)

    @property
    def secrets(self) -> dict[str, str]:
        params = [*(self.params or ()), *self.resume_params]
        hidden = {param.name for param in params if getattr(param, "hide_input", False)}
        return {
            name: str(value)
            for name, value in self.recipe["options"].items()
            if value and (name in hidden or is_secret(name))
        }

    @property
    def data_words(self) -> list[str]:
        """What was typed of the user's data, which may look like a credential and is none."""
        return [
            word
            for param, words in self._given()
            for word in words[isinstance(param, click.Option) :]
            if _DATA.match(param.metavar or "") or param.name == "file"
        ]

    def command(self, record: Record) -> str | None:
        if self.params is None:
            return None
        recipe, folder = self.recipe, self.recipe["folder"]
        groups = [["bestk", "run", self.backend] if self.backend else ["bestk", recipe["command"]]]
        harmless = [*self.data_words, *record.result.facts.values()]
        for param, words in self._given():
            groups.append([self._shown(param, word, harmless) for word in words])
        groups += [["--plugin", os.path.relpath(file, folder)] for file in recipe["plugins"]]
        if self.backend:
            groups += _flags(record, recipe.get("cases_file"))
            for name in filter(recipe.get, ("known", "journal")):
                files = [recipe[name]] if isinstance(recipe[name], str) else recipe[name]
                groups += [[f"--{name}", file] for file in files]
        lines = [""]
        for part in map(shlex.join, groups):
            if lines[-1] and len(lines[-1]) + len(part) > _LINE:
                lines.append("")
            lines[-1] += f" {part}"
        return " \\\n ".join(lines).strip()

    def omissions(self, command: str) -> Iterator[str]:
        """What the reader should know about `command`."""
        if self.secrets or HIDDEN in command:
            yield "Keys and passwords are left out."
        if HIDDEN in command:
            yield f"Put them back where it says {HIDDEN}."
        given = {param.name for param in self.params or ()}
        for param in self.resume_params:
            if param.name not in given and self.recipe["options"].get(param.name):
                yield f"The run was then resumed with {param.opts[0]}."

    def _given(self) -> Iterator[tuple[click.Parameter, list[str]]]:
        secrets = self.secrets
        for param in sorted(self.params or (), key=lambda param: isinstance(param, click.Option)):
            if param.name not in secrets:
                for words in _words_of(param, self.recipe["options"].get(param.name)):
                    yield param, words

    def _shown(self, param: click.Parameter, word: str, harmless: Collection[str]) -> str:
        """An arm may be called "key", and its command may hold one."""
        start = word.find("=") + 1 if param.metavar == "NAME=COMMAND" else 0
        return word[:start] + redacted(word[start:], self.secrets.values(), harmless)


def redactor(record: Record) -> Callable[[str], str]:
    """Takes the credentials out of a text from the backend."""
    if not record.recipe:
        return redacted
    origin = Origin.of(record.recipe)
    return partial(redacted, known=list(origin.secrets.values()), harmless=origin.data_words)


def call(record: Record) -> str:
    """For a run that began in Python."""
    keywords = [
        f"{name}={'cases' if name == 'cases' else repr(value)}"
        for name, value in _chosen(record).items()
    ]
    return "select_sync(\n    arms,\n    " + ",\n    ".join(keywords) + ",\n)"


def described(record: Record, view: View) -> Iterator[tuple[str, str]]:
    """The settings in words."""
    settings, result = record.settings, record.result
    yield "To find", view.description.asked
    yield "Measure", view.measure.label(result)
    if view.layout.label:
        yield "Compared on", view.layout.label
    yield "Chance of error (δ)", f"{settings.delta:g}"
    yield "Tolerance asked (ε)", f"{settings.epsilon:g}"
    if result.by == "mean":
        is_estimated = isinstance(result.noise, Estimated)
        yield "Noise", "estimated from the samples" if is_estimated else str(result.noise)
    if record.history.one_look:
        return
    if settings.budget or result.rows != "people":
        yield "Budget", f"{settings.budget:,} {result.unit}" if settings.budget else "none"
    if settings.failure_score is not None:
        yield "Score of a failed case", f"{settings.failure_score:g}"
    if result.rows != "people" and not result.cases:
        yield "Drift", "allowed for" if settings.drift else "not allowed for"
    yield "Algorithm", settings.algorithm
    for slot, name in settings.use.items():
        yield f"Subroutine to {slot}", name
    yield "Seed", str(settings.seed)


def _chosen(record: Record) -> dict[str, Any]:
    settings, declared = record.settings, record.history.declared
    usual = attrs.asdict(Settings(k=1), recurse=False) | {"k": 0}
    values = attrs.asdict(settings, recurse=False) | {"question_options": None}
    values |= settings.question_options or {}
    chosen = {name: x for name, x in values.items() if name in _ALWAYS or x != usual.get(name)}
    if settings.budget is None:  # Only within a budget can drawing ahead change the result.
        chosen.pop("ahead", None)
    if declared is None:
        return chosen
    given = {"noise" if name in ("scale", "sigma") else name for name in declared}
    return {name: x for name, x in chosen.items() if name in given or name not in _FILLED_IN}


def _flags(record: Record, cases_file: str | None) -> Iterator[list[str]]:
    for name, value in _chosen(record).items():
        flag = "-k" if name == "k" else "--" + name.replace("_", "-")
        if name == "cases":
            yield from [[flag, cases_file]] if cases_file else []
        elif isinstance(value, Bounded):
            yield ["--scale", f"{_text(value.low)}:{_text(value.high)}"]
        elif isinstance(value, SubGaussian):
            yield ["--sigma", _text(value.sigma)]
        elif isinstance(value, Mapping):
            yield from ([flag, f"{slot}={chosen}"] for slot, chosen in value.items())
        elif isinstance(value, bool):
            yield [flag if value else f"--no-{name}"]
        elif value is not None and not isinstance(value, Estimated):
            yield [flag, _text(value)]


def _words_of(param: click.Parameter, value: Any) -> list[list[str]]:
    if value is None or (isinstance(param, click.Option) and value == param.default):
        return []
    flags = [max(param.opts, key=len)] if isinstance(param, click.Option) else []
    if isinstance(param, click.Option) and param.is_flag:
        return [flags] if value else [[flag] for flag in param.secondary_opts[:1]]
    return [
        flags
        + [_text(word) for word in ([each] if param.nargs == 1 or isinstance(each, str) else each)]
        for each in (value if param.multiple else [value])
    ]


def _text(value: object) -> str:
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)
