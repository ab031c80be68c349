"""Tying a run to its journal: a new one takes the settings, and an old one must match them."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import attrs

from ..engine.preparation import Prepared
from ..model.errors import InputError
from ..sampling.backend import ArmSet
from .journal import Journal

#: To change one of these after seeing the samples would void the guarantee, or reuse a seed.
FIXED = (
    "k",
    "delta",
    "noise",
    "minimize",
    "seed",
    "drift",
    "algorithm",
    "use",
    "parallel_simulation",
)
#: The kinds of journal, and where each one's samples come from.
KINDS = {
    "streams": "sample()",
    "simulation": "a simulator",
    "desk": "raters",
    "study": "Study.tell",
}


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
) -> list[str]:
    """Store this run's settings, or refuse. Returns warnings.

    `kind` is one of `KINDS`. `recipe` lets `bestk resume` make the backend.
    """
    settings, revision = prepared.settings.to_dict(), prepared.algorithm.revision
    fingerprint = arm_set.fingerprint
    if fingerprint is None and arm_set.means is not None:
        fingerprint = hashlib.sha256(arm_set.means.astype("<f4").tobytes()).hexdigest()
    with journal.transaction():
        if journal.is_blank:
            journal.lay_out()
            journal.put("kind", kind)
            journal.put("arms", list(arm_set.names))
            journal.put("fingerprint", fingerprint)
            journal.put("revision", revision)
        elif differences := list(_differences(journal, settings, arm_set.names, kind, fingerprint)):
            raise InputError(
                f"{journal.path} holds another run: {'; '.join(differences)}. "
                "Resume it as it was begun, or name a new journal."
            )
        journal.put("settings", settings)
        if recipe:
            journal.put("recipe", recipe)
    return revision_warnings(journal, prepared)


def revision_warnings(journal: Journal, prepared: Prepared) -> list[str]:
    algorithm, begun = prepared.algorithm, journal.get("revision")
    if begun == algorithm.revision:
        return []
    return [
        f"This run began under revision {begun} of {algorithm.name}, and went on under revision "
        f"{algorithm.revision}. Every sample was reused; the decisions were made afresh."
    ]


def _differences(
    journal: Journal,
    settings: Mapping[str, Any],
    names: Sequence[str],
    kind: str,
    fingerprint: str | None,
) -> Iterator[str]:
    if journal.get("kind") != kind:
        yield f"its samples come from {KINDS[journal.get('kind')]}, not {KINDS[kind]}"
    stored = journal.settings().to_dict()
    for name in FIXED:
        if stored[name] != settings[name]:
            yield f"its {name} is {_shown(stored[name])}, not {_shown(settings[name])}"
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
