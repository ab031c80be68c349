"""Tying a run to its journal: a new one takes the settings, and an old one must match them."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Mapping
from typing import Any

import attrs
import numpy as np

from ..model.algorithm import Problem
from ..model.errors import InputError
from ..model.vocabulary import weakest
from ..sampling.backend import ArmSet
from ..storage import cases
from ..storage.journal import Journal
from ..storage.lists import put_known, read_orders
from .preparation import Prepared

#: To change one of these after seeing the samples would void the guarantee, or reuse a seed.
FIXED = (
    "delta",
    "noise",
    "minimize",
    "seed",
    "drift",
    "algorithm",
    "use",
    "parallel_simulation",
    "paired",
    "generalize",
    "approximate",
    "by",
)
#: These may change. But where arms have orders of their own, the first values go on choosing them.
PACING = ("epsilon", "budget", "max_cost", "prices", "batch_sizes", "resident")
#: The kinds of journal, and where each one's samples come from.
KINDS = {
    "streams": "sample()",
    "simulation": "a simulator",
    "desk": "raters",
    "people": "raters who each give a session",
    "study": "Study.tell",
}


def kind_of(arm_set: ArmSet) -> str:
    if arm_set.desk:
        return "people" if arm_set.has_people else "desk"
    return "simulation" if arm_set.simulator else "streams"


def in_journal_order(journal: Journal, arm_set: ArmSet) -> ArmSet:
    """The arms as the journal numbers them, since a set of arms has no order of its own."""
    if journal.is_blank or list(arm_set.names) == journal.names:
        return arm_set
    if arm_set.simulator or set(arm_set.names) != set(journal.names):
        return arm_set
    place = {name: index for index, name in enumerate(arm_set.names)}
    order = [place[name] for name in journal.names]
    return attrs.evolve(
        arm_set,
        names=journal.names,
        arms=arm_set.arms and [arm_set.arms[index] for index in order],
        means=None if arm_set.means is None else arm_set.means[order],
    )


def bind(
    journal: Journal,
    prepared: Prepared,
    arm_set: ArmSet,
    kind: str,
    recipe: Mapping[str, Any] | None = None,
) -> None:
    """Store this run's settings, or refuse.

    `kind` is one of `KINDS`. `recipe` lets `bestk resume` make the backend.
    """
    fingerprint = arm_set.fingerprint
    if fingerprint is None and arm_set.means is not None:
        fingerprint = hashlib.sha256(arm_set.means.astype("<f4").tobytes()).hexdigest()
    with journal.transaction():
        if journal.is_blank:
            _begin(journal, prepared, kind, fingerprint)
        elif differences := list(_differences(journal, prepared, kind, fingerprint)):
            raise InputError(
                f"{journal.path} holds another run: {'; '.join(differences)}. "
                "Resume it as it was begun, or name a new journal."
            )
        settings = prepared.settings
        # The default depends on the concurrency and on what the run has needed so far.
        journal.put_settings(
            attrs.evolve(settings, ahead=None) if prepared.adaptive_prefetch else settings
        )
        if recipe:
            journal.put("recipe", recipe)


def resumed(journal: Journal, prepared: Prepared) -> Prepared:
    """With what the journal's past means for the result."""
    algorithm, begun, warnings = prepared.algorithm, journal.get("revision"), prepared.warnings
    if begun != algorithm.revision:
        warnings += (
            f"This run began under revision {begun} of {algorithm.name}, and went on under "
            f"revision {algorithm.revision}. Every sample was reused; the decisions were made "
            "afresh.",
        )
    # A default that was stored looks like a declaration, and must not make the label stronger.
    start = journal.first_event()
    guarantee = weakest(prepared.guarantee, start.fields["guarantee"] if start else "proven")
    declared = journal.get("declared")
    if declared is None:
        declared = prepared.declared
    prepared.slot_map.orders.update(read_orders(journal))
    return attrs.evolve(
        prepared,
        warnings=warnings,
        guarantee=guarantee,
        declared=declared,
        seed_given=not journal.get("seed_drawn"),
        problem=attrs.evolve(
            prepared.problem,
            begun=_as_begun(journal, prepared),
            own_intervals=bool(journal.get("own_intervals")),
        ),
    )


