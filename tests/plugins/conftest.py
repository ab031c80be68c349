import os
import shutil
from pathlib import Path

import pytest

from bestk_reading import Reading, read_ratings

# Without these, each new window spends a second on drawing an address bar that nobody sees.
LEAN_CHROMIUM = [
    "--disable-gpu",
    "--disable-software-rasterizer",
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,InitialWebUI,"
    "PreloadTopChromeWebUI,SpareRendererForSitePerProcess,PaintHolding",
]


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    # The headless shell is the same engine, and opens a window in a fraction of the time.
    found = map(shutil.which, ["chromium-headless-shell", "chromium", "chromium-browser"])
    chromium = next(filter(None, found), None)
    with sync_playwright() as playwright:
        chromium = chromium or playwright.chromium.executable_path
        if not os.path.exists(chromium):
            give_up = pytest.fail if os.environ.get("BESTK_REQUIRE_BROWSER") == "1" else pytest.skip
            give_up("there is no Chromium: install it, or run `playwright install chromium`")
        launched = playwright.chromium.launch(executable_path=chromium, args=LEAN_CHROMIUM)
        yield launched
        launched.close()


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "ratings.csv"
        path.write_text(content, encoding="utf-8")
        return path

    return save


@pytest.fixture
def read(saved):
    return lambda content, **options: read_ratings(saved(content), Reading(**options))


@pytest.fixture
def values(read):
    """Each item's ratings, in ascending order."""

    def values_of(content, **options):
        ratings = read(content, **options)
        every, owners = (each.repeat(ratings.counts) for each in (ratings.levels, ratings.owners))
        return {name: every[owners == i].tolist() for i, name in enumerate(ratings.names)}

    return values_of


@pytest.fixture(scope="session")
def files():
    """Small made-up files, each in the form of some tool's export."""
    return Path(__file__).parent / "reading" / "files"
