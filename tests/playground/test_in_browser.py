"""Using the page in real Chromium, as it is served and as a static site."""

import csv
from urllib.parse import quote
from xml.etree import ElementTree

import numpy as np
import pytest
from numpy.testing import assert_allclose

from svmscratch import RBF, OneClassProblem, Problem, RegressionProblem, solve
from svmscratch.playground.presets import FIRST, PRESETS
from tests.playground.pictures import ringed
from tests.playground.visitor import PHONE, only_served

pytestmark = pytest.mark.browser

HOSTILE = "</script><img src=x onerror=alert(1)>"


def test_the_picture_follows_a_drag_and_undo_takes_all_of_it_back(visit):
    you = visit()
    before = you.paths()["boundary"]
    you.page.mouse.move(*you.pixel(1.1, 0.4))
    you.page.mouse.down()
    you.page.mouse.move(*you.pixel(0.5, 0), steps=5)
    you.settle()
    assert you.paths()["boundary"] != before  # with the button still down
    you.page.mouse.move(*you.pixel(-0.2, 0.1), steps=20)
    you.page.mouse.up()
    moved = you.scene
    assert_allclose(moved.places[7], [-0.2, 0.1], atol=0.03)
    you.sees(moved, solve(Problem(moved.places, FIRST.labels, C=10)))
    you.press("Control+z")
    assert you.scene == FIRST and you.find("[name=undo]").is_disabled()
    you.sees_the_svm()
    you.find("[name=redo]").click()
    assert you.scene == moved


def test_adding_relabelling_and_deleting_by_mouse(visit):
    you = visit()
    you.click(0.2, 3)
    you.find('[name=label][value="-1"]').click()
    you.click(-4, 3)
    assert_allclose(you.scene.points[-2:], [(0.2, 3, 1), (-4, 3, -1)], atol=0.03)
    you.sees_the_svm()
    you.click(0.2, 3)
    you.find("[name=relabel]").click()
    assert you.scene.labels[-2] == -1
    you.sees_the_svm()
    you.find("[name=delete]").click()
    you.click(-4, 3, button="right")
    assert you.scene == FIRST
    you.sees_the_svm()


def test_a_point_that_is_dragged_off_the_picture_stays_at_its_edge(visit):
    you = visit()
    you.drag((4, -1.2), (8, -4.5))
    assert you.scene.points[-1] == (5, -4, 1) and you.scene.window == FIRST.window


def test_by_keyboard_alone(visit):
    you = visit()
    you.find("header button:visible").last.focus()
    you.press("Tab", "Shift+ArrowUp", "Enter", "ArrowLeft", "ArrowLeft", "r", "Enter")
    assert you.scene.points[-1] == (-0.2, 1, -1)
    you.sees_the_svm()
    you.press("n", "n", "Delete")
    assert you.scene.points[:2] == (FIRST.points[0], FIRST.points[2])
    you.sees_the_svm()


def test_by_touch_on_a_phone(visit):
    you = visit(**PHONE)
    you.page.touchscreen.tap(*you.pixel(0, 3))
    you.touch(np.linspace((1.1, 0.4), (0.4, -1), 8))
    you.shows(".readout", "Point 7: alpha")
    you.sees_the_svm()
    assert_allclose(you.scene.places[[7, -1]], [(0.4, -1), (0, 3)], atol=0.06)
    assert you.page.evaluate("scrollY") == 0
    you.find("[name=delete]").tap()
    assert len(you.scene.points) == len(FIRST.points)


def test_pointing_at_a_point_or_its_bar_gives_its_numbers(visit):
    you, svm = visit(), solve(FIRST.problem())
    you.page.mouse.move(*you.pixel(*FIRST.places[7]))
    you.shows(".readout", f"Point 7: alpha {svm.alpha[7]:.4g}, margin 1: free support vector")
    you.find(".alphas .axes").hover(position={"x": 3, "y": 10})
    you.shows(".readout", f"Point 0: alpha 0, margin {-svm.decision_values[0]:.4g}: beyond")


def test_each_control_changes_the_problem(visit):
    you, X, y = visit(), FIRST.places, FIRST.labels

    def slide(name, key):
        you.find(f"[name={name}]").press(key)
        return getattr(you.scene, name)

    assert slide("C", "End") == np.inf
    you.find("[name=intercept]").uncheck()
    you.sees(you.scene, solve(Problem(X, y, intercept=False)))
    you.find("[name=kernel]").select_option("rbf")
    assert (slide("gamma", "ArrowLeft"), slide("C", "ArrowLeft")) == (0.4, 10_000)
    you.sees(you.scene, solve(Problem(X, y, 10_000, RBF(0.4), intercept=False)))
    you.find("[name=task]").select_option("outliers")
    assert slide("nu", "ArrowRight") == 0.21
    you.sees(you.scene, solve(OneClassProblem(X, 0.21, RBF(0.4))))
    you.find("[name=preset]").select_option("wave")
    you.settle()
    assert slide("epsilon", "ArrowLeft") == 0.3
    x, y = PRESETS["wave"][1].places.T
    you.sees(you.scene, solve(RegressionProblem(x[:, None], y, 10, 0.3, RBF(0.5))))


