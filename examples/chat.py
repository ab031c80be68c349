"""One call to an OpenAI-compatible endpoint, for prompts.py and judge.py.

    export OPENAI_BASE_URL=http://127.0.0.1:8000/v1 OPENAI_MODEL=any    # and OPENAI_API_KEY
    export INPUT_PRICE=0.15 OUTPUT_PRICE=0.6    # of a million tokens; each is 1 unless given

`python examples/mock_endpoint.py` serves that address, so that they can be tried for nothing.
"""

import json
import os
import sys
import urllib.error
import urllib.request
from contextlib import suppress

from bestk_framework import RetryAfter

BASE_URL = os.environ.get("OPENAI_BASE_URL")
MODEL = os.environ.get("OPENAI_MODEL")
if not BASE_URL or not MODEL:
    sys.exit("Set OPENAI_BASE_URL and OPENAI_MODEL to your endpoint and its model.")
PRICES = {
    "prompt_tokens": float(os.environ.get("INPUT_PRICE", 1)),
    "completion_tokens": float(os.environ.get("OUTPUT_PRICE", 1)),
}


class Reply(str):
    """The model's text. Its `cost` is None if the endpoint counts no tokens."""

    cost = None

    @classmethod
    def of(cls, completion):
        reply = cls(completion["choices"][0]["message"]["content"] or "")
        if usage := completion.get("usage"):
            reply.cost = sum((usage.get(kind) or 0) * PRICES[kind] for kind in PRICES) / 1e6
        return reply


def complete(prompt, question):
    messages = [{"role": "system", "content": prompt}, {"role": "user", "content": question}]
    request = urllib.request.Request(
        f"{BASE_URL.rstrip('/')}/chat/completions",
        data=json.dumps({"model": MODEL, "messages": messages}).encode(),
        headers={"Content-Type": "application/json"},
    )
    if key := os.environ.get("OPENAI_API_KEY"):
        request.add_unredirected_header("Authorization", f"Bearer {key}")
    try:
        with urllib.request.urlopen(request, timeout=120) as response:
            return Reply.of(json.load(response))
    except urllib.error.HTTPError as error:
        with error:  # The body says what is wrong: a quota, a model's name, a prompt too long.
            body = " ".join(error.read(500).decode(errors="replace").split())
        raise failure(f"HTTP {error.code}: {body}", error.headers) from error


def failure(reason, headers):
    with suppress(TypeError, ValueError):
        return RetryAfter(float(headers.get("retry-after-ms")) / 1000, reason)
    with suppress(ValueError):
        if wait := headers.get("Retry-After"):  # Seconds or a date.
            return RetryAfter(wait, reason)
    return OSError(reason)  # bestk tries again, after a growing pause.
