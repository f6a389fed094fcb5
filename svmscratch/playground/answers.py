"""From a Scene to all that the page shows of it: the SVM, a step of SMO, or a moment of descent."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from svmscratch._utils.arrays import Array
from svmscratch._utils.progress import Progress
from svmscratch.errors import InputError, NotSeparableError, NoTubeError
from svmscratch.implicit_bias.verdict import Verdict, format_time
from svmscratch.kkt import KKTReport, check_kkt
from svmscratch.playground import words
from svmscratch.playground.drawing import Drawing, bars
from svmscratch.playground.runs import DescentRun, SmoRun
from svmscratch.playground.scene import Scene
from svmscratch.solution import Solution, Status
from svmscratch.solvers.methods import Options
from svmscratch.solvers.solve import solve_quietly
from svmscratch.views.blocks import number
from svmscratch.views.plane import touching_rows

Shown = dict[str, Any]


class Answers:
    """It keeps the last solution and the last run of each kind, so that stepping is quick."""

    def __init__(self) -> None:
        self._last: dict[str, tuple[Scene, Any]] = {}

    def solution(self, scene: Scene, progress: Progress) -> Solution:
        options = Options(scene.method, progress=progress)
        return self._kept("svm", scene, lambda: solve_quietly(scene.problem(), options))

    def shown(self, scene: Scene, progress: Progress) -> Shown:
        view = {"svm": self._svm, "smo": self._smo, "descent": self._descent}[scene.view]
        try:
            with np.errstate(all="ignore"):  # A run's early moments may overflow.
                return view(scene, self.solution(scene, progress), progress)
        except (NotSeparableError, NoTubeError) as error:
            return _certificate(scene, error.certificate, error.proved)
        except InputError as error:
            return {"title": "No answer", "text": str(error), "legend": Drawing(scene).legend()}

    def _kept(self, kind: str, scene: Scene, compute: Callable[[], Any]) -> Any:
        key, last = replace(scene, view="svm", step=0, C=scene.bound), self._last.get(kind)
        if last is None or last[0] != key:
            self._last[kind] = last = key, compute()
        return last[1]

    def _svm(self, scene: Scene, solution: Solution, progress: Progress) -> Shown:
        drawing, report = Drawing(scene), check_kkt(solution)
        drawing.function(solution)
        drawing.rings("support", solution.alpha, "support vector")
        drawing.touching(touching_rows(report))
        chart = bars(scene, "Each point's alpha", solution.beta)
        return _shown(scene, drawing, report, chart, words.optimum(scene, report))

    def _smo(self, scene: Scene, final: Solution, progress: Progress) -> Shown:
        run: SmoRun = self._kept("smo", scene, lambda: SmoRun(final.problem, progress))
        last = len(run.steps)
        now = run.after(k := int(min(scene.step, last)))
        drawing, report, moved = Drawing(scene), check_kkt(now), run.rows_moved(k)
        if now.alpha.any():
            drawing.function(now)
        drawing.rings("violating", 1.0 * words.violating(report), "violates KKT", (110, 110))
        drawing.rings("support", now.alpha, "support vector")
        if report.satisfied:
            drawing.touching(touching_rows(report))
        drawing.rings(
            "chosen", 1.0 * np.isin(np.arange(now.problem.n), moved), "just moved", (190, 190)
        )
        text = "SMO starts here."
        if moved:
            clipped = run.steps[k - 1].clipped != run.steps[k - 1].unclipped
            text = (
                f"It moved point{'s' * (len(moved) > 1)} {' and '.join(map(str, moved))} "
                f"{'as far as the box allows' if clipped else 'to the top of the parabola'}."
            )
        text += f" The dual objective is {number(now.dual_objective)}"
        text += f" of {number(final.dual_objective)}."
        if k == last and run.answer.status is not Status.TOLERANCE:
            text += " SMO stops short here."
        chart = bars(scene, "SMO's alphas, and the SVM's as levels", now.beta, final.beta)
        step = {"now": k, "last": last, "title": f"Step {k:,} of {last:,}"}
        return _shown(scene, drawing, report, chart, text) | {"step": step}

    def _descent(self, scene: Scene, svm: Solution, progress: Progress) -> Shown:
        if not scene.descends:
            raise InputError("Descent on the logistic loss finds a classifier. Change the model.")
        if svm.warning:
            raise InputError(f"There is no exact SVM to compare descent with. {svm.warning}")
        run: DescentRun = self._kept("descent", scene, lambda: DescentRun(svm, progress))
        outcome, history = run.report, run.report.history
        last = len(history.log_t) - 1
        measured = run.measured(k := int(min(scene.step, last)))
        drawing, report = Drawing(scene), check_kkt(measured, tol=outcome.tolerance)
        drawing.function(run.functions[k], margins=False)
        drawing.target(svm)
        visible = _visible(measured.alpha)
        drawing.rings("support", visible, "measured alpha")
        drawing.touching(np.setdiff1d(touching_rows(check_kkt(svm)), np.flatnonzero(visible)))
        flow = bool(history.extrapolated[k])
        text = (
            f"The measured alphas are {history.equality_error[k]:.1e} from the hard-margin SVM's "
            f"(relative l1). The alpha condition's verdict, at the end: {outcome.outcome}."
        ) + f" {outcome.reason}" * (outcome.verdict is not Verdict.HOLDS)
        title = "Measured alphas, and the SVM's as levels"
        chart = bars(scene, title, measured.beta, svm.problem.signs * outcome.svm_alpha)
        when = f"t = {format_time(history.log_t[k])} ({'extrapolated' if flow else 'real steps'})"
        step = {"now": k, "last": last, "title": when, "extrapolated": flow}
        return _shown(scene, drawing, report, chart, text) | {"step": step}


def _shown(scene: Scene, drawing: Drawing, report: KKTReport, chart: str, text: str) -> Shown:
    drawn = {"paths": drawing.paths(), "legend": drawing.legend(), "bars": chart}
    return drawn | words.verdict(report) | {"text": text, "points": words.points(scene, report)}


def _certificate(scene: Scene, weights: Array, proved: bool) -> Shown:
    """The points that rule out a hard margin: exactly if it is `proved`, and else in float64."""
    drawing, classify = Drawing(scene), scene.task == "classify"
    name = "the proof" if proved else "the certificate"
    drawing.rings("proof", weights, f"in {name}")
    if classify and scene.kernel == "linear" and scene.intercept:
        drawing.hulls(weights)
    signed = weights * scene.labels if classify else weights
    return words.no_margin(scene, proved) | {
        "paths": drawing.paths(),
        "legend": drawing.legend(),
        "bars": bars(scene, f"Each point's weight in {name}", signed),
        "points": [f"weight {number(abs(weight), 4)} in {name}" for weight in weights],
    }


def _visible(alpha: Array) -> Array:
    """A measured alpha is never quite 0, so one below a hundredth of the largest gets no ring."""
    return alpha * (alpha > alpha.max() / 100)