def test_dragging_a_point_across_takes_the_hard_margin_away(visit):
    you = visit("preset=clouds&C=inf")
    you.drag((-1.4, 0.6), (2.6, 1))
    you.settle()
    you.shows(".verdict h2", "There is no hard margin")
    assert 4 in ringed(you.scene, you.paths()["proof"])[0] and you.paths()["boundary"] == ""


def test_stepping_through_smo_and_sliding_through_descent(visit):
    you, steps = visit(), solve(FIRST.problem(), "smo", record=True).steps
    you.find("[value=smo]").click()
    for done, step in enumerate(steps[:3], 1):
        you.find("[name=next]").click()
        you.shows(".stepper output", f"Step {done} of {len(steps)}")
        assert set(ringed(FIRST, you.paths()["chosen"])[0]) == {step.i, step.j}
    you.find("[name=play]").click()
    you.shows(".stepper output", f"Step {len(steps)} of {len(steps)}")
    you.sees_the_svm()
    you.find("[value=descent]").click()
    you.shows(".stepper output", "real steps")
    you.shows(".verdict h2", "do not meet KKT")
    you.find("[name=step]").press("End")
    you.shows(".verdict h2", "alphas meet KKT")
    you.shows(".stepper output", "real steps, accelerated" if you.on_the_site else "extrapolated")
    assert ringed(FIRST, you.paths()["support"])[0] == solve(FIRST.problem()).support.tolist()


def test_a_reload_loses_nothing_and_a_typed_link_opens(visit, host):
    you = visit("preset=moons&view=smo&step=5&across=" + quote("a&b #1 + 猫"))
    you.click(4, 3)
    you.settle()
    scene, picture = you.scene, you.paths()
    you.page.reload()
    you.arrive()
    assert (you.scene, you.paths(), scene.across) == (scene, picture, "a&b #1 + 猫")
    you.page.goto(f"{host.address}#preset=no-line")
    you.shows(".verdict h2", "no hard margin")
    you.page.go_back()
    you.shows(".stepper output", "Step 5 of")
    assert you.paths() == picture


def test_a_bad_link_is_explained_and_left_to_be_mended(visit):
    you = visit("C=big")
    you.shows(".notice", "C must be a number")
    assert you.page.url.endswith("#C=big")
    you.sees(FIRST, solve(FIRST.problem()))


@only_served
def test_a_slow_setting_freezes_nothing(visit, endless):
    you, (started, ended) = visit("preset=clouds&C=6000"), endless
    you.find("[name=C]").press("ArrowRight")
    you.shows(".verdict h2", "Solving")
    you.click(0, 3)
    assert you.find(".point").count() == len(FIRST.points) + 1
    assert started.is_set() and ended.wait(10)
    you.find("[name=C]").press("ArrowLeft")
    you.sees_the_svm()


@only_served
def test_a_stale_answer_never_replaces_a_newer_one(visit):
    you = visit()
    # The next answer is held back, and takes no notice of being cancelled.
    you.page.evaluate("""() => {
        const real = fetch;
        window.fetch = (action, options) => {
            if (action !== "solve") return real(action, options);
            window.fetch = real;
            const reply = real(action, { ...options, signal: null }).then(r => r.json());
            return new Promise(resolve => {
                window.deliver = async () => {
                    resolve({ ok: true, json: () => reply });
                    await reply;
                    await new Promise(setTimeout);
                };
            });
        };
    }""")
    you.click(0, 0)
    you.click(-2, 3)
    you.settle()
    you.page.evaluate("deliver()")
    you.sees_the_svm()


@only_served
def test_it_says_when_the_server_stops_and_carries_on_when_it_is_back(visit, host):
    you, served = visit(), host
    served.stop()
    you.shows(".notice", "The server has stopped")
    you.click(0, 3)
    you.shows(".verdict", "The server has stopped")
    assert you.paths()["boundary"] == ""
    served.start()
    you.shows(".verdict h2", "conditions hold")
    you.sees_the_svm()
    assert len(you.scene.points) == len(FIRST.points) + 1 and you.find(".notice").is_hidden()


