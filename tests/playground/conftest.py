import threading

import pytest

from svmscratch.playground.presets import FIRST
from svmscratch.playground.server import listen, server_of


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


@pytest.fixture
def endless(monkeypatch):
    """Solving with C = 8000 goes on until it is abandoned. The events say how far it has got."""
    from svmscratch.playground import answers

    started, ended, solve = threading.Event(), threading.Event(), answers.solve_quietly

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

    monkeypatch.setattr(answers, "solve_quietly", slow)
    return started, ended
