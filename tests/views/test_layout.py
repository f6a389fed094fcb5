"""Every figure holds up in every setting, judged by the extents and colours of what is drawn."""

import io
import pickle
from dataclasses import replace
from functools import cache, partial
from itertools import combinations
from unittest import mock

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.collections import Collection
from matplotlib.colors import to_rgba, to_rgba_array
from matplotlib.lines import Line2D
from matplotlib.text import Text

from svmscratch import (
    RBF,
    NotSeparableError,
    OneClassProblem,
    Problem,
    RegressionProblem,
    check_kkt,
    figures,
    implicit_bias,
    load_dataset,
    solve,
)
from svmscratch.data import make_blobs, make_moons
from svmscratch.implicit_bias import experiments
from svmscratch.models.grid import Tuning
from svmscratch.views.figures import bias as bias_figures
from svmscratch.views.figures import iterate as iterate_figures
from svmscratch.views.figures import overview, style
from svmscratch.views.figures import paper as paper_figures
from svmscratch.views.page.document import FIGURE_SIZE

LEGIBLE = 6  # points
LEAST_SHARE = 0.25  # of the figure's area, that its Axes are given for their data
LEAST_CONTRAST = 3
MOONS = make_moons(40, noise=0.2)
KERNEL_SVM = solve(Problem(MOONS.X, MOONS.y, 10, RBF(1)), "smo", record=True)


def drawn_texts(figure):
    """Draw the figure, and give each text that reached it."""
    with mock.patch.object(Text, "draw", autospec=True, side_effect=Text.draw) as draw:
        figure.draw_without_rendering()
    texts = dict.fromkeys(call.args[0] for call in draw.call_args_list)
    return [text for text in texts if text.get_visible() and text.get_text().strip()]


def contrast(first, second):
    rgb = to_rgba_array([first, second])[:, :3]
    linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    dark, light = sorted(linear @ [0.2126, 0.7152, 0.0722] + 0.05)
    return light / dark


def strokes(ax):
    """The opaque colours that draw each line and marker. Shading is meant to be faint."""
    for artist in ax.get_children():
        if isinstance(artist, Line2D):
            colours = [to_rgba(artist.get_color(), artist.get_alpha())]
        elif isinstance(artist, Collection):
            colours = (
                artist.get_edgecolor() if len(artist.get_edgecolor()) else artist.get_facecolor()
            )
        else:
            continue
        yield from (tuple(colour) for colour in colours if colour[3] == 1)


def faults(figure, least_share=LEAST_SHARE):
    """Everything that is wrong with a figure, in words."""
    texts, found = drawn_texts(figure), []
    legends = [legend for ax in figure.axes if (legend := ax.get_legend())]
    entries = {text for legend in legends for text in legend.findobj(Text)}
    bars = [bar for ax in figure.axes for bar in ax.child_axes]
    notes = {text for ax in figure.axes for text in ax.texts}
    # Half a pixel is taken from each side, so that boxes which only touch do not count.
    boxes = {
        artist: artist.get_window_extent().padded(-0.5)
        for artist in [*(t for t in texts if t not in entries), *legends, *figure.axes, *bars]
    }
    for artist, box in boxes.items():
        if figure.bbox.count_contains(box.corners()) < 4:
            found.append(f"{artist} leaves the figure")
    for first, second in combinations(boxes, 2):
        if boxes[first].overlaps(boxes[second]) and not (first in notes and second is first.axes):
            found.append(f"{first} overlaps {second}")
    paper = figure.get_facecolor()
    for text in texts:
        if text.get_fontsize() < LEGIBLE:
            found.append(f"{text} is too small")
        if contrast(text.get_color(), paper) < LEAST_CONTRAST:
            found.append(f"{text} is too faint")
    for ax in figure.axes:
        if contrast(behind := ax.get_facecolor(), "black") < 2:
            faint = {c for c in strokes(ax) if contrast(c, behind) < LEAST_CONTRAST}
            found += [f"a line of colour {mpl.colors.to_hex(c)} is too faint" for c in faint]
    share = sum(np.prod(ax.get_position(original=True).size) for ax in figure.axes)
    return found + [f"the data has only {share:.0%} of the room"] * bool(share < least_share)


