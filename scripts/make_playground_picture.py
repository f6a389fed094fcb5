"""Take docs/images/playground.png. It needs Playwright, and Chromium on the PATH."""

import shutil
import threading
from pathlib import Path

from playwright.sync_api import sync_playwright

from svmscratch.playground.presets import PRESETS
from svmscratch.playground.server import listen, server_of

server = server_of(PRESETS["moons"][1])
with listen(0) as listener, sync_playwright() as playwright:
    threading.Thread(target=server.run, args=([listener],), daemon=True).start()
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1280, "height": 720})
    page.goto("http://{}:{}/".format(*listener.getsockname()))
    page.wait_for_selector(".verdict.good")
    page.screenshot(path=Path(__file__).parents[1] / "docs" / "images" / "playground.png")
