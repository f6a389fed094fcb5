import json
import queue
import subprocess
import sys

import pytest
from numpy.testing import assert_allclose

from svmscratch import InputError, NotSeparableError, Problem, load_dataset, solve
from svmscratch.playground import Playground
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


def test_a_slow_request_blocks_no_other_and_can_be_cancelled(endless, monkeypatch):
    playground, replies = Playground(), queue.Queue()
    monkeypatch.setattr(playground, "send", replies.put)
    for name, link in (("slow", "preset=clouds&C=8000"), ("quick", "preset=clouds")):
        playground._received(playground, {"id": name, "action": "solve", "link": link}, [])
    quick = replies.get(timeout=10)
    assert quick["id"] == "quick" and json.loads(quick["reply"])["good"]
    playground._received(playground, {"id": "slow", "action": "cancel"}, [])
    assert replies.get(timeout=10)["id"] == "slow"


@pytest.mark.slow
def test_without_anywidget_the_page_works_and_the_widget_says_what_to_install():
    program = """import sys
sys.modules["anywidget"] = None
import svmscratch.playground.server
from svmscratch.playground import Playground"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "pip install anywidget" in result.stderr.splitlines()[-1]