@cache
def plots():
    """Each plot, on a case with plenty of text. They are called with ax=."""
    blobs, digits = make_blobs(30, d=5, margin=0.5), load_dataset("digits", classes=[3, 8])
    svm = solve(Problem(blobs.X, blobs.y, intercept=False), "smo", record=True)
    report = implicit_bias.check_alpha_condition(svm)
    sweep = implicit_bias.sweep_step_sizes(svm, [0.01, 0.1, 1, 10])
    theorems = implicit_bias.check_theorems(svm, steps=50)
    iterates = implicit_bias.judge_iterates(svm.problem, report.trajectory.w[::10])
    limit = implicit_bias.check_limit([[1, 0], [1, 0], [-1, 0], [0, 1], [1, 1]], [1] * 5)
    cultivars = np.array(["Barolo", "Grignolino", "Barbera"])
    wine = load_dataset("wine").standardised()
    classes = implicit_bias.check_limit(wine.X, cultivars[wine.y])
    with pytest.raises(NotSeparableError) as refusal:
        solve(Problem(MOONS.X, MOONS.y))
    gammas = 2.0 ** np.arange(-15, 4, 2)
    scores = np.random.default_rng(0).uniform(0.5, 1, (11, 10))
    scores[3, 4] = np.nan
    kernels, Cs = tuple(map(RBF, gammas)), 2.0 ** np.arange(-5, 16, 2)
    tuning = Tuning(Cs, gammas, kernels, "accuracy", scores, scores[None], [0], 0)
    names = [f"concentration_of_the_marker_in_the_sample_{n}" for n in ("before", "after")]
    labels = np.where(
        MOONS.y > 0, "a patient who recovered fully", "a patient who recovered partly"
    )
    named = solve(Problem(MOONS.X, labels, 10, RBF(1)))
    wrong = check_kkt(replace(KERNEL_SVM, b=KERNEL_SVM.b + 0.1))
    return [
        partial(figures.plot_boundary, KERNEL_SVM, regions=True),
        partial(figures.plot_boundary, svm, regions=True),
        partial(figures.plot_boundary, named, data=replace(MOONS, y=labels, feature_names=names)),
        partial(figures.plot_kkt, wrong),
        partial(figures.plot_alphas, solve(svm.problem, "qp"), svm),
        partial(figures.plot_support_images, solve(Problem(digits.X, digits.y)), (8, 8)),
        partial(figures.plot_smo_step, KERNEL_SVM, 3),
        partial(figures.plot_smo_step, svm, 3),
        partial(figures.plot_objectives, KERNEL_SVM),
        partial(figures.plot_tube, solve(RegressionProblem(MOONS.X[:, :1], MOONS.X[:, 1]))),
        partial(figures.plot_contour, solve(OneClassProblem(blobs.X, 0.3, RBF(0.1)))),
        partial(figures.plot_tuning, tuning),
        partial(figures.plot_descent, report.trajectory, svm),
        partial(figures.plot_alpha_history, report),
        partial(figures.plot_alpha_error, report),
        partial(figures.plot_loss, sweep.runs),
        partial(figures.plot_sharpness, sweep.runs),
        partial(figures.plot_sweep, sweep),
        partial(figures.plot_limit, limit),
        partial(figures.plot_class_support, classes),
        partial(figures.plot_alphas_settling, classes),
        partial(figures.plot_alphas_settling, limit),
        partial(figures.plot_bracket, iterates),
        partial(iterate_figures.plot_iterate_errors, iterates),
        partial(figures.plot_bound, theorems["B.10 sharp"]),
        partial(figures.plot_looseness, theorems),
        partial(figures.plot_two_losses, theorems.two_points),
        partial(figures.plot_optimisers, implicit_bias.compare_optimisers(svm, steps=100)),
        partial(bias_figures.plot_certificate, refusal.value, "with an intercept"),
        partial(figures.plot_kkt, check_kkt(svm)),
    ]


# The style, and the arguments of pyplot.subplots. With None, a plot makes its own figure.
ABREAST = {"ncols": 3, "figsize": (6.75, 2.4)}
SETTINGS = {
    "default": ({}, None),
    "font 20": ({"font.size": 20}, None),
    "font 20, no layout": ({"font.size": 20}, {}),
    "dark, on a phone": ("dark_background", {"figsize": (3.6, 3.4), "layout": "constrained"}),
    "abreast": ({}, {"ncols": 3, "figsize": (6.75, 2.2), "layout": "constrained"}),
    "abreast at 8 pt": ({"font.size": 8}, ABREAST | {"layout": "constrained"}),
}


def figures_of(draws, arguments):
    """Figures that hold all those plots between them."""
    draws = list(draws)
    while draws:
        axes = [None] if arguments is None else pyplot.subplots(**arguments, squeeze=False)[1].flat
        yield [draws.pop(0)(ax=ax) for ax in axes][-1].figure
        pyplot.close()


def small_boundary(ax=None):
    ax = ax or style.panels(1, 1)[1][0]
    return figures.plot_boundary(KERNEL_SVM, ax)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


@pytest.mark.slow
def test_every_public_plot_has_a_case():
    public = {name for name in figures.__all__ if name.startswith("plot_")}
    assert public <= {plot.func.__name__ for plot in plots()}


