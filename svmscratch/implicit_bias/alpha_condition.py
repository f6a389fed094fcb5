"""The alpha condition: gradient descent finds not only the SVM's direction, but its alpha too.

Descent gives w_t = w_hat log t + w_tilde + o(1), and for each point i on the margin,

    form 1    eta exp(-z_i . w_tilde) = alpha_i
    form 2    exp(-z_i . v) is proportional to alpha_i (v: w_tilde's part orthogonal to w_hat)

The left side of form 1 is the limit of eta t exp(-z_i . w_t), which we call the measured alpha.
"""

import math

import numpy as np
from scipy.special import softmax

from svmscratch._utils.arrays import EPS, Array, as_count, read_only
from svmscratch._utils.progress import Progress, silent
from svmscratch.implicit_bias.curvature import stability
from svmscratch.implicit_bias.descent import (
    DEFAULT_STEPS,
    Trajectory,
    gradient_descent,
    long_step_work,
)
from svmscratch.implicit_bias.flow import LONG_INTERVAL, Flow, gradient_flow
from svmscratch.implicit_bias.geometry import (
    Geometry,
    hard_margin_points,
    margin_geometry,
    name_rows,
    nearest_optimum,
)
from svmscratch.implicit_bias.points import compact, row_space, signed_points, thinned, used_columns
from svmscratch.implicit_bias.report import AlphaReport, History, Measurement, Verdict, format_time
from svmscratch.kkt import check_kkt
from svmscratch.solution import Solution
from svmscratch.solvers import solve

# The condition holds when both forms are met to this relative l1 error.
TOLERANCE = 1e-6
# No one alpha may be off by more than this part of itself: a small one hides in an l1 error.
ENTRY_TOLERANCE = 1e-3
# A Solution with a KKT violation above this is solved again, to tell who is truly on the margin.
EXACT = 1e-12
# The flow takes over when eta times the sharpness is below this: half of what overshoots.
STABLE = 1.0
# Unless `steps` is given, an unstable run is lengthened, up to this much work in real steps.
MOST_WORK = 1e11
# A measured alpha above exp(this) is reported as that, so that sums of them stay finite.
LARGEST_LOG_ALPHA = 600.0
MOST_RECORDS = 120  # of the real steps, and again of the flow


def check_alpha_condition(
    solution: Solution,
    step_size: float | None = None,
    steps: int | None = None,
    *,
    flow: bool = True,
    loss: str = "logistic",
    mean: bool = False,
    progress: Progress = silent,
) -> AlphaReport:
    """Run gradient descent on the solution's problem, and judge the solution's alpha by its limit.

    Parameters
    ----------
    solution : Solution
        A linear hard-margin SVM with no intercept.
    step_size : float, optional
        The step. The default, 1 / sum |z_i|^2 on the summed loss, never raises it.
    steps : int, optional
        The real steps to take: by default 2,000, or more while they still overshoot.
    flow : bool
        Whether gradient flow then extrapolates them to the limit.
    loss : str
        "logistic" or "exponential".
    mean : bool
        Whether the loss is the mean over the points, and not their sum.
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
    """
    Z = compact(hard_margin_points(solution))[0]
    used_columns(Z)  # data that is too large is refused before any work
    problem = solution.problem
    count = DEFAULT_STEPS if steps is None else as_count(steps, "steps")
    geometry, optimum, fault = _judge_optimality(solution, progress)

    most = MOST_WORK / long_step_work(Z)
    while True:
        run = gradient_descent(problem, step_size, count, loss=loss, mean=mean, progress=progress)
        sharp = math.inf if run.stopped else stability(run)
        if sharp <= STABLE or run.stopped or steps is not None or count * 4 > most:
            break
        # A step adds at most this to the margin points' average margin, weighted by alpha.
        gain = run.eta * geometry.gamma**2 * optimum.margins[problem.rows].sum()
        if gain * most < 1:  # so no run that we can afford would separate them and calm down
            break
        count *= 4
    continues = flow and sharp <= STABLE and not len(geometry.weightless)
    onward = gradient_flow(run, progress=progress) if continues else None

    target = solution.alpha if fault or geometry.independent else geometry.alpha
    real, later = _measure(run, onward, optimum, geometry, target)
    final = (real + later)[-1]
    verdict, reason = (
        (Verdict.FAILS, fault) if fault else _verdict(geometry, run, sharp, onward, final)
    )
    forecast = _forecast(geometry, run, final) if verdict is Verdict.TOO_EARLY else None
    if forecast is not None:
        reason += (
            f" The error falls as t^-{geometry.rate:.2g}, so a rough forecast is that "
            f"{TOLERANCE:g} needs t = {format_time(forecast)}."
        )
    return AlphaReport(
        verdict=verdict,
        reason=reason,
        solution=solution,
        svm_alpha=target,
        tolerance=TOLERANCE,
        geometry=geometry,
        trajectory=run,
        flow=onward,
        real=real[-1],
        extrapolated=later[-1] if later else None,
        history=_history(real + later),
        forecast_log_t=forecast,
    )


