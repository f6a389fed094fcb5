"""The SMO player's first chart, as SVG paths: the points and the boundary in each frame."""

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch._utils.wording import distinct
from svmscratch.analysis.replay import Frame
from svmscratch.data import Dataset
from svmscratch.models.diagnosis import CONSTANT_F
from svmscratch.solution import Solution
from svmscratch.views.page.chart import LONGEST_LABEL, Chart, Layer
from svmscratch.views.page.ticks import margin_ticks
from svmscratch.views.page.viewport import CHART_SIZE, Viewport
from svmscratch.views.plane.levels import level_curves
from svmscratch.views.plane.moving import MovingPlane
from svmscratch.views.plane.points import (
    class_in_legend,
    class_name,
    largest_first,
    ring_areas,
    rows_by_class,
)

# These three bound the size of a frame, and so of the page.
MOST_DRAWN_POINTS = 1000
MOST_RINGS = 150
LONGEST_CURVES = 9000  # characters in the paths of the boundary and the margins
# In SVG units, a support vector's ring has a squared radius in this range, growing with alpha.
SUPPORT_RADII_SQUARED = (120, 520)
TOUCHING_RADIUS = 14
MOVED_RADIUS = 30
CLASS_LAYERS = {-1: "negative", +1: "positive"}
PROJECTION_NOTE = (
    "The first axis is f(x), so the points move and the boundary stands still; a point beyond the "
    "axis is drawn at its edge."
)


class BoundaryChart:
    """Draws the MovingPlane of an SMO run. `chart` is what stays, and `paths` what changes.

    `notes` says what was left out, and grows as frames are drawn.
    """

    def __init__(self, run: Solution, data: Dataset) -> None:
        problem = run.problem
        self._plane = MovingPlane(
            run, data, CHART_SIZE, "decision value f(x) at this step", "the final boundary"
        )
        self._viewport = Viewport(self._plane.window)
        self._rows = _rows_to_draw(run)
        self._classes = {
            sign: np.intersect1d(rows, self._rows) for sign, rows in rows_by_class(problem).items()
        }
        self._touching = np.intersect1d(self._plane.touching, self._rows)[:MOST_RINGS]

        self.notes: list[str] = []
        if self._plane.projected:
            self._note(PROJECTION_NOTE)
        if len(self._rows) < len(problem.rows):
            self._note(f"{len(self._rows):,} of the {len(problem.rows):,} points are drawn.")
        if run.constant:
            self._note(f"At the end, {CONSTANT_F['classify']}")

        title = "The boundary"
        if self._plane.description:
            title += f", {self._plane.description}"
        layers = self._layers(run, data)
        ticks = margin_ticks(*self._plane.window.x) if self._plane.projected else None
        self.chart = Chart(title, self._viewport, self._plane.labels, layers, ticks, rigid=True)

    def paths(self, frame: Frame) -> dict[str, str]:
        """The path of each layer that changes from frame to frame."""
        now = frame.solution
        points = self._plane.points_at(now)
        paths: dict[str, str] = {}
        if self._plane.projected:
            paths |= self._class_paths(points)
        paths |= self._curve_paths(now)
        paths["support"] = self._support_rings(points, now.alpha)
        if len(self._touching):
            paths["touching"] = self._viewport.rings(points[self._touching], TOUCHING_RADIUS)
        paths["chosen"] = self._viewport.rings(points[frame.moved], MOVED_RADIUS)
        return paths

    def _layers(self, run: Solution, data: Dataset) -> list[Layer]:
        # Points that stand still are stored once, and not in every frame.
        fixed = {} if self._plane.projected else self._class_paths(self._plane.points_at(run))
        names = [class_name(run.problem, sign, data) for sign in self._classes]
        layers = []
        for sign, name in zip(self._classes, distinct(names, LONGEST_LABEL), strict=True):
            layer = CLASS_LAYERS[sign]
            layers.append(Layer(layer, class_in_legend(sign, name), fixed.get(layer)))
        layers += [
            Layer("boundary", "boundary"),
            Layer("margins", "margins"),
            Layer("support", "alpha > 0 (area grows with it)"),
            Layer("chosen", "just moved"),
        ]
        if len(self._touching):
            layers.append(Layer("touching", "ends on the margin, alpha = 0"))
        return layers

    def _class_paths(self, points: Array) -> dict[str, str]:
        """A path through each class's points. The style sheet draws only a marker at each."""
        return {
            CLASS_LAYERS[sign]: self._viewport.line(*points[rows].T)
            for sign, rows in self._classes.items()
        }

    def _curve_paths(self, now: Solution) -> dict[str, str]:
        """The curves f = 0, f = -1 and f = 1, on a coarser grid if their paths are too long."""
        f = self._plane.f_at(now)
        for stride in (1, 2, 4, 8, 16):
            boundary = self._viewport.curves(level_curves(f.coarser(stride), 0))
            margins = self._viewport.curves(level_curves(f.coarser(stride), -1, 1))
            if len(boundary) + len(margins) <= LONGEST_CURVES:
                break
            self._note("Where the boundary is intricate it is traced on a coarser grid.")
        return {"boundary": boundary, "margins": margins}

    def _support_rings(self, points: Array, alpha: Array) -> str:
        rows = self._rows[alpha[self._rows] > 0]
        if len(rows) > MOST_RINGS:
            rows = largest_first(rows, alpha, MOST_RINGS)
            self._note(f"Only the {MOST_RINGS} largest alphas of a frame are ringed.")
        radii = np.sqrt(ring_areas(alpha[rows], SUPPORT_RADII_SQUARED, alpha.max()))
        return self._viewport.rings(points[rows], radii)

    def _note(self, sentence: str) -> None:
        if sentence not in self.notes:
            self.notes.append(sentence)


def _rows_to_draw(run: Solution) -> Array:
    """Every row, or if there are too many, the largest alphas and a random sample of the rest."""
    shuffled = np.random.default_rng(0).permutation(run.problem.rows)
    largest = largest_first(shuffled, run.alpha, MOST_RINGS)
    others = shuffled[~np.isin(shuffled, largest)]
    return np.sort(np.append(largest, others)[:MOST_DRAWN_POINTS])
