"""Scenes in which a page could easily show something false, in Chromium."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from svmscratch.playground.link import from_link
from svmscratch.playground.presets import PRESETS
from tests.playground.pictures import ringed, vertices
from tests.playground.truth import check
from tests.playground.visitor import only_served

pytestmark = pytest.mark.browser

TRIANGLE = "points=-2,-2,1;2,-2,1;0,2.5,1;0,0,-1"


def read(you, link):
    you.open(link)
    return you.reads()


def test_descent_names_its_support_vectors_and_gives_the_margins_of_the_f_drawn(visit):
    you = visit()
    shown = read(you, "preset=xor&view=descent&step=95")
    support = [row for row, text in enumerate(shown["points"]) if "support vector" in text]
    assert len(support) == 4 and support == ringed(you.scene, shown["paths"]["support"])[0]

    shown = read(you, "preset=outlier&view=descent&step=54")
    scene = you.scene
    start, *_, end = vertices(scene, shown["paths"]["boundary"])
    normal = np.array([end[1] - start[1], start[0] - end[0]])
    distances = scene.labels * ((scene.places - start) @ normal)
    margins = np.array([float(re.search(r"margin (\S+)\. ", text)[1]) for text in shown["points"]])
    assert scene.points[5][:2] == (-1.6, -2.9) and margins[5] > 1
    np.testing.assert_allclose(margins / margins[5], distances / distances[5], atol=0.01)
    assert "measured alphas" in shown["title"] and "alphas' own f" in shown["text"]


def test_a_constant_f_has_no_contour_and_is_explained_on_the_picture(visit):
    you = visit()
    kernels = ["linear", "poly&degree=1", "poly&degree=1&coef0=0", "poly&degree=3&coef0=0"]
    links = [
        f"preset={name}&task=outliers&kernel={kernel}&view={view}&step=inf"
        for name in ("clouds", "moons", "one-class")
        for kernel in kernels
        for view in ("svm", "smo")
    ]
    for link in [*links, f"{TRIANGLE}&C=1", f"{TRIANGLE}&C=1&view=smo&step=inf"]:
        shown = read(you, link)
        assert (link, shown["paths"]["boundary"], shown["paths"]["margins"]) == (link, "", "")
        you.shows(".remark", "f is constant")
        check(from_link(link), shown)
    assert "f is constant" in "".join(ElementTree.fromstring(you.saves("svg")).itertext())


def test_a_boundary_that_is_out_of_view_is_explained(visit):
    you = visit("C=0.001&points=-2,0,1;-2,1,1;-1,0,1;2,0,-1")
    assert you.paths()["boundary"] == ""
    you.shows(".remark", "f is above 0 all over the picture")


def test_one_class_starts_with_a_contour(visit):
    you = visit()
    you.find("[name=task]").select_option("outliers")
    assert you.scene.kernel == "rbf"
    you.sees_the_svm()


def test_a_tube_that_is_only_out_of_reach_is_not_called_impossible(visit):
    shown = visit("preset=moons&task=regress&C=inf").reads()
    assert not shown["good"] and "No tube holds" not in shown["title"]
    assert "As far as float64 can tell" in shown["text"] or "was not reached" in shown["text"]


def test_every_view_says_that_alpha_is_not_unique(visit):
    you = visit()
    for view in ("svm", "smo", "descent"):
        assert "Alpha is not unique" in read(you, f"preset=non-unique&view={view}")["text"]
        assert "not unique" not in read(you, f"preset=clouds&view={view}")["text"]


def test_a_violation_has_the_digits_that_show_it_and_rounding_is_0(visit):
    you = visit()
    violations = []
    for step in range(200, 380, 30):
        shown = read(you, f"preset=moons&view=smo&step={step}")
        violations += [text for text in shown["points"] if text.endswith("violates KKT")]
    assert any("margin 1.00000" in text for text in violations)
    assert not any("margin 1:" in text for text in violations)
    symmetric = "points=-1.1,-0.3,-1;1.1,0.3,1;-0.7,-2.3,-1;0.7,2.3,1"
    for kernel in ("linear", "rbf", "poly"):
        assert read(you, f"{symmetric}&kernel={kernel}")["text"].endswith("b\xa0=\xa00.")


def test_descent_gives_no_advice_on_the_slider_that_it_switches_off(visit):
    you = visit("preset=moons&kernel=sigmoid&view=descent")
    assert you.find("[name=C]").is_disabled()
    you.shows(".verdict p", "Choose another kernel.")
    assert not re.search(r"\bC\b", you.reads()["text"])


def test_a_sliders_value_is_shown_whole(visit):
    you = visit()
    output = you.find("[name=gamma] + output")
    for gamma, text in ("0.0001989", "1.989e-4"), ("1.307e17", "1.307e+17"), ("0.25", "0.25"):
        you.open(f"preset=moons&gamma={gamma}")
        assert output.text_content() == text
        assert output.evaluate("(box) => box.scrollWidth <= box.clientWidth")


def test_unequal_scales_are_pointed_out(visit):
    you = visit("points=1,1000,-1;2,3000,1;1.5,2500,-1")
    you.shows(".remark", "--standardise")
    assert read(you, "preset=clouds")["remark"] == ""


def test_every_released_link_opens(visit):
    you = visit()
    stored = {}
    for path in sorted(Path(__file__).parent.glob("links-*.json")):
        stored |= json.loads(path.read_text())
    assert len(stored) > len(PRESETS)
    for link in stored:
        you.open(link.rpartition("#")[2])
        assert you.find(".notice").is_hidden()
        assert you.find(".point").count() == len(stored[link]["points"])
        you.page.wait_for_url(re.compile("&end$"))
        assert you.scene == from_link(link)


@only_served
def test_a_picture_that_is_saved_while_solving_waits_for_the_answer(visit):
    you = visit()
    old = you.paths()["boundary"]
    held = []
    you.page.route("**/solve", lambda route: held.append(route))
    you.click(-1, 1.5)
    you.shows(".verdict h2", "Solving")
    with you.page.expect_download() as download:
        you.find("[name=svg]").click()
        held[-1].continue_()
    svg = ElementTree.parse(download.value.path())
    you.settle()
    assert svg.find(".//{*}path[@class='boundary']").get("d") == you.paths()["boundary"] != old


@only_served
def test_the_menu_agrees_with_the_picture_after_the_server_was_away(visit, host):
    you = visit("preset=moons")
    host.stop()
    you.find("[name=preset]").select_option("xor")
    you.shows(".notice", "The server has stopped")
    host.start()
    you.shows(".verdict h2", "conditions hold")
    assert (you.find("[name=preset]").input_value(), you.find(".point").count()) == ("", 60)


@only_served
def test_a_server_that_is_suspended_is_not_waited_for_in_silence(visit):
    you = visit()
    you.page.route(re.compile("/(solve|alive)$"), lambda route: None)
    you.click(0, 3)
    you.shows(".verdict", "The server has stopped")
    you.page.unroute_all()
    you.shows(".verdict h2", "conditions hold")
    you.sees_the_svm()


def test_a_link_that_is_cut_short_or_misplaced_gets_a_message(visit):
    you = visit("preset=moons")
    whole = you.page.url.partition("#")[2]
    for end in (whole.rindex(";"), whole.index(";") + 1, whole.index("&points"), whole.index("&k")):
        you.open(whole[:end])
        you.shows(".notice", "cut short")
        you.page.go_back()
        you.find(".notice").wait_for(state="hidden")
    you.sees_the_svm()
    you = visit(query="?preset=xor")
    you.shows(".notice", "after a #")
    assert you.scene == PRESETS["xor"][1]


@only_served
def test_a_hosts_own_query_is_no_mistake(visit):
    assert visit(query="?utm_source=course").find(".notice").is_hidden()
