"""Times the playground in real Chromium, as `svmscratch play` serves it and as the static site.

    python benchmarks/playground.py [--points N]

Loading is timed from the request for the page, in a new browser with an empty cache.

Then a support vector is dragged round a circle, with the RBF kernel. A move's delay runs from the
browser's stamp on the event to the first frame that has Python's answer to that move or to a later
one. That frame is "drawn" when the page's thread has painted it, and "shown" when the browser has
its pixels ready. scikit-learn has no page, so only Python's share is set beside it: a fit, and f on
the same grid.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.request import urlopen

import numpy as np
import sets
from measure import in_turns, print_machine, print_table
from playwright.sync_api import Page, Playwright, sync_playwright
from sklearn.svm import SVC

from svmscratch._utils.progress import silent
from svmscratch.data.generators import make_moons
from svmscratch.playground.answers import Answers
from svmscratch.playground.drawing import PLAYGROUND_GRID
from svmscratch.playground.installed import Installed
from svmscratch.playground.link import to_link
from svmscratch.playground.presets import FIRST
from svmscratch.playground.scene import Scene
from svmscratch.playground.site.folder import export_site
from svmscratch.views.plane import Window

LOADS = 5
MOVES = 200
MOVES_A_SECOND = 60  # as often as a screen is redrawn
RADIUS_PIXELS = 100
SHOWN = "(moves) => watch.frames.some(([answered]) => answered >= moves)"

# The page's requests pass through this. Each answer writes a dot in the frame that draws it, and
# the Element Timing API says when that frame was painted and presented.
WATCH = """
window.watch = {moves: [], answers: [], frames: []};
addEventListener("pointerrawupdate", (e) => e.buttons && watch.moves.push(e.timeStamp), true);
new PerformanceObserver((seen) => {
  for (const dot of seen.getEntries()) {
    watch.frames.push([Number(dot.identifier), dot.paintTime, dot.presentationTime]);
    dot.element.remove();
  }
}).observe({type: "element"});
function answered(moves, answer) {
  watch.answers.push(answer.good === true);
  const dot = `<b elementtiming="${moves}" style="position: absolute; top: 0">.</b>`;
  document.body.insertAdjacentHTML("beforeend", dot);
}
const plainFetch = fetch;
window.fetch = async (action, options) => {
  if (action !== "solve") return plainFetch(action, options);
  const moves = watch.moves.length;
  const answer = await (await plainFetch(action, options)).json();
  answered(moves, answer);
  return {ok: true, json: () => answer};
};
window.Worker = class extends Worker {
  movesByTicket = new Map();
  constructor(...all) {
    super(...all);
    this.addEventListener("message", ({data}) => {
      const moves = this.movesByTicket.get(data.ticket);
      if (moves !== undefined) answered(moves, JSON.parse(data.reply));
    });
    const revoke = URL.revokeObjectURL;
    URL.revokeObjectURL = (ticket) => (this.movesByTicket.delete(ticket), revoke(ticket));
  }
  postMessage(message) {
    if (message.action === "solve") this.movesByTicket.set(message.ticket, watch.moves.length);
    super.postMessage(message);
  }
};
new MutationObserver(() => {
  if (document.querySelector(".point")) watch.points ??= performance.now();
}).observe(document, {childList: true, subtree: true});
"""


def scenes(count: int) -> dict[str, Scene]:
    """Each has the playground's C and gamma unless it says otherwise."""

    def scene(X: np.ndarray, y: np.ndarray) -> Scene:
        points = zip(*X.round(2).T.tolist(), y.tolist(), strict=True)
        return Scene(kernel="rbf", points=tuple(points))

    moons = make_moons(count)
    X, y = sets.overlapping(count, 2)
    return {
        "two moons": scene(2.4 * moons.X, moons.y),
        "overlapping clouds": scene(X, y),
        "overlapping clouds, C = 1000, gamma = 2": replace(scene(X, y), C=1000.0, gamma=2.0),
    }


