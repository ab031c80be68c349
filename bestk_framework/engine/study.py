"""Ask and tell: a run whose answers arrive later, in any process."""

from __future__ import annotations

import os
import re
import threading
import time
import weakref
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import attrs

from ..extension.registry import Registry
from ..model.algorithm import Algorithm
from ..model.arms import Sample, checked_value
from ..model.errors import InputError
from ..model.prices import checked_price
from ..model.slots import Place
from ..results.result import Result
from ..sampling.backend import ArmSet
from ..sampling.desk import Desk
from ..sampling.duels import Duels
from ..storage.asked import Asked
from ..storage.journal import Answer, Journal
from .opening import Opening
from .preparation import prepare
from .resuming import bind
from .study_run import StudyRun, question_id, stored_arms

WEEK = 7 * 24 * 3600.0


@attrs.frozen
class Question:
    """One sample to be got: `tell` its value under `id`, which never changes."""

    id: str
    arm: str
    slot: int
    seed: int
    #: With a list of cases: the one to score, and its index in the list.
    case: Any = attrs.field(default=None, eq=False)
    case_index: int | None = None
    #: In a duel, the answer is 1 if `arm` wins, 0 if this one does, and 0.5 for a tie.
    rival: str | None = None


class Study:
    """A run in a journal. Any number of processes and threads may ask and tell at once."""

    def __init__(self, path: str | os.PathLike[str], registry: Registry) -> None:
        """Use `Study.create` or `Study.open`."""
        self.path = Path(path).absolute()
        self._registry = registry
        self._lock = threading.RLock()
        self._journal: Journal | None = None
        self._run: StudyRun | None = None
        self._process = os.getpid()

    @classmethod
    def create(
        cls,
        path: str | os.PathLike[str],
        names: Iterable[str] | Duels,
        k: int | None = None,
        *,
        plugins: Iterable[object] = (),
        **options: Any,
    ) -> Study:
        """Begin a study of these arms, with the statistical options of `select`.

        `names` may be `Duels(names)`. If the same study is already at `path`, this opens it, with
        the budget and ε given here. Another one there is refused.
        """
        study = cls(path, Registry(plugins))
        settings, others = study._registry.settings({"k": k, **options})
        opening = Opening(others.pop("known", None), options.get("seed") is not None)
        if others:
            raise InputError(f'A study has no option "{next(iter(others))}".')
        if isinstance(names, str):
            raise InputError("names must be a list of names, not one string.")
        listed = names.names if isinstance(names, Duels) else list(names)
        arm_set = ArmSet(names=listed, desk=Desk(duels=isinstance(names, Duels)))
        open_study = partial(opening.prepare, settings, arm_set, study._registry)
        if not study.path.exists():  # A study that is refused leaves no file.
            open_study(None)
        with Journal(path, create=True) as journal, journal.transaction():
            arm_set, prepared = open_study(journal)
            study._registry.prefer([prepared.algorithm, *prepared.problem.subroutines.values()])
            bind(journal, prepared, arm_set, "study")
            if journal.get("standings") is None:
                StudyRun(journal, study._registry).advance()
        return study

    @classmethod
    def open(
        cls,
        path: str | os.PathLike[str],
        *,
        budget: int | None = None,
        max_cost: float | None = None,
        epsilon: float | None = None,
        plugins: Iterable[object] = (),
        trust_repeats: bool | None = None,
        algorithm: Algorithm | None = None,
    ) -> Study:
        """Open a study. A setting that is given here replaces the stored one, for all processes.

        A study that was created with an `Algorithm` of no plugin needs it again, as `algorithm`.
        """
        study = cls(path, Registry(plugins))
        study._registry.prefer([algorithm] if algorithm else [])
        given = {
            "budget": budget,
            "max_cost": max_cost,
            "epsilon": epsilon,
            "trust_repeats": trust_repeats,
        }
        changes: dict[str, Any] = {name: new for name, new in given.items() if new is not None}
        with study._opened() as journal:
            if journal.get("kind") != "study":
                raise InputError(f"{path} is the journal of a run, not of a Study.")
            if changes:
                with journal.transaction():
                    settings = attrs.evolve(journal.settings(), **changes)
                    prepare(settings, stored_arms(journal), study._registry)
                    journal.put_settings(settings)
        return study

    def ask(self, n: int = 1, *, lease: float = WEEK) -> list[Question]:
        """Up to `n` questions, the most needed first.

        None is handed out again until `lease` seconds pass without its answer. The list is
        empty when the study has ended, or must wait for what is `pending`; `result` then says so.
        """
        if not (isinstance(n, Integral) and isinstance(lease, Real) and n >= 0 and lease >= 0):
            raise InputError(f"ask takes a count and a lease of 0 or more, not {n!r}, {lease!r}.")
        with self._advanced() as run:
            return [_question(run, place) for place in run.ask(int(n), float(lease))]

    def tell(self, id: str, value: float | Sample, meta: Mapping[str, Any] | None = None) -> bool:
        """Store an answer, and say whether it is new. It is on disk when this returns.

        It is safe to repeat. A question's first answer counts; a different one is kept as late.
        A `Sample` may say what it cost. Raises `SampleError` for a value that is off the scale.
        """
        sample = value if isinstance(value, Sample) else Sample(value)
        meta = sample.meta if meta is None else meta
        place = _place(id)
        with self._opened() as journal, journal.transaction():
            questions, counted = Asked(journal), journal.value(*place)
            if not questions.close(place) and counted is None:
                raise InputError(f"This study has not asked a question with the ID {id!r}.")
            draw, noise = journal.slot_map.draw(*place), journal.settings().noise
            assert noise is not None
            number = checked_value(draw.arm, sample.value, noise)
            if counted is None:
                if sample.cost is not None:
                    cost = checked_price(sample.cost, "An answer's cost")
                    journal.calls().with_report(place[0], cost).store(journal)
                return bool(journal.append([(*place, number, time.time(), meta)]))
            if number != counted and not questions.has_late_answer(draw.arm, draw.slot, number):
                journal.note(
                    Answer(draw.arm, draw.slot, number, "late", meta=meta, rival=draw.rival)
                )
            return False

    def release(self, id: str) -> bool:
        """End a question's lease, so that it is asked again once needed. False if it is not out."""
        with self._opened() as journal:
            return Asked(journal).expire(_place(id))

    def pending(self) -> list[Question]:
        """The questions that were handed out and have no answer yet."""
        with self._advanced() as run:
            return [_question(run, place) for place in run.source.asked]

    def result(self) -> Result:
        """The answer so far. Its status is "running" until the study ends."""
        with self._advanced() as run:
            run.save()
            return run.run.standings()

    def close(self) -> None:
        """Let go of the file. A later call opens it again."""
        with self._lock:
            if self._journal:
                self._journal.close()
            self._journal = self._run = None

    def __enter__(self) -> Study:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @contextmanager
    def _opened(self) -> Iterator[Journal]:
        with self._lock:
            if self._process != os.getpid():  # A connection must not cross a fork.
                self.close()
                self._process = os.getpid()
            if self._journal is None:
                self._journal = Journal(self.path)
                weakref.finalize(self, self._journal.close)
            try:
                yield self._journal
            except Exception as error:
                self._journal.blame(error)
                raise

    @contextmanager
    def _advanced(self) -> Iterator[StudyRun]:
        """Up to date with the journal, inside a transaction."""
        with self._opened() as journal:
            run, self._run = self._run, None  # After a fault, start afresh.
            with journal.transaction():
                if run is None or run.is_outdated():
                    run = StudyRun(journal, self._registry)
                run.advance()
                yield run
            self._run = run


def _place(id: str) -> Place:
    match = re.fullmatch(r"([0-9]{1,18})-([0-9]{1,18})", str(id))
    return (int(match[1]), int(match[2])) if match else (-1, -1)


def _question(run: StudyRun, place: Place) -> Question:
    draw = run.source.terms.slot_map.draw(*place)
    return Question(
        question_id(place), draw.arm, draw.slot, draw.seed, draw.case, draw.case_index, draw.rival
    )
