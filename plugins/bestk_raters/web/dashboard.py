"""The private page of whoever runs the study."""

from __future__ import annotations

import io
from collections.abc import Callable
from pathlib import Path
from typing import TextIO
from urllib.parse import quote

import anyio.to_thread
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from bestk_framework.plugin import Journal, write_export

from ..design.study import OUTCOMES
from ..fieldwork.commits import Committer
from ..fieldwork.dispatch import Dispatcher
from ..fieldwork.roster import Roster
from ..results.payroll import write_people
from .overview import overview
from .site import page, require_key


class Dashboard:
    def __init__(self, dispatcher: Dispatcher, committer: Committer, journal: Path) -> None:
        self._dispatcher, self._roster = dispatcher, dispatcher.roster
        self._commit = committer.commit
        self._journal = journal

    def routes(self) -> list[Route]:
        return [
            Route("/dashboard", self._page),
            Route("/api/dashboard", self._state),
            Route("/api/dashboard/export.csv", self._answers),
            Route("/api/dashboard/raters.csv", self._people),
            Route("/api/dashboard/{action}", self._act, methods=["POST"]),
        ]

    def _require_key(self, request: Request) -> None:
        require_key(request.query_params.get("key"), self._roster.state["dashboard_key"])

    async def _page(self, request: Request) -> Response:
        self._require_key(request)
        dispatcher = self._dispatcher
        return page(
            "dashboard.html",
            design=dispatcher.design,
            rater_key=quote(self._roster.state["rater_key"], safe=""),
            dashboard_key=self._roster.state["dashboard_key"],
            endings={outcome: dispatcher.ending(outcome) for outcome in OUTCOMES},
        )

    async def _state(self, request: Request) -> Response:
        self._require_key(request)
        return JSONResponse(await self._commit(lambda: overview(self._dispatcher)))

    async def _act(self, request: Request) -> Response:
        self._require_key(request)
        action = request.path_params["action"]
        if action == "stop":
            await self._commit(self._dispatcher.stop)
        elif action in ("pause", "resume"):
            await self._commit(lambda: self._roster.remember(paused=action == "pause"))
        else:
            raise HTTPException(404, "The actions are pause, resume and stop.")
        return await self._state(request)

    async def _answers(self, request: Request) -> Response:
        return await self._download(request, "ratings.csv", write_export)

    async def _people(self, request: Request) -> Response:
        return await self._download(request, "raters.csv", _write_people)

    async def _download(
        self, request: Request, name: str, write: Callable[[Journal, TextIO], None]
    ) -> Response:
        def export() -> bytes:
            with Journal(self._journal) as journal, io.StringIO(newline="") as file:
                write(journal, file)
                # Excel takes a file for UTF-8 only if it begins with the byte order mark.
                return file.getvalue().encode("utf-8-sig", errors="replace")

        self._require_key(request)
        headers = {"Content-Disposition": f'attachment; filename="{name}"'}
        return Response(await anyio.to_thread.run_sync(export), 200, headers, "text/csv")


def _write_people(journal: Journal, file: TextIO) -> None:
    write_people(Roster(journal), file)
