"""Pictures of a solved SVM. Each takes optional Axes, and returns the Axes it drew on."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.legend import Legend
from matplotlib.patches import Rectangle
from matplotlib.text import Text

from svmscratch._utils.arrays import Array, dense
from svmscratch.data import Dataset
from svmscratch.errors import InputError
from svmscratch.kkt import KKTReport
from svmscratch.solution import Solution
from svmscratch.views import style
from svmscratch.views.plane import plane_of

CLASS_STYLE = ((-1, style.BLUE, "o"), (+1, style.VERMILION, "^"))
KIND_STYLE = {
    "outside": (style.SKY, ".", r"beyond the margin, $\alpha = 0$"),
    "touching": (style.PURPLE, "D", r"on the margin, $\alpha = 0$"),
    "free": (style.GREEN, "o", r"free, $0 < \alpha < C$"),
    "bound": (style.ORANGE, "s", r"at the bound, $\alpha = C$"),
}
GRID = 160  # points along each side of the grid that the boundary is traced on


def plot_boundary(
    solution: Solution, ax: Axes | None = None, *, data: Dataset | None = None
) -> Axes:
    """The points, the boundary, the margins, and a ring on each support vector sized by alpha.

    Above two dimensions this is a projection, and says so.

    Parameters
    ----------
    solution : Solution
        The SVM to draw.
    ax : Axes, optional
        Where to draw. By default, on a new figure.
    data : Dataset, optional
        Supplies the names of the features and classes.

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
    """
    ax, problem, plane = style.axes(ax), solution.problem, plane_of(solution, data)
    points, crowded = plane.points, problem.n > 300
    for sign, colour, marker in CLASS_STYLE:
        rows = (problem.signs == sign) & (problem.bounds > 0)
        if rows.any():
            name = class_name(solution, sign, data)
            name = f"y = {sign:+d}" + f" ({style.literal(name, 20)})" * (
                name not in (f"{sign}", f"{sign}.0")
            )
            size = 7 if crowded else 22
            x, y = points[rows].T
            ax.scatter(x, y, s=size, c=colour, marker=marker, lw=0, label=name, zorder=2)
    support = solution.support
    if len(support):
        share = solution.alpha[support] / solution.alpha.max()
        area = 20 + 110 * share if len(support) > 30 else 60 + 300 * share
        ring: dict[str, Any] = {"facecolors": "none", "edgecolors": style.INK, "linewidths": 0.9}
        ax.scatter(points[support, 0], points[support, 1], s=area, **ring, zorder=3)
        ax.scatter([], [], s=70, **ring, label=r"support (area grows with $\alpha$)")

    low, high = padded(points)
    if plane.slope is None:
        f = _on_grid(solution, low, high)
    else:
        low[0], high[0] = min(low[0], -1.2 / plane.slope), max(high[0], 1.2 / plane.slope)
        f = np.tile(plane.slope * np.linspace(low[0], high[0], GRID), (GRID, 1))
    grid = np.linspace(low, high, GRID).T
    ax.contourf(*grid, f, levels=[-1, 1], colors=[style.GREY], alpha=0.12)
    for levels, dashes, name in (([0], "solid", "boundary"), ([-1, 1], "dashed", "margins")):
        if levels := [level for level in levels if f.min() < level < f.max()]:
            ax.contour(*grid, f, levels, colors=style.INK, linestyles=dashes, linewidths=1.2)
            ax.plot([], [], color=style.INK, ls=dashes, lw=1.2, label=name)
    if plane.slope is None and 1 / 3 < (high - low)[0] / (high - low)[1] < 3:
        ax.set_aspect("equal")  # so that right angles and widths look as they are
    title = f"{len(support):,} support vectors" + (
        f", {plane.description}" * bool(plane.description)
    )
    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), title=title)
    ax.set(xlabel=style.literal(plane.labels[0]), ylabel=style.literal(plane.labels[1]))
    style.legend_below(ax)
    for text in (ax.xaxis.label, ax.yaxis.label, *ax.findobj(Legend)[0].findobj(Text)):
        text.set_fontfamily(style.fonts_for(text.get_text()))
    return ax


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
    ax, solution = style.axes(ax), report.solution
    problem, kinds = solution.problem, report.kinds
    soft = bool((kinds == "bound").any() or report.margins[problem.rows].min() < 0.999)
    soft = soft and not problem.hard_margin
    alpha = (
        solution.alpha / np.where(problem.bounds > 0, problem.bounds, 1) if soft else solution.alpha
    )
    margins = report.margins[problem.rows]
    top, right = 1.0 if soft else 1.1 * alpha.max(), max(margins.max(), 1.5)
    path = [(right, 0), (1, 0), (1, top)] + [(min(margins.min(), 0.5), top)] * soft
    ax.plot(*np.transpose(path), color=style.GREY, lw=6, alpha=0.3, label="allowed by KKT")
    for kind, (colour, marker, name) in KIND_STYLE.items():
        if (rows := kinds == kind).any():
            ax.scatter(
                report.margins[rows], alpha[rows], 20, colour, marker=marker, label=name, zorder=3
            )
    if (wrong := report.violations > report.tol + report.allowance).any():
        ax.scatter(
            report.margins[wrong],
            alpha[wrong],
            60,
            style.VERMILION,
            marker="x",
            label="violates",
            zorder=4,
        )
    verdict = "hold" if report.satisfied else "do not hold" if report.decided else "are undecided"
    ax.set(xlabel=r"margin $y_i f(x_i)$", ylabel=r"$\alpha_i / C_i$" if soft else r"$\alpha_i$")
    ax.set_title(f"The KKT conditions {verdict} (worst {report.worst_violation:.0e})")
    style.legend_below(ax)
    return ax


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
    if first.problem.n != second.problem.n:
        raise InputError("The two Solutions have different rows. Solve one Problem twice.")
    ax, x, y = style.axes(ax), first.raw.alpha, second.raw.alpha
    top = max(x.max(), y.max())
    ax.plot([0, top], [0, top], color=style.GREY, lw=1, label="equal")
    ax.scatter(x, y, s=22, c=style.BLUE, label="one point", zorder=3)
    ax.set_xlabel(rf"$\alpha$ by {style.literal(first.method)}")
    ax.set_ylabel(rf"$\alpha$ by {style.literal(second.method)}")
    ax.set_title(f"Each solver's own alphas differ by up to {np.abs(x - y).max():.0e}")
    ax.locator_params(nbins=5)
    style.legend_below(ax)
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
    problem, support = solution.problem, solution.support
    if shape is None or np.prod(shape) != problem.d or not len(support):
        raise InputError(
            f"Pictures need support vectors, and a shape with {problem.d} pixels, not {shape}."
        )
    ax = style.axes(ax)
    shown = support[np.argsort(-solution.alpha[support], kind="stable")[:most]]
    images, columns = dense(problem.X[shown]), min(8, len(shown))
    shades: dict[str, Any] = {"cmap": "gray_r", "vmin": images.min(), "vmax": images.max()}
    for place, (row, image) in enumerate(zip(shown, images, strict=True)):
        left, top = 1.15 * (place % columns), 1.45 * (place // columns)
        ax.imshow(image.reshape(shape), extent=(left, left + 1, top + 1, top), **shades)
        colour, dashes = (style.VERMILION, "--") if problem.signs[row] > 0 else (style.BLUE, "-")
        ax.add_patch(Rectangle((left, top), 1, 1, fill=False, ec=colour, ls=dashes))
        ax.text(left + 0.5, top + 1.08, f"{solution.alpha[row]:.2g}", ha="center", va="top", size=7)
    ax.set(xlim=(-0.1, 1.15 * columns), ylim=(top + 1.4, -0.1), xticks=[], yticks=[])
    ax.set(xlabel="solid frame: y = -1; dashed frame: y = +1")
    ax.set_title(rf"{len(shown)} of {len(support):,} support vectors, with their $\alpha$")
    ax.spines[:].set_visible(False)
    return ax


def class_name(solution: Solution, sign: int, data: Dataset | None) -> str:
    label = solution.problem.predictions(np.array(sign), 0.0)
    return data.label_text(label) if data else str(label)


def padded(points: Array) -> tuple[Array, Array]:
    """The corners of a box around the points, with room to spare."""
    low, high = points.min(axis=0), points.max(axis=0)
    spare = np.where(high > low, 0.12 * (high - low), (high - low).max() / 2 or 1.0)
    return low - spare, high + spare


def _on_grid(solution: Solution, low: Array, high: Array) -> Array:
    across, up = np.meshgrid(*np.linspace(low, high, GRID).T)
    return solution.decision_function(np.column_stack([across.ravel(), up.ravel()])).reshape(
        GRID, GRID
    )
