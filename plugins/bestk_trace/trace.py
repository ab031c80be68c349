"""JSON Lines through a structlog logger of our own, so that nothing global is configured."""

from __future__ import annotations

from pathlib import Path

import structlog

from bestk_framework import Event

FORMAT = 1
#: A line gives the figures of at most this many arms: those nearest the boundary.
MOST_ARMS = 100


class Trace:
    """The file is opened when the run starts, so a refused run leaves an old trace whole."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def on_event(self, event: Event) -> None:
        fields = dict(event.fields)
        if event.name == "heartbeat":
            return
        if event.name in ("progress", "run_finished"):
            fields["arms"] = event.arms(MOST_ARMS)
        if event.name == "run_started":
            fields["format"] = FORMAT
            self._file = self._path.open("w", encoding="utf-8")
            self._log = structlog.BoundLogger(
                structlog.WriteLogger(self._file),
                processors=[
                    structlog.processors.TimeStamper(fmt="iso"),
                    structlog.processors.JSONRenderer(),
                ],
                context={},
            )
        try:
            self._log.bind(event=event.name).bind(**fields).info(event.name)
        finally:
            if event.name == "run_finished":
                self._file.close()
