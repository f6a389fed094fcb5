import json
import subprocess
import sys
import threading

import pytest
from numpy.testing import assert_allclose

from svmscratch import InputError, NotSeparableError, Problem, load_dataset, solve
from svmscratch.playground import Playground, widget
from svmscratch.playground.link import from_link


def test_python_reads_what_the_page_has_stored():
    data = load_dataset("iris", classes=[0, 1], columns=[2, 3])
    playground = Playground(problem := Problem(data.X, data.y, 2), data)
    assert from_link(playground.link).across == data.feature_names[0]
    assert_allclose(playground.solution.w, solve(problem).w)
    playground.set_state({"link": "C=inf&points=0,0,-1;4,0,1"})
    assert playground.problem.X.tolist() == [[0, 0], [4, 0]]
    assert playground.solution.gamma == pytest.approx(2)
    playground.link = "http://127.0.0.1:8642/#preset=no-line"
    with pytest.raises(NotSeparableError):
        _ = playground.solution


def test_a_bad_start_or_link_is_refused_and_changes_nothing():
    with pytest.raises(InputError, match="not list"):
        Playground([[0, 0], [1, 1]])
    with pytest.raises(InputError, match="preset is one of"):
        Playground("preset=spiral")
    playground = Playground("preset=xor")
    with pytest.raises(InputError, match="must be a number"):
        playground.link = "C=big"
    assert playground.link == "preset=xor"


@pytest.fixture
def talk(monkeypatch):
    """Sends a widget one message, and gives those that it sent before its handler returned."""
    monkeypatch.setattr(widget, "warm_up", lambda: None)
    playground, sent, caller = Playground(), [], threading.get_ident()
    monkeypatch.setattr(playground, "send", lambda m: sent.append((threading.get_ident(), m)))

    def talk(name, action, link=""):
        before = len(sent)
        playground._received(playground, {"id": name, "action": action, "link": link}, [])
        return [message for _, message in sent[before:]]

    yield talk
    # Colab and ipykernel 7.0 lose a message that is sent from any other thread.
    assert {thread for thread, _ in sent} == {caller}


def reply_to(talk, name, link):
    for _ in range(500):
        (message,) = talk(name, "solve", link)
        if "reply" in message:
            return json.loads(message["reply"])


def test_a_slow_request_blocks_no_other_and_can_be_cancelled(endless, talk):
    _, ended = endless
    for _ in range(2):
        assert talk("slow", "solve", "preset=clouds&C=8000") == [{"id": "slow", "pending": True}]
    assert reply_to(talk, "quick", "preset=clouds")["good"] and not ended.is_set()
    assert talk("slow", "cancel") == talk("quick", "cancel") == []
    assert ended.wait(10)


def test_the_first_reply_starts_to_load_the_compiled_solver(talk, monkeypatch):
    loading = threading.Event()
    monkeypatch.setattr(widget, "warm_up", loading.set)
    widget._warm_up_once.cache_clear()
    assert reply_to(talk, "first", "preset=clouds")["good"] and loading.wait(10)


def test_a_failure_is_logged_and_leaves_the_page_not_waiting(monkeypatch):
    playground, sent = Playground(), []
    monkeypatch.setattr(playground, "send", sent.append)
    monkeypatch.setattr(widget, "WAIT_SECONDS", 10)
    monkeypatch.setattr(playground._responder, "respond", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        playground._received(playground, {"id": "a", "action": "solve", "link": ""}, [])
    assert sent == [{"id": "a", "reply": None}]


@pytest.mark.slow
def test_without_anywidget_the_page_works_and_the_widget_says_what_to_install():
    program = """import sys
sys.modules["anywidget"] = None
import svmscratch.playground.server
from svmscratch.playground import Playground"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "pip install anywidget" in result.stderr.splitlines()[-1]
