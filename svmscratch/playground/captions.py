"""What the playground says of each point, and how it writes a number so that it does not mislead.

Two things could. Rounding error looks like a value, as in b = -1.1e-16. And a value that is rounded
for display looks equal to one that it misses, as in "margin 1: violates KKT".
"""

import math

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch.kkt import KKTReport
from svmscratch.playground.engine import Moment
from svmscratch.playground.scene import Scene
from svmscratch.views.blocks import number
from svmscratch.views.model_words import WORDS
from svmscratch.views.plane.points import violating_rows
from svmscratch.views.plane.surface import constant_value

DIGITS = 4
MOST_DIGITS = 17  # These tell any two floats apart.


def accuracy(report: KKTReport) -> float:
    """The largest change in f that the KKT check would not notice."""
    return float(report.primal.unit * (report.tol * report.size + report.allowance.max()))


def settled(report: KKTReport, value: float) -> float:
    """A value of f or of b, or 0 if it is 0 to the accuracy of that check."""
    return 0.0 if abs(value) <= accuracy(report) else value


def constant_f(report: KKTReport) -> float | None:
    """The value of the answer's f if that is the same everywhere, and otherwise None."""
    value = constant_value(report.solution)
    return None if value is None else settled(report, value)


def digits_to_tell(value: float, other: float) -> int:
    """The fewest significant digits at which two values look different, if they are."""
    for digits in range(DIGITS, MOST_DIGITS + 1):
        if number(value, digits) != number(other, digits):
            return digits
    return DIGITS


def of_answer(scene: Scene, report: KKTReport, constant: float | None) -> list[str]:
    """Each point's alpha, its place under the answer's f, and its kind."""
    solution = report.solution
    kinds = _kinds(scene, report)
    violating = violating_rows(report)
    on_edge = report.on_margin
    on_edge[violating] = False
    for row in violating:
        kinds[row] = "violates KKT"

    f = solution.decision_values if constant is None else np.full(len(kinds), constant)
    name, values, edge = _places(scene, f)
    zero = accuracy(report)
    captions = []
    rows = zip(solution.alpha.tolist(), values.tolist(), kinds, on_edge, strict=True)
    for alpha, value, kind, is_on_edge in rows:
        # Only a tube has an edge on each side of 0.
        nearest_edge = math.copysign(edge, value) if scene.task == "regress" else edge
        if is_on_edge:
            place = number(nearest_edge, DIGITS)
        elif edge and abs(value) <= zero:
            place = "0"
        else:
            place = number(value, digits_to_tell(value, nearest_edge))
        weight = number(alpha, digits_to_tell(abs(alpha), scene.bound))
        captions.append(f"alpha {weight}, {name} {place}: {kind}")
    return captions


def of_descent(scene: Scene, moment: Moment, optimum: KKTReport) -> list[str]:
    """Each point's measured alpha, its margin under descent's f, and its kind in the SVM."""
    margins = moment.function.margins
    kinds = _kinds(scene, optimum)
    return [
        f"measured alpha {number(alpha, DIGITS)}, margin {number(margin, DIGITS)}. "
        f"In the SVM: {kind}"
        for alpha, margin, kind in zip(moment.alpha, margins.round(12), kinds, strict=True)
    ]


def _places(scene: Scene, f: Array) -> tuple[str, Array, float]:
    """The model's measure of where a point lies: its name, its values, and its size on the edge."""
    if scene.task == "classify":
        return "margin", scene.labels * f, 1.0
    if scene.task == "regress":
        return "y - f(x) =", scene.places[:, 1] - f, scene.epsilon
    return "f(x) =", f, 0.0


def _kinds(scene: Scene, report: KKTReport) -> list[str]:
    model = WORDS[scene.task]
    names = {
        "free": "free support vector",
        "bound": f"support vector at {model.bound}",
        "touching": f"touching {model.edge}",
        "outside": model.clear,
    }
    return [names[kind] for kind in report.kinds]
