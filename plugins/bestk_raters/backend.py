"""From the options of `bestk run raters` to arms, and a server around the run."""

from __future__ import annotations

import math
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from urllib.parse import quote

import anyio
import attrs

from bestk_framework import Bounded, InputError, Result
from bestk_framework.plugin import ArmSet, RowDesk, Run, Settings

from .design.allocation import ALLOCATIONS
from .design.roles import HIDDEN_REFERENCE
from .design.stimuli import Items, read_items
from .design.study import Design
from .design.study_file import read_design
from .fieldwork.admission import Admission, read_ids
from .fieldwork.commits import Committer
from .fieldwork.dispatch import Dispatcher
from .fieldwork.exclusion import MARK
from .fieldwork.grace import USUAL_GRACE, linger
from .fieldwork.roster import Roster
from .fieldwork.tables import lay_out
from .fieldwork.terms import BlockTerms, SessionTerms, needs_sessions
from .results import leaving, review
from .results.facts import facts
from .web.dashboard import Dashboard
from .web.rater_routes import RaterRoutes
from .web.server import address, listen, serving
from .web.site import Site

SAFE_KEY_LENGTH = 12


@attrs.frozen(kw_only=True)
class Raters:
    items: str
    question: str | None = None
    study: str | None = None
    #: The most people who may finish, and the ratings that each gives.
    people: int | None = None
    session: int | None = None
    design: str | None = None
    early_stop: bool = True
    #: Journals and lists of IDs, whose people may not take part.
    keep_out: Sequence[str] = ()
    host: str = "127.0.0.1"
    port: int | None = None
    rater_key: str | None = None
    lease: float | None = None
    grace: float = USUAL_GRACE
    excluded: Sequence[str] = ()
    #: Tells the user a line, such as a link.
    say: Callable[[str], object]

    @asynccontextmanager
    async def open(self, settings: Settings) -> AsyncIterator[ArmSet]:
        study = self.prepare(settings)
        yield attrs.evolve(study.arm_set(), attend=study.attend)

    def prepare(self, settings: Settings) -> Study:
        """Read and check the study's files."""
        self._check(settings)
        bounds = settings.noise if isinstance(settings.noise, Bounded) else None
        design = read_design(Path(self.study) if self.study else None, self.question, bounds)
        items = read_items(Path(self.items), references=design.screen != "single")
        _check_fit(items, design, settings)
        admission = Admission(design.require_id, read_ids(self.keep_out))
        asks_for_sessions = self.people or self.session or self.design or not self.early_stop
        if not (asks_for_sessions or needs_sessions(design, settings)):
            return Study(self, items, design, BlockTerms(items, design, settings), admission)
        asked = self.people, self.session, self.design or "adaptive", self.early_stop
        return Study(self, items, design, SessionTerms(items, design, settings, *asked), admission)

    def _check(self, settings: Settings) -> None:
        for flag, count in (("--people", self.people), ("--session", self.session)):
            if count is not None and not (isinstance(count, int) and count >= 1):
                raise InputError(f"{flag} must be a whole number, 1 or more, not {count!r}.")
        if self.design not in (None, *ALLOCATIONS):
            raise InputError(f'--design must be {" or ".join(ALLOCATIONS)}, not "{self.design}".')
        if not (self.people or settings.budget or settings.epsilon):
            raise InputError(
                "With two equally good items a study would never end. Give --people, the most "
                "people to pay; --budget, the most ratings to collect; or --epsilon, the "
                "difference that is too small to matter."
            )
        if not isinstance(settings.noise, Bounded | None):
            raise InputError("Raters answer on a scale. Give --scale LOW:HIGH, not --sigma.")
        if self.lease is not None and not 0 < self.lease < math.inf:
            raise InputError(f"--lease must be a number of seconds above 0, not {self.lease:g}.")
        if not 0 <= self.grace < math.inf:
            raise InputError(f"--grace must be a number of seconds, 0 or more, not {self.grace:g}.")
        for flag, text in (("--rater-key", self.rater_key), ("--host", self.host)):
            if text is not None and not (text.strip() and text.isprintable()):
                raise InputError(f"{flag} must be printable text. Leave it out for the default.")


def _check_fit(items: Items, design: Design, settings: Settings) -> None:
    if items.roles and design.screen != "side-by-side":
        raise InputError(
            "An anchor or a hidden reference is rated beside the other items. Put screen = "
            '"side-by-side" in the study file, or remove the column "role".'
        )
    if design.per_screen <= len(items.roles):
        raise InputError(
            f"{len(items.roles)} items have a role and are on every screen, which leaves no room "
            f"for the others. Set per_screen to {len(items.roles) + 1} or more."
        )
    if design.screening and HIDDEN_REFERENCE not in items.roles.values():
        raise InputError(
            f"The study file screens people by the hidden reference, and no item is one. Write "
            f'"{HIDDEN_REFERENCE}" on its rows of the items table, in a column "role".'
        )
    for check in design.checks:
        if owners := items.owners.get(check.stimulus.key):
            raise InputError(
                f'The check "{check.stimulus.label}" is also a stimulus of "{owners[0]}", and no '
                "rater gets a stimulus twice. Give the check one of its own."
            )
    if settings.k == len(items.stimuli) and not (settings.order and settings.k > 1):
        raise InputError(f"-k {settings.k} selects every item, so there is nothing to rate.")


