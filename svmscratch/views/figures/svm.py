"""Figures of a solved SVM: its boundary, its KKT conditions, its alphas and its support vectors.

Each takes optional Axes, and returns the Axes that it drew on.
"""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from svmscratch._utils.arrays import Array, dense
from svmscratch.data import Dataset
from svmscratch.errors import InputError
from svmscratch.formulations import MulticlassProblem, NuProblem
from svmscratch.kkt import KKTReport, check_kkt
from svmscratch.problem import Problem
from svmscratch.solution import Solution
from svmscratch.views.blocks import counted
from svmscratch.views.figures import draw, style
from svmscratch.views.model_words import constant_title, kkt_verdict
from svmscratch.views.plane import Window, plane_of, touching_rows
from svmscratch.views.plane.levels import level_curves, region_between
from svmscratch.views.plane.points import largest_first, ring_areas, violating_rows
from svmscratch.views.plane.surface import STILL_GRID, Surface, f_in_plane, leads_on_grid

# A projection shows f at least this far to each side of 0, so that both margins are in view.
PAST_THE_MARGIN = 1.2
# A dashed ring is as large as that of a support vector with this share of the largest alpha.
TOUCHING_SHARE = 0.1
# The opacity of the colour on a class's region.
REGION_TINT = 0.2
# A margin below this is inside the margin by enough to be seen in the KKT figure.
VISIBLY_INSIDE = 0.999
# The colour, the marker and the label of each kind of point in the KKT figure.
KIND_STYLE = {
    "outside": (style.SKY, ".", r"margin > 1, $\alpha = 0$"),
    "touching": (style.PURPLE, "D", r"margin = 1, $\alpha = 0$"),
    "free": (style.GREEN, "o", r"free, $0 < \alpha < C$"),
    "bound": (style.ORANGE, "s", r"at the bound, $\alpha = C$"),
}
# The images of support vectors are squares of side 1, in rows. A row has room for their alphas.
IMAGES_IN_A_ROW = 8
IMAGE_SPACING = 1.15
IMAGE_ROW_SPACING = 1.55


def plot_boundary(
    solution: Solution,
    ax: Axes | None = None,
    *,
    data: Dataset | None = None,
    regions: bool = False,
) -> Axes:
    """The points, the boundary, the margins, and a ring on each support vector sized by alpha.

    A point on the margin with alpha = 0 has a dashed ring.
    Above two dimensions this is a projection, and says so.
    A MulticlassProblem must have two features, and its classes' regions are always tinted.

    Parameters
    ----------
    solution : Solution
        The SVM to draw.
    ax : Axes, optional
        Where to draw. By default, on a new figure.
    data : Dataset, optional
        Supplies the names of the features and classes.
    regions : bool
        Whether to tint each side of the boundary with the colour of the class predicted there.

    Returns
    -------
    Axes
        The Axes that were drawn on.

    Examples
    --------
    >>> from svmscratch import RBF, Problem, load_dataset, solve
    >>> data = load_dataset("moons")
    >>> problem = Problem(data.X, data.y, C=10, kernel=RBF())
    >>> plot_boundary(solve(problem), data=data).get_title()
    '12 support vectors'
    >>> ax = plot_boundary(solve(problem), regions=True)
    """
    if isinstance(solution.problem, MulticlassProblem):
        return _plot_class_regions(solution, solution.problem, ax, data)
    if not isinstance(solution.problem, Problem | NuProblem):
        raise InputError("Only a classifier has this boundary. Use plot_tube or plot_contour.")
    plane = plane_of(solution, data)
    window = Window.around(plane.points)
    if plane.slope is not None:
        window = window.reaching(PAST_THE_MARGIN / plane.slope)
    f = f_in_plane(solution, plane, window)
    touching = touching_rows(check_kkt(solution))

    ax = style.axes(ax)
    draw.class_markers(ax, solution.problem, plane.points, data)
    _ring_margin_points(ax, solution, plane.points, touching)
    if regions:
        sides = [region_between(f, -np.inf, 0), region_between(f, 0, np.inf)]
        draw.tinted_regions(ax, sides, list(draw.CLASS_COLOURS.values()), REGION_TINT, zorder=0.4)
    if not solution.constant:
        _draw_street(ax, f)
    if not plane.projected and window.suits_one_scale:
        ax.set_aspect("equal")
    draw.show_window(ax, window, plane)
    ax.set_title(_boundary_title(solution, len(touching), plane.description))
    style.fit(ax)
    return ax


