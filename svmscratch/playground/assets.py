"""Assembles the playground's HTML, style sheet and script from `static/`, wherever it runs."""

import re
from string import Template
from typing import Any

from svmscratch.playground.presets import PRESETS
from svmscratch.playground.scene import MOST_POINTS
from svmscratch.views.page.markup import joined, json_script, tag
from svmscratch.views.page.sources import filled, source

IMPORT = re.compile(r'^import .* from "\./(\w+\.js)";\n', re.MULTILINE)


def view() -> str:
    """The HTML of the playground's controls and empty charts, with its style sheet."""
    presets = (tag("option", title, value=name) for name, (title, _) in PRESETS.items())
    return Template(static("view.html")).substitute(
        style=source("chart.css") + static("view.css"),
        presets=joined(*presets),
        most_points=MOST_POINTS,
    )


def script(entry: str) -> str:
    """A JavaScript module and all that it imports, as one text. A notebook can fetch no files."""
    names = [entry]
    for name in names:  # The list grows as imports are found.
        names += [found for found in IMPORT.findall(static(name)) if found not in names]
    return "\n".join(IMPORT.sub("", static(name)) for name in reversed(names))


def page(entry: str, start: Any = None) -> str:
    """A whole page that starts from the script `entry`, which can read `start` as JSON."""
    return filled(static("page.html"), script(entry), view=view(), start=json_script(start))


def static(name: str) -> str:
    """The text of one file of `static/`."""
    return source(name, "svmscratch.playground.static")
