"""The clips beside this file are 0.3 s of silence and one colour, made with ffmpeg."""

import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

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
