"""Nothing that a user does by accident adds, moves or loses a point, or leaves them stuck."""

import shlex

import numpy as np
import pytest

from svmscratch import solve
from svmscratch.cli import main
from svmscratch.playground.presets import FIRST
from tests.playground.pictures import in_data
from tests.playground.visitor import PHONE, only_served

pytestmark = pytest.mark.browser


def test_a_swipe_scrolls_and_a_pinch_zooms(visit):
    you = visit(**PHONE)
    you.touch(np.linspace((1.5, -3.5), (1.5, 2), 12))
    you.page.wait_for_function("() => scrollY > 20")
    assert you.scene == FIRST and you.find("[name=undo]").is_disabled()

    for first in ((0, -0.5), (1.1, 0.4)):  # The second of these is on a point.
        you = visit(**PHONE)
        you.touch(np.linspace(first, (4, 3), 12), np.linspace((-1, 2), (-4.5, 3.5), 12))
        you.page.wait_for_function("() => visualViewport.scale > 1.1")
        assert you.scene == FIRST and you.find("[name=undo]").is_disabled()
        you.page.close()


def test_a_second_finger_takes_back_the_drag_that_the_first_began(visit):
    you = visit(**PHONE)
    session = you.page.context.new_cdp_session(you.page)

    def send(kind, *places):
        points = [dict(zip("xy", you.pixel(*at), strict=True), id=i) for i, at in enumerate(places)]
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    send("touchStart", (1.1, 0.4))
    send("touchMove", (2, -2))
    you.find("[name=undo]:enabled").wait_for()
    send("touchStart", (2, -2), (-4, 3))
    send("touchEnd")
    assert you.scene == FIRST
    you.sees_the_svm()


def test_a_key_acts_on_the_point_that_is_named(visit):
    you = visit()
    you.click(*FIRST.places[0])
    you.page.mouse.move(*you.pixel(*FIRST.places[7]))
    you.shows(".readout", "Point 7")
    you.press("Delete")
    assert you.scene.points == FIRST.points[:7] + FIRST.points[8:]
    you.click(*FIRST.places[0])
    you.page.mouse.move(*you.pixel(*FIRST.places[1]))
    you.press("r")
    assert you.scene.labels[:2].tolist() == [-1, 1]


def test_a_key_cannot_swap_the_point_that_is_being_dragged(visit):
    you = visit()
    you.page.mouse.move(*you.pixel(*FIRST.places[7]))
    you.page.mouse.down()
    you.press("n")
    you.page.mouse.move(*you.pixel(0, 0))
    you.page.mouse.up()
    assert np.flatnonzero((you.scene.places != FIRST.places).any(axis=1)).tolist() == [7]


def test_enter_puts_no_point_on_top_of_another(visit):
    you = visit()
    you.drag((1.1, 0.4), (0.5, 0))
    you.press("Shift+Enter", "Shift+Enter", "Enter", "Enter", "Enter")
    assert len(you.scene.points) == len(FIRST.points)


def test_back_returns_to_the_edits_from_before_a_preset(visit):
    you = visit()
    you.click(0.2, 3)
    edited = you.scene
    you.find("[name=preset]").select_option("xor")
    you.find(".point").nth(23).wait_for()
    you.page.go_back()
    you.find(".point").nth(23).wait_for(state="detached")
    assert you.scene == edited and you.find("[name=preset]").input_value() == ""
    you.sees_the_svm()


def test_a_right_click_either_deletes_or_opens_the_menu(visit):
    watch = "menus = []; addEventListener('contextmenu', e => menus.push(e), true)"
    you = visit(before=watch)
    you.click(*FIRST.places[0], button="right")
    you.click(0, 3, button="right")
    assert you.scene.points == FIRST.points[1:]
    assert you.page.evaluate("menus.map(e => e.defaultPrevented)") == [True, False]


