"""A stand-in for an OpenAI-compatible endpoint, for trying prompts.py and judge.py.

    python examples/mock_endpoint.py [PORT]

There is no model. It multiplies, gets it right more often for some words in the prompt, and now
and then answers 429 or 500, as real services do. As a judge it prefers a right reply, or else A.
"""

import itertools
import json
import random
import re
import sys
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import ClassVar


def reply_to(prompt, question):
    a, b, *replies = map(int, re.findall(r"\d+", question.replace(",", "")))
    if "judge" in prompt:
        return "B" if replies[0] != a * b == replies[1] else "A"
    skill = 0.3 + 0.1 * ("expert" in prompt) + 0.5 * ("step" in prompt) + 0.2 * ("check" in prompt)
    # A hard question is hard with any prompt.
    difficulty = random.Random(question).random() + random.Random(prompt + question).gauss(0, 0.05)
    return f"That makes {a * b + (0 if difficulty < skill else 10):,}."


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        turn = next(self.server.turns)
        if self.path != "/v1/chat/completions":
            self.send(404, {"error": {"message": "Not found"}})
        elif turn == 10:
            self.send(429, {"error": {"message": "Rate limit reached"}}, self.server.wait)
        elif turn == 20:
            self.send(500, {"error": {"message": "Internal error"}})
        else:
            texts = [message["content"] for message in json.loads(body)["messages"]]
            message = {"role": "assistant", "content": reply_to(*texts)}
            words = len(" ".join(texts).split()), len(message["content"].split())
            usage = {"prompt_tokens": words[0], "completion_tokens": words[1]}
            self.send(200, {"choices": [{"message": message}], "usage": usage})

    def send(self, status, content, headers=None):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.end_headers()
        with suppress(ConnectionError):  # A run that has ended does not wait for its last replies.
            self.wfile.write(json.dumps(content).encode())

    def log_message(self, *arguments):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 128
    turns = itertools.cycle(range(50))
    wait: ClassVar = {"Retry-After": "1"}


if __name__ == "__main__":
    port = int(sys.argv[1]) if sys.argv[1:] else 8000
    with Server(("127.0.0.1", port), Handler) as server, suppress(KeyboardInterrupt):
        print(f"http://127.0.0.1:{server.server_port}/v1", flush=True)
        server.serve_forever()
