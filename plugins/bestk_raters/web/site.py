"""What every route shares: keys, JSON bodies, refusals, pages and safety headers."""

from __future__ import annotations

import json
import secrets
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import BaseRoute, Mount
from starlette.staticfiles import StaticFiles
from starlette.types import Message, Receive, Scope, Send

from ..fieldwork.commits import Unavailable
from .prose import prose

MAX_BODY = 8192

_HERE = Path(__file__).parents[1]
STATIC = _HERE / "static"
_PAGES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(_HERE / "pages"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_PAGES.filters["prose"] = prose
_HEADERS = {
    b"content-security-policy": b"default-src 'self'; img-src 'self' data:; base-uri 'none'",
    b"referrer-policy": b"no-referrer",  # The address holds a key.
    b"x-content-type-options": b"nosniff",
    b"cache-control": b"no-store",
}


class Site:
    """The ASGI application."""

    def __init__(self, routes: Sequence[BaseRoute]) -> None:
        self._app = Starlette(
            routes=[*routes, Mount("/static", StaticFiles(directory=STATIC))],
            exception_handlers=dict.fromkeys(
                [HTTPException, Unavailable, ClientDisconnect], _refusal
            ),
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = list((_HEADERS | dict(message["headers"])).items())
            await send(message)

        # Nothing keeps or shows the answers to other methods, and each header costs time.
        await self._app(scope, receive, send_safely if scope["method"] == "GET" else send)


def page(name: str, status: int = 200, **values: Any) -> Response:
    html = _PAGES.get_template(name).render(values)
    return HTMLResponse(html.encode(errors="replace"), status)


def require_key(given: object, key: str) -> None:
    text = given if isinstance(given, str) else ""
    if not secrets.compare_digest(*(each.encode(errors="surrogatepass") for each in (text, key))):
        raise HTTPException(403, "This link is incomplete or out of date. Ask for it again.")


async def json_object(request: Request) -> dict[str, Any]:
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY:
            raise HTTPException(413, f"A body may have {MAX_BODY} bytes at most.")
    try:
        fields = json.loads(body)
    except (ValueError, RecursionError):
        raise HTTPException(400, "The body must be JSON.") from None
    if not isinstance(fields, dict):
        raise HTTPException(422, "The body must be a JSON object.")
    return fields


async def _refusal(request: Request, error: Exception) -> Response:
    if not isinstance(error, HTTPException):
        error = HTTPException(503, "Nothing was stored. Try again shortly.", {"Retry-After": "2"})
    if request.url.path.startswith("/api/"):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    return page("refusal.html", error.status_code, message=error.detail)
