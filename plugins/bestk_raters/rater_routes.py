"""The raters' page, the HTTP API behind it, and the media."""

from __future__ import annotations

import random
import secrets
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Route

from .commits import Committer
from .dispatch import Dispatcher, Farewell
from .roster import Rater, Task
from .stimuli import Stimulus
from .web import json_object, page, require_key

MAX_ID = 200

_MEDIA_HEADERS = {
    "Cache-Control": "private, max-age=3600",
    # An SVG file can hold scripts.
    "Content-Security-Policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'; "
    "img-src 'self' data:; media-src 'self'",
}


class RaterRoutes:
    def __init__(self, dispatcher: Dispatcher, committer: Committer) -> None:
        self._dispatcher = dispatcher
        self._design, self._roster = dispatcher.design, dispatcher.roster
        self._commit = committer.commit
        # Previews leave no trace in the journal, so their media have addresses of their own.
        self._preview_ids: dict[Stimulus, str] = {}
        self._previewed: dict[str, Stimulus] = {}

    def routes(self) -> list[Route]:
        return [
            Route("/api/tasks", self._next_task, methods=["POST"]),
            Route("/api/tasks/{task}", self._answer, methods=["PUT"]),
            Route("/api/tasks/{task}", self._skip, methods=["DELETE"]),
            Route("/api/sessions", self._open_session, methods=["POST"]),
            Route("/api/study", self._describe),
            Route("/api/preview", self._preview),
            Route("/media/{task}", self._media),
            Route("/", self._page),
        ]

    async def _page(self, request: Request) -> Response:
        return page("rate.html", study=self._study(request))

    async def _describe(self, request: Request) -> Response:
        return JSONResponse(self._study(request))

    def _study(self, request: Request) -> dict[str, Any]:
        require_key(request.query_params.get("key"), self._roster.state["rater_key"])
        design, scale = self._design, self._design.scale
        points = sorted(scale.labels) if scale.slider else scale.points()
        declined = self._dispatcher.ending("no_consent")
        rater = request.query_params.get(design.id_parameter, "")
        return {
            "title": design.title,
            "question": design.question,
            "instructions": design.instructions,
            "consent": design.consent,
            "scale": {
                "low": scale.low,
                "high": scale.high,
                "step": scale.step,
                "slider": scale.slider,
                "points": [{"value": x, "label": scale.labels.get(x, "")} for x in points],
            },
            "play_to_end": design.play_to_end,
            "lease": self._dispatcher.lease,
            "id_parameter": design.id_parameter,
            "record": design.recorded_parameters,
            "no_consent": {"code": declined.code, "url": declined.address(rater)},
        }

    async def _open_session(self, request: Request) -> Response:
        body = await json_object(request)
        require_key(body.get("key"), self._roster.state["rater_key"])
        id = None if body.get("rater") is None else _short_text("rater", body["rater"])
        given = body.get("parameters", {})
        if not isinstance(given, dict):
            raise HTTPException(422, '"parameters" must be an object.')
        names = [name for name in self._design.recorded_parameters if name in given]
        parameters = {name: _short_text(name, given[name]) for name in names}
        rater = await self._commit(lambda: self._dispatcher.admit(id, parameters))
        return JSONResponse({"token": rater.token, "rater": rater.id})

    async def _next_task(self, request: Request) -> Response:
        rater, dispatcher = self._rater(request), self._dispatcher
        found = await self._commit(lambda: dispatcher.next_task(rater))
        if isinstance(found, Farewell):
            ending = dispatcher.ending(found.outcome)
            fields = {
                "code": ending.code,
                "url": ending.address(rater.id),
                "outcome": found.outcome,
                "study_over": found.study_over,
            }
            return JSONResponse(fields, 410)
        if not isinstance(found, Task):
            return Response(status_code=204, headers={"Retry-After": "1", "Bestk-Wait": found})
        shown = dispatcher.shown(found)
        assert shown is not None
        stimulus = shown.stimuli[0]
        done, most = dispatcher.progress(rater)
        wait = max(0.0, found.issued + self._design.min_seconds - dispatcher.clock())
        return JSONResponse(_shown(found.id, stimulus) | {"done": done, "most": most, "wait": wait})

    async def _answer(self, request: Request) -> Response:
        task, scale = self._task(request), self._design.scale
        value: Any = (await json_object(request)).get("value")
        if not scale.holds(value):
            rule = f"a number from {scale.low:g} to {scale.high:g}"
            raise HTTPException(422, f'"value" must be {rule}.')
        await self._commit(lambda: self._dispatcher.answer(task, [float(value)]))
        return JSONResponse({"value": task.values[0] if task.values else None})

    async def _skip(self, request: Request) -> Response:
        task = self._task(request)
        await self._commit(lambda: self._dispatcher.skip(task))
        return JSONResponse({"value": task.values[0] if task.values else None})

    async def _preview(self, request: Request) -> Response:
        require_key(request.query_params.get("key"), self._roster.state["rater_key"])
        stimulus = random.choice(random.choice(list(self._dispatcher.items.stimuli.values())))
        id = self._preview_ids.setdefault(stimulus, secrets.token_urlsafe(16))
        self._previewed[id] = stimulus
        return JSONResponse(_shown(id, stimulus) | {"wait": self._design.min_seconds})

    async def _media(self, request: Request) -> Response:
        """No path ever comes from a request: a task's ID stands for its file."""
        id = request.path_params["task"]
        task = self._roster.tasks.get(id)
        shown = task and self._dispatcher.shown(task)
        stimulus = shown.stimuli[0] if shown else self._previewed.get(id)
        if stimulus is None or stimulus.path is None or not stimulus.path.is_file():
            raise HTTPException(404, "There is no such file.")
        return FileResponse(stimulus.path, media_type=stimulus.media_type, headers=_MEDIA_HEADERS)

    def _rater(self, request: Request) -> Rater:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        rater = self._roster.by_token.get(token.strip()) if scheme.lower() == "bearer" else None
        if rater is None:
            message = "Send the token from POST /api/sessions, as Authorization: Bearer TOKEN."
            raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})
        return rater

    def _task(self, request: Request) -> Task:
        rater, task = self._rater(request), self._roster.tasks.get(request.path_params["task"])
        if task is None or task.rater is not rater:
            raise HTTPException(404, "You have no such task.")
        return task


def _shown(id: str, stimulus: Stimulus) -> dict[str, Any]:
    """All that a rater learns of a stimulus."""
    fields = {"task": id, "kind": stimulus.media_type.partition("/")[0] or "text"}
    if stimulus.text:
        fields["text"] = stimulus.text
    if stimulus.path:
        fields["media"] = f"/media/{id}"
    return fields


def _short_text(name: str, value: object) -> str:
    text = str(value).strip() if type(value) in (str, int) else None
    if text is None or len(text) > MAX_ID or not text.isprintable():
        raise HTTPException(422, f'"{name}" must be printable text, {MAX_ID} characters at most.')
    return text
