"""The page in real Chromium."""

import csv
import json
from itertools import combinations

import numpy as np
import pytest

from svmscratch import Problem, load_dataset, solve
from svmscratch.cli import main
from svmscratch.implicit_bias import check_alpha_condition
from svmscratch.views.page.chart import MOST_BARS, MOST_UPRIGHT_NAMES, alpha_chart, chart_html
from svmscratch.views.page.document import FIGURE_SIZE

pytestmark = pytest.mark.browser

NAMES = ["</script><script>alert(1)</script>", "<img src=x onerror=alert(2)>" + "W" * 200]
LABELS = {0: "<b>no</b> نیم\u200cسبز", 1: "\"'><svg onload=alert(3)>"}
IRIS = load_dataset("iris").select(classes=[0, 1], columns=[1, 2])


@pytest.fixture(scope="module")
def pages(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    with open(folder / "points.csv", "w", newline="") as stream:
        rows = [[*x, LABELS[y]] for x, y in zip(IRIS.X.tolist(), IRIS.y, strict=True)]
        csv.writer(stream).writerows([[*NAMES, "label"], *rows])
    for name, line in {
        "names": ["compare", str(folder / "points.csv"), "--no-intercept"],
        "pairs": ["compare", "moons", "-C", "1"],
        "limit": ["bias", "iris", "--classes", "0", "1"],
        "projected": ["compare", "digits", "--classes", "3", "8"],
        "accelerated": ["bias", "iris", "--classes", "0", "1", "--optimiser", "accelerated"],
    }.items():
        assert main([*line, "--report", str(folder / f"{name}.html")]) == 0
    return folder


@pytest.fixture
def visit(browser, pages):
    """Opens a page, and fails the test if it logs, throws, alerts or requests anything."""
    trouble, contexts = [], []

    def open_page(name, **options):
        contexts.append(browser.new_context(offline=True, **options))
        page, address = contexts[-1].new_page(), (pages / f"{name}.html").as_uri()
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda r: r.url.startswith((address, "data:")) or trouble.append(r.url))
        page.goto(address)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert trouble == []


def facts(page, player):
    script = "all => Object.fromEntries(all.map(dd => [dd.dataset.fact, dd.textContent]))"
    return page.locator(f"#{player} dd").evaluate_all(script)


def test_the_smo_player_steps_by_keyboard_through_pythons_numbers(visit):
    data = load_dataset("moons")
    steps = solve(Problem(data.X, data.y, 1.0), record=True).steps
    page, boundaries = visit("pairs"), set()
    page.locator("nav a").last.focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Home")
    assert page.inner_text("#smo output") == f"Step 0 of {len(steps)}"
    for done, step in enumerate(steps[:8], 1):
        page.keyboard.press("ArrowRight")
        shown = facts(page, "smo")
        assert page.inner_text("#smo output") == f"Step {done} of {len(steps)}"
        assert shown["rows chosen"] == f"{step.i} and {step.j}"
        assert shown["their alphas now"] == f"{step.alpha_i:.4g} and {step.alpha_j:.4g}"
        assert float(shown["unclipped move"]) == pytest.approx(step.unclipped, rel=1e-5)
        assert float(shown["clipped move"]) == pytest.approx(step.clipped, rel=1e-5)
        assert float(shown["dual objective"]) == pytest.approx(step.objective, rel=1e-9)
        boundaries.add(page.get_attribute("#smo .boundary", "d"))
    assert len(boundaries) == 8
    page.keyboard.press("Enter")  # on the Back button
    assert page.inner_text("#smo output").startswith("Step 7 ")
    page.keyboard.press("End")
    assert abs(float(facts(page, "smo")["duality gap"])) < 1e-6


def test_the_log_t_player_steps_by_keyboard_and_marks_what_is_extrapolated(visit):
    data = load_dataset("iris").select(classes=[0, 1])
    report = check_alpha_condition(solve(Problem(data.X, data.y, intercept=False)))
    history, row, page = report.history, np.argmax(report.svm_alpha), visit("limit")
    page.focus("#limit input")
    page.keyboard.press("Home")
    for k, extrapolated in enumerate(history.extrapolated):
        if k % 10 == 0 or extrapolated != history.extrapolated[k - 1]:
            shown = facts(page, "limit")
            measured = float(shown[f"row {row}, measured"])
            assert measured == pytest.approx(history.alpha[k, row], rel=1e-7)
            error = pytest.approx(history.equality_error[k], rel=5e-3)
            assert float(shown["form 1 error"]) == error
            assert ("extrapolated" in page.inner_text("#limit output")) == extrapolated
            assert page.locator("#limit .extrapolated").count() == extrapolated
        page.keyboard.press("ArrowRight")
    shown = facts(page, "limit")
    assert shown[f"row {row}, measured"] == shown[f"row {row}, by the SVM"]