def _plot_class_regions(
    solution: Solution, problem: MulticlassProblem, ax: Axes | None, data: Dataset | None
) -> Axes:
    """`plot_boundary` for a multiclass SVM. A class's margin is where it leads the others by 1."""
    if problem.d != 2:
        raise InputError(
            f"A MulticlassProblem's regions can be drawn for two features, and this has "
            f"{problem.d:,}. Solve it on two columns, or use plot_kkt."
        )
    assert solution.w is not None
    plane = plane_of(solution, data)
    window = Window.around(plane.points)
    touching = touching_rows(check_kkt(solution))

    ax = style.axes(ax)
    colours = draw.multiclass_markers(ax, problem, plane.points, data)
    _ring_margin_points(ax, solution, plane.points, touching)
    if solution.constant:
        ax.set_title("Every class has the same score (W = 0)")
    else:
        leads = leads_on_grid(solution.w, *window.grid(STILL_GRID, STILL_GRID))
        regions = [region_between(lead, 0, np.inf) for lead in leads]
        draw.tinted_regions(ax, regions, colours, REGION_TINT, zorder=0.4)
        for level, label, linestyle in (0, "boundaries", "solid"), (1, "margins", "dashed"):
            curves = [curve for lead in leads for curve in level_curves(lead, level)]
            draw.named_lines(ax, curves, label, linestyle)
        ax.set_title(_boundary_title(solution, len(touching), plane.description))
    if window.suits_one_scale:
        ax.set_aspect("equal")
    draw.show_window(ax, window, plane)
    style.fit(ax)
    return ax


def _alpha_of_each_row(solution: Solution) -> Array:
    """A row's alpha, or the sum of them if it has one for each class."""
    alpha = solution.alpha
    return alpha if alpha.ndim == 1 else alpha.sum(axis=1)


def _ring_margin_points(ax: Axes, solution: Solution, points: Array, touching: Array) -> None:
    """A ring on each support vector, and a dashed one on each other point on the margin."""
    support = solution.support
    areas = draw.support_areas(len(support))
    if len(support):
        alpha = _alpha_of_each_row(solution)
        draw.rings(ax, points[support], ring_areas(alpha[support], areas))
        draw.rings(ax, draw.no_points(), draw.LEGEND_RING_AREA, label=draw.SUPPORT_LABEL)
    touching_area = ring_areas(np.array(TOUCHING_SHARE), areas, largest=1.0)
    draw.dashed_rings(ax, points[touching], touching_area, "on the margin")


def _draw_street(ax: Axes, f: Surface) -> None:
    """The boundary, the margins, and the shading between the margins."""
    draw.tinted_regions(ax, [region_between(f, -1, 1)], [style.GREY], 0.12)
    draw.named_lines(ax, level_curves(f, 0), "boundary", "solid")
    draw.named_lines(ax, level_curves(f, -1, 1), "margins", "dashed")


def _boundary_title(solution: Solution, touching: int, description: str) -> str:
    if solution.constant:
        return constant_title(solution)
    parts = [f"{len(solution.support):,} support vectors"]
    if touching:
        parts.append(f"{touching:,} more on the margin")
    if description:
        parts.append(description)
    return ", ".join(parts)


def plot_kkt(report: KKTReport, ax: Axes | None = None) -> Axes:
    """Each point's alpha against its margin. The KKT conditions allow only the grey path.

    Parameters
    ----------
    report : KKTReport
        From `check_kkt`.
    ax : Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    Axes
        The Axes that were drawn on.

    Examples
    --------
    >>> from svmscratch import Problem, check_kkt
    >>> plot_kkt(check_kkt(Problem([[0], [2]], [-1, 1]), [0.5, 0.5], -0.5)).get_title()
    'The KKT conditions do not hold (worst 5e-01)'
    """
    ax = style.axes(ax)
    problem = report.solution.problem
    kinds = report.kinds
    margins = report.margins
    # The upper bound on alpha is drawn only if some point is at it, or is inside the margin.
    uses_slack = (kinds == "bound").any() or margins[problem.rows].min() < VISIBLY_INSIDE
    shows_bound = bool(uses_slack) and not problem.hard_margin
    # A regression has two alphas for each row, one for each side of the tube. Take the larger.
    alpha = report.primal.alpha.max(axis=0)
    if shows_bound:
        bounds = report.primal.bounds
        alpha = alpha / np.where(bounds > 0, bounds, 1)  # A row of weight zero has a bound of 0.

    _draw_allowed_path(ax, margins[problem.rows], alpha, shows_bound)
    for kind, (colour, marker, label) in KIND_STYLE.items():
        rows = kinds == kind
        if rows.any():
            ax.scatter(margins[rows], alpha[rows], 20, colour, marker=marker, label=label, zorder=3)
    rows = violating_rows(report)
    if len(rows):
        ax.scatter(
            margins[rows], alpha[rows], 60, style.VERMILION, marker="x", label="violates", zorder=4
        )

    meaning = "$y_i f(x_i)$" if isinstance(problem, Problem | NuProblem) else "(1 on the edge)"
    if isinstance(problem, MulticlassProblem):
        meaning = "(lead over the nearest rival)"
    ax.set_xlabel(f"margin {meaning}")
    ax.set_ylabel(r"$\alpha_i / C_i$" if shows_bound else r"$\alpha_i$")
    ax.set_title(f"{kkt_verdict(report)} (worst {report.worst_violation:.0e})")
    style.fit(ax)
    return ax


