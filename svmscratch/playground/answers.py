"""Solves a Scene, and works out all that the page shows of it: paths, bars, verdict and text.

There are three views: the SVM itself, a step of SMO, and a moment of gradient descent. Each draws
one function f, and gives each point's margin under that f.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from svmscratch._utils.arrays import ROUNDING, Array
from svmscratch._utils.progress import Progress
from svmscratch.analysis.box import snap_to_bounds
from svmscratch.analysis.replay import Replay
from svmscratch.errors import IndefiniteKernelError, InputError, NotSeparableError, NoTubeError
from svmscratch.kkt import KKTReport, check_kkt
from svmscratch.playground import captions, words
from svmscratch.playground.drawing import CHOSEN_RADIUS, VIOLATING_RADIUS, Drawing, bars
from svmscratch.playground.engine import DescentRun, Engine
from svmscratch.playground.scene import Scene
from svmscratch.solution import Solution
from svmscratch.solvers.methods import Options, settings_for
from svmscratch.views.blocks import number
from svmscratch.views.plane.points import touching_rows, violating_rows
from svmscratch.views.plane.surface import constant_value

# A measured alpha is never quite 0, so one below this share of the largest gets no ring.
SMALLEST_RINGED = 0.01
# Measured alphas pass the KKT check at this, which is the alpha condition's own tolerance.
MEASURED_TOL = 1e-6

Shown = dict[str, Any]  # what the page's script is sent, as JSON


class Answers:
    """Answers scenes. It caches the last solution and the last runs, so that stepping is quick."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._cache: dict[str, tuple[Scene, Any]] = {}

    def solution(self, scene: Scene, progress: Progress) -> Solution:
        """The SVM of the scene's points and settings."""
        return self._cached("svm", scene, lambda: self._engine.solve(scene, progress))

    def shown(self, scene: Scene, progress: Progress) -> Shown:
        """The scene's view, or if the scene has no SVM, the reason."""
        try:
            with np.errstate(all="ignore"):  # A run's early moments may overflow.
                return self._view(scene, progress)
        except (NotSeparableError, NoTubeError) as error:
            return _certificate_view(scene, error.certificate, error.proved)
        except InputError as error:
            text = words.refusal(scene, error)
            return {"title": "No answer", "text": text, "legend": Drawing(scene).legend()}

    def _view(self, scene: Scene, progress: Progress) -> Shown:
        if scene.view == "descent" and not scene.descends:
            raise InputError("Descent on the logistic loss finds a classifier. Change the model.")
        svm = self.solution(scene, progress)
        optimum, caveats = self._cached("check", scene, lambda: _checked(scene, svm))
        if scene.view == "smo":
            return _smo_view(scene, optimum, self._smo_run(scene, svm, progress), caveats)
        if scene.view == "descent":
            return _descent_view(scene, self._descent_run(scene, optimum, progress), caveats)
        return _svm_view(scene, optimum, caveats)

    def _smo_run(self, scene: Scene, svm: Solution, progress: Progress) -> Replay:
        settings = settings_for(svm.problem, "smo", Options(progress=progress))
        return self._cached("smo", scene, lambda: Replay.of_new_run(svm.problem, settings))

    def _descent_run(self, scene: Scene, optimum: KKTReport, progress: Progress) -> DescentRun:
        svm = optimum.solution
        if svm.indefinite:
            raise IndefiniteKernelError(words.NO_FEATURES)
        if not optimum.satisfied:
            raise InputError(words.NO_TARGET)
        return self._cached("descent", scene, lambda: self._engine.descend(svm, progress))

    def _cached(self, name: str, scene: Scene, compute: Callable[[], Any]) -> Any:
        """What `compute` returns. It is called again only if the scene's problem has changed."""
        # The view and the step do not change the problem, except that descent makes C infinite.
        key = replace(scene, view="svm", step=0, C=scene.bound)
        entry = self._cache.get(name)
        if entry is None or entry[0] != key:
            entry = (key, compute())
            self._cache[name] = entry
        return entry[1]


def _checked(scene: Scene, svm: Solution) -> tuple[KKTReport, list[str]]:
    """The SVM's KKT check, and what every view must say of it."""
    report = check_kkt(svm)
    return report, words.caveats(scene, report)


def _svm_view(scene: Scene, report: KKTReport, caveats: list[str]) -> Shown:
    svm = report.solution
    constant = captions.constant_f(report)
    drawing = Drawing(scene)
    drawing.function(svm, constant)
    drawing.weighted_rings("support", svm.alpha, "support vector")
    if constant is None:
        drawing.touching(touching_rows(report))
    return {
        **_picture(drawing, words.missing_curve(drawing, final=report.satisfied)),
        **words.verdict(report),
        "bars": bars(scene, "Each point's alpha", svm.beta),
        "text": " ".join([words.main_numbers(scene, report, constant), *caveats]),
        "points": captions.of_answer(scene, report, constant),
    }


