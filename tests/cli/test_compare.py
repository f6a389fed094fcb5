"""What `compare` says, in every form, is what happened in that run."""

import argparse
import json
import math
import re

import pytest
from matplotlib import rc_context

from svmscratch.cli import compare, main, problem_options
from svmscratch.fitting.spec import kind_of, parameters_of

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
        outputs = ["--details", "--plot", "p.svg", "--report", "r.html"]
        assert main(["compare", *line.split(), *outputs]) == status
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


OTHER_MODELS = {
    "nu-SVC": "blobs --nu 0.3",
    "epsilon-SVR": "sinc --task regress --kernel rbf --epsilon 0.2",
    "nu-SVR": "sinc --task regress --kernel rbf --nu 0.3 -C 2",
    "one-class": "moons --task outliers --kernel rbf --nu 0.2",
}


@pytest.mark.parametrize(
    ("line", "settings"),
    [
        ("blobs", {"kind": "C-SVC", "C": math.inf}),
        (OTHER_MODELS["nu-SVC"], {"kind": "nu-SVC", "nu": 0.3}),
        ("sinc --task regress", {"kind": "epsilon-SVR", "C": 1, "epsilon": 0.1}),
        ("sinc --task regress -C inf", {"kind": "epsilon-SVR", "C": math.inf, "epsilon": 0.1}),
        (OTHER_MODELS["nu-SVR"], {"kind": "nu-SVR", "C": 2, "nu": 0.3}),
        ("iris --task outliers", {"kind": "one-class", "nu": 0.5}),
    ],
)
def test_the_flags_pose_each_kind_of_problem(line, settings):
    parser = argparse.ArgumentParser()
    compare.add_arguments(parser)
    _, problem = problem_options.load_problem(parser.parse_args(line.split()))
    assert {"kind": kind_of(problem), **parameters_of(problem)} == settings


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--epsilon 0.1", "--epsilon is for --task regress"),
        ("--nu 0.2 -C 1", "nu-SVC, which finds its own C"),
        ("--nu 0.2 --no-intercept", "needs an intercept"),
        ("--task outliers -C 1", "-C is for --task classify or regress"),
        ("--task regress --nu 0.2 --epsilon 0.1", "finds its own epsilon"),
        ("--task regress --classes -1 1", "no --classes"),
    ],
)
def test_a_flag_with_no_effect_is_refused(flags, words, capsys):
    assert main(["compare", "blobs", *flags.split()]) == 2
    assert words in capsys.readouterr().err


@pytest.mark.slow
@pytest.mark.parametrize("kind", OTHER_MODELS)
def test_each_model_is_reported_in_its_own_words(kind, capsys, tmp_path):
    status, record, terminal, _, page = everything(OTHER_MODELS[kind], capsys, tmp_path)
    assert (status, record["verdict"], record["problem"]["kind"]) == (0, "agree", kind)
    for text in (terminal, page):
        assert ("geometric margin" in text) == ("street" in terminal) == (kind == "nu-SVC")
    assert ("tube" in terminal) == kind.endswith("SVR")
    assert ("contour" in terminal) == (kind == "one-class")
    assert f"recorded for C-SVC, not for {kind}" in page and "no descent to replay" in page
