"""Writes a report as one HTML file: its conclusions, then its tables, figures and players."""

import base64
import io
import os
from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from svmscratch._utils.files import atomic_write, check_writable
from svmscratch.errors import InputError
from svmscratch.views.blocks import Block, Conclusion, Heading, Paragraph, Table
from svmscratch.views.figures import overview
from svmscratch.views.page.markup import Markup, escaped, joined, prose, tag
from svmscratch.views.page.player import Absent, Player, player_html
from svmscratch.views.page.sources import filled, source

# A figure this small, in inches, is not shrunk on a phone, so its text stays legible there.
FIGURE_SIZE = (3.6, 3.4)
DPI = 240  # sharp on a large screen. Unlike an SVG, a PNG does not grow with the data.


def check_destination(path: str | os.PathLike[str]) -> None:
    """Refuse a path that cannot be written, or that is not named as a web page."""
    check_writable(path)
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(
            f"The report is a web page, and {path} is not named as one. End it in .html."
        )


def write_page(
    path: str | os.PathLike[str],
    title: str,
    blocks: Sequence[Block],
    pictures: Sequence[overview.Picture],
    players: Sequence[Player | Absent],
) -> None:
    """Write the page, whole or not at all. It loads no other file."""
    check_destination(path)
    conclusions = [_block(block) for block in blocks if isinstance(block, Conclusion)]
    details = [_block(block) for block in blocks if not isinstance(block, Conclusion)]
    links = {"tables": "The numbers", "figures": "Figures"}
    links |= {player.name: player.title for player in players}
    figures = tag("div", *map(_figure, pictures), class_="pictures")
    body = joined(
        tag("div", *conclusions, class_="verdicts"),
        tag("nav", *(tag("a", text, href=f"#{name}") for name, text in links.items())),
        tag("section", *details, id="tables"),
        tag("section", tag("h2", "Figures"), figures, id="figures"),
        *map(player_html, players),
    )
    page = filled(
        source("page.html"),
        source("page.js"),
        title=escaped(title),
        body=body,
        style=source("chart.css") + source("page.css"),
    )
    with atomic_write(path) as stream:
        stream.write(page.encode())


def _block(block: Block) -> Markup:
    if isinstance(block, Heading):
        return tag("h2", block.text)
    if isinstance(block, Paragraph):
        return tag("p", prose(block.text))
    if isinstance(block, Table):
        return _table(block)
    kind = "verdict good" if block.good else "verdict"
    return tag("div", tag("h2", block.title), tag("p", prose(block.text)), class_=kind)


def _table(table: Table) -> Markup:
    """Each cell carries its column's name, which a narrow screen shows in place of the header."""
    head = tag("tr", *(tag("th", prose(column), scope="col") for column in table.columns))
    rows = []
    for name, *values in table.rows:
        cells = [tag("th", prose(name), scope="row", data_column=table.columns[0] or None)]
        for column, value in zip(table.columns[1:], values, strict=True):
            cells.append(tag("td", tag("div", prose(value)), data_column=column))
        rows.append(tag("tr", *cells))
    caption = [tag("caption", prose(table.caption))] if table.caption else []
    whole = tag("table", *caption, tag("thead", head), tag("tbody", *rows))
    return tag("div", whole, class_="table")


def _figure(picture: overview.Picture) -> Markup:
    """A picture as a PNG inside the page, with its caption."""
    figure = Figure(FIGURE_SIZE, layout="constrained")
    picture.draw(ax=figure.subplots())
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=DPI, metadata={"Software": None})
    address = "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()
    width, height = (round(DPI * inches) for inches in figure.get_size_inches())
    # The title is read aloud in place of the image, so it loses its TeX and its line breaks.
    without_tex = figure.axes[0].get_title().replace("$", "").replace("\\", "")
    title = " ".join(without_tex.split())
    image = tag("img", src=address, alt=f"A chart. {title}.", width=width, height=height)
    return tag("figure", image, tag("figcaption", picture.caption))
