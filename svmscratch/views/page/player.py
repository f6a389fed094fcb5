"""The HTML of a player: charts, a row of numbers, and a slider that steps through frames.

Every frame is stored in the page as JSON, and `page.js` copies the chosen one into the charts.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

from svmscratch.views.page.chart import Chart, chart_html
from svmscratch.views.page.markup import Markup, json_script, prose, tag

KEYS = "Arrow keys step, Home and End jump, and Space on the slider plays or pauses."


@dataclass(frozen=True)
class Still:
    """One frame of a player, as the text and the SVG paths that the page shows."""

    title: str
    facts: Mapping[str, str]  # numbers by their names, which are the same in every frame
    paths: Mapping[str, str]  # by the name of their Layer
    extrapolated: bool = False


@dataclass(frozen=True)
class Player:
    """A section of the page that steps through a run."""

    name: str  # the section's id
    title: str
    introduction: str
    charts: Sequence[Chart]
    stills: Sequence[Still]
    notes: Sequence[str]  # what was thinned or left out


@dataclass(frozen=True)
class Absent:
    """Stands where a player would, and says why there is none."""

    name: str
    title: str
    reason: str


def player_html(player: Player | Absent) -> Markup:
    """The player at its last frame, which is what a reader without JavaScript sees."""
    heading = tag("h2", player.title)
    if isinstance(player, Absent):
        return tag("section", heading, tag("p", prose(player.reason)), id=player.name)
    last = player.stills[-1]
    facts = [
        tag("div", tag("dt", name), tag("dd", value, data_fact=name))
        for name, value in last.facts.items()
    ]
    body = tag(
        "div",
        _controls(player),
        tag("dl", *facts),
        tag("div", *(chart_html(chart, last.paths) for chart in player.charts), class_="charts"),
        json_script([asdict(still) for still in player.stills]),
        class_="player extrapolated" if last.extrapolated else "player",
    )
    return tag(
        "section",
        heading,
        tag("p", player.introduction),
        tag("noscript", tag("p", "This is the last frame. The others need JavaScript.")),
        body,
        tag("p", prose(" ".join([*player.notes, KEYS])), class_="note"),
        id=player.name,
    )


def _controls(player: Player) -> Markup:
    """The frame's title, the buttons and the slider. The script unhides the controls."""
    last = len(player.stills) - 1
    # Without autocomplete="off", Back would restore the slider's place but not its frame.
    limits = {"min": 0, "max": last, "value": last}
    slider = tag("input", type="range", **limits, autocomplete="off", aria_label=player.title)
    buttons = [
        tag("button", name, type="button", name=name.lower()) for name in ("Back", "Play", "Next")
    ]
    controls = tag("div", *buttons, slider, class_="controls", hidden="")
    # The style sheet keeps room for the longest title, so that the buttons never move.
    longest = max((still.title for still in player.stills), key=len)
    title = tag("div", tag("output", player.stills[-1].title), class_="title", data_longest=longest)
    return tag("div", title, controls, class_="bar")