@attrs.define
class Study:
    """One run of a study, from its files to its last code."""

    options: Raters
    items: Items
    design: Design
    terms: BlockTerms | SessionTerms
    admission: Admission
    roster: Roster | None = None

    def arm_set(self) -> ArmSet:
        """Without the server."""
        arm_set, desk = self.terms.arm_set(), self.terms.desk
        fixed = desk.people if isinstance(desk, RowDesk) and not desk.early_stop else None
        return attrs.evolve(
            arm_set,
            notes=[*arm_set.notes, *self.design.notes, *self._notes()],
            review=self._review,
            doubts=lambda result: review.doubts(self.roster, result) if self.roster else (),
            remarks=lambda result: review.remarks(self.roster, result) if self.roster else (),
            facts=lambda: facts(self.roster, self.items, self.design, fixed),
            guarantee="approximate" if any(self._caveats()) else "proven",
            unit="ratings",
            fingerprint=f"{arm_set.fingerprint}{MARK * bool(self.options.excluded)}",
            noise=Bounded(self.design.scale.low, self.design.scale.high),
            journal=Path(self.options.items).with_suffix(".bestk"),
        )

    def dispatcher(self, run: Run) -> Dispatcher:
        """Take the study up where its journal left it."""
        assert run.journal is not None
        with run.journal.transaction():
            lay_out(run.journal)
            self.roster = roster = Roster(run.journal)
            questions = self.design.questions
            roster.remember(  # For those who read the journal without the study file.
                scales={q.name: [q.scale.low, q.scale.high] for q in questions},
                minimize={q.name: q.minimize for q in questions if q.minimize is not None},
            )
            supply = self.terms.supply(run, roster)
            lease = self.options.lease or self.terms.usual_lease
            return Dispatcher(run, supply, roster, self.items, self.design, lease)

    @asynccontextmanager
    async def attend(self, run: Run) -> AsyncIterator[Dispatcher]:
        options, journal, dispatcher = self.options, run.journal, self.dispatcher(run)
        assert journal is not None
        roster = dispatcher.roster
        if options.rater_key == roster.state["dashboard_key"]:
            raise InputError("--rater-key is the dashboard's key. Choose another.")
        with listen(options.host, options.port, roster.state["port"]) as listener:
            rater_key = options.rater_key or roster.state["rater_key"]
            roster.remember(port=listener.getsockname()[1], rater_key=rater_key)
            committer = Committer(journal, dispatcher)
            site = Site(
                RaterRoutes(dispatcher, committer, self.admission).routes()
                + Dashboard(dispatcher, committer, journal.path).routes()
            )
            async with serving(site, listener), anyio.create_task_group() as tasks:
                tasks.start_soon(committer.serve)
                self._announce(address(listener), roster, journal.path)
                yield dispatcher
                signalled = run.stopping and not dispatcher.stopped_by_owner
                if dispatcher.is_over and options.grace and not signalled:
                    await linger(dispatcher, options.grace, options.say)
                tasks.cancel_scope.cancel()

    def _notes(self) -> Iterator[str]:
        if self.options.keep_out:
            yield f"IDs that are kept out: {len(self.admission.kept_out):,}."
            if not self.admission.require_id:
                yield "A link with no ID still gets in. To stop that, set require_id under [panel]."

    def _caveats(self) -> Iterator[str]:
        """Each reason for the label `approximate` that is known beforehand."""
        yield from self.terms.caveats()
        if self.options.excluded:
            yield (
                f"Raters excluded after their ratings were seen: {len(self.options.excluded):,}. "
                "That choice can favour an answer, so the result is approximate."
            )

    def _review(self, result: Result) -> Iterator[str]:
        yield from self._caveats()
        if self.roster:
            yield from review.conduct_warnings(self.roster, result)
            yield from leaving.warnings(self.roster, result)

    def _announce(self, base: str, roster: Roster, journal: Path) -> None:
        say, state = self.options.say, roster.state
        say(f"Link for raters:     {base}/?key={quote(state['rater_key'], safe='')}")
        say(f"Dashboard (private): {base}/dashboard?key={state['dashboard_key']}")
        so_far = f", with {roster.tally['ratings']:,} ratings so far" * bool(
            roster.tally["ratings"]
        )
        say(f"Journal:             {journal}{so_far}")
        if state["paused"]:
            say("The study is paused. Resume it on the dashboard.")
        if len(state["rater_key"]) < SAFE_KEY_LENGTH:
            say("Warning: this --rater-key is short enough to guess. Leave it out for a safe one.")
        for caveat in self._caveats():
            say(f"Note: {caveat}")
