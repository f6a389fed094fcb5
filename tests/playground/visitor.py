"""Someone who uses the playground in Chromium, and reads what it shows."""

import pytest
from numpy.testing import assert_allclose

from svmscratch import solve
from svmscratch.playground.link import from_link
from tests.playground.pictures import assert_shows, in_data

PHONE = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}
# A test with one of these marks is run on that host alone.
only_served = pytest.mark.parametrize("host", ["served"], indirect=True)
only_published = pytest.mark.parametrize("host", ["published"], indirect=True)

# It selects each point in turn, and reads its caption.
CAPTIONS = """plane => {
    const press = (key) => plane.dispatchEvent(new KeyboardEvent("keydown", { key }));
    press("Escape");
    const captions = [...plane.querySelectorAll(".point")].map(() => {
        press("n");
        return plane.closest(".stage").querySelector(".readout").textContent;
    });
    press("Escape");
    return captions.map((text) => text.replace(/^Point \\d+(: )?/, ""));
}"""


class Player:
    """Someone at the playground in Chromium. `root` finds the view, in a page or in a notebook."""

    def __init__(self, page, root):
        self.page, self.root = page, root

    def find(self, selector):
        return self.root.locator(selector)

    def settle(self):
        self.root.and_(self.page.locator('[aria-busy="false"]')).wait_for()

    def pixel(self, x, y):
        """Where that place is on the screen, in the default window."""
        box = self.find(".plane .axes").bounding_box()
        return box["x"] + (x + 5) / 10 * box["width"], box["y"] + (4 - y) / 8 * box["height"]

    def click(self, x, y, **options):
        self.page.mouse.click(*self.pixel(x, y), **options)

    def drag(self, start, end):
        self.page.mouse.move(*self.pixel(*start))
        self.page.mouse.down()
        self.page.mouse.move(*self.pixel(*end), steps=12)
        self.page.mouse.up()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def paths(self):
        script = "all => Object.fromEntries(all.map(p => [p.dataset.path, p.getAttribute('d')]))"
        return self.find(".plane [data-path]").evaluate_all(script)

    def sees(self, scene, solution):
        """The points on the screen are the scene's, and the picture is that solution's."""
        self.settle()
        marks = self.find(".point").evaluate_all(
            "all => all.map(p => [p.transform.baseVal[0].matrix, p.matches('.positive')])"
            ".map(([{ e, f }, positive]) => [e, f, positive])"
        )
        assert_allclose(in_data(scene, [mark[:2] for mark in marks]), scene.places, atol=1e-4)
        assert [mark[2] for mark in marks] == list((scene.labels > 0) & (scene.task == "classify"))
        assert_shows(scene, self.paths(), self.find(".alphas").inner_html(), solution)
        assert self.find(".verdict h2").inner_text().startswith("The KKT conditions hold")


class Visitor(Player):
    """A Player of a page of its own, whose address holds the scene."""

    def __init__(self, page, root, on_the_site=False):
        super().__init__(page, root)
        self.on_the_site = on_the_site

    def arrive(self):
        """Waits for the first picture, before which the site must load Python."""
        self.root.and_(self.page.locator('[aria-busy="false"]')).wait_for(timeout=120_000)

    def open(self, link):
        """Types a link into the address of the page that is open."""
        self.page.evaluate(
            """(link) => new Promise((resolve) => {
                addEventListener("hashchange", () => resolve(), { once: true });
                location.hash = link;
            })""",
            link,
        )
        self.settle()

    @property
    def scene(self):
        return from_link(self.page.evaluate("location.href"))

    def sees_the_svm(self):
        self.settle()
        self.sees(self.scene, solve(self.scene.problem()))

    def shows(self, selector, words):
        self.find(selector).filter(has_text=words, visible=True).wait_for()

    def saves(self, button):
        with self.page.expect_download() as download:
            self.find(f"[name={button}]").click()
        return download.value.path().read_text("utf-8-sig")

    def touch(self, *fingers):
        """Each finger goes down at the first of its places, moves through the rest, and lifts."""
        session = self.page.context.new_cdp_session(self.page)
        ways = [[self.pixel(*place) for place in way] for way in fingers]
        for k, places in enumerate(zip(*ways, strict=True)):
            points = [{"x": x, "y": y, "id": i} for i, (x, y) in enumerate(places)]
            kind = "touchMove" if k else "touchStart"
            session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    def reads(self):
        """All that the page shows, in the form that Python sent it."""
        self.settle()
        return {
            "paths": self.paths(),
            "remark": self.find(".remark").text_content(),
            "title": self.find(".verdict h2").text_content(),
            "text": self.find(".verdict p").text_content(),
            "good": self.find(".verdict.good").count() == 1,
            "bars": self.find(".alphas").inner_html(),
            "points": self.find(".plane").evaluate(CAPTIONS),
        }