def _as_begun(journal: Journal, prepared: Prepared) -> Problem | None:
    """None if the run began on the shared order, as all did that stored no pacing."""
    pacing, problem = journal.get("pacing"), prepared.problem
    if pacing is None or (journal.last_row() and not prepared.slot_map.orders):
        return None
    first: Any = {name: np.array(x) if isinstance(x, list) else x for name, x in pacing.items()}
    return attrs.evolve(problem, begun=None, **first)


def _begin(journal: Journal, prepared: Prepared, kind: str, fingerprint: str | None) -> None:
    slot_map = prepared.slot_map
    journal.lay_out()
    journal.put("kind", kind)
    journal.put("arms", list(slot_map.names))
    journal.put("fingerprint", fingerprint)
    journal.put("revision", prepared.algorithm.revision)
    journal.put("declared", list(prepared.declared))
    if not prepared.seed_given:
        journal.put("seed_drawn", True)
    if slot_map.known:
        put_known(journal, slot_map.known)
    if begun := prepared.problem.begun:
        journal.put("pacing", {name: np.asarray(getattr(begun, name)).tolist() for name in PACING})
    if kind == "people":
        journal.need_format(3)
        journal.put("own_intervals", True)
    if slot_map.duels:
        journal.need_format(2)
        journal.put("duels", True)
    if slot_map.cases is not None:
        # A run from Python is given its cases again, so the journal needs only their labels.
        whole = prepared.settings.cases is not None and cases.is_json(slot_map.cases)
        whole = whole and (kind == "study" or all(isinstance(c, str) for c in slot_map.cases))
        if kind == "study" and not whole:
            raise InputError(
                "A study keeps its cases for other processes, so they must be plain JSON: text, "
                "numbers, lists and dicts. Give their IDs or indices."
            )
        journal.need_format(2)
        texts = [] if whole else [cases.text(case) for case in slot_map.cases]
        listed = {
            "fingerprint": cases.fingerprint(slot_map.cases),
            "cases": list(slot_map.cases) if whole else None,
            "labels": [cases.shortened(text) for text in texts] or None,
        }
        if any(len(text) > cases.LABEL_LENGTH for text in texts):
            listed["digests"] = [cases.digest(text) for text in texts]
        journal.put("case_list", listed)


def _differences(
    journal: Journal, prepared: Prepared, kind: str, fingerprint: str | None
) -> Iterator[str]:
    settings, slot_map = prepared.settings.to_dict(), prepared.slot_map
    names = slot_map.names
    if journal.get("kind") != kind:
        yield f"its samples come from {KINDS[journal.get('kind')]}, not {KINDS[kind]}"
    stored = journal.settings().to_dict()
    # A run that has failed for want of this score may be given one.
    fixed = FIXED + ("failure_score",) * bool(journal.calls().failure_scores)
    for name in fixed + ("resident",) * (not slot_map.paired):  # There it chooses the rule.
        if stored.get(name) != settings.get(name):
            yield f"its {name} is {_shown(stored.get(name))}, not {_shown(settings.get(name))}"
    was, now = journal.settings().asked, prepared.settings.asked
    for name in was | now:
        if was.get(name) != now.get(name):
            yield f"its {name} is {was.get(name)}, not {now.get(name)}"
    if slot_map.duels != bool(journal.get("duels")):
        yield f"its samples are {'scores, not duels' if slot_map.duels else 'duels, not scores'}"
    listed = journal.get("case_list")
    if (listed and listed["fingerprint"]) != (slot_map.cases and cases.fingerprint(slot_map.cases)):
        had = len(journal.slot_map.cases or ())
        yield f"it has another list of cases, {had:,} long" if had else "it has no list of cases"
    elif stored["seed"] == settings["seed"] and journal.slot_map.order_seed != slot_map.order_seed:
        yield "it began with other known scores (leave out --known to go on with those)"
    if list(names) != journal.names:
        gone, new = set(journal.names) - set(names), set(names) - set(journal.names)
        if gone:
            yield f"its arms include {_some(gone)}"
        if new:
            yield f"its arms do not include {_some(new)}"
        if not gone and not new:
            yield "its arms are in another order"
    elif fingerprint and journal.get("fingerprint") not in (None, fingerprint):
        yield "its arms have these names, but their data or definitions have changed"


def _shown(value: Any) -> str:
    if isinstance(value, dict):
        return "(" + ", ".join(f"{key} {item}" for key, item in value.items()) + ")"
    return str(value)


def _some(names: set[str]) -> str:
    shown = ", ".join(f'"{name}"' for name in sorted(names)[:5])
    return shown + (f" and {len(names) - 5} more" if len(names) > 5 else "")
