"""A warning that a run may never end, since no number of samples parts two equal arms."""

from __future__ import annotations

import sys
import time
from collections.abc import Mapping
from typing import Any

from bestk_framework import Estimated, Event
from bestk_framework.plugin import Settings

#: A tolerance is tiny from this many σ down, which is 2% of a scale's length.
TINY = 0.04
#: Whatever the noise, so is what this many samples of each open arm have left unsettled.
MANY = 2000
#: A run that is over within this many seconds has kept nobody waiting.
PATIENCE = 2.0


class TieWarning:
    """Warns once, and only where nothing else would end the run."""

    def __init__(self) -> None:
        self._watching = False
        self._last_settled = 0

    def on_event(self, event: Event) -> None:
        fields = event.fields
        if event.name == "run_started":
            settings = Settings.from_dict(fields["settings"])
            limits = settings.budget, settings.epsilon, fields.get("cases"), fields.get("people")
            self._watching = not any(limits)
            noise = settings.noise or Estimated()
            sigma = 0 if isinstance(noise, Estimated) else noise.sigma
            self._tiny = TINY * (1 if settings.by == "wins" else sigma)  # A win or a loss is ±1.
            self._due = time.monotonic() + PATIENCE
        elif event.name == "arms_settled":
            self._last_settled = fields["samples"]
        elif event.name in ("progress", "heartbeat") and self._watching and self._is_stuck(fields):
            self._watching = False
            # Unlike click.echo, this goes through the live line's hook, and so lands above it.
            print(_warning(fields), file=sys.stderr, flush=True)

    def _is_stuck(self, fields: Mapping[str, Any]) -> bool:
        epsilon = fields["epsilon"]
        if time.monotonic() < self._due or epsilon == 0:
            return False
        is_tiny = epsilon is not None and epsilon <= self._tiny
        close = max(fields["open"], 2)  # Arms that are accepted may still tie for their order.
        return bool(is_tiny or fields["samples"] - self._last_settled >= MANY * close)


def _warning(fields: Mapping[str, Any]) -> str:
    epsilon = fields["epsilon"]
    within = "" if epsilon is None else f", at a tolerance of {epsilon:.2g}"
    return (
        f"Warning: after {fields['samples']:,} samples some arms are still too close to tell "
        f"apart{within}. If they tie, this run will never end. Ctrl-C gives the answer so far. "
        "Give --epsilon, the difference that is too small to matter, or a --budget."
    )
