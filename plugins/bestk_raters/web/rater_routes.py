"""The raters' page, and the HTTP API behind it."""

from __future__ import annotations

import random
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Route

from ..design.study import Outcome, Scale
from ..fieldwork.admission import Admission
from ..fieldwork.commits import Committer
from ..fieldwork.dispatch import Dispatcher, Farewell
from ..fieldwork.roster import Rater, Task
from .answer_body import read_answer, write_answer
from .media import Unrecorded, describe, serve_media
from .site import STATIC, json_object, page, require_key

MAX_ID = 200
MAX_COMMENT = 2000
_REFUSALS = {
    "no_id": (422, "This study needs an ID in its link. Open it from the panel's page."),
    "unfilled_id": (422, "The link has a placeholder for an ID. Open it from the panel's page."),
    "excluded": (403, "This ID took part in an earlier study, and cannot take part in this one."),
}


class RaterRoutes:
    def __init__(self, dispatcher: Dispatcher, committer: Committer, admission: Admission) -> None:
        self._dispatcher, self._admission = dispatcher, admission
        self._design, self._roster = dispatcher.design, dispatcher.roster
        self._commit = committer.commit
        self._unrecorded = Unrecorded(self._roster.state["dashboard_key"])
        #: Tells this study from an earlier one that had the same link.
        self._study_id = self._unrecorded.name("study")
        self._practice = [
            describe(each.stimuli, each.reference, self._unrecorded.address) | {"note": each.note}
            for each in self._design.practice
        ]

    def routes(self) -> list[Route]:
        return [
            Route("/api/tasks", self._next_task, methods=["POST"]),
            Route("/api/tasks/{task}", self._answer, methods=["PUT"]),
            Route("/api/tasks/{task}", self._skip, methods=["DELETE"]),
            Route("/api/sessions", self._open_session, methods=["POST"]),
            Route("/api/declines", self._decline, methods=["POST"]),
            Route("/api/comment", self._comment, methods=["PUT"]),
            Route("/api/study", self._describe),
            Route("/api/preview", self._preview),
            Route("/media/{task}", self._media),
            Route("/media/{task}/{number}", self._media),
            Route("/offline.js", self._service_worker),
            Route("/", self._page),
        ]

    async def _page(self, request: Request) -> Response:
        try:
            return page("rate.html", study=self._study(request))
        except HTTPException as refusal:
            words = self._design.words
            said = {"heading": words["bad_link_title"], "message": words["bad_link"]}
            return page("refusal.html", refusal.status_code, language=self._design.language, **said)

    async def _service_worker(self, request: Request) -> Response:
        """It has a say only over the folder that it comes from."""
        return FileResponse(STATIC / "offline.js")

    async def _describe(self, request: Request) -> Response:
        return JSONResponse(self._study(request))

    def _study(self, request: Request) -> dict[str, Any]:
        self._require_key(request.query_params.get("key"))
        design = self._design
        id = request.query_params.get(design.id_parameter, "").strip()
        known = self._known(id)
        return {
            "id": self._study_id,
            "title": design.title,
            "question": design.question,
            "instructions": design.instructions,
            "consent": design.consent,
            "language": design.language,
            "direction": design.direction,
            "words": design.words,
            "screen": design.screen,
            **self._scale(design.scale),
            "questions": [
                {"name": each.name, "question": each.text, **self._scale(each.scale)}
                for each in design.questions
            ],
            "play_to_end": design.play_to_end,
            "practice": self._practice,
            "comment": design.comment,
            "comment_length": MAX_COMMENT,
            "lease": self._dispatcher.leases.seconds,
            "id_parameter": design.id_parameter,
            "record": design.recorded_parameters,
            "known": known is not None,
            "under_way": known is not None and known.outcome is None,
            "refused": self._admission.refusal(id, known is not None),
            "no_consent": self._ending("no_consent", id),
            "full": self._ending("full", id) if not known and self._dispatcher.is_full() else None,
        }

    def _scale(self, scale: Scale) -> dict[str, Any]:
        points = sorted(scale.labels) if scale.slider else scale.points()
        return {
            "scale": {
                "low": scale.low,
                "high": scale.high,
                "step": scale.step,
                "slider": scale.slider,
                "points": [{"value": x, "label": scale.labels.get(x, "")} for x in points],
            },
            "no_preference": self._design.screen == "choice" and 0.5 in points,
        }

    async def _open_session(self, request: Request) -> Response:
        body, dispatcher = await json_object(request), self._dispatcher
        self._require_key(body.get("key"))
        if body.get("study", self._study_id) != self._study_id:
            raise HTTPException(409, "Another study runs here now. Ask for consent again.")
        id = None if body.get("rater") is None else _short_text("rater", body["rater"])
        if refused := self._admission.refusal(id or "", self._known(id or "") is not None):
            status, error = _REFUSALS[refused]
            return JSONResponse({"error": error, "refused": refused}, status)
        given = body.get("parameters", {})
        if not isinstance(given, dict):
            raise HTTPException(422, '"parameters" must be an object.')
        names = [name for name in self._design.recorded_parameters if name in given]
        parameters = {name: _short_text(name, given[name]) for name in names}
        rater = await self._commit(lambda: dispatcher.admit(id, parameters))
        fresh = not (rater.outcome or dispatcher.is_over or dispatcher.progress(rater)[0])
        return JSONResponse({"token": rater.token, "rater": rater.id, "fresh": fresh})

    async def _decline(self, request: Request) -> Response:
        body = await json_object(request)
        self._require_key(body.get("key"))
        id = _short_text("rater", body.get("rater"))
        if rater := self._known(id):
            await self._commit(lambda: self._dispatcher.decline(rater))
        # An ID has one outcome, so whoever had another gets no second code.
        is_declined = rater is None or rater.outcome == "no_consent"
        ending = self._ending("no_consent", id) if is_declined else {"code": None, "url": None}
        return JSONResponse({"known": rater is not None, **ending})

    async def _next_task(self, request: Request) -> Response:
        rater, dispatcher = self._rater(request), self._dispatcher
        found = await self._commit(lambda: dispatcher.next_task(rater))
        if isinstance(found, Farewell):
            return JSONResponse(self._farewell(rater, found), 410)
        if not isinstance(found, Task):
            return Response(status_code=204, headers={"Retry-After": "1", "Bestk-Wait": found})
        shown = dispatcher.shown(found)
        assert shown is not None
        fields = describe(
            shown.stimuli,
            shown.reference,
            lambda number, _: f"/media/{found.id}" + f"/{number}" * bool(number),
        )
        done, most = dispatcher.progress(rater)
        wait = max(0.0, found.issued + self._design.min_seconds - dispatcher.clock())
        return JSONResponse({"task": found.id, **fields, "done": done, "most": most, "wait": wait})

    def _farewell(self, rater: Rater, farewell: Farewell) -> dict[str, Any]:
        has_worked = farewell.outcome == "completed" and self._dispatcher.progress(rater)[0]
        return self._ending(farewell.outcome, rater.id) | {
            "outcome": farewell.outcome,
            "study_over": farewell.study_over,
            "comment": bool(self._design.comment and has_worked and not rater.comment),
        }

    async def _answer(self, request: Request) -> Response:
        task = self._task(request)
        shown = self._dispatcher.shown(task)
        count = len(shown.stimuli) if shown else 1  # Only a check can leave the study file.
        answer = read_answer(await json_object(request), self._design, count)
        await self._commit(lambda: self._dispatcher.answer(task, *answer))
        return JSONResponse(write_answer(task, self._design))

    async def _skip(self, request: Request) -> Response:
        task, fault = self._task(request), request.query_params.get("reason") == "media"
        await self._commit(lambda: self._dispatcher.skip(task, fault))
        return JSONResponse(write_answer(task, self._design))

    async def _comment(self, request: Request) -> Response:
        rater, text = self._rater(request), (await json_object(request)).get("text")
        if not self._design.comment:
            raise HTTPException(404, "This study asks for no comment.")
        if not isinstance(text, str) or len(text) > MAX_COMMENT:
            raise HTTPException(422, f'"text" must be text, {MAX_COMMENT} characters at most.')
        # A browser that cuts a long text may leave half an emoji.
        comment = text.strip().encode(errors="replace").decode()
        await self._commit(lambda: self._dispatcher.comment(rater, comment))
        return JSONResponse({"text": comment})

    async def _preview(self, request: Request) -> Response:
        self._require_key(request.query_params.get("key"))
        contents = list(self._dispatcher.items.contents.values())
        comparable = [each for each in contents if len(each.stimuli) > 1]
        content = random.choice(comparable or contents)
        listed = list(content.stimuli.values())
        drawn = list(content.on_every_screen.values())
        drawn += random.sample(listed, min(len(listed), self._design.per_screen - len(drawn)))
        stimuli = [random.choice(each) for each in random.sample(drawn, len(drawn))]
        fields = describe(stimuli, content.reference, self._unrecorded.address)
        id = self._unrecorded.name(*(each.key for each in stimuli))
        return JSONResponse({"task": id, **fields, "wait": self._design.min_seconds})

    async def _media(self, request: Request) -> Response:
        id, number = request.path_params["task"], request.path_params.get("number", "0")
        task = self._roster.tasks.get(id)
        shown = task and self._dispatcher.shown(task)
        listed = [*shown.stimuli, shown.reference] if shown else [self._unrecorded.stimuli.get(id)]
        return serve_media({str(n): each for n, each in enumerate(listed)}.get(number))

    def _ending(self, outcome: Outcome, rater: str) -> dict[str, Any]:
        ending = self._dispatcher.ending(outcome)
        return {"code": ending.code, "url": ending.address(rater)}

    def _known(self, id: str) -> Rater | None:
        """Someone who was only turned away has no session."""
        rater = self._roster.raters.get(id)
        return rater if rater and rater.outcome != "full" else None

    def _require_key(self, given: object) -> None:
        require_key(given, self._roster.state["rater_key"])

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


def _short_text(name: str, value: object) -> str:
    text = str(value).strip() if type(value) in (str, int) else None
    if text is None or len(text) > MAX_ID or not text.isprintable():
        raise HTTPException(422, f'"{name}" must be printable text, {MAX_ID} characters at most.')
    return text
