"""The playground's text about an answer: its KKT verdict, its numbers, and what could mislead."""

import math
from typing import Any

import numpy as np

from svmscratch.analysis.replay import Frame
from svmscratch.analysis.uniqueness import alpha_is_unique, b_interval
from svmscratch.errors import IndefiniteKernelError, InputError
from svmscratch.implicit_bias.descent.measured_alpha import relative_l1
from svmscratch.kkt import Condition, KKTReport
from svmscratch.playground.captions import DIGITS, accuracy, digits_to_tell, settled
from svmscratch.playground.drawing import Drawing
from svmscratch.playground.engine import Moment
from svmscratch.playground.scene import Scene
from svmscratch.solution import Solution, Status
from svmscratch.views.blocks import counted, number
from svmscratch.views.model_words import WORDS, kkt_verdict
from svmscratch.views.plane.points import touching_rows

# In the view of descent, C's slider is off. So these advise no change to C.
NO_FEATURES = (
    "This kernel's matrix is not positive semidefinite here, so there are no features for descent "
    "to work on. Choose another kernel."
)
NO_TARGET = (
    "The hard-margin SVM was not found accurately, so there is nothing to compare descent with. "
    "Move the classes apart, or choose another kernel."
)


def verdict(report: KKTReport) -> dict[str, Any]:
    """The outcome of the KKT check, as a whole and for each condition."""
    title = kkt_verdict(report)
    if report.satisfied:
        title += f" to {report.holds_to:g}"
    conditions = [_condition(condition) for condition in report.conditions]
    return {"title": title, "good": report.satisfied, "conditions": conditions}


def verdict_on_measured(report: KKTReport) -> dict[str, Any]:
    """The same for descent's measured alphas, whose own f is not the one that is drawn."""
    if report.satisfied:
        title = f"The measured alphas meet KKT to {report.holds_to:g}"
    elif report.decided:
        title = "The measured alphas do not meet KKT"
    else:
        title = "The measured alphas' KKT is undecided"
    return verdict(report) | {"title": title}


def _condition(condition: Condition) -> dict[str, str]:
    if condition.holds:
        state = "holds"
    elif condition.decided:
        state = "fails"
    else:
        state = "undecided"
    # One that fails gets a second digit, or it could look equal to the tolerance.
    decimals = 0 if condition.holds else 1
    worst = f"{condition.worst:.{decimals}e}" if condition.worst else "0"
    return {
        "name": condition.name,
        "statement": condition.statement,
        "worst": worst,
        "state": state,
    }


def main_numbers(scene: Scene, report: KKTReport, constant: float | None) -> str:
    """The support vectors, the geometric margin and b."""
    solution = report.solution
    text = counted(len(solution.support), "support vector")
    touching = len(touching_rows(report))
    if touching and constant is None:
        text += f" and {touching:,} more on {WORDS[scene.task].edge}"
    has_margin = scene.task == "classify" and constant is None and not solution.indefinite
    if has_margin and report.satisfied and math.isfinite(solution.gamma):
        text += f", geometric margin {number(solution.gamma, DIGITS)}"
    if solution.problem.intercept:
        b = number(settled(report, solution.b), DIGITS)
        text += f", b\xa0=\xa0{b}"  # A line cannot break at these spaces.
    return f"{text}."


def caveats(scene: Scene, optimum: KKTReport) -> list[str]:
    """Whatever about the SVM could mislead, in any of the views."""
    if not optimum.satisfied:
        return [_shortfall(scene, optimum)]
    if optimum.solution.indefinite:
        return ["This kernel is indefinite, so there may be other answers, and better ones."]
    found = []
    if optimum.coarse:
        found.append("f varies so little that other alphas could pass the check too.")
    if alpha_is_unique(optimum) is False:  # None means that it could not be decided.
        found.append("Alpha is not unique: other alphas give the same f.")
    low, high = (settled(optimum, end) for end in b_interval(optimum))
    if high - low > accuracy(optimum):
        digits = digits_to_tell(low, high)
        start = f"from {number(low, digits)}" if math.isfinite(low) else "up"
        found.append(f"Any b {start} to {number(high, digits)} is as good.")
    return found


def _shortfall(scene: Scene, optimum: KKTReport) -> str:
    """Why there is no answer that passes the KKT check, and what to try."""
    solution = optimum.solution
    if solution.status is Status.ITERATION_LIMIT:
        cause = f"The optimum was not reached in {solution.iterations:,} steps."
    else:
        cause = "No answer was found that passes the check."
    smaller = "gamma" if scene.task == "outliers" else "C"
    return f"{cause} Try a smaller {smaller}, or another kernel."