def test_a_bar_marks_its_point_and_a_tap_on_it_selects_that(visit):
    def marked(you, name):
        place = you.find(name).evaluate("p => [p.transform.baseVal[0].matrix].map(m => [m.e, m.f])")
        assert you.find(name).get_attribute("d")
        return in_data(FIRST, place)[0].round(2).tolist()

    you = visit()
    you.find(".alphas .axes").hover(position={"x": 3, "y": 10})
    assert marked(you, ".pointer") == FIRST.places[0].tolist()
    you.open("preset=wave")
    assert you.find(".alphas .legend li").all_inner_texts() == ["pulls f down", "pulls f up"]

    you = visit(**PHONE)
    you.find(".alphas .axes").tap(position={"x": 3, "y": 10})
    you.find("[name=delete]:enabled").wait_for()
    assert marked(you, ".selection") == FIRST.places[0].tolist()


def test_on_a_phone_the_verdict_is_in_view_and_a_finger_can_hit_each_control(visit):
    you = visit(**PHONE)
    for link in ("preset=moons", "preset=xor&view=smo&step=3", "preset=xor&view=descent"):
        you.open(link)
        verdict = you.find(".verdict h2").bounding_box()
        assert verdict["y"] + verdict["height"] <= 600
        for control in you.find(":is(button, select, [type=range], .switch):visible").all():
            box = control.bounding_box()
            assert min(box["width"], box["height"]) >= 44
    you.saves("csv")
    you.shows(".notice", "This command")
    assert you.find(".notice").bounding_box()["y"] >= -1


def test_the_view_that_is_open_keeps_its_step_and_c_may_have_an_exponent(visit):
    you = visit("preset=moons&C=1e+3&view=smo&step=5")
    you.find("[value=smo]").click()
    assert (you.scene.C, you.scene.step) == (1000, 5)


def test_the_address_changes_no_faster_than_safari_allows_and_ends_right(visit):
    count = """changes = [];
        const replace = history.replaceState.bind(history);
        history.replaceState = (...all) => (changes.push(performance.now()), replace(...all));"""
    you = visit(before=count)
    you.click(*FIRST.places[0])
    you.find("[name=relabel]").evaluate(
        "button => { for (let k = 0; k < 151; k++) button.click() }"
    )
    you.page.wait_for_function("() => location.hash.includes('points=-3.6,-0.6,1;')")
    you.page.wait_for_timeout(900)
    times = you.page.evaluate("changes")
    assert len(times) <= 22 + (times[-1] - times[0]) / 400
    assert you.scene.labels[0] == 1


def test_the_clipboard_is_asked_during_the_click_as_safari_requires(visit):
    safari = """
        addEventListener("click", () => { window.clicking = true }, true);
        addEventListener("click", () => { window.clicking = false });
        const write = navigator.clipboard.write.bind(navigator.clipboard);
        navigator.clipboard.write = (items) => clicking ? write(items) : Promise.reject();
        navigator.clipboard.writeText = () => Promise.reject();"""
    you = visit(before=safari, permissions=["clipboard-read", "clipboard-write"])
    you.find("[name=python]").click()
    you.shows(".notice", "on the clipboard")
    assert "Problem(" in you.page.evaluate("navigator.clipboard.readText()")


@only_served
def test_a_refused_clipboard_saves_the_python_instead(visit):
    you = visit(before="navigator.clipboard.write = () => Promise.reject(new Error())")
    assert "Problem(" in you.saves("python")


def test_saving_the_points_gives_the_command_that_solves_them(visit, tmp_path, monkeypatch, capsys):
    you = visit("preset=moons&negative=yes&positive=no")
    (tmp_path / "points.csv").write_text(you.saves("csv"), encoding="utf-8")
    _, *arguments = shlex.split(you.find(".notice code").inner_text())
    monkeypatch.chdir(tmp_path)
    assert main([*arguments, "--details"]) == 0
    svm = solve(you.scene.problem())
    assert f"{svm.b:.6g}" in capsys.readouterr().out
    you.find("[name=dismiss]").click()
    assert you.find(".notice").is_hidden()
