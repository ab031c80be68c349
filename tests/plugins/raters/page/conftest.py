"""The clips beside this file are 0.3 s of silence and one colour, made with ffmpeg."""

import contextlib
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect


class Visitor:
    """A rater at the page."""

    def __init__(self, page):
        self.page = page
        self.heading = page.get_by_role("heading", level=1)
        self.hint, self.code = page.locator("#hint"), page.locator("#code")

    def click(self, name):
        self.page.get_by_role("button", name=name).click()
        return self

    def agree(self):
        return self.click("I agree").at_task(1)

    def at_task(self, number):
        expect(self.page.locator("#count")).to_contain_text(f"Task {number} of")
        return self

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
        return self

    def rate(self, value):
        self.page.get_by_role("radio", name=str(value)).check()
        return self.click("Next")

    def settled(self):
        """A new screen ignores pointers for a moment."""
        expect(self.page.locator(".settling")).to_have_count(0)
        return self

    def swipe(self, start, *ends):
        """A finger's way from point to point, through the browser's own handling of touch."""
        device = self.page.context.new_cdp_session(self.page)

        def touch(kind, *points):
            places = [{"x": x, "y": y} for x, y in points]
            device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": places})

        self.settled()
        touch("touchStart", start)
        for (x, y), (to_x, to_y) in pairwise([start, *ends]):
            for n in range(1, 9):
                touch("touchMove", (x + (to_x - x) * n / 8, y + (to_y - y) * n / 8))
        self.page.wait_for_timeout(150)  # A finger that rests does not fling the page.
        touch("touchEnd")
        return self

    def readings(self, *texts):
        expect(self.page.locator("output")).to_have_text(list(texts))
        return self

    def fits(self):
        return self.page.evaluate("document.documentElement.scrollWidth <= visualViewport.width")

    def sees(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible()
        return self


@pytest.fixture
def arrive(visit):
    """Opens a link in a browser of its own. `before` gets the page first."""

    def open_link(link, width=None, before=None, **options):
        phone = {"viewport": {"width": width, "height": 700}, "is_mobile": True, "has_touch": True}
        page = visit("about:blank", **(phone if width else {}), **options)
        if before:
            before(page)
        page.goto(link)
        return Visitor(page)

    return open_link


@pytest.fixture
def clip(tmp_path):
    def copy(source, name=None):
        return shutil.copy(Path(__file__).parent / "clips" / source, tmp_path / (name or source))

    return copy


@pytest.fixture
def panel():
    """Stands in for a recruiting panel, on loopback. `visits` has each path and its referrer."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.visits.append((self.path, self.headers["Referer"]))
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(b'<link rel="icon" href="data:,"><h1>The panel</h1>')

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.visits, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        yield server
        server.shutdown()


@pytest.fixture
def slow_line():
    """A proxy on loopback that sends each media file up to `until` bytes, and the rest once `flows`
    is set. `link(study)` leads through it, and `asked` has the media in the order asked for."""

    class Handler(BaseHTTPRequestHandler):
        def relay(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            reply = line.study.http.request(
                self.command, self.path, content=body, headers=dict(self.headers)
            )
            start = int(self.headers.get("Range", "bytes=0-")[6:].partition("-")[0])
            is_media = self.path.startswith("/media/")
            line.asked += [self.path] * is_media
            cut = max(0, line.until - start) if is_media else len(reply.content)
            with contextlib.suppress(ConnectionError):
                self.send_response_only(reply.status_code)
                for header in reply.headers.items():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(reply.content[:cut])
                if rest := reply.content[cut:]:
                    line.flows.wait()
                    self.wfile.write(rest)

        do_GET = do_POST = do_PUT = do_DELETE = relay

    def link(study, until):
        line.study, line.until = study, until
        return str(httpx.URL(study.link).copy_with(port=line.server_port))

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as line:
        line.link, line.asked, line.flows = link, [], threading.Event()
        threading.Thread(target=line.serve_forever, args=[0.05]).start()
        yield line
        line.flows.set()
        line.shutdown()
