"""One run of a command as a sample."""

from __future__ import annotations

import json
import os
import reprlib
import signal
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import attrs

from bestk_framework import BackendError, Draw, InputError, Sample, current_draw
from bestk_framework.plugin import MiscountError, Settings

from .timings import LEFT_BEHIND, Timings

if TYPE_CHECKING:
    from .process import Outcome

#: Linux starts no program with a variable of 128 KiB or more.
_LONGEST_CASE = 130_000


class CommandError(BackendError):
    """One attempt at a command gave no sample."""


@attrs.frozen
class CommandArm:
    name: str
    words: list[str]
    prepare: list[str] | None
    #: The exit statuses that mean success.
    statuses: frozenset[int]
    #: Where its times are noted, if it is timed.
    timings: Timings | None

    async def sample(self) -> float | Sample:
        draw = current_draw()
        outcome = await self._run_on(draw, draw.case)
        if self.timings:
            sample = Sample(outcome.seconds, {LEFT_BEHIND: True} if outcome.left_behind else None)
            self.timings.add(self.name, draw.slot, sample)
            return sample
        line = _last_line(outcome.output)
        try:
            return float(line)
        except ValueError:
            printed = f"its last line was {reprlib.repr(line)}" if line else "it printed nothing"
            raise CommandError(
                f"{printed}, not a number. Print the sample last, or add --time to time it."
            ) from None

    async def warm_up(self, slot: int, settings: Settings) -> None:
        """A run that does not count, on the first case if there are cases. `slot` is negative."""
        import anyio

        case = settings.cases[0] if settings.cases else None
        try:
            with anyio.move_on_after(settings.timeout):
                await self._run_on(Draw(self.name, slot, settings.seed), case)
                return
            raise CommandError(f"it did not end within the timeout of {settings.timeout:g} s")
        except (CommandError, OSError) as error:
            raise BackendError(f'Arm "{self.name}" failed in its warm-up: {error}') from error

    async def _run_on(self, draw: Draw, case: Any) -> Outcome:
        return await self._run(_environment(draw, case))

    async def _run(self, environment: Mapping[str, str], lines: Sequence[str] = ()) -> Outcome:
        from .process import execute

        if self.prepare:
            prepared = await execute(self.prepare, environment, keep_output=False)
            if prepared.status:
                raise CommandError(f"the command of --prepare {_ending(prepared)}")
        outcome = await execute(self.words, environment, keep_output=not self.timings, lines=lines)
        if outcome.status not in self.statuses:
            # A command that fails says why. One that is silent may only mean "nothing found".
            is_quiet = outcome.status > 0 and not outcome.errors.strip()
            hint = f". If that is no failure, add --accept-status {outcome.status}."
            raise CommandError(f"it {_ending(outcome)}{hint * is_quiet}")
        return outcome


@attrs.frozen
class BatchCommandArm(CommandArm):
    """It reads a case on each line, or with no list a seed, and prints a score on each line."""

    batch_size: int

    async def sample(self) -> float:
        (answer,) = await self.sample_batch([current_draw()])
        if isinstance(answer, Exception):
            raise answer
        return answer

    async def sample_batch(self, draws: Sequence[Draw]) -> list[float | Exception]:
        lines = [str(d.seed) if d.case_index is None else case_text(d.case, True) for d in draws]
        outcome = await self._run(_environment(draws[0], None), lines)
        printed = [line.strip() for line in outcome.output.split("\n") if line.strip()]
        if len(printed) != len(draws):
            raise MiscountError(
                f'Arm "{self.name}" printed {len(printed):,} lines for a batch of {len(draws):,}. '
                "It must print one score for each line of its input, in order. Send anything else "
                "to standard error."
            )
        return [_score(line) for line in printed]

    async def _run_on(self, draw: Draw, case: Any) -> Outcome:
        line = str(draw.seed) if case is None else case_text(case, True)
        return await self._run(_environment(draw, None), [line])


def _score(line: str) -> float | Exception:
    try:
        return float(line)
    except ValueError:
        return CommandError(f"it printed {line[:300]!r} for this case, not a number")


def case_text(case: Any, as_line: bool = False) -> str:
    """A case as a command gets it: text or a path as it is, and anything else as JSON."""
    try:
        text = os.fsdecode(case) if isinstance(case, str | os.PathLike) else json.dumps(case)
        size = len(os.fsencode(text))
        if as_line and ("\n" in text or "\r" in text):
            raise ValueError("it has a line break")
        if not as_line and ("\0" in text or size > _LONGEST_CASE):
            raise ValueError(f"it has a NUL character, or over {_LONGEST_CASE:,} bytes")
    except (TypeError, ValueError) as error:
        where = "as a line of input" if as_line else "in BESTK_CASE"
        raise InputError(
            f"The case {reprlib.repr(case)} cannot be given to a command {where}: {error}. "
            "Put each case in a file, and list the files' names."
        ) from None
    return text


def _environment(draw: Draw, case: Any) -> dict[str, str]:
    environment = dict(
        os.environ, BESTK_ARM=draw.arm, BESTK_SLOT=str(draw.slot), BESTK_SEED=str(draw.seed)
    )
    return environment if case is None else environment | {"BESTK_CASE": case_text(case)}


def _ending(outcome: Outcome) -> str:
    said = f": {_last_line(outcome.errors)[-300:]}" if outcome.errors.strip() else ""
    if outcome.status < 0:
        return f"was ended by signal {-outcome.status} ({signal.strsignal(-outcome.status)}){said}"
    return f"ended with exit status {outcome.status}{said}"


def _last_line(text: str) -> str:
    return text.strip().splitlines()[-1].strip() if text.strip() else ""