def _judge_optimality(solution: Solution, progress: Progress) -> tuple[Geometry, Solution, str]:
    """The true optimum's geometry, that optimum, and what is wrong with the given alpha, if any."""
    kkt = check_kkt(solution, tol=EXACT)
    if kkt.satisfied and kkt.on_margin[solution.support].all():
        return margin_geometry(solution), solution, ""
    problem, alpha = solution.problem, solution.alpha
    optimum = solve(problem, progress=progress)
    geometry = margin_geometry(optimum)
    Z = used_columns(signed_points(problem))[0][np.isin(problem.rows, geometry.on_margin)]
    nearest = nearest_optimum(Z, geometry, alpha)
    off, total = np.abs(alpha - nearest), nearest.sum()
    wrong = (nearest > 1e3 * EPS * total) & (off > ENTRY_TOLERANCE * nearest)
    if not geometry.independent:
        wrong &= alpha > TOLERANCE * total  # among many optima, an alpha may well be 0
    if off.sum() <= TOLERANCE * total and not wrong.any():
        return geometry, optimum, ""
    row = int(np.argmax(off if off.sum() > TOLERANCE * total else off * wrong))
    fault = (
        f"The alpha given is not the SVM's optimum, so it cannot be the limit of descent. It is "
        f"{off.sum() / geometry.alpha.sum():.2g} away (relative l1): row {row} has "
        f"{alpha[row]:.7g}, where the optimum has {nearest[row]:.7g}."
    )
    if solution.tol is not None:
        fault += f" This Solution was made with tol={solution.tol:g}, so it is not exact."
    return geometry, optimum, f"{fault} solve(problem), with no tol, gives the exact alpha."


def _measure(
    run: Trajectory, onward: Flow | None, optimum: Solution, geometry: Geometry, target: Array
) -> tuple[list[Measurement], list[Measurement]]:
    """Both forms of the condition along the real steps, and along the flow."""
    problem, S = run.problem, geometry.on_margin
    assert optimum.w is not None
    direction = optimum.w * optimum.gamma
    Z, columns = used_columns(signed_points(problem))
    basis = row_space(Z[np.isin(problem.rows, S)])
    total = np.abs(target).sum() or geometry.alpha.sum()

    def measure(log_t: float, w: Array, log_alpha: Array, extrapolated: bool) -> Measurement:
        alpha = np.exp(np.minimum(log_alpha, LARGEST_LOG_ALPHA))
        # On S, z_i . v and z_i . w_t differ by one constant, which the proportion drops.
        proportional = np.zeros(problem.n)
        proportional[S] = softmax(log_alpha[S]) / geometry.gamma**2
        v = np.zeros(problem.d)
        v[columns] = basis @ (w[columns] @ basis)
        v -= (v @ direction) * direction
        one, two = (float(np.abs(a - target).sum()) / float(total) for a in (alpha, proportional))
        return Measurement(float(log_t), read_only(alpha), one, two, read_only(v), extrapolated)

    real, later = [], []
    first = min(1, len(run.t) - 1)  # t = 0 has no logarithm; it stands in if step 1 overflows
    for k in thinned(first, len(run.t), MOST_RECORDS):
        log_t = math.log(max(run.t[k], 1))
        log_alpha = np.full(problem.n, -np.inf)
        log_alpha[problem.rows] = math.log(run.eta) + log_t - Z @ run.w[k, columns]
        real.append(measure(log_t, run.w[k], log_alpha, False))
    if onward is not None:
        for k in thinned(0, len(onward.log_t), MOST_RECORDS):
            later.append(measure(onward.log_t[k], onward.w[k], onward.log_alpha[k], True))
    return real, later