@pytest.mark.slow
@pytest.mark.parametrize("setting", SETTINGS)
def test_every_plot_holds_up(setting):
    look, arguments = SETTINGS[setting]
    with mpl.style.context(look):
        assert [fault for f in figures_of(plots(), arguments) for fault in faults(f)] == []


def fewest_tick_labels(figure):
    """How many labels are drawn on the axis that has the fewest, of those that have ticks."""
    drawn = set(drawn_texts(figure))
    ax = figure.axes[0]
    axes = [axis for axis in (ax.xaxis, ax.yaxis) if len(axis.get_majorticklocs())]
    return min((len(drawn & set(axis.get_ticklabels(which="both"))) for axis in axes), default=3)


@pytest.mark.slow
def test_every_axis_on_a_page_has_three_ticks():
    svm = solve(Problem([[1, 1], [1, -2], [3, 0]], [1, 1, 1], intercept=False), "smo", record=True)
    brief = implicit_bias.check_alpha_condition(svm, steps=10, flow=False)
    draws = [*plots(), partial(figures.plot_objectives, svm)]
    draws += [
        partial(plot, brief) for plot in (figures.plot_alpha_error, figures.plot_alpha_history)
    ]
    sheets = figures_of(draws, {"figsize": FIGURE_SIZE, "layout": "constrained"})
    assert [f.axes[0].get_title() for f in sheets if fewest_tick_labels(f) < 3] == []


@pytest.mark.parametrize("scale", ["linear", "log", "symlog"])
@pytest.mark.parametrize("limits", [(0.8, 55), (1, 10), (2, 9), (0.5, 5.5), (0.02, 0.2)])
def test_a_short_axis_has_three_ticks_on_any_scale(scale, limits):
    figure, ax = pyplot.subplots(figsize=FIGURE_SIZE, layout="constrained")
    ax.set(xscale=scale, yscale=scale, xlim=limits, ylim=limits)
    style.fit(ax)
    assert fewest_tick_labels(figure) >= 3


@pytest.mark.slow
@pytest.mark.parametrize("layout", [None, "tight", "called"])
def test_three_abreast_hold_up_without_the_constrained_layout(layout):
    arguments = ABREAST | {"layout": "tight" if layout == "tight" else None}
    for figure in figures_of([plots()[k] for k in (1, 3, 11, 0, 13, 14)], arguments):
        if layout == "called":
            figure.tight_layout()
        assert faults(figure, least_share=0.15) == []


@pytest.mark.slow
@pytest.mark.parametrize("look", [{}, ["dark_background", {"font.size": 20}]])
def test_the_sheets_that_commands_draw_hold_up(look):
    small = {"steps": 3, "samples": 20}
    runs = experiments.figure_1(**small, width=8), experiments.figure_3(**small, width=8)
    with mpl.style.context(look):
        sheet = overview.figure([overview.Picture(plots()[k], "") for k in (1, 3, 5, 13, 22)])
        for figure in (sheet, *map(paper_figures.figure, (*runs, experiments.figure_2(**small)))):
            assert faults(figure) == []


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda ax: ax.set_title("a long title " * 9), "leaves the figure"),
        (lambda ax: ax.legend(["line"], loc="center"), "overlaps"),
        (lambda ax: ax.set_xticks([0, 0.01], ["first", "second"]), "overlaps"),
        (lambda ax: ax.set_xlabel("x", size=4), "too small"),
        (lambda ax: ax.set_xlabel("x", color=figures.INK), "too faint"),
        (lambda ax: ax.contour([[0, 1], [1, 2]], colors=figures.INK), "too faint"),
        (lambda ax: ax.set_position([0.3, 0.3, 0.4, 0.4]), "only 16% of the room"),
    ],
)
def test_the_checker_rejects_a_bad_figure(spoil, complaint):
    with mpl.style.context("dark_background"):
        figure, ax = pyplot.subplots()
        ax.plot([0, 1])
        assert faults(figure) == []
        spoil(ax)
        assert any(complaint in fault for fault in faults(figure))


def test_a_title_is_drawn_in_lines_and_still_reads_as_it_was_set():
    ax, title = (
        small_boundary(),
        r"A title of my own, with $a + b$ in it, too long for one line" * 2,
    )
    ax.set_title(title)
    assert faults(ax.figure) == []
    assert ax.get_title() == title
    assert ax.title.get_window_extent().height > 2 * ax.title.get_fontsize() * ax.figure.dpi / 72