def test_saving_and_copying(visit):
    names = {"across": HOSTILE, "positive": "=" + HOSTILE}
    link = "&".join(f"{key}={quote(name, safe='')}" for key, name in names.items())
    you = visit(f"preset=moons&{link}", permissions=["clipboard-read", "clipboard-write"])
    you.click(4, 3)
    you.settle()
    assert HOSTILE in you.find(".across").first.inner_text() and you.find("img").count() == 0

    header, *rows = csv.reader(you.saves("csv").splitlines())
    assert header[0] == HOSTILE and rows[-1][2] == "b: =" + HOSTILE
    assert np.array_equal(np.array(rows)[:, :2].astype(float), you.scene.places)

    svg = ElementTree.fromstring(you.saves("svg"))
    boundary = svg.find(".//{*}path[@class='boundary']")
    assert boundary.get("d") == you.paths()["boundary"] and boundary.get("stroke") != "none"
    assert HOSTILE in svg.itertext()

    you.find("[name=python]").click()
    you.shows(".notice", "on the clipboard")
    exec(you.page.evaluate("navigator.clipboard.readText()"), found := {})
    you.sees(you.scene, found["solution"])


def test_a_saved_picture_has_its_legend_and_says_when_it_is_extrapolated(visit):
    you = visit()
    for step, source in ((3, "(real steps)"), ("inf", "(extrapolated)")):
        you.open(f"preset=clouds&view=descent&step={step}&positive=cats")
        source = "(real steps, accelerated)" if you.on_the_site else source
        svg = ElementTree.fromstring(you.saves("svg"))
        words = list(svg.itertext())
        line, sample = svg.findall(".//{*}path[@class='target']")
        assert sample.get("stroke") == line.get("stroke") and sample.get("d") != line.get("d")
        assert {"cats", "boundary", "the SVM"} <= set(words)
        assert any(text.endswith(source) for text in words)


OVERFLOWING = """() => [...document.querySelectorAll("html, .panel, .verdict, .stage, .alphas")]
    .filter(e => e.scrollHeight > e.clientHeight + 1 || e.scrollWidth > e.clientWidth + 1)
    .map(e => e.className || "page")"""
SMALLEST_TEXT = """all => Math.min(...all.filter(e => e.checkVisibility())
    .map(e => parseFloat(getComputedStyle(e).fontSize)))"""
CROWDED = [
    *(f"preset={name}" for name in PRESETS),
    "preset=xor&view=smo&step=3",
    "preset=xor&view=descent&step=inf",
    "preset=no-line&view=descent",
    "preset=wave&kernel=poly&view=smo&step=9",
    "preset=moons&kernel=sigmoid",
    "preset=clouds&C=0.001",
    "preset=non-unique&view=descent&kernel=poly&degree=1&step=inf",
    "preset=non-unique&task=regress&kernel=poly&degree=6&C=10&view=smo&step=inf",
    "preset=wave&kernel=sigmoid&view=smo&step=9",
    "preset=moons&task=regress&C=inf",
    "preset=one-class&kernel=poly&view=smo&step=inf",
    "kernel=poly&degree=1&C=inf&view=descent&step=inf&points=0,1,1;0,-1,-1;2,1,1;0,3,1",
]


@pytest.mark.parametrize("screen", [(1280, 720), (1920, 1080)])
def test_it_fits_a_projector_and_its_text_is_large(visit, screen):
    you = visit(viewport={"width": screen[0], "height": screen[1]})
    for link in CROWDED:
        you.open(link)
        you.find(".plane").press("n")
        assert (link, you.page.evaluate(OVERFLOWING)) == (link, [])
        assert you.find("*").evaluate_all(SMALLEST_TEXT) >= screen[1] / 45


def test_it_fits_a_phone_and_the_check_can_fail(visit):
    you = visit("preset=xor&view=smo&step=3", **PHONE)
    assert you.page.evaluate("document.documentElement.scrollWidth") == 360
    assert you.find("*").evaluate_all(SMALLEST_TEXT) >= 14
    assert you.page.evaluate(OVERFLOWING) == ["page"]  # A phone scrolls down.


@only_served
@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_boundary_stands_out_in_either_colour_scheme(visit, scheme):
    you = visit(color_scheme=scheme)
    ink = you.find(".boundary").evaluate("e => getComputedStyle(e).stroke")
    paper = you.find(".plane .axes").evaluate("e => getComputedStyle(e).backgroundColor")
    ink, paper = (int(colour[4:].split(",")[0]) for colour in (ink, paper))
    assert (ink - paper if scheme == "dark" else paper - ink) > 180
