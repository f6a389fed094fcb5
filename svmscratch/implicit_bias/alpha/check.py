"""The alpha condition: gradient descent finds not only the SVM's direction, but its alpha too.

After many steps t, descent's w is close to w_hat log t + w_tilde, where w_hat is the SVM's w and
w_tilde is a constant vector. Let v be the part of w_tilde that is orthogonal to w_hat. The
condition has two forms. For each point i on the SVM's margin, with z_i = y_i x_i,

    form 1    eta exp(-z_i . w_tilde) = alpha_i
    form 2    exp(-z_i . v) is proportional to alpha_i

The left side of form 1 is the limit of eta t exp(-z_i . w_t), which we call the measured alpha.
`descent/measured_alpha.py` shows why it should be the SVM's.

A sample weight c_i multiplies the left side of both forms. The hard-margin SVM ignores positive
weights, so w_hat stays as it is, and w_tilde moves to make up for them.

`check_descent` is the whole plan: predict, take real steps, extrapolate, measure and judge.
"""

from dataclasses import replace

import numpy as np

from svmscratch._utils.arrays import as_count, read_only
from svmscratch._utils.progress import Progress, silent
from svmscratch.implicit_bias.alpha.geometry import geometry_of
from svmscratch.implicit_bias.alpha.judging import judge
from svmscratch.implicit_bias.alpha.margin_points import MarginPoints
from svmscratch.implicit_bias.alpha.measuring import measure
from svmscratch.implicit_bias.alpha.optimality import TOLERANCE, exact_optimum, fault_in
from svmscratch.implicit_bias.alpha.report import AlphaReport
from svmscratch.implicit_bias.descent.custom_loss import CustomLoss
from svmscratch.implicit_bias.descent.features import hard_margin_problem
from svmscratch.implicit_bias.descent.loop import Descent, long_step_work
from svmscratch.implicit_bias.descent.measured_alpha import capped_exp
from svmscratch.implicit_bias.descent.optimisers import Optimiser, as_optimiser
from svmscratch.implicit_bias.descent.points import used_columns
from svmscratch.implicit_bias.descent.trajectory import (
    DEFAULT_STEPS,
    ProblemDescent,
    descent_on,
    trajectory_of,
)
from svmscratch.implicit_bias.driver import CHEAP_WORK, take_real_steps
from svmscratch.implicit_bias.flow.path import gradient_flow
from svmscratch.solution import Solution

# Unless `steps` is given, a run goes on until it is stable or has settled, up to this much work.
MOST_WORK = 1e11


def check_alpha_condition(
    solution: Solution,
    step_size: float | None = None,
    steps: int | None = None,
    *,
    flow: bool = True,
    loss: str | CustomLoss = "logistic",
    mean: bool = False,
    optimiser: str | Optimiser = "descent",
    progress: Progress = silent,
) -> AlphaReport:
    """Run gradient descent on the solution's problem, and judge the solution's alpha by its limit.

    It holds only if the run has that alpha, and its last move heads along the SVM's w.

    Parameters
    ----------
    solution : Solution
        Any hard-margin SVM: with or without an intercept, and with any semidefinite kernel.
        Its problem's sample weights c_i multiply the points' losses.
    step_size : float, optional
        By default the optimiser's own: for plain descent, 1 / sum c_i |z_i|^2 on the summed loss.
    steps : int, optional
        The real steps to take: by default 2,000, or more while they still overshoot. A longer
        run on a normalised gradient ends once it settles, and by default it waits for that.
    flow : bool
        Whether gradient flow then extrapolates them to the limit. It continues plain descent only.
    loss : str or CustomLoss
        "logistic", "exponential", or your own. Unless its tail is exponential the verdict is
        not-applicable, and gives the angle from the SVM's w after real steps.
    mean : bool
        Whether the loss is the weighted mean over the points, and not their sum.
    optimiser : str or Optimiser
        "descent" is the paper's. "accelerated" reaches the limit by real steps alone.
    progress : callable
        Called with (task, done, total).

    Returns
    -------
    AlphaReport
        The `verdict`, its `reason`, and the alpha measured from descent.

    Examples
    --------
    >>> from svmscratch import Problem, solve
    >>> svm = solve(Problem([[1, 1], [1, -2], [3, 0]], [1, 1, 1], intercept=False))
    >>> print(check_alpha_condition(svm).verdict)
    holds
    >>> print(check_alpha_condition(svm, optimiser="accelerated", flow=False).verdict)
    holds
    """
    problem = hard_margin_problem(solution)
    descent = descent_on(problem, step_size, loss, mean, as_optimiser(optimiser))
    used_columns(descent.Z)  # This refuses data that is too large, before any work.
    if steps is not None:
        steps = as_count(steps, "steps")
    return check_descent(solution, descent, steps, progress, extrapolate=flow)


