import os
import shutil

import pytest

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
