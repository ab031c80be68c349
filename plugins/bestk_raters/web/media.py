"""Media under addresses that name nothing. No path ever comes from a request."""

from __future__ import annotations

import hmac
from collections.abc import Callable, Sequence
from typing import Any

from starlette.exceptions import HTTPException
from starlette.responses import FileResponse, Response

from ..design.stimuli import Stimulus

_HEADERS = {
    "Cache-Control": "private, max-age=3600",
    # An SVG file can hold scripts.
    "Content-Security-Policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'; "
    "img-src 'self' data:; media-src 'self'",
}


def describe(
    stimuli: Sequence[Stimulus], reference: Stimulus | None, address: Callable[[int, Stimulus], str]
) -> dict[str, Any]:
    """All that a rater learns of a task's stimuli. The reference is numbered after the others."""

    def fields(number: int, stimulus: Stimulus) -> dict[str, str]:
        media = stimulus.path and address(number, stimulus)
        given = {"kind": stimulus.kind, "text": stimulus.text, "media": media}
        return {name: value for name, value in given.items() if value}

    shown = [fields(number, each) for number, each in enumerate(stimuli)]
    whole = {"stimuli": shown, "reference": reference and fields(len(shown), reference)}
    return shown[0] | whole if len(shown) == 1 else whole


def serve_media(stimulus: Stimulus | None) -> Response:
    if stimulus is None or stimulus.path is None or not stimulus.path.is_file():
        raise HTTPException(404, "There is no such file.")
    return FileResponse(stimulus.path, media_type=stimulus.media_type, headers=_HEADERS)


class Unrecorded:
    """Addresses for practice and previews, which have no task in the journal."""

    def __init__(self, secret: str) -> None:
        self._secret = secret.encode()
        self.stimuli: dict[str, Stimulus] = {}

    def name(self, *parts: object) -> str:
        """The same after a restart, and not to be guessed."""
        return hmac.new(self._secret, repr(parts).encode(), "sha256").hexdigest()[:24]

    def address(self, number: int, stimulus: Stimulus) -> str:
        id = self.name(number, stimulus.key, stimulus.digest)
        self.stimuli[id] = stimulus
        return f"/media/{id}"