@pytest.mark.slow
def test_the_text_follows_the_figure_when_it_is_resized_and_back():
    ax = figures.plot_kkt(check_kkt(KERNEL_SVM))
    assert faults(ax.figure) == []
    before = ax.title.get_fontsize(), ax.get_legend().get_window_extent().bounds
    ax.figure.set_size_inches(2.25, 2.4)
    assert faults(ax.figure) == []
    assert ax.title.get_fontsize() < before[0]
    ax.figure.set_size_inches(6.4, 4.8)
    assert faults(ax.figure) == []
    assert ax.title.get_fontsize() == before[0]
    assert ax.get_legend().get_window_extent().bounds == pytest.approx(before[1], abs=1)


def test_a_title_on_the_left_is_fitted_too():
    with mpl.rc_context({"axes.titlelocation": "left"}):
        ax = pyplot.subplots(figsize=(2.25, 2.4), layout="constrained")[1]
        assert faults(figures.plot_kkt(check_kkt(KERNEL_SVM), ax).figure) == []


def test_the_factor_of_an_axis_keeps_clear_of_its_label():
    ax = pyplot.subplots(figsize=(2.25, 2.4), layout="constrained")[1]
    small_boundary(ax).set(xlim=(0, 3e7), aspect="auto", xlabel="a label as wide as the Axes")
    assert faults(ax.figure) == []
    assert ax.xaxis.get_offset_text().get_text() == "1e7"


def test_a_large_font_stays_large():
    with mpl.rc_context({"font.size": 20}):
        ax = figures.plot_boundary(KERNEL_SVM)
        assert min(text.get_fontsize() for text in drawn_texts(ax.figure)) >= 14
    assert ax.xaxis.label.get_fontsize() == ax.get_xticklabels()[0].get_fontsize() == 20


def test_what_the_user_does_to_the_legend_is_kept():
    removed, replaced, edited = map(small_boundary, pyplot.subplots(**ABREAST)[1])
    removed.get_legend().remove()
    own = replaced.legend(loc="upper left")
    edited.get_legend().get_texts()[0].set_text("cats")
    removed.figure.draw_without_rendering()
    assert removed.get_legend() is None
    assert replaced.get_legend() is own
    assert edited.get_legend().get_texts()[0].get_text() == "cats"


def test_an_axes_that_was_placed_by_hand_stays_there():
    ax = small_boundary(pyplot.figure().add_axes((0.05, 0.05, 0.5, 0.5)))
    ax.figure.draw_without_rendering()
    assert ax.get_position(original=True).bounds == pytest.approx((0.05, 0.05, 0.5, 0.5))


def test_a_plot_keeps_clear_of_a_neighbour_that_is_not_ours():
    figure, (top, bottom) = pyplot.subplots(2, figsize=(6.4, 7))
    small_boundary(top)
    bottom.set_title("The user's own")
    place = bottom.get_position().bounds
    assert faults(figure) == []
    assert bottom.get_position().bounds == place


def test_a_style_may_end_before_the_figure_is_drawn():
    with mpl.style.context("dark_background"):
        ax = small_boundary(pyplot.subplots(figsize=(3, 3), layout="constrained")[1])
    assert faults(ax.figure) == []


def test_lines_stand_out_from_a_background_that_was_set_by_hand():
    ax = style.panels(1, 1)[1][0]
    assert style.ink(ax) == figures.INK
    ax.set_facecolor("#101020")
    assert faults(small_boundary(ax).figure) == []


@pytest.mark.slow
@pytest.mark.parametrize("layout", [None, "constrained"])
def test_a_fitted_figure_can_be_pickled_and_saved_in_every_format(layout):
    before = dict(mpl.rcParams)
    figure = next(figures_of([plots()[k] for k in (1, 11, 3)], ABREAST | {"layout": layout}))
    for kind in ("svg", "pdf", "png"):
        figure.savefig(io.BytesIO(), format=kind, bbox_inches="tight" if kind == "pdf" else None)
    copy = pickle.loads(pickle.dumps(figure))
    assert [ax.get_title() for ax in copy.axes] == [ax.get_title() for ax in figure.axes]
    copy.set_size_inches(9, 3)
    assert faults(copy, least_share=0.15) == []
    assert dict(mpl.rcParams) == before


@pytest.mark.slow
@pytest.mark.parametrize("animate", ["animate_smo", "animate_descent"])
@pytest.mark.parametrize("look", [{}, ["dark_background", {"font.size": 20}]])
def test_an_animation_holds_up_and_its_axes_stand_still(animate, look):
    svm = solve(replace(KERNEL_SVM.problem, C=np.inf), record=True)
    run = svm if animate == "animate_smo" else implicit_bias.check_alpha_condition(svm)
    with mpl.style.context(look):
        film, seen = getattr(figures, animate)(run, frames=4, figure=pyplot.figure()), set()
        for frame in range(4):
            film.show(frame)
            assert faults(film.figure, least_share=0.15) == []
            seen.add(tuple((ax.bbox.bounds, ax.viewLim.bounds) for ax in film.figure.axes))
    assert len(seen) == 1
