"""`solve`: from a problem to a checked Solution, in four steps.

1. Write the problem as the one dual that every solver takes (`reduction.py`, `dual.py`).
2. Run a solver on it, such as SMO (`smo.py`), until it meets its tolerance.
3. Read back alpha, b and w, and test them against the KKT conditions (`kkt.py`).
4. Polish them: guess the support vectors from that answer, and solve for their alphas exactly
   (`polish/`). Then test again.
"""

import time
import warnings
from dataclasses import replace

import numpy as np

from svmscratch._utils.progress import Progress, silent
from svmscratch.base_problem import BaseProblem
from svmscratch.errors import ConvergenceWarning
from svmscratch.solution import Solution
from svmscratch.solvers.class_reduction import reduction_of
from svmscratch.solvers.methods import METHODS, Options, choose, settings_for
from svmscratch.solvers.nu_margin import refuse_if_copies_cancel
from svmscratch.solvers.outcome import own_answer
from svmscratch.solvers.refinement import refined
from svmscratch.solvers.separability import refuse_if_not_separable
from svmscratch.solvers.tolerance import to_tolerance


def solve(
    problem: BaseProblem,
    method: str = "auto",
    *,
    tol: float | None = None,
    max_iter: int | None = None,
    record: bool = False,
    cache_size: float = 200,
    progress: Progress = silent,
    start: Solution | None = None,
    polish: bool = True,
) -> Solution:
    """Solve the problem, as exactly as float64 allows unless `tol` says what is enough.

    Parameters
    ----------
    problem : Problem
        The data and the kind of SVM. It may also be a NuProblem, a RegressionProblem, a
        NuRegressionProblem, a OneClassProblem or a MulticlassProblem.
    method : str
        "auto", "smo", "fast-smo", "qp" or "primal".
    tol : float, optional
        The KKT violation at which the solver may stop.
    max_iter : int, optional
        At this many iterations the best answer so far is returned, unpolished.
    record : bool
        Keep every step of the textbook SMO in `solution.steps`. Only a Problem can.
    cache_size : float
        The megabytes of kernel rows that the tuned SMO may keep.
    progress : callable
        Called with (task, done, total), where `total` may be None.
    start : Solution, optional
        A warm start. C, the kernel or the points may have changed since. The primal QP ignores it.
    polish : bool
        If false, the solver works alone: nothing polishes its answer or takes over from it.

    Returns
    -------
    Solution
        Its `status` says how good it is, and its `raw` is the solver's own answer. One that
        falls short comes with a ConvergenceWarning.

    Raises
    ------
    NotSeparableError
        If a hard margin was asked for and there is none.
    InputError
        If a kernel's hard margin was neither found nor ruled out.

    Examples
    --------
    >>> from svmscratch import Problem, solve
    >>> problem = Problem([[0, 0], [2, 0], [0, 2]], [-1, 1, 1])
    >>> solution = solve(problem, "smo")
    >>> print(solution.status, solution.alpha)
    optimal [1.  0.5 0.5]
    >>> solve(problem, "smo", start=solution, polish=False).iterations
    0
    """
    options = Options(method, tol, max_iter, record, cache_size, progress, start, polish)
    solution = solve_quietly(problem, options)
    if solution.warning:
        warnings.warn(solution.warning, ConvergenceWarning, stacklevel=2)
    return solution


def solve_quietly(problem: BaseProblem, options: Options) -> Solution:
    """`solve` without its warning. An answer that falls short says so in `status` and `warning`."""
    started = time.perf_counter()
    method = choose(problem, options)
    settings = settings_for(problem, method, options)
    # Infinite bounds and zero curvatures are expected, so NumPy is not to warn of them.
    with np.errstate(all="ignore"):
        # 1. Write the problem as the one dual, and refuse it if it is seen to have no margin.
        reduction = reduction_of(problem)
        refuse_if_copies_cancel(reduction)
        if problem.hard_margin:
            options.progress("Testing separability", 0, None)
            refuse_if_not_separable(reduction)

        # 2. Solve the dual.
        options.progress(f"Solving by {method}", 0, None)
        start = reduction.start(options.start)
        answer = to_tolerance(reduction, METHODS[method], start, settings)

        # 3. Read back the solver's own answer, and check it against the KKT conditions.
        seconds = time.perf_counter() - started
        raw, gap = own_answer(reduction, answer, method, settings, seconds)

        # 4. Polish that to the exact optimum, then read back and check again.
        solution = refined(reduction, answer, raw, gap, options)
    return replace(solution, seconds=time.perf_counter() - started)
