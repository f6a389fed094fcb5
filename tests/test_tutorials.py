import inspect
import os
import re
import subprocess
import sys
from pathlib import Path

import jupytext
import nbformat
import pytest

from svmscratch import textbook
from svmscratch.exercises.answers import EXERCISES
from svmscratch.playground.link import from_link

FOLDER = Path(__file__).parents[1] / "tutorials"
TUTORIALS = sorted(FOLDER.glob("[0-9]*.py"), key=lambda path: path.name)
each_tutorial = pytest.mark.parametrize("path", TUTORIALS, ids=lambda path: path.stem)

# Runs a script as `python script` does, then draws its figures, which is when bad labels fail.
RUNNER = """
import re, runpy, sys, warnings
import matplotlib.pyplot as plt

warnings.simplefilter("error")
warnings.filterwarnings("ignore", ".*non-interactive, and thus cannot be shown")
# matplotlib before 3.10.7 calls pyparsing by names that pyparsing 3.3 deprecates.
warnings.filterwarnings("ignore", "'.*deprecated", DeprecationWarning, "matplotlib|pyparsing")
script, *missing = sys.argv[1:]
sys.modules.update(dict.fromkeys(missing))
runpy.run_path(script, run_name="__main__")
assert plt.get_fignums(), "it drew nothing"
for number in plt.get_fignums():
    figure = plt.figure(number)
    figure.canvas.draw()
    for ax in figure.axes:
        labels = ax.get_xlabel() + ax.get_ylabel()
        assert not re.search("[xw]_[0-9]", labels), "name the axes x0 and x1, or w0 and w1"
"""


def run(path, folder, missing=()):
    screens = ("DISPLAY", "WAYLAND_DISPLAY")
    env = {name: value for name, value in os.environ.items() if name not in screens}
    command = [sys.executable, "-c", RUNNER, str(path), *missing]
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, timeout=600)


@pytest.mark.slow
@each_tutorial
def test_runs_prints_and_draws(path, tmp_path):
    result = run(path, tmp_path)
    assert result.returncode == 0, result.stderr
    assert result.stdout.strip()
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_the_comparison_with_scikit_learn_is_optional(tmp_path):
    result = run(FOLDER / "04_support_vectors.py", tmp_path, missing=["sklearn"])
    assert result.returncode == 0, result.stderr
    assert "Install scikit-learn" in result.stdout


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        ("print(1)", "drew nothing"),
        ("import numpy; numpy.log(0)", "RuntimeWarning"),
        ("from matplotlib import pyplot; pyplot.xlabel('$x_1$')", "name the axes"),
    ],
)
def test_a_faulty_tutorial_is_rejected(source, complaint, tmp_path):
    (tmp_path / "faulty.py").write_text(source)
    result = run(tmp_path / "faulty.py", tmp_path)
    assert result.returncode != 0
    assert complaint in result.stderr


@each_tutorial
def test_opens_as_a_notebook(path):
    notebook = nbformat.reads(jupytext.writes(jupytext.read(path), "ipynb"), as_version=4)
    nbformat.validate(notebook)
    assert notebook.cells[0].cell_type == "markdown"
    assert notebook.cells[0].source.startswith("# ")
    assert {cell.cell_type for cell in notebook.cells} == {"markdown", "code"}
    for cell in notebook.cells:
        if cell.cell_type == "code":
            compile(cell.source, path.name, "exec")
        else:
            for target in re.findall(r"\]\(([\w./-]+\.(?:py|md))\)", cell.source):
                assert (FOLDER / target).exists()


def test_the_index_lists_every_tutorial():
    index = (FOLDER / "README.md").read_text(encoding="utf-8")
    assert re.findall(r"\]\((\d\w+\.py)\)", index) == [path.name for path in TUTORIALS]


def prose(path):
    cells = jupytext.read(path).cells
    return "\n\n".join(cell.source for cell in cells if cell.cell_type == "markdown")


@each_tutorial
def test_ends_with_problems_whose_answers_are_folded_and_then_the_next(path):
    problems = prose(path).partition("\n## Problems\n")[2]
    folded = re.findall(r"(?s)\*\*\d\.\*\*.+?<details><summary>Answer.+?\n\n</details>", problems)
    assert len(folded) in (2, 3) and problems.count("<details>") == len(folded)
    onward = re.findall(r"\((\w+\.py)\)", problems.rpartition("</details>")[2])
    assert onward == [later.name for later in TUTORIALS[TUTORIALS.index(path) + 1 :][:1]]


# Where each word is defined. Before that, only the tour and a "Next" may use it.
DEFINED_IN = {
    r"\bconvex": "02",
    r"\bC\b(?!=inf)": "03b",  # A link to the playground asks for a hard margin like that.
    r"\bslack\b": "03b",
    "hinge": "03b",
    "logistic": "03b",
    r"\bSMO\b": "05",
    r"\bkernels?\b(?!=)": "05b",  # Tutorial 4 has to tell scikit-learn kernel="linear".
    "RBF": "05b",
    "cross-valid": "07",
    "entropy": "08",
    "sharpness": "09",
}


@pytest.mark.parametrize("word", DEFINED_IN)
def test_a_word_is_not_used_before_its_tutorial(word):
    texts = {path.name: path.read_text("utf-8").partition("**Next:**")[0] for path in TUTORIALS[1:]}
    first = next(name for name, text in texts.items() if re.search(word, text))
    assert first.partition("_")[0] == DEFINED_IN[word]


def test_every_link_to_the_playground_is_a_scene():
    texts = [*map(prose, TUTORIALS), (FOLDER.parent / "docs/teaching.md").read_text("utf-8")]
    links = re.findall(r"\(http://127\.0\.0\.1:8642/#([^)]+)\)", "".join(texts))
    assert len(links) == "".join(texts).count("127.0.0.1") > 20
    assert all(from_link(link).points for link in links)


@pytest.mark.parametrize("path", TUTORIALS[1:], ids=lambda path: path.stem)
def test_a_tutorial_and_the_textbook_point_to_each_other(path):
    number = path.name.partition("_")[0].removeprefix("0")
    derived_here = set()
    for name, function in inspect.getmembers(textbook, inspect.isfunction):
        tutorials = re.search(r"Tutorials? (\d[^.]*)", function.__doc__ or "")
        if tutorials and number in re.findall(r"\d+[a-z]?", tutorials[1]):
            derived_here.add(name)
    pointer = prose(path).partition("**Read it.**")[2].partition("\n\n")[0]
    named = set(re.findall(r"`(\w+)`", pointer))
    assert named <= derived_here and bool(named) == bool(derived_here)


def test_every_exercise_goes_with_a_tutorial():
    assert {e.tutorial for e in EXERCISES} <= {path.name.partition("_")[0] for path in TUTORIALS}