def _smo_view(scene: Scene, optimum: KKTReport, run: Replay, caveats: list[str]) -> Shown:
    svm = optimum.solution
    last = len(run.steps)
    frame = run.frame(int(min(scene.step, last)))
    now = _without_rounding(frame.solution, scene.bound)
    report = check_kkt(now)
    constant = captions.constant_f(report)
    if report.satisfied and not svm.indefinite and constant_value(svm) is not None:
        # Every optimum has the same w, so what varies in this f is only SMO's tolerance.
        constant = captions.settled(report, float(now.decision_values.mean()))

    drawing = Drawing(scene)
    drawing.function(now, constant)
    drawing.rings("violating", violating_rows(report), VIOLATING_RADIUS, "violates KKT")
    drawing.weighted_rings("support", now.alpha, "support vector")
    if report.satisfied and constant is None:
        drawing.touching(touching_rows(report))
    drawing.rings("chosen", sorted(set(frame.moved)), CHOSEN_RADIUS, "just moved")

    sentences = [words.smo_step(frame, report, optimum)]
    if frame.done == last and not report.satisfied:
        sentences.append("SMO stops short here.")
    if optimum.satisfied:
        chart = bars(scene, "SMO's alphas, and the SVM's as levels", now.beta, svm.beta)
    else:
        chart = bars(scene, "SMO's alphas", now.beta)
    return {
        **_picture(drawing, words.missing_curve(drawing, final=report.satisfied)),
        **words.verdict(report),
        "bars": chart,
        "text": " ".join([*sentences, *caveats]),
        "points": captions.of_answer(scene, report, constant),
        "step": {"now": frame.done, "last": last, "title": f"Step {frame.done:,} of {last:,}"},
    }


def _without_rounding(now: Solution, C: float) -> Solution:
    """SMO's alphas, with any that only rounding keeps from 0 or C put there, and so not free."""
    sizes = np.abs(now.alpha)
    snapped = snap_to_bounds(sizes, C, ROUNDING * sizes.max())
    if np.array_equal(snapped, sizes):
        return now
    return replace(now, alpha=np.sign(now.alpha) * snapped)


def _descent_view(scene: Scene, run: DescentRun, caveats: list[str]) -> Shown:
    last = len(run.moments) - 1
    record = int(min(scene.step, last))
    moment = run.moments[record]
    svm = run.target
    optimum = check_kkt(svm)
    report = check_kkt(_as_an_answer(svm, moment.alpha), tol=MEASURED_TOL)

    drawing = Drawing(scene)
    drawing.function(moment.function, constant_value(moment.function), margins=False)
    drawing.target(svm)
    ringed = moment.alpha > SMALLEST_RINGED * moment.alpha.max()
    label = f"alpha > {SMALLEST_RINGED:.0%} of the top"
    drawing.weighted_rings("support", np.where(ringed, moment.alpha, 0), label)
    on_margin = np.flatnonzero((optimum.kinds != "outside") & ~ringed)
    drawing.touching(on_margin, "on the SVM's margin")

    measured_beta = scene.labels * moment.alpha
    step = {"now": record, "last": last, "title": moment.title, "extrapolated": moment.extrapolated}
    return {
        **_picture(drawing, words.missing_curve(drawing, final=False)),
        **words.verdict_on_measured(report),
        "bars": bars(scene, "Measured alphas, and the SVM's as levels", measured_beta, svm.beta),
        "text": " ".join([words.descent_moment(moment, svm), run.ending, *caveats]),
        "points": captions.of_descent(scene, moment, optimum),
        "step": step,
    }


def _as_an_answer(svm: Solution, alpha: Array) -> Solution:
    """Measured alphas as an answer to the SVM's problem, with the f that they make."""
    problem = svm.problem
    without_b = Solution(problem, alpha)
    if not problem.intercept:
        return without_b
    # Each point has a b that would put it on the margin. Take their mean, weighted by alpha.
    b_by_point = problem.signs - without_b.decision_values
    return Solution(problem, alpha, alpha / (alpha.sum() or 1) @ b_by_point)


def _certificate_view(scene: Scene, weights: Array, proved: bool) -> Shown:
    """The view of a scene that has no hard margin. `weights` combine its points to show that.

    They show it in exact arithmetic if it is `proved`, and otherwise only to float64's rounding.
    """
    name = "the proof" if proved else "the certificate"
    drawing = Drawing(scene)
    drawing.weighted_rings("proof", weights, f"in {name}")
    signed_weights = weights
    if scene.task == "classify":
        signed_weights = weights * scene.labels
        if scene.kernel == "linear" and scene.intercept:
            drawing.hulls(weights)
    return {
        **_picture(drawing, ""),
        **words.no_margin(scene, proved),
        "bars": bars(scene, f"Each point's weight in {name}", signed_weights),
        "points": [f"weight {number(abs(weight), 4)} in {name}" for weight in weights],
    }


def _picture(drawing: Drawing, remark: str) -> Shown:
    """The plane's paths, its legend, and what is written on it."""
    remark = remark or words.unequal_scales(drawing.scene)
    return {"paths": drawing.paths(), "legend": drawing.legend(), "remark": remark}
