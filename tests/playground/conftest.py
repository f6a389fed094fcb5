import os
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from svmscratch import InputError
from svmscratch.playground import installed
from svmscratch.playground.presets import FIRST
from svmscratch.playground.server import listen, server_of
from svmscratch.playground.site.folder import export_site
from tests.playground.visitor import Visitor


class Served:
    """The playground's server on a free port, in a thread. It can be stopped and started again."""

    def __init__(self, scene=FIRST):
        self.scene, self.port = scene, 0
        self.start()
        self.address = f"http://127.0.0.1:{self.port}/"

    def start(self):
        self.listener, self.server = listen(self.port), server_of(self.scene)
        self.port = self.listener.getsockname()[1]
        self.thread = threading.Thread(target=self.server.run, args=([self.listener],))
        self.thread.start()

    def stop(self):
        self.server.should_exit = True
        self.thread.join()
        self.listener.close()


@pytest.fixture
def served():
    served = Served()
    yield served
    served.stop()


class PlainFiles(SimpleHTTPRequestHandler):
    """A host that knows only the commonest types of file, and sends no special header."""

    def guess_type(self, path):
        types = {".html": "text/html", ".js": "text/javascript", ".txt": "text/plain"}
        return types.get(os.path.splitext(path)[1], "application/octet-stream")

    def do_POST(self):
        """A browser that has no driver reports here."""
        self.server.reports.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
        self.send_response(204)
        self.end_headers()

    def log_message(self, *arguments):
        pass


class Published(ThreadingHTTPServer):
    """A static host of the folder `root`, which has the site under a path with a space in it."""

    def __init__(self, root):
        super().__init__(("127.0.0.1", 0), partial(PlainFiles, directory=root))
        self.root, self.folder, self.reports = root, root / "a course" / "svm", []
        self.origin = f"http://127.0.0.1:{self.server_port}/"
        self.address = f"{self.origin}a%20course/svm/"

    def handle_error(self, *arguments):
        pass  # A page that closes may leave a download unfinished.


@pytest.fixture(scope="session")
def published(tmp_path_factory, pytestconfig):
    """The exported site. Its runtime is really fetched, once, and kept in pytest's cache."""
    with Published(tmp_path_factory.mktemp("host")) as host, pytest.MonkeyPatch.context() as patch:
        patch.setenv("SVMSCRATCH_CACHE", str(pytestconfig.cache.mkdir("runtime")))
        host.folder.parent.mkdir()
        try:
            export_site(host.folder, FIRST)
        except InputError as error:
            stop = pytest.fail if os.environ.get("REQUIRE_BROWSER") else pytest.skip
            stop(str(error))
        threading.Thread(target=host.serve_forever, daemon=True).start()
        yield host
        host.shutdown()


@pytest.fixture(params=["served", "published"])
def host(request):
    """Each way of running the page."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def visit(browser, host):
    """Opens a link, and fails the test if the page throws, alerts or asks anyone else."""
    trouble, contexts = [], []

    def watch(request):
        if not request.url.startswith((host.address, "blob:")):
            trouble.append(request.url)

    def open_link(link="", before="", query="", wait=True, **options):
        contexts.append(browser.new_context(**options))
        contexts[-1].on("request", watch)
        page = contexts[-1].new_page()
        page.set_default_timeout(15_000)
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        page.add_init_script(before)
        page.goto(host.address + query + f"#{link}" * bool(link))
        visitor = Visitor(page, page.locator(".playground"), isinstance(host, Published))
        if wait:
            visitor.arrive()
        return visitor

    yield open_link
    for context in contexts:
        context.close()
    assert trouble == []


@pytest.fixture
def endless(monkeypatch):
    """Solving with C = 8000 goes on until it is abandoned. The events say how far it has got."""
    started, ended, solve = threading.Event(), threading.Event(), installed.solve_quietly

    def slow(problem, options):
        if getattr(problem, "C", None) != 8000:
            return solve(problem, options)
        started.set()
        try:
            while True:
                options.progress("Solving", 0, None)
                threading.Event().wait(0.005)
        finally:
            ended.set()

    monkeypatch.setattr(installed, "solve_quietly", slow)
    return started, ended