def test_space_plays_from_the_start_and_pauses(visit):
    page = visit("pairs")
    page.clock.install(time=0)
    page.clock.pause_at(60)
    page.focus("#smo input")
    page.keyboard.press("Space")
    page.clock.run_for(500)
    page.keyboard.press("Space")
    page.clock.run_for(500)
    assert page.inner_text("#smo output").startswith("Step 3 ")


@pytest.mark.parametrize("width", [320, 375, 740, 940, 1280])
def test_nothing_scrolls_sideways(visit, width):
    page = visit("names", viewport={"width": width, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= width


# The texts of charts that leave their figure, or that overlap another.
MISPLACED = """figures => figures.flatMap(figure => {
    const room = figure.getBoundingClientRect();
    const boxes = [...figure.querySelectorAll("text, .up, .across, .legend li")].map(
        text => [text.textContent, text.getBoundingClientRect()]);
    const meet = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 0
        && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 4;
    return boxes.filter(([, a]) => a.left < room.left - 1 || a.right > room.right + 1
        || boxes.some(([, b]) => a !== b && meet(a, b))).map(([words]) => words);
})"""


@pytest.mark.parametrize("name", ["names", "projected", "pairs"])
def test_no_chart_cuts_off_or_overlaps_its_text(visit, name):
    page = visit(name)
    for width in (320, 360, 576, 688, 740, 900, 928, 1100, 1280):
        page.set_viewport_size({"width": width, "height": 720})
        assert page.locator(".chart").evaluate_all(MISPLACED) == []
    page.add_style_tag(content=".chart { --left: 0px }")
    assert page.locator(".chart").evaluate_all(MISPLACED)


@pytest.mark.parametrize("name", ["names", "projected"])
@pytest.mark.parametrize(
    "screen",
    [(600, 960), (700, 720), (900, 720), (950, 720), (1024, 768), (1280, 720), (1920, 1080)],
)
def test_a_player_fits_the_screen(visit, name, screen):
    page = visit(name, viewport={"width": screen[0], "height": screen[1]})
    heights = [player.bounding_box()["height"] for player in page.locator(".player").all()]
    assert len(heights) == 2
    assert max(heights) <= screen[1]


# Each place that the buttons and the charts take in a player, over all its frames.
PLACES = """player => {
    const slider = player.querySelector("input");
    const parts = [...player.querySelectorAll("button, input, .charts")];
    const places = new Set();
    for (let frame = 0; frame <= slider.max; frame++) {
        slider.value = frame;
        slider.dispatchEvent(new Event("input"));
        const top = player.querySelector(".bar").getBoundingClientRect().top;
        places.add(String(parts.map(part => part.matches(".charts")
            ? part.offsetTop : [part.offsetLeft, part.getBoundingClientRect().top - top])));
    }
    return [...places];
}"""


@pytest.mark.parametrize("width", [320, 360, 700, 900])
def test_the_buttons_stay_still_from_frame_to_frame(visit, width):
    page = visit("projected", viewport={"width": width, "height": 720})
    assert [len(player.evaluate(PLACES)) for player in page.locator(".player").all()] == [1, 1]


@pytest.mark.parametrize("name", ["pairs", "projected", "accelerated"])
def test_every_numeric_axis_has_three_ticks(visit, name):
    for chart in visit(name).locator(".chart").all():
        assert chart.locator("text.end").count() >= 3
        assert chart.locator(".names").count() or chart.locator("text:not(.end)").count() >= 3


def test_the_axis_of_f_has_ticks_on_the_margins(visit):
    chart = visit("projected").locator("#smo .chart").first
    margins = chart.locator(".margins").evaluate("path => path.getBoundingClientRect().toJSON()")
    ticks = {
        tick.text_content(): tick.bounding_box() for tick in chart.locator("[dy]:not(.end)").all()
    }
    middles = [ticks[label]["x"] + ticks[label]["width"] / 2 for label in ("-1", "1")]
    assert middles == pytest.approx([margins["left"], margins["right"]], abs=2)


BOXES = "all => all.map(element => element.getBoundingClientRect().toJSON())"


@pytest.mark.parametrize("width", [320, 360, 576, 700, 900, 1150, 1280])
def test_every_bar_has_its_row_under_it(visit, width):
    # The most bars that a chart has, with long names, and then fewer and fewer.
    page = visit("pairs", viewport={"width": width, "height": 720})
    for count in (MOST_BARS + 2, MOST_UPRIGHT_NAMES, 4):
        rows = 12345 - np.arange(count)
        drawn = alpha_chart("The alphas", rows, np.ones(count), 1.0, "the final answer")
        chart = page.locator("#smo .chart").nth(1)
        chart.evaluate("(old, html) => { old.outerHTML = html }", chart_html(drawn, {}))
        names = chart.locator(".names span")
        assert names.all_inner_texts() == [str(row) for row in rows]
        boxes = names.evaluate_all(BOXES)
        (axes,) = chart.locator(".axis").evaluate_all(BOXES)
        across, _ = np.transpose(drawn.viewport.place(np.arange(count), 0))
        bars = axes["left"] + axes["width"] * across / drawn.viewport.size[0]
        assert [box["left"] + box["width"] / 2 for box in boxes] == pytest.approx(bars, abs=1)
        for a, b in combinations(boxes, 2):
            assert a["right"] <= b["left"] + 1 or a["bottom"] <= b["top"] or b["bottom"] <= a["top"]


def test_figure_text_is_legible_on_a_phone_and_grows_with_the_screen(visit):
    page, sizes = visit("pairs"), []
    for width, height in ((360, 700), (1280, 720), (2560, 1440)):
        page.set_viewport_size({"width": width, "height": height})
        tick = page.locator(".axes text").first.evaluate(
            "text => parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a"
        )
        pixels_per_point = page.locator("img").first.bounding_box()["width"] / FIGURE_SIZE[0] / 72
        sizes.append([tick, 10 * pixels_per_point])
    phone, laptop, large = np.array(sizes)
    assert min(*phone, *laptop) >= 12
    assert (large > 1.4 * laptop).all()


def test_no_number_or_word_in_a_table_is_broken(visit):
    page = visit("projected")
    broken = """() => [...document.querySelectorAll("main :is(table, p) :not(script), main p")]
        .flatMap(element => [...element.childNodes].filter(node => node.nodeType === 3))
        .flatMap(node => [...node.data.matchAll(/-?\\d[\\d.,]*e-\\d+|-?\\d[\\d.]*|[a-z]+/g)]
            .filter(found => {
                const range = new Range();
                range.setStart(node, found.index);
                range.setEnd(node, found.index + found[0].length);
                return new Set([...range.getClientRects()].map(box => box.top)).size > 1;
            }).map(found => found[0]))"""
    for width in (320, 375, *range(930, 1000, 10), 1280):
        page.set_viewport_size({"width": width, "height": 720})
        assert page.evaluate(broken) == []
        assert page.locator(".table").evaluate_all(
            "all => all.every(table => table.scrollWidth <= table.clientWidth)"
        )
    page.add_style_tag(content="* { white-space: normal !important; word-break: break-all }")
    assert page.evaluate(broken)


def test_after_back_the_slider_and_the_frame_agree(visit):
    page = visit("pairs")
    page.focus("#smo input")
    page.keyboard.press("Home")
    page.keyboard.press("ArrowRight")
    page.goto("data:text/html,elsewhere")
    page.go_back()
    frames = json.loads(page.text_content("#smo script"))
    assert frames[int(page.input_value("#smo input"))]["title"] == page.inner_text("#smo output")


def test_hostile_names_stay_text(visit):
    page = visit("names")
    text = page.inner_text("body")
    assert all(name[:28] in text for name in [*NAMES, *LABELS.values()])
    assert NAMES[0] in page.text_content("#smo .across")
    assert page.locator("[onerror], [onload], b").count() == 0
    assert page.locator("script").count() == 3  # the program, and each player's frames
    assert page.locator("#smo input, #limit input").evaluate_all(
        "all => all.map(slider => slider.checkVisibility())"
    ) == [True, True]


def test_without_javascript_the_last_frames_show(visit):
    plain, scripted = visit("limit", java_script_enabled=False), visit("limit")
    assert plain.inner_text("main h2") == "Alpha condition: holds by extrapolation"
    assert not plain.is_visible("#smo input")
    for part in ("#smo dl", "#smo .charts", "#limit dl", "#limit .charts"):
        assert plain.is_visible(part)
        assert plain.inner_html(part) == scripted.inner_html(part)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_page_follows_the_colour_scheme(visit, scheme):
    style = visit("pairs", color_scheme=scheme).evaluate(
        "['color', 'backgroundColor'].map(name => getComputedStyle(document.body)[name])"
    )
    ink, paper = (int(colour[4:].split(",")[0]) for colour in style)
    assert (ink - paper if scheme == "dark" else paper - ink) > 180
