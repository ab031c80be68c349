"""One call to an OpenAI-compatible endpoint, for prompts.py and judge.py.

    export OPENAI_BASE_URL=http://127.0.0.1:8000/v1 OPENAI_MODEL=any    # and OPENAI_API_KEY

`python examples/mock_endpoint.py` serves that address, so that they can be tried for nothing.
"""

import json
import os
import re
import sys
import urllib.error
import urllib.request

from bestk_framework import RetryAfter

BASE_URL = os.environ.get("OPENAI_BASE_URL")
MODEL = os.environ.get("OPENAI_MODEL")
if not BASE_URL or not MODEL:
    sys.exit("Set OPENAI_BASE_URL and OPENAI_MODEL to your endpoint and its model.")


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
            return json.load(response)["choices"][0]["message"]["content"] or ""
    except urllib.error.HTTPError as error:
        wait = error.headers.get("Retry-After", "")
        if re.fullmatch(r"\d+(\.\d+)?", wait):
            raise RetryAfter(float(wait), f"HTTP {error.code}") from error
        raise  # bestk tries again, after a growing pause.
