import csv
import io
import re
import struct
import threading
import wave
import zlib
from contextlib import asynccontextmanager

import attrs
import httpx
import pytest

from bestk_framework import select_sync
from bestk_framework.plugin import Journal
from bestk_raters.backend import Raters

ITEMS = "item,text\na,about a\nb,about b\nc,about c\n"


class Served:
    """A study on a loopback port, run in a thread, with a clock that tests can move."""

    def __init__(self, folder, backend_options, options):
        self.journal = folder / "items.bestk"
        self.said, self.result, self.error = [], None, None
        self._skipped = 0.0
        self._up = threading.Event()
        self._backend = Raters(**backend_options, say=self.said.append)
        self._thread = threading.Thread(target=self._run, args=[options], daemon=True)
        self._thread.start()
        assert self._up.wait(60)
        if self.error:
            raise self.error
        self.link, self.dashboard_link = re.findall(r"http://\S+", "\n".join(self.said))
        self.key, self.dashboard_key = (u.split("=")[1] for u in (self.link, self.dashboard_link))
        base = self.link.partition("/?")[0]
        self.http = httpx.Client(base_url=base, timeout=60, trust_env=False, verify=False)

    def _run(self, options):
        try:
            self.result = select_sync(self, **options)
        except Exception as error:
            self.error = error
        self._up.set()

    @asynccontextmanager
    async def open(self, settings):
        async with self._backend.open(settings) as arm_set:

            @asynccontextmanager
            async def attend(run):
                async with arm_set.attend(run) as dispatcher:
                    self._dispatcher, real = dispatcher, dispatcher.clock
                    dispatcher.clock = lambda: real() + self._skipped
                    self._up.set()
                    yield

            yield attrs.evolve(arm_set, attend=attend)

    def let_pass(self, seconds):
        self._skipped += seconds

    def join(self, id, **more):
        response = self.http.post("/api/sessions", json={"key": self.key, "rater": id, **more})
        assert response.status_code == 200, response.text
        return Person(self, {"Authorization": f"Bearer {response.json()['token']}"})

    def dashboard(self, action=None):
        path = "/api/dashboard" + (f"/{action}" if action else "")
        method = "POST" if action else "GET"
        return self.http.request(method, path, params={"key": self.dashboard_key}).json()

    def rows(self, status=None):
        """The export, read from the file, so only what is on disk."""
        with Journal(self.journal) as journal:
            return [row for row in journal.answers() if status in (None, row.status)]

    def export(self, name="export.csv"):
        return list(
            csv.DictReader(io.StringIO(self.download(name).decode("utf-8-sig"), newline=""))
        )

    def download(self, name):
        return self.http.get(f"/api/dashboard/{name}", params={"key": self.dashboard_key}).content

    def wait(self):
        """Until the run has ended, and then lets its grace pass."""
        for _ in range(3000):
            self._thread.join(0.02)
            if not self._thread.is_alive():
                break
            self.let_pass(1e6 * bool(self._dispatcher.run.result))
        assert not self._thread.is_alive()
        return self.result

    def interrupt(self):
        """As Ctrl-C does."""
        self._dispatcher.run.stop()
        return self.wait()


@attrs.frozen
class Person:
    study: Served
    headers: dict

    def ask(self):
        return self.study.http.post("/api/tasks", headers=self.headers)

    def task(self):
        response = self.ask()
        assert response.status_code == 200
        return response.json()

    def put(self, task, value):
        return self.send(task, {"value": value})

    def send(self, task, body):
        return self.study.http.put(f"/api/tasks/{task['task']}", json=body, headers=self.headers)

    def skip(self, task):
        return self.study.http.delete(f"/api/tasks/{task['task']}", headers=self.headers)

    def rate_all(self, opinion=lambda text: 3):
        """Returns the texts that were shown, and the last response."""
        texts = []
        while (response := self.ask()).status_code == 200:
            texts.append(response.json().get("text"))
            assert self.put(response.json(), opinion(texts[-1])).status_code == 200
        return texts, response


@pytest.fixture
def serve(tmp_path):
    """Starts a study from the text of its two files. Calling it again is a restart."""
    started = []

    def start(items=ITEMS, study="", **options):
        (tmp_path / "items.csv").write_text(items, encoding="utf-8")
        (tmp_path / "study.toml").write_text(study, encoding="utf-8")
        own = {"items": str(tmp_path / "items.csv"), "study": str(tmp_path / "study.toml")}
        own |= {"port": 0, "grace": 0}
        own |= {name: options.pop(name) for name in attrs.fields_dict(Raters) if name in options}
        limit = {} if "people" in own else {"budget": 1000}
        started.append(Served(tmp_path, own, {"k": 1, **limit} | options))
        return started[-1]

    yield start
    for study in started:
        study.http.close()
        study.interrupt()


@pytest.fixture
def media(tmp_path):
    """Writes a small real file: a tone for .wav, a coloured square for .png."""

    def write(name, shade=0, seconds=0.3):
        path = tmp_path / name
        if path.suffix == ".wav":
            with wave.open(str(path), "wb") as file:
                file.setparams((1, 1, 8000, 0, "NONE", ""))
                file.writeframes(bytes(i * (shade + 5) % 256 for i in range(int(8000 * seconds))))
            return path
        pixels = (b"\0" + bytes([shade, 120, 200]) * 900) * 600
        chunks = [
            b"IHDR" + struct.pack(">IIBBBBB", 900, 600, 8, 2, 0, 0, 0),
            b"IDAT" + zlib.compress(pixels),
            b"IEND",
        ]
        framed = (struct.pack(f">I{len(c)}sI", len(c) - 4, c, zlib.crc32(c)) for c in chunks)
        path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(framed))
        return path

    return write


@pytest.fixture
def visit(browser):
    """Opens an address in a browser profile of its own. Script errors fail the test."""
    contexts, errors = [], []

    def open_page(address, **device):
        contexts.append(context := browser.new_context(**device))
        context.on("weberror", lambda error: errors.append(error.error))
        page = context.new_page()
        page.goto(address)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert errors == []
