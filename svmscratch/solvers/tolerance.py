"""Running a solver until it meets a tolerance that is relative to the size of f.

The KKT check takes `tol` as a share of how much f varies over the rows (see
`_numerics/size_of_f.py`), and that is not known until the solver has run. It is small for a tiny C
or gamma. It is also small if a NuProblem's margin rho is narrow, since the answer is divided by
rho, and so is every KKT violation. In those cases the solver is run on, with a tighter tolerance.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from svmscratch._utils.arrays import NOISE, Array
from svmscratch.kkt import DEFAULT_TOL
from svmscratch.solution import Status
from svmscratch.solvers.dual import Answer, DualQP, Settings
from svmscratch.solvers.nu_margin import refuse_if_no_margin
from svmscratch.solvers.reduction import Reduction

# While the margin or the size of f is below a solver's tolerance, it cannot be read from the
# answer. The tolerance is then divided by this, and the solver is run on.
TIGHTENING = 100


def to_tolerance(
    reduction: Reduction,
    solver: Callable[[DualQP, Array, Settings], Answer],
    start: Array,
    settings: Settings,
) -> Answer:
    """Run the solver until its KKT violation is within `settings.tol` times the size of f.

    The solver itself knows only an absolute tolerance, `solver_tol`. That starts as `settings.tol`,
    and each time that it proves too loose, it is lowered and the solver goes on from its answer.
    """
    dual = reduction.dual
    if not start.any():
        # If a tube holds every target at w = 0, the optimum is beta = 0. An interior-point method
        # would never stop there, as it measures its gap against an objective of 0.
        multipliers = dual.multipliers(start, dual.p)
        if not dual.violations(start, dual.p, multipliers).any():
            return Answer(start, multipliers, Status.TOLERANCE)

    solver_tol = settings.tol
    answer = solver(dual, start, settings)
    if reduction.margin(answer) < min(solver_tol, 1):  # Only a NuProblem's can be below 1.
        refuse_if_no_margin(reduction, answer, converged=False)
    if answer.guess is not None:
        return answer  # This is an interior-point method, whose duality gap is relative already.

    while answer.status is Status.TOLERANCE:
        gradient = reduction.gradient(answer)
        answer = reduction.settled(answer)
        violations = dual.violations(answer.beta, gradient, answer.multipliers)
        violation = min(solver_tol, violations.max())
        # The KKT check never lets violation / size exceed 1, so here the size is raised to match.
        size = max(reduction.size(answer, gradient), min(violation, reduction.margin(answer)))
        good_enough = size > 0 and violation <= max(settings.tol, DEFAULT_TOL) * size
        done = answer.iterations
        if good_enough or done >= settings.max_iter:
            break

        rounding = dual.rounding(answer.beta) + NOISE * np.abs(dual.p).max()
        if violation <= rounding:  # No solver can do better.
            refuse_if_no_margin(reduction, answer, converged=True)
            break

        if size > solver_tol:  # The size can be trusted, so it gives the tolerance that is needed.
            tighter = min(settings.tol * size, solver_tol / 2)
        else:
            tighter = solver_tol / TIGHTENING
        solver_tol = max(tighter, rounding)
        remaining = replace(settings, tol=solver_tol, max_iter=settings.max_iter - done)
        answer = solver(dual, answer.beta, remaining)
        answer = replace(answer, iterations=done + answer.iterations)
    return answer