def _history(measurements: list[Measurement]) -> History:
    names = ("log_t", "alpha", "equality_error", "orthogonal_error", "extrapolated")
    return History(*(read_only(np.array([getattr(m, n) for m in measurements])) for n in names))


def _verdict(
    geometry: Geometry, run: Trajectory, sharp: float, onward: Flow | None, final: Measurement
) -> tuple[Verdict, str]:
    """The verdict on an alpha that is optimal."""
    if len(geometry.weightless):
        return Verdict.NOT_APPLICABLE, (
            f"Assumption 3B fails: {name_rows(geometry.weightless)} (counting from 0) on the "
            "margin, with alpha = 0 in every optimum. Descent then has no limit to check, for "
            "w_t - w_hat log t keeps growing, as log log t. Drop or nudge such rows."
        )
    if run.stopped:
        why = " The paper's Theorem 4.2 shows that the exponential loss can diverge like this."
        return Verdict.NOT_APPLICABLE, (
            f"Descent has no limit to check. {run.stopped}{why * (run.loss == 'exponential')}"
        )
    error = max(final.equality_error, final.orthogonal_error)
    source = "extrapolated by gradient flow" if final.extrapolated else "real steps"
    when = f"t = {format_time(final.log_t)} ({source})"
    if error <= TOLERANCE:
        which = "" if geometry.independent else (
            " The margin points are linearly dependent, so many alphas are optimal. The one given "
            "is among them, and descent picks the one of greatest entropy."
        )  # fmt: skip
        return Verdict.HOLDS, (
            f"At {when}, the alpha measured from gradient descent matches the SVM's to "
            f"{error:.1e}, in both forms of the condition.{which}"
        )
    if onward is None:
        cause = "The continuation by gradient flow is switched off."
        if sharp > STABLE:
            cause = (
                f"The steps are still too large for gradient flow to take over (eta times the "
                f"sharpness is up to {sharp:.2g}, and must be {STABLE:g} or less). Take more "
                "steps, or smaller ones."
            )
    elif onward.stopped:
        cause = f"The limit was not reached, because {onward.stopped}."
    elif geometry.rate * LONG_INTERVAL < 1:
        cause = "The measured alpha moves too slowly for the flow to follow it to its limit."
    elif error <= _rounding(run, onward, geometry):
        cause = (
            "The flow has settled, but w is so long that float64 blurs the margins by that much. "
            "Use a smaller step, or standardise the columns."
        )
    else:
        return Verdict.FAILS, (
            f"The alpha measured from gradient descent has settled by {when}, and is {error:.2g} "
            "away from the alpha given (relative l1)."
        )
    return Verdict.TOO_EARLY, f"At {when} the error is still {error:.2g}. {cause}"


def _rounding(run: Trajectory, onward: Flow, geometry: Geometry) -> float:
    """How far rounding can have moved a margin z_i . w along the flow."""
    sizes = abs(run.problem.X[geometry.on_margin]) @ np.abs(onward.w).max(axis=0)
    return float(100 * EPS * sizes.max())


def _forecast(geometry: Geometry, run: Trajectory, final: Measurement) -> float:
    """The log t at which an error that falls as t^-r would reach the tolerance."""
    # After large steps w stands still until log t catches up with its smallest margin.
    smallest = float((signed_points(run.problem) @ run.w[-1]).min())
    caught_up = max(final.log_t, smallest - math.log(run.eta) - 2 * math.log(geometry.gamma))
    error = min(max(final.equality_error, final.orthogonal_error), 2.0)
    return caught_up + math.log(error / TOLERANCE) / max(geometry.rate, EPS)