@contextmanager
def served() -> Iterator[str]:
    """The address of a server in a process of its own, started as a user starts it."""
    command = [sys.executable, "-m", "svmscratch", "play", "--port", "0", "--no-browser", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            lines = iter(server.stdout.readline, "}\n")
            yield json.loads("".join(lines) + "}")["url"]
        finally:
            server.terminate()


class CountedFiles(SimpleHTTPRequestHandler):
    """Serves files with no compression, and counts their bytes."""

    sent = 0

    def copyfile(self, source, destination) -> None:
        data = source.read()
        destination.write(data)
        CountedFiles.sent += len(data)

    def log_message(self, *arguments) -> None:
        pass


@contextmanager
def published() -> Iterator[str]:
    """The address of the exported site, on a plain static server."""
    with tempfile.TemporaryDirectory() as folder:
        export_site(Path(folder), FIRST)
        handler = partial(CountedFiles, directory=folder)
        with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            yield f"http://127.0.0.1:{server.server_port}/"
            server.shutdown()


@contextmanager
def opened(playwright: Playwright, address: str, scene: Scene) -> Iterator[Page]:
    """A page in a new browser, once it shows the scene's first picture."""
    with playwright.chromium.launch(executable_path=shutil.which("chromium")) as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        page.add_init_script(WATCH)
        page.goto(f"{address}#{to_link(scene)}")
        page.wait_for_function(SHOWN, arg=0, polling=100)
        yield page


def loading(playwright: Playwright, hosts: dict[str, str]) -> Iterator[list[str]]:
    for host, address in hosts.items():
        CountedFiles.sent = 0
        seconds = []
        for _ in range(LOADS):
            with opened(playwright, address, scenes(60)["two moons"]) as page:
                watched = page.evaluate("watch")
            seconds.append([watched["points"] / 1000, watched["frames"][0][2] / 1000])
        size = CountedFiles.sent / LOADS or len(urlopen(address).read())
        middle = np.median(seconds, axis=0)
        slowest = np.max(seconds, axis=0)
        times = (f"{one:.2f} / {other:.2f}" for one, other in zip(middle, slowest, strict=True))
        yield [host, f"{size / 1e6:.2f}", *times]


def delays(page: Page, scene: Scene, pausing: bool) -> np.ndarray:
    """Milliseconds until each move is drawn, and shown. `pausing` waits for each picture."""
    row = int(np.argmax(Answers(Installed()).solution(scene, silent).alpha))
    box = page.locator(".plane .point").nth(row).bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(x, y)
    page.mouse.down()
    started = time.perf_counter()
    for k in range(1, MOVES + 1):
        angle = 4 * np.pi * k / MOVES
        page.mouse.move(x + RADIUS_PIXELS * np.sin(angle), y + RADIUS_PIXELS * (np.cos(angle) - 1))
        if pausing or k == MOVES:
            page.wait_for_function(SHOWN, arg=k)
        time.sleep(max(0, started + k / MOVES_A_SECOND - time.perf_counter()))
    page.mouse.up()

    watched = page.evaluate("watch")
    if not all(watched["answers"]):
        raise SystemExit("An answer did not meet the KKT conditions.")
    # Each row has the number of moves that a frame answers, and when it was drawn and shown.
    frames = np.array(sorted(watched["frames"]))
    first_to_answer = np.searchsorted(frames[:, 0], np.arange(1, MOVES + 1))
    return frames[first_to_answer, 1:].T - watched["moves"]


def dragging(playwright: Playwright, hosts: dict[str, str], count: int) -> Iterator[list[str]]:
    for name, scene in scenes(count).items():
        for hand, pausing in {"one move at a time": True, "a steady drag": False}.items():
            row = [name, hand]
            for address in hosts.values():
                with opened(playwright, address, scene) as page:
                    found = np.percentile(delays(page, scene, pausing), [50, 95], axis=1).T
                row += [f"{median:.0f} / {slow:.0f}" for median, slow in found]
            yield row


def our_picture(scene: Scene) -> None:
    Answers(Installed()).shown(scene, silent)


def scikit_learns_values(scene: Scene) -> None:
    grid = np.meshgrid(*Window.between(*scene.corners).grid(*PLAYGROUND_GRID))
    model = SVC(C=scene.C, gamma=scene.gamma).fit(scene.places, scene.labels)
    model.decision_function(np.stack(grid, axis=-1).reshape(-1, 2))


def in_python(cases: dict[str, Scene]) -> Iterator[list[str]]:
    for name, scene in cases.items():
        seconds = in_turns([partial(work, scene) for work in (our_picture, scikit_learns_values)])
        support = len(Answers(Installed()).solution(scene, silent).support)
        yield [name, str(support), *(f"{1000 * each:.1f}" for each in seconds)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--points", type=int, default=60)
    count = parser.parse_args().points
    print_machine()
    with served() as server, published() as site, sync_playwright() as playwright:
        hosts = {"served": server, "site": site}
        columns = ["median / slowest", "download, MB", "the points, s", "the first picture, s"]
        print_table(columns, loading(playwright, hosts))
        measures = [f"{host}, {frame}" for host in hosts for frame in ("drawn", "shown")]
        columns = ["ms, median / 95th percentile", "hand", *measures]
        print_table(columns, dragging(playwright, hosts, count))
    columns = ["ms in Python", "support vectors", "our exact answer and picture", "scikit-learn"]
    print_table(columns, in_python(scenes(count)))


if __name__ == "__main__":
    main()
