"""The widget in real JupyterLab: a drag reaches Python, and Python's link reaches the picture."""

import time

import pytest
from numpy.testing import assert_allclose

from svmscratch import solve
from svmscratch.playground.link import from_link
from svmscratch.playground.presets import FIRST, PRESETS
from tests.playground.visitor import Player

pytestmark = pytest.mark.browser

CELLS = [
    "from svmscratch.playground import Playground\n(playground := Playground())",
    "print('read', playground.link, playground.problem.n, playground.solution.b)",
    "playground.link = 'preset=moons'",
]


@pytest.fixture
def notebook(tmp_path, jupyterlab):
    """The address of a notebook with those cells."""
    nbformat = pytest.importorskip("nbformat")
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    cells = [nbformat.v4.new_code_cell(cell) for cell in CELLS]
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), tmp_path / "a.ipynb")
    with jupyterlab(tmp_path, "a.ipynb") as address:
        yield address


@pytest.fixture
def you(browser, notebook):
    """A Player at the widget of the first cell, which has been run."""
    with browser.new_context(viewport={"width": 1500, "height": 1200}) as context:
        page = context.new_page()
        page.set_default_timeout(90_000)
        page.goto(notebook)
        page.get_by_text("(ipykernel) | Idle").wait_for()
        run(page, 0)
        you = Player(page, page.locator(".playground"))
        you.sees(FIRST, solve(FIRST.problem()))
        yield you


def run(page, cell):
    page.locator(".jp-Cell .cm-content").nth(cell).press("Control+Enter")


def test_the_notebook_keeps_its_keys_its_menu_and_its_theme(you, tmp_path):
    page = you.page
    you.drag((1.1, 0.4), (-0.2, 0.1))
    you.press("Control+s")
    deadline = time.monotonic() + 30
    while "widget-view" not in (tmp_path / "a.ipynb").read_text():
        assert time.monotonic() < deadline
        page.wait_for_timeout(100)
    you.press("Shift+Enter")  # This runs the widget's cell again, and the next press the next.
    page.get_by_text("[2]:").first.wait_for()
    you.press("Shift+Enter")
    assert page.get_by_text("read v=2").inner_text().split()[2] == str(len(FIRST.points))

    you.settle()
    you.click(*FIRST.places[0], button="right")
    you.find(".point").nth(13).wait_for(state="detached")
    assert page.locator(".lm-Menu").count() == 0
    you.click(0, 3, button="right")
    page.locator(".lm-Menu").wait_for()
    you.press("Escape")

    paper = "e => Number(getComputedStyle(e).backgroundColor.match(/\\d+/)[0])"
    assert you.root.evaluate(paper) > 200
    for name in ("Settings", "Theme", "JupyterLab Dark"):
        page.locator(".lm-MenuBar-item, .lm-Menu-item").get_by_text(name, exact=True).click()
    page.locator('body[data-jp-theme-light="false"]').wait_for(state="attached")
    assert you.root.evaluate(paper) < 50


def test_after_a_restart_it_says_that_python_has_gone(you):
    page = you.page
    page.get_by_title("Restart the kernel", exact=False).first.click()
    page.get_by_role("button", name="Confirm Kernel Restart").click()
    page.get_by_text("(ipykernel) | Idle").wait_for(state="hidden")
    page.get_by_text("(ipykernel) | Idle").wait_for()
    you.click(0, 3)
    you.find(".verdict").filter(has_text="Python is not answering").wait_for()
    assert you.find(".point").count() == len(FIRST.points) + 1 and you.paths()["boundary"] == ""


def test_the_widget_and_python_follow_each_other(you):
    page = you.page
    you.drag((1.1, 0.4), (-0.2, 0.1))
    you.click(0, 3)
    you.press("r", "Delete", "Control+z")  # JupyterLab has its own uses for these keys.
    you.settle()
    run(page, 1)
    _, link, n, b = page.get_by_text("read v=2").inner_text().split()
    scene = from_link(link)
    assert_allclose(scene.points[7::7], [(-0.2, 0.1, 1), (0, 3, -1)], atol=0.04)
    svm = solve(scene.problem())
    assert (int(n), float(b)) == (15, pytest.approx(svm.b))
    you.sees(scene, svm)
    run(page, 2)
    you.find(".point").nth(59).wait_for()
    you.sees(moons := PRESETS["moons"][1], solve(moons.problem()))