def _draw_allowed_path(ax: Axes, margins: Array, alpha: Array, shows_bound: bool) -> None:
    """Alpha is 0 beyond the margin, anything on the margin, and at its bound inside it."""
    right = max(margins.max(), 1.5)
    if shows_bound:
        left = min(margins.min(), 0.5)
        corners = [(right, 0), (1, 0), (1, 1.0), (left, 1.0)]
    else:
        corners = [(right, 0), (1, 0), (1, 1.1 * alpha.max())]
    ax.plot(
        *np.transpose(corners),
        color=style.GREY,
        lw=6,
        alpha=style.opacity(ax, 0.3),
        solid_capstyle="butt",
        label="allowed by KKT",
    )


def plot_alphas(first: Solution, second: Solution, ax: Axes | None = None) -> Axes:
    """One solver's alphas against another's, each from before any polishing.

    Parameters
    ----------
    first : Solution
        For the horizontal axis.
    second : Solution
        For the vertical axis. It answers the same Problem.
    ax : Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    Axes
        The Axes that were drawn on.

    Examples
    --------
    >>> from svmscratch import RBF, Problem, load_dataset, solve
    >>> data = load_dataset("moons")
    >>> problem = Problem(data.X, data.y, C=10, kernel=RBF())
    >>> ax = plot_alphas(solve(problem, "qp"), solve(problem, "smo"))
    """
    if first.alpha.shape != second.alpha.shape:
        raise InputError(
            "The two Solutions have different rows or classes. Solve one Problem twice."
        )
    ax = style.axes(ax)
    x = first.raw.alpha
    y = second.raw.alpha
    ends = [min(x.min(), y.min(), 0), max(x.max(), y.max())]
    ax.plot(ends, ends, color=style.GREY, lw=1, label="equal")
    label = "one point" if x.ndim == 1 else "one point and class"
    ax.scatter(x, y, s=22, c=style.BLUE, label=label, zorder=3)
    x_method, y_method = style.literals([first.method, second.method])
    ax.set(xlabel=rf"$\alpha$ by {x_method}", ylabel=rf"$\alpha$ by {y_method}")
    ax.set_title(f"Each solver's own alphas differ by up to {np.abs(x - y).max():.0e}")
    ax.locator_params(nbins=5)
    style.fit(ax)
    return ax


def plot_support_images(
    solution: Solution, shape: tuple[int, int], ax: Axes | None = None, *, most: int = 32
) -> Axes:
    """The support vectors as pictures of that shape, largest alpha first, framed by class.

    Parameters
    ----------
    solution : Solution
        An SVM whose points are pictures.
    shape : tuple of int
        A picture's height and width.
    ax : Axes, optional
        Where to draw. By default, on a new figure.
    most : int
        How many to show.

    Returns
    -------
    Axes
        The Axes that were drawn on.

    Examples
    --------
    >>> from svmscratch import Problem, load_dataset, solve
    >>> data = load_dataset("digits", classes=[3, 8])
    >>> ax = plot_support_images(solve(Problem(data.X, data.y)), data.image_shape)
    """
    problem = solution.problem
    support = solution.support
    if shape is None or np.prod(shape) != problem.d or not len(support):
        raise InputError(
            f"Pictures need support vectors, and a shape with {problem.d} pixels, not {shape}."
        )
    ax = style.axes(ax)
    alphas = _alpha_of_each_row(solution)
    shown = largest_first(support, alphas, most)
    images = dense(problem.X[shown])
    columns = min(IMAGES_IN_A_ROW, len(shown))
    shades: dict[str, Any] = {"cmap": "gray_r", "vmin": images.min(), "vmax": images.max()}
    notes = []
    for place, (row, image) in enumerate(zip(shown, images, strict=True)):
        left = IMAGE_SPACING * (place % columns)
        top = IMAGE_ROW_SPACING * (place // columns)
        ax.imshow(image.reshape(shape), extent=(left, left + 1, top + 1, top), **shades)
        positive = solution.alpha.ndim == 1 and solution.beta[row] > 0
        colour = style.VERMILION if positive else style.BLUE
        dashes = "--" if positive else "-"
        ax.add_patch(Rectangle((left, top), 1, 1, fill=False, ec=colour, ls=dashes))
        alpha = f"{alphas[row]:.2g}"
        notes.append(ax.text(left + 0.5, top + 1.08, alpha, ha="center", va="top", size="small"))
    ax.set(xlim=(-0.1, IMAGE_SPACING * columns), ylim=(top + 1.5, -0.1), xticks=[], yticks=[])
    if isinstance(problem, Problem | NuProblem):
        ax.set_xlabel("solid frame: y = -1; dashed frame: y = +1")
    elif isinstance(problem, MulticlassProblem):
        ax.set_xlabel("each alpha is summed over the wrong classes")
    else:
        ax.set_xlabel("solid frame: alpha < 0; dashed frame: alpha > 0")
    which = counted(len(support), "support vector")
    if len(shown) < len(support):
        which = f"{len(shown)} of {which}"
    ax.set_title(rf"{which}, with {'its' if len(support) == 1 else 'their'} $\alpha$")
    ax.spines[:].set_visible(False)
    style.fit(ax, notes=notes)
    return ax