def smo_step(frame: Frame, report: KKTReport, optimum: KKTReport) -> str:
    """What SMO's last step did, and how far the dual objective has risen."""
    if frame.step is None:
        move = "SMO starts here."
    else:
        rows = list(dict.fromkeys(frame.moved))  # In a regression, one point has two alphas.
        noun = "points" if len(rows) > 1 else "point"
        clipped = frame.step.clipped != frame.step.unclipped
        how_far = "as far as the box allows" if clipped else "to the top of the parabola"
        move = f"It moved {noun} {' and '.join(map(str, rows))} {how_far}."
    text = f"{move} The dual objective is {number(_dual_objective(report))}"
    if optimum.satisfied:
        text += f", and the SVM's is {number(_dual_objective(optimum))}"
    return f"{text}."


def _dual_objective(report: KKTReport) -> float:
    """It is 0 if the error that the check allows in f could account for all of it."""
    error = accuracy(report) * np.abs(report.solution.alpha).sum()
    return 0.0 if abs(report.dual_objective) <= error else report.dual_objective


def descent_moment(moment: Moment, svm: Solution) -> str:
    """What the verdict is on, what is drawn, and how far the measured alphas have to go."""
    error = relative_l1(moment.alpha, svm.alpha)
    return (
        "KKT is checked with the alphas' own f. The f drawn is descent's, scaled to the SVM's |w|. "
        f"The bars are {error:.1e} from the levels (relative l1)."
    )


def missing_curve(drawing: Drawing, final: bool) -> str:
    """Why the picture has no curve, or "" if it has one. A `final` f is the SVM's."""
    scene = drawing.scene
    curve = "contour" if scene.task == "outliers" else "boundary"
    if drawing.constant is not None:
        text = f"f is constant: it is {number(drawing.constant, DIGITS)} everywhere"
        if scene.task != "regress":
            text += f", so there is no {curve}"
        return f"{text}. Try {WORDS[scene.task].if_constant}." if final else f"{text}."
    if drawing.paths()["boundary"]:
        return ""
    if scene.task == "regress":
        return "The graph of f is outside the picture."
    if drawing.sign == 0:
        return f"There is no {curve} that is large enough to draw."
    side = "above" if drawing.sign > 0 else "below"
    return f"f is {side} 0 all over the picture, so no {curve} is in view."


def unequal_scales(scene: Scene) -> str:
    """A remark on a picture in which distances and angles are not as they look, or else ""."""
    if scene.task == "regress" or scene.to_scale:
        return ""
    return "The axes' scales differ, so distances mislead. Try svmscratch play DATA --standardise."


def refusal(scene: Scene, error: InputError) -> str:
    """Why the scene has no answer. A solver's advice on C is no use where C cannot be changed."""
    if scene.descends and isinstance(error, IndefiniteKernelError):
        return NO_FEATURES
    if scene.descends and any(option.name == "C" for option in error.options):
        return NO_TARGET
    return str(error)


def no_margin(scene: Scene, proved: bool) -> dict[str, str]:
    """The title and the text for points that rule out a hard margin, exactly or only in float64."""
    title = "There is no hard margin"
    if scene.task == "regress" and proved:
        title = "No tube holds every point"
        why = "No function with this kernel is within epsilon of all the ringed points."
    elif scene.task == "regress":
        title = "No tube was found that holds every point"
        why = (
            "As far as float64 can tell, no function with this kernel is within epsilon of all "
            "the ringed points."
        )
    elif not proved:
        title = "No hard margin was found"
        why = (
            "With these weights, the ringed points' y x sum to 0 to within rounding. So the "
            "margin, if there is one, is too thin for float64."
        )
    elif scene.kernel != "linear":
        why = (
            "With these weights, the ringed points' y x sum to 0 in the kernel's space, so they "
            "cannot all be on their own side."
        )
    elif scene.intercept:
        why = (
            "With these weights, the ringed points of the two classes have the same mean, and no "
            "line can have that on both of its sides."
        )
    else:
        why = (
            "With these weights, the ringed points' y x sum to 0, so no line through the origin "
            "has them all on their own side."
        )
    way_out = "Descent finds an SVM only if there is one." if scene.descends else "Lower C."
    return {"title": title, "text": f"{why} {way_out}"}
