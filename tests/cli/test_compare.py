"""What `compare` says, in every form, is what happened in that run."""

import json
import re

import pytest
from matplotlib import rc_context

from svmscratch.cli import main

MINE = """
from helper import exact

def solve(problem):
    print("thinking")
    return exact(problem)

def lazy(problem):
    return [0] * problem.n, 0

def broken(problem):
    raise KeyError("<b>oops")
"""
HELPER = """
import svmscratch

def exact(problem):
    solution = svmscratch.solve(problem)
    return solution.alpha, solution.b
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(MINE)
    (tmp_path / "helper.py").write_text(HELPER)
    (tmp_path / "typo.py").write_text("x = 1\ndef solve(:\n")
    (tmp_path / "stops.py").write_text("x = 1\nimport no_such_module\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path / "nothing")  # so that sys.path is put back afterwards


def everything(line, capsys, tmp_path):
    """The exit status, the JSON, and the words in the terminal, the picture and the page."""
    status = main(["compare", *line.split(), "--json"])
    record = json.loads(capsys.readouterr().out)
    with rc_context({"svg.fonttype": "none"}):
        assert main(["compare", *line.split(), "--plot", "p.svg", "--report", "r.html"]) == status
    terminal = " ".join(capsys.readouterr().out.replace("│", " ").split())
    picture, page = ((tmp_path / name).read_text("utf-8") for name in ("p.svg", "r.html"))
    return status, record, terminal, picture, re.sub("</?span[^>]*>", "", page)


@pytest.mark.slow
def test_a_rescue_is_the_headline(capsys, tmp_path):
    line = "wine --classes 0 1 -C 1 --methods qp smo"
    status, record, terminal, picture, page = everything(line, capsys, tmp_path)
    assert (status, record["verdict"], record["agree"]) == (0, "rescued", True)
    assert record["solvers"]["smo"]["before_finish"]["status"] == "iteration-limit"
    assert record["solvers"]["smo"]["rescued_by"] == ["polishing"]
    for text in (terminal, page):
        assert "smo had to be rescued" in text and "ran out of iterations" in text
        assert "The solvers agree" not in text and "gap closes" not in text
    assert "the last frame is not the final answer" in page
    assert "SMO stops short" in picture and "gap closes" not in picture


@pytest.mark.slow
def test_two_solvers_are_plotted_against_each_other(capsys, tmp_path):
    line = "moons --kernel rbf -C 10 --methods qp fast-smo"
    *_, picture, _ = everything(line, capsys, tmp_path)
    assert "by qp" in picture and "by fast-smo" in picture and "0e+00" not in picture


@pytest.mark.slow
@pytest.mark.parametrize(("kernel", "claimed"), [("rbf", True), ("sigmoid", False)])
def test_bounds_are_claimed_only_for_a_convex_dual(kernel, claimed, capsys, tmp_path):
    _, _, terminal, picture, page = everything(f"moons --kernel {kernel} -C 10", capsys, tmp_path)
    assert ("upper bound" in picture) == ("gap closes" in picture) == claimed
    assert ("bounds how far" in page) == ("optimum lies between" in page) == claimed
    assert ("is the optimum exactly when" in terminal) == claimed
    assert "the last frame is not the final answer" not in page


@pytest.mark.slow
@pytest.mark.parametrize(
    ("methods", "verdict", "words"),
    [
        ("qp mine.py:solve", "agree", "The solvers agree"),
        ("auto mine.py:solve", "agree", "mine.py:solve is yours"),
        ("mine.py:solve", "agree", "No answer was polished"),
        ("qp mine.py:lazy", "differ", "The solvers differ"),
        ("mine.py:lazy", "differ", "differs from the optimum"),
        ("mine.py:broken", "differ", "KeyError at line 12 of mine.py"),
    ],
)
def test_your_own_solver(methods, verdict, words, capsys, tmp_path):
    line = f"blobs -C 1 --methods {methods}"
    status, record, terminal, _, page = everything(line, capsys, tmp_path)
    assert (status, record["verdict"]) == (int(verdict == "differ"), verdict)
    assert words in terminal and words in page
    assert "<b>oops" not in page


@pytest.mark.parametrize(
    ("method", "words"),
    [
        ("mine.py", "mine.py:solve"),
        ("absent.py:solve", "no file absent.py"),
        ("mine.py:absent", "no function 'absent'"),
        ("typo.py:solve", "line 2"),
        ("stops.py:solve", "ModuleNotFoundError at line 2"),
    ],
)
def test_a_solver_that_cannot_be_loaded(method, words, capsys):
    assert main(["compare", "blobs", "--methods", "qp", method]) == 2
    assert words in capsys.readouterr().err
