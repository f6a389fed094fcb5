"""The alpha check on one problem at several step sizes, with the loss and the sharpness of each.

The paths differ widely, but the theory says that all of them lead to the same alpha.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from svmscratch._utils.arrays import as_count, as_positive
from svmscratch._utils.frames import DataFrame, frame
from svmscratch._utils.progress import Progress, silent
from svmscratch.errors import InputError
from svmscratch.implicit_bias.alpha.check import MOST_WORK, check_descent
from svmscratch.implicit_bias.alpha.geometry import hard_margin_points
from svmscratch.implicit_bias.alpha.report import AlphaReport
from svmscratch.implicit_bias.descent.features import problem_of
from svmscratch.implicit_bias.descent.loop import long_step_work
from svmscratch.implicit_bias.descent.losses import Logistic
from svmscratch.implicit_bias.descent.optimisers import DESCENT
from svmscratch.implicit_bias.descent.points import compact, used_columns
from svmscratch.implicit_bias.descent.trajectory import DEFAULT_STEPS, descent_on
from svmscratch.implicit_bias.stability.edge import EdgeRun, watch
from svmscratch.implicit_bias.stability.sharpness import sharpness
from svmscratch.implicit_bias.verdict import Basis, Verdict, outcome
from svmscratch.problem import Problem
from svmscratch.solution import Solution

# By default there are this many step sizes, each ten times the last. All but the first overshoot
# at w = 0.
DEFAULT_DECADES = 4
# Unless `steps` is given, the step sizes share this much work (see `descent/loop.py`), which takes
# a few seconds. Each may use half of what is left.
SHARED_WORK = 2e10
# However large the data is, each step size may still take this many steps.
ALWAYS_ALLOWED = 32_000
# Computing the loss at every step costs more than the steps do. So it is done only until the steps
# times the points come to this many.
MOST_WATCHED = 1.2e7


@dataclass(frozen=True, eq=False, repr=False)
class Sweep:
    """For each step size, its real steps and the check of the alpha that they lead to.

    Parameters
    ----------
    runs : tuple of EdgeRun
        The loss and the sharpness at each step size.
    reports : tuple of AlphaReport
        The alpha check at each.

    Examples
    --------
    >>> from svmscratch import Problem, solve
    >>> from svmscratch.implicit_bias import sweep_step_sizes
    >>> svm = solve(Problem([[1, 1], [1, -2], [3, 0]], [1, 1, 1], intercept=False))
    >>> [run.step_size for run in sweep_step_sizes(svm, [0.1, 1]).runs]
    [0.1, 1.0]
    """

    runs: tuple[EdgeRun, ...]
    reports: tuple[AlphaReport, ...]

    @property
    def holds(self) -> bool:
        """Whether the alpha condition holds at every step size."""
        return self.verdict is Verdict.HOLDS

    @property
    def verdict(self) -> Verdict:
        """The worst of the step sizes' verdicts."""
        order = (Verdict.HOLDS, Verdict.TOO_EARLY, Verdict.NOT_APPLICABLE, Verdict.FAILS)
        return max((report.verdict for report in self.reports), key=order.index)

    @property
    def basis(self) -> Basis | None:
        """What that verdict rests on: the weakest basis among the step sizes that have it."""
        order = (None, Basis.REAL_STEPS, Basis.EXTRAPOLATED, Basis.UNDECIDABLE)
        bases = [report.basis for report in self.reports if report.verdict is self.verdict]
        return max(bases, key=order.index)

    @property
    def outcome(self) -> str:
        """The verdict and what it rests on, such as "holds by extrapolation"."""
        return outcome(self.verdict, self.basis)

    @property
    def spread(self) -> float | None:
        """The largest relative l1 distance between two step sizes' measured alphas.

        It includes the flow's extrapolation. None unless two step sizes have a limit to measure.
        """
        return self._spread([r.measured_alpha for r in self.reports if r.error is not None])

    @property
    def real_spread(self) -> float | None:
        """The same after real steps alone."""
        return self._spread([r.real.alpha for r in self.reports if r.error is not None])

    def to_frame(self) -> DataFrame:
        """A row for each step size: how its loss behaved, and what its alpha reached."""
        names = ("step_size", "rises", "last_rise", "threshold", "peak_sharpness")
        return frame(
            {name: [getattr(run, name) for run in self.runs] for name in names}
            | {
                "steps_watched": [run.steps for run in self.runs],
                "steps": [report.trajectory.steps for report in self.reports],
                "real_error": [report.real.equality_error for report in self.reports],
                "extrapolated": [report.extrapolated is not None for report in self.reports],
                "error": [report.error for report in self.reports],
                "verdict": [str(report.verdict) for report in self.reports],
            }
        )

    def _spread(self, alphas: list[Any]) -> float | None:
        total = float(self.reports[0].geometry.alpha.sum())
        distances = (float(np.abs(a - b).sum()) / total for a, b in combinations(alphas, 2))
        return max(distances, default=None)

    def __repr__(self) -> str:
        pairs = zip(self.runs, self.reports, strict=True)
        verdicts = ", ".join(f"{run.step_size:g}: {report.verdict}" for run, report in pairs)
        return f"Sweep({verdicts})"


