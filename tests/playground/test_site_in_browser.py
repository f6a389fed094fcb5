"""What is particular to the static site: loading Python, and running it in a worker."""

import json
import shutil
import zipfile

import numpy as np
import pytest

from svmscratch.cli import main
from svmscratch.data import make_moons
from svmscratch.playground.link import to_link
from svmscratch.playground.presets import FIRST, PRESETS
from tests.playground.truth import slow_scene
from tests.playground.visitor import Visitor, only_published

pytestmark = [pytest.mark.browser, only_published]


@pytest.mark.parametrize(
    ("link", "count"), [("", 14), ("preset=moons", 60), (to_link(PRESETS["xor"][1]), 24)]
)
def test_the_points_and_the_progress_are_shown_before_python_has_come(browser, host, link, count):
    with browser.new_context() as context:
        context.route("**/*.wasm", lambda route: None)
        page = context.new_page()
        page.goto(f"{host.address}#{link}")
        you = Visitor(page, page.locator(".playground"))
        assert you.find(".point").count() == count
        page.wait_for_function("() => document.querySelector('progress').value > 0.2")
        you.shows(".loading", "MB")
        you.click(0, 3)
        assert you.find(".point").count() == count


def test_the_modules_that_python_starts_with_are_compiled(host):
    with zipfile.ZipFile(host.folder / "python_stdlib.zip") as library:
        assert {"pyodide/__init__.pyc", "csv.py"} <= set(library.namelist())


def test_a_missing_file_is_reported(browser, host):
    with browser.new_context() as context:
        context.route("**/numpy-*", lambda route: route.fulfill(status=404))
        page = context.new_page()
        page.goto(host.address)
        Visitor(page, page.locator(".playground")).shows(".notice", "gave the status 404")
        assert page.locator(".loading").is_hidden()


def test_opened_from_disk_it_says_how_to_serve_it(browser, host):
    with browser.new_page() as page:
        page.goto((host.folder / "index.html").as_uri())
        Visitor(page, page.locator(".playground")).shows(".notice", "http.server")


def test_it_says_what_it_does_differently(visit):
    you = visit()
    you.find(".about").click()
    you.shows("#about", "is not polished")
    with you.page.expect_popup() as notice:
        you.find("#about a").click()
    notice.value.wait_for_url("**/NOTICE.txt")
    you.click(-4.5, -3.5)
    assert you.find("#about").is_hidden() and you.scene == FIRST


def test_a_slow_setting_freezes_nothing_and_is_stopped(visit):
    watch = """replies = [];
        Worker = class extends Worker {
            constructor(...all) {
                super(...all);
                this.addEventListener("message", (e) => replies.push(e.data.reply ?? "{}"));
            }
        };"""
    you = visit(before=watch)
    you.page.evaluate("link => { location.hash = link }", to_link(slow_scene()))
    you.shows(".verdict h2", "Solving")
    you.find(".point").nth(599).wait_for()
    assert len(you.saves("csv").splitlines()) == 601
    you.shows(".verdict h2", "Solving")
    you.find("[name=preset]").select_option("clouds")
    you.sees_the_svm()
    answers = [json.loads(reply) for reply in you.page.evaluate("replies")]
    assert any("given up" in answer.get("error", "") for answer in answers)
    assert you.scene == FIRST


def test_it_works_in_a_frame_on_a_page_from_another_origin(browser, host):
    frame = f'<iframe src="{host.address}#preset=moons" width="1100" height="680"></iframe>'
    (host.root / "course.html").write_text(frame)
    with browser.new_page() as page:
        page.goto(host.origin.replace("127.0.0.1", "localhost") + "course.html")
        you = Visitor(page, page.frame_locator("iframe").locator(".playground"))
        you.find(".verdict.good").wait_for(timeout=120_000)
        before = you.paths()["boundary"]
        you.click(0, 3)
        you.find(f'.boundary:not([d="{before}"])').wait_for()
        assert you.find(".point").count() == 61 and you.find(".verdict.good").count() == 1


def test_a_lecturers_own_file_is_the_first_scene(browser, host, tmp_path, capsys):
    data = make_moons(100)  # Its alpha is unique, so the site's rings must be those of `solve`.
    names = np.where(data.y > 0, "virginica", "setosa")
    rows = [f"{x},{y},{name}" for (x, y), name in zip(data.X, names, strict=True)]
    (tmp_path / "own.csv").write_text("\n".join(["length,width,species", *rows]))
    folder = host.root / "own"
    assert main(["play", str(tmp_path / "own.csv"), "-C", "2", "--export", str(folder)]) == 0
    assert "can read its 100 points" in " ".join(capsys.readouterr().out.split())
    with browser.new_page() as page:
        page.goto(f"{host.origin}own/")
        you = Visitor(page, page.locator(".playground"))
        you.arrive()
        scene = you.scene
        assert (scene.C, scene.across, scene.positive) == (2, "length", "virginica")
        assert np.array_equal(scene.places, data.X)
        you.sees_the_svm()
    shutil.rmtree(folder)
