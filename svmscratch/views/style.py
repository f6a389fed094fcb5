"""One look for every figure, set on each Axes so that rcParams stay as the caller has them."""

import io
import os
from functools import cache
from pathlib import Path
from typing import Any

from matplotlib import font_manager, rcParams
from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.text import Text
from matplotlib.transforms import ScaledTranslation

from svmscratch._utils.files import atomic_write, check_writable
from svmscratch.errors import InputError

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, VERMILION, GREEN, ORANGE = "#0072B2", "#D55E00", "#009E73", "#E69F00"
PURPLE, SKY, INK, GREY = "#CC79A7", "#56B4E9", "#222222", "#888888"
CYCLE = (BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY, INK)


def axes(ax: Axes | None) -> Axes:
    """The given Axes, or those of a new pyplot figure, in the house style."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=(6.4, 4.8), layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    ax.set_axisbelow(True)
    return ax


def panels(rows: int, columns: int) -> tuple[Figure, list[Axes]]:
    """A grid of Axes on a figure that needs no display and that pyplot does not track."""
    figure = Figure(figsize=(5.6 * columns, 4.4 * rows), layout="constrained")
    return figure, [axes(ax) for ax in figure.subplots(rows, columns, squeeze=False).flat]


def literal(text: Any, longest: int = 40) -> str:
    """A user's text, safe from matplotlib's dollar signs and short enough to fit.

    Draw it with `fontfamily=fonts_for(text)`. A letter that no font has becomes its code point.
    """
    words = "".join(c if c.isprintable() else " " for c in str(text)[: longest + 1])
    words = "".join(c if _family(c) else f"<U+{ord(c):04X}>" for c in words)
    words = words if len(words) <= longest else words[: longest - 3] + "..."
    return words.replace("$", r"\$")


def fonts_for(text: str) -> list[str]:
    """The usual font families, then installed ones for the letters that those lack."""
    return list(dict.fromkeys([*rcParams["font.family"], *filter(None, map(_family, text))]))


def _family(letter: str) -> str | None:
    """The first family that can draw a letter."""
    fonts = font_manager.fontManager.ttflist
    plain = {f.name for f in fonts if f.weight == 400 and f.style == "normal"}
    others = sorted(name for name in plain if not name.startswith("Last Resort"))  # boxes only
    for name in (*rcParams["font.family"], *others):
        font_file = font_manager.findfont(font_manager.FontProperties(family=[name]))
        if ord(letter) in _letters(font_file):
            return str(name)
    return None


@cache
def _letters(font_file: str) -> frozenset[int]:
    try:
        font = font_manager.get_font(font_file)
    except (OSError, RuntimeError):  # an installed font that matplotlib cannot load
        return frozenset()
    return frozenset(font.get_charmap() if font.scalable else ())


def figure_format(path: str | os.PathLike[str]) -> str:
    """The format that a figure's file name asks for, if the figure can be written there."""
    check_writable(path)
    suffix = Path(path).suffix.lower().lstrip(".")
    if suffix not in FigureCanvasBase.get_supported_filetypes() or suffix == "pgf":
        raise InputError(f"Cannot tell the picture format of {path}. End it in .png, .svg or .pdf.")
    return suffix


def save(figure: Figure, path: str | os.PathLike[str]) -> None:
    drawn = io.BytesIO()  # matplotlib does not clean up after a write that fails halfway
    figure.savefig(drawn, format=figure_format(path), dpi=150)
    with atomic_write(path) as stream:
        stream.write(drawn.getvalue())


def legend_below(ax: Axes) -> None:
    """A legend under the Axes, where it hides no data."""
    below = ax.transAxes + ScaledTranslation(0, -0.48, ax.figure.dpi_scale_trans)
    place = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "bbox_transform": below}
    ax.legend(**place, ncols=3, frameon=False, fontsize="small", columnspacing=1, handletextpad=0.4)  # type: ignore[call-overload]


def label_axes(ax: Axes, across: str, up: str) -> None:
    """Add the axis labels and the legend, where either may hold a user's text."""
    ax.set(xlabel=literal(across), ylabel=literal(up))
    legend_below(ax)
    for text in (ax.xaxis.label, ax.yaxis.label, *ax.findobj(Legend)[0].findobj(Text)):
        text.set_fontfamily(fonts_for(text.get_text()))