def sweep_step_sizes(
    solution: Solution,
    step_sizes: Iterable[float] | None = None,
    steps: int | None = None,
    *,
    mean: bool = False,
    progress: Progress = silent,
) -> Sweep:
    """Watch descent on the logistic loss at each step size, and check the alpha that it reaches.

    Parameters
    ----------
    solution : Solution
        A linear hard-margin SVM with no intercept. Its sample weights multiply the points' losses.
    step_sizes : list of float, optional
        By default, four powers of ten: the largest that is stable at w = 0, and the next three.
    steps : int, optional
        The real steps to take. By default 2,000, or more while they overshoot, for some seconds.
        The loss is then watched over only the first part of a very long run.
    mean : bool
        Whether the loss is the weighted mean over the points, and not their sum.
    progress : callable
        Called with (task, done, total).

    Returns
    -------
    Sweep
        A run and a report for each step size.

    Examples
    --------
    >>> from svmscratch import Problem, solve
    >>> svm = solve(Problem([[1, 1], [1, -2], [3, 0]], [1, 1, 1], intercept=False))
    >>> print(*(report.verdict for report in sweep_step_sizes(svm, [0.1, 1]).reports))
    holds holds
    """
    Z, _ = compact(hard_margin_points(solution))
    used_columns(Z)  # This refuses data that is too large, before any work.
    problem = problem_of(solution)
    sizes = _default_sizes(problem, mean) if step_sizes is None else _checked(step_sizes)
    if steps is not None:
        steps = as_count(steps, "steps")
    step_work = long_step_work(Z, Logistic())
    most_watched = steps or max(DEFAULT_STEPS, int(MOST_WATCHED / Z.shape[0]))

    runs = []
    reports = []
    work_left = SHARED_WORK
    for size in sizes:
        named_progress = _named(progress, f"step size {size:g}")
        descent = descent_on(problem, size, "logistic", mean, DESCENT)
        most_work = min(MOST_WORK, max(work_left / 2, ALWAYS_ALLOWED * step_work))
        report = check_descent(solution, descent, steps, named_progress, most_work=most_work)
        reports.append(report)
        taken = report.trajectory.steps
        work_left -= taken * step_work

        # Take the same steps again, to see the loss at every one of them.
        watched = min(taken, most_watched)
        if report.trajectory.stopped:
            watched += 1  # Include the step that overflows, so that this run reports it too.
        runs.append(watch(descent, watched, max(watched, taken), mean, named_progress))
    return Sweep(tuple(runs), tuple(reports))


def _default_sizes(problem: Problem, mean: bool) -> list[float]:
    """Powers of ten, from the largest that does not overshoot at w = 0."""
    edge = 2 / sharpness(problem, np.zeros(problem.d), mean=mean)
    first_power = math.floor(math.log10(edge))
    # Reading each from text gives the float nearest to that power of ten, which ** might miss.
    return [float(f"1e{first_power + k}") for k in range(DEFAULT_DECADES)]


def _checked(step_sizes: Any) -> list[float]:
    """The step sizes given, without repeats."""
    is_list = np.iterable(step_sizes) and not isinstance(step_sizes, str)
    sizes = [as_positive(size, "Each step size") for size in step_sizes] if is_list else []
    if not sizes:
        raise InputError(f"step_sizes must be a list such as [0.1, 1, 10], not {step_sizes!r}.")
    return list(dict.fromkeys(sizes))


def _named(progress: Progress, name: str) -> Progress:
    """`progress`, with that name put before each task."""
    return lambda task, done, total: progress(f"{name}: {task}", done, total)
