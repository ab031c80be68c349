"""Commands as arms."""

from __future__ import annotations

import hashlib
import json
import os
import re
import shlex
import shutil
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager

import attrs

from bestk_framework import InputError, Result
from bestk_framework.plugin import ArmSet, Run, Settings

from .command_arm import BatchCommandArm, CommandArm, case_text
from .timings import Timings

Command = str | Sequence[str | os.PathLike[str]]

_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*\"""", re.DOTALL)
_SHELL_SYNTAX = re.compile(r"[|&;<>`]+|\$\w*")


class Commands:
    """A backend of commands, by name. Each is a line of text, or a list of its words.

    A sample is the last line that the command prints, or with `time` its run time in seconds.
    No shell is involved unless `shell` is true. Each command first has `warmup` runs that do not
    count. `prepare` is run before every run, and is not timed. An exit status in `accept_status`
    is as good as 0. With `batch`, one run reads up to that many cases, one a line, and prints a
    line with the score of each.
    """

    def __init__(
        self,
        commands: Mapping[str, Command],
        *,
        time: bool = False,
        shell: bool = False,
        warmup: int = 0,
        prepare: Command | None = None,
        accept_status: int | Iterable[int] = (),
        batch: int | None = None,
    ) -> None:
        if os.name != "posix":
            raise InputError("Commands need process groups: use Linux, macOS or WSL.")
        if not isinstance(commands, Mapping):
            raise InputError('commands must map names to commands, as in {"fast": "gzip -1 log"}.')
        if not isinstance(warmup, int) or warmup < 0:
            raise InputError(f"warmup must be a whole number, 0 or more, not {warmup!r}.")
        if batch is not None and not (isinstance(batch, int) and batch >= 1):
            raise InputError(f"batch must be a whole number, 1 or more, not {batch!r}.")
        if batch and time:
            raise InputError("--time gives one sample a run, so it cannot go with --batch.")
        self._time, self._batch = bool(time), batch
        self._warmup = warmup
        self._statuses = _statuses(accept_status)
        self._warnings: list[str] = []
        self._words = {name: self._read(f'Arm "{name}"', c, shell) for name, c in commands.items()}
        self._prepare = None if prepare is None else self._read("--prepare", prepare, shell)

    def _read(self, owner: str, command: Command, shell: bool) -> list[str]:
        if (
            not shell
            and isinstance(command, str)
            and (syntax := _SHELL_SYNTAX.search(_QUOTED.sub("", command)))
        ):
            self._warnings.append(
                f"{owner} has {syntax[0]} in its command, which is passed on as it stands, since "
                "there is no shell. Add --shell if a shell should read it."
            )
        return _words(owner, command, shell)

    @asynccontextmanager
    async def open(self, settings: Settings) -> AsyncIterator[ArmSet]:
        for case in settings.cases or ():
            case_text(case, as_line=bool(self._batch))
        notes = list(self._warnings)
        if self._time and not settings.minimize:
            notes.append("This selects the slowest commands. For the fastest, add --minimize.")
        if self._time and (settings.concurrency or 1) > 1:
            notes.append("The commands are timed side by side, so they may slow each other.")
        timings = Timings()
        arms = [
            BatchCommandArm(name, words, self._prepare, self._statuses, None, self._batch)
            if self._batch
            else CommandArm(
                name, words, self._prepare, self._statuses, timings if self._time else None
            )
            for name, words in self._words.items()
        ]

        @asynccontextmanager
        async def attend(run: Run) -> AsyncIterator[None]:
            if self._time and run.journal:
                timings.recall(run.journal)
            for slot in range(-self._warmup, 0):
                for arm in arms:
                    await arm.warm_up(slot, run.settings)
            yield

        def review(result: Result) -> Iterator[str]:
            yield from notes
            yield from timings.processes_left_behind()
            if not self._warmup and not settings.cases:  # The first case may just be the largest.
                yield from timings.cold_starts()

        arm_set = ArmSet(
            arms, fingerprint=self._fingerprint(), notes=notes, review=review, attend=attend
        )
        if self._time:
            # A machine's speed changes, and an arm that caught up later would be timed on another.
            arm_set = attrs.evolve(
                arm_set, drift=True, concurrency=1, floor=0.0, remarks=timings.ratios
            )
        yield arm_set

    def _fingerprint(self) -> str:
        """Without the later options it is what journals of format 1 hold."""
        commands = sorted((str(name), words) for name, words in self._words.items())
        later: list[object] = [self._warmup, self._prepare, sorted(self._statuses - {0})]
        later += ["batch"] * bool(self._batch)
        definition = json.dumps([self._time, commands, *(later if any(later) else ())])
        return hashlib.sha256(definition.encode()).hexdigest()


def _statuses(accepted: int | Iterable[int]) -> frozenset[int]:
    statuses = list(accepted) if isinstance(accepted, Iterable) else [accepted]
    for status in statuses:
        if not isinstance(status, int) or not 0 <= status <= 255:
            raise InputError(f"An exit status is a whole number from 0 to 255, not {status!r}.")
    return frozenset([0, *statuses])


def _words(owner: str, command: Command, shell: bool) -> list[str]:
    """The program and its arguments, or a refusal before anything has run."""
    if shell and not isinstance(command, str):
        raise InputError(f"{owner}: a command for the shell must be one string.")
    try:
        if not isinstance(command, str):
            words = [os.fspath(word) for word in command]
        elif shell:
            words = ["/bin/sh", "-c", command] if command.strip() else []
        else:
            words = shlex.split(command)
    except (TypeError, ValueError) as error:
        raise InputError(f"{owner}: its command cannot be read: {error}.") from None
    if not words:
        raise InputError(f"{owner} has no command.")
    if not shutil.which(program := words[0]):
        if os.path.isfile(program) and os.access(program, os.X_OK):
            way_out = f"Write it as ./{program}."
        elif os.path.isfile(program):
            way_out = "Make the file executable, or name its interpreter first."
        else:
            way_out = "Check its name and PATH, or add --shell if this is shell syntax."
        raise InputError(f'{owner}: the program "{program}" was not found. {way_out}')
    return words