def check_descent(
    solution: Solution,
    descent: ProblemDescent,
    steps: int | None,
    progress: Progress,
    extrapolate: bool = True,
    most_work: float = MOST_WORK,
) -> AlphaReport:
    """The whole plan. If `steps` is None, the real steps may take up to `most_work`."""
    # 1. Predict the limit from the exact SVM, and see whether the Solution given is that SVM.
    svm = MarginPoints(exact_optimum(solution, progress))
    geometry = geometry_of(svm)
    if geometry.v is not None:  # On a loss with the tail a exp(-k m), all of w is divided by k.
        geometry = replace(geometry, v=read_only(geometry.v / descent.loss.tail.rate))
    fault = fault_in(solution, svm)
    # Descent is compared with the alpha given. But if that is one of many optimal alphas, as it
    # can be when the margin points are dependent, we expect the one that descent picks instead.
    target = solution.alpha if fault or svm.independent else geometry.alpha

    # 2. Take real steps from w = 0, and more of them while they are not stable.
    most_steps = steps or _most_steps(descent, svm, most_work)
    run = take_real_steps(descent, steps or DEFAULT_STEPS, most_steps, progress, separable=True)
    trajectory = trajectory_of(descent, run.records, start=np.zeros(descent.d))

    # 3. Extrapolate stable steps to their limit, by gradient flow.
    flow = gradient_flow(trajectory, progress=progress) if extrapolate and run.stable else None

    # 4. Measure alpha along both, and its distance from the target.
    evidence = measure(trajectory, flow, svm, target, progress)

    # 5. Give the verdict.
    conclusion = judge(svm, fault, descent, run, evidence)
    return AlphaReport(
        verdict=conclusion.judgement.verdict,
        reason=conclusion.judgement.reason,
        solution=solution,
        svm_alpha=target,
        tolerance=TOLERANCE,
        geometry=geometry,
        trajectory=trajectory,
        flow=flow,
        real=evidence.real[-1],
        extrapolated=None if flow is None else evidence.final,
        history=evidence.history(),
        forecast_log_t=conclusion.forecast_log_t,
        second_order=evidence.second_order,
        basis=conclusion.judgement.basis,
        direction_error=conclusion.direction_error,
    )


def _most_steps(descent: Descent, svm: MarginPoints, most_work: float) -> int:
    """The most real steps that are worth taking, when the caller has not given a number."""
    optimiser = descent.optimiser
    # Only plain descent, by its flow, and normalised steps can reach the limit. Others stay short.
    if not (optimiser.plain or (optimiser.normalised and not optimiser.other_norm)):
        return DEFAULT_STEPS
    if not descent.loss.exponential_tail:  # There is no limit to wait for.
        return DEFAULT_STEPS
    step_work = long_step_work(descent.Z, descent.loss, optimiser)
    affordable = max(DEFAULT_STEPS, int(most_work / step_work))
    if optimiser.plain and not _may_separate(descent, svm, affordable):
        # The steps are unlikely to become stable in time, so only a little work is spent on them.
        return min(affordable, int(CHEAP_WORK / step_work))
    return affordable


def _may_separate(descent: Descent, svm: MarginPoints, steps: int) -> bool:
    """Whether that many steps could separate the points, as they must before they are stable.

    Weighted by alpha, the mean margin under w is w . w_hat / sum(alpha) = gamma^2 w . w_hat. A step
    adds eta sum_i q_i z_i to w, and each q_i of the logistic loss is below its weight c_i. That
    bounds what one step can add to the mean margin, which we ask to be able to reach 1. For another
    loss it is only a guide, in which the tail's c_i a k^2 stands for c_i.
    """
    loss = descent.loss
    sizes = capped_exp(loss.log_tails(np.zeros(len(svm.Z)))) * loss.tail.rate**2
    gain = descent.eta * float(svm.solution.gamma) ** 2 * float(sizes @ (svm.Z @ svm.w))
    return gain * steps >= 1
