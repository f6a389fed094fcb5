"""What all figures share: colours, new Axes, the safe drawing of users' text, and saving.

The look is set on each Axes, so that matplotlib's rcParams stay as the caller has them.
"""

import io
import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import font_manager, rcParams
from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.colors import to_hex, to_rgb, to_rgba
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image

from svmscratch._utils.files import atomic_write, check_writable
from svmscratch._utils.wording import distinct
from svmscratch.errors import InputError
from svmscratch.views.figures.layout.fitter import fit_when_drawn
from svmscratch.views.figures.layout.ticks import ask_for_enough_ticks

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE = "#0072B2"
VERMILION = "#D55E00"
GREEN = "#009E73"
ORANGE = "#E69F00"
PURPLE = "#CC79A7"
SKY = "#56B4E9"
# For lines, and for guides and shading, on a light background.
INK = "#222222"
GREY = "#888888"
LEAST_CONTRAST = 3.0  # the Web Content Accessibility Guidelines' ratio for graphics
JOINERS = "\u200c\u200d"  # They have no shape, but Persian and Indic words are spelled with them.


def axes(ax: Axes | None) -> Axes:
    """The given Axes, or those of a new pyplot figure, in the house style."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=(6.4, 4.8), layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    ax.set_axisbelow(True)
    return ax


def background(ax: Axes) -> str:
    """The colour that shows behind the data."""
    for colour in (ax.get_facecolor(), ax.figure.get_facecolor()):
        if _is_visible(colour):
            return to_hex(colour)
    return "#ffffff"


def ink(ax: Axes) -> str:
    """The colour of lines: the style's foreground, if that stands out from the background."""
    foreground = to_hex(ax.xaxis.label.get_color())
    if not _is_visible(ax.get_facecolor()) and not _is_visible(ax.figure.get_facecolor()):
        return foreground  # On a transparent figure, only the style knows what will be behind.
    preferred = INK if foreground == "#000000" else foreground
    behind = background(ax)
    choices = (preferred, INK, "#ffffff")
    return next(colour for colour in choices if _contrast(colour, behind) >= LEAST_CONTRAST)


def opacity(ax: Axes, on_white: float) -> float:
    """The opacity of a faint shading, which has to be stronger to show on a dark background."""
    dark = _contrast(background(ax), "black") < LEAST_CONTRAST
    return 2 * on_white if dark else on_white


def colours(ax: Axes) -> tuple[str, ...]:
    """The colours to give several curves, in order."""
    return BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY, ink(ax)


def _is_visible(colour: Any) -> bool:
    """Whether a colour is not wholly transparent."""
    return to_rgba(colour)[3] > 0


def _contrast(first: str, second: str) -> float:
    """The contrast ratio of two colours, from 1 for equal ones to 21 for black and white."""
    linear_rgb = np.array([to_rgb(first), to_rgb(second)]) ** 2.2  # This undoes sRGB's gamma.
    # These weights, and the 0.05 for ambient light, are the accessibility guidelines' own.
    luminances = linear_rgb @ [0.2126, 0.7152, 0.0722] + 0.05
    return float(luminances.max() / luminances.min())


def fit(ax: Axes, *, notes: Sequence[Text] = (), named_rows: bool = False) -> None:
    """The last step of every plot: add the legend, and fit all the text to the room that it has.

    `notes` are texts inside the Axes, which may be left out where they would overlap. With
    `named_rows` the y tick labels are names, so all of them are kept.
    """
    ask_for_enough_ticks(ax.xaxis)
    ask_for_enough_ticks(ax.yaxis)
    panel = fit_when_drawn(ax, notes, named_rows)
    texts: list[Text] = list(panel.texts)
    legend = ax.get_legend()
    if legend is not None:
        texts += legend.get_texts()
    if named_rows:
        texts += ax.get_yticklabels()
    for text in texts:
        if not text.get_text().isascii():
            text.set_fontfamily(fonts_for(text.get_text()))


def panels(rows: int, columns: int) -> tuple[Figure, list[Axes]]:
    """A grid of Axes on a figure that needs no display and that pyplot does not track."""
    figure = Figure(figsize=(5.6 * columns, 4.4 * rows), layout="constrained")
    return figure, [axes(ax) for ax in figure.subplots(rows, columns, squeeze=False).flat]


def literal(text: Any, longest: int = 40) -> str:
    """A user's text, safe from matplotlib's dollar signs and short enough to fit."""
    return literals([text], longest)[0]


def literals(texts: Sequence[Any], longest: int = 40) -> list[str]:
    """`literal` for names that are drawn together, and so must stay different from each other."""
    names = distinct([str(text) for text in texts], longest)  # shortened, but still different
    # Writing a letter as its code point makes a name longer, so it may need shortening again.
    names = distinct(["".join(map(_drawable, name)) for name in names], longest)
    return [name.replace("$", r"\$") for name in names]


def _drawable(letter: str) -> str:
    """A letter that no font has becomes its code point, and a control character a space."""
    if letter in JOINERS:
        return letter if _family(letter) else ""
    if not letter.isprintable():
        return " "
    return letter if _family(letter) else f"<U+{ord(letter):04X}>"


def fonts_for(text: str) -> list[str]:
    """The usual font families, then installed ones for the letters that those lack."""
    needed = [_family(letter) for letter in text]
    families = [*rcParams["font.family"], *(family for family in needed if family)]
    return list(dict.fromkeys(families))


def _family(letter: str) -> str | None:
    """The first font family that can draw a letter, trying the usual ones first."""
    fonts = font_manager.fontManager.ttflist
    plain = {f.name for f in fonts if f.weight == 400 and f.style == "normal"}
    # The Last Resort font claims every letter, but draws each as a box.
    others = sorted(name for name in plain if not name.startswith("Last Resort"))
    for name in (*rcParams["font.family"], *others):
        font_file = font_manager.findfont(font_manager.FontProperties(family=[name]))
        if ord(letter) in _letters(font_file):
            return str(name)
    return None


@cache
def _letters(font_file: str) -> frozenset[int]:
    """The code points that a font can draw at any size."""
    try:
        font = font_manager.get_font(font_file)
    except (OSError, RuntimeError):  # an installed font that matplotlib cannot load
        return frozenset()
    return frozenset(font.get_charmap() if font.scalable else ())


def figure_format(path: str | os.PathLike[str]) -> str:
    """The format that a figure's file name asks for, if the figure can be written there."""
    check_writable(path)
    suffix = Path(path).suffix.lower().lstrip(".")
    formats = {*FigureCanvasBase.get_supported_filetypes(), "gif"} - {"pgf"}  # PGF needs LaTeX.
    if suffix not in formats:
        raise InputError(f"Cannot tell the picture format of {path}. End it in .png, .svg or .pdf.")
    return suffix


def save(figure: Figure, path: str | os.PathLike[str], dpi: int = 150) -> None:
    """Write a figure in the format that its file name asks for, whole or not at all."""
    drawn = io.BytesIO()  # matplotlib does not clean up after a write that fails halfway
    kind = figure_format(path)
    figure.savefig(drawn, format="png" if kind == "gif" else kind, dpi=dpi)
    with atomic_write(path) as stream:
        if kind == "gif":  # matplotlib 3.10 cannot write one
            Image.open(drawn).convert("RGB").save(stream, "gif")
        else:
            stream.write(drawn.getvalue())
