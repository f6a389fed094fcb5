"""Several optimisers on one problem: which margin each heads for, and how far it got."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from svmscratch._utils.arrays import Array, as_count, as_positive, read_only
from svmscratch._utils.frames import DataFrame, frame
from svmscratch._utils.progress import Progress, silent
from svmscratch._utils.wording import listing
from svmscratch.errors import InputError
from svmscratch.implicit_bias.alpha.geometry import hard_margin_points
from svmscratch.implicit_bias.alpha.margin_points import MarginPoints
from svmscratch.implicit_bias.alpha.optimality import exact_optimum
from svmscratch.implicit_bias.descent.features import problem_of
from svmscratch.implicit_bias.descent.measured_alpha import (
    relative_l1,
    shares_and_gradient,
    step_free_alpha,
)
from svmscratch.implicit_bias.descent.optimisers import NORMS, OPTIMISERS, Optimiser, as_optimiser
from svmscratch.implicit_bias.descent.points import used_columns
from svmscratch.implicit_bias.descent.trajectory import Trajectory, gradient_descent
from svmscratch.implicit_bias.limits.norms import best_margin, margins_in
from svmscratch.solution import Solution

# No flow continues these runs, so by default they are longer than those of the alpha check.
COMPARED_STEPS = 10_000


@dataclass(frozen=True, eq=False, repr=False)
class OptimiserRun:
    """One optimiser's real steps. A gap is 1 - (the margin reached) / (the largest margin)."""

    trajectory: Trajectory
    gaps: dict[str, Array]  # for each norm, at each of trajectory.t; above 1 if a point is wrong
    alpha_error: float  # of p / |g|^2 at the last step, from the SVM's alpha (relative l1)

    @property
    def name(self) -> str:
        return self.trajectory.optimiser.name

    @property
    def heads_for(self) -> str | None:
        """The norm in which theory says that its gap closes. The run may not show that yet."""
        return self.trajectory.optimiser.norm

    @property
    def last_gaps(self) -> dict[str, float]:
        return {norm: float(gaps[-1]) for norm, gaps in self.gaps.items()}

    def to_frame(self) -> DataFrame:
        """A row for each recorded step, with the gap in each norm."""
        gaps = {f"{norm} gap": values for norm, values in self.gaps.items()}
        return frame({"t": self.trajectory.t} | gaps)


@dataclass(frozen=True, eq=False, repr=False)
class OptimiserComparison:
    """How near each optimiser came to the largest margin, in each of three norms.

    There is no verdict: a gap after finitely many steps establishes no limit.

    Parameters
    ----------
    margins : dict
        The largest margin in the "l2", "l-infinity" and "l1" norms.
    runs : dict
        For each optimiser's name, its `trajectory`, the norm that it `heads_for`, its `gaps` over
        time, its `last_gaps` and its `alpha_error`.

    Examples
    --------
    >>> from svmscratch import Problem, solve
    >>> from svmscratch.implicit_bias import compare_optimisers
    >>> svm = solve(Problem([[3, -1, 1], [-1, 2, 1], [4, 4, 4]], [1, 1, 1], intercept=False))
    >>> round(compare_optimisers(svm, ["sign"], steps=10).margins["l-infinity"], 9)
    2.25
    """

    margins: dict[str, float]
    runs: dict[str, OptimiserRun]

    def to_frame(self) -> DataFrame:
        """A row for each optimiser, with its last gaps."""
        runs = self.runs.values()
        return frame(
            {
                "optimiser": list(self.runs),
                "heads_for": [run.heads_for for run in runs],
                "steps": [run.trajectory.steps for run in runs],
                **{f"{norm} gap": [run.last_gaps[norm] for run in runs] for norm in NORMS},
                "alpha_error": [run.alpha_error for run in runs],
            }
        )

    def __repr__(self) -> str:
        return f"OptimiserComparison({', '.join(self.runs)})"


def compare_optimisers(
    solution: Solution,
    optimisers: Iterable[str | Optimiser] | None = None,
    steps: int = COMPARED_STEPS,
    *,
    step_sizes: Mapping[str, float] | None = None,
    progress: Progress = silent,
) -> OptimiserComparison:
    """Run each optimiser on the logistic loss from w = 0, and measure its margin in three norms.

    Parameters
    ----------
    solution : Solution
        A linear hard-margin SVM with no intercept. Its sample weights multiply the points' losses.
    optimisers : list of str or Optimiser, optional
        By default all that `gradient_descent` knows by name.
    steps : int
        The real steps that each takes. A step of "sgd" sees one row.
    step_sizes : dict, optional
        By an optimiser's name, a step size in place of its default.
    progress : callable
        Called with (task, done, total).

    Returns
    -------
    OptimiserComparison
        The largest margins, and each optimiser's gap from them.

    Examples
    --------
    >>> from svmscratch import Problem, solve
    >>> svm = solve(Problem([[3, -1, 1], [-1, 2, 1], [4, 4, 4]], [1, 1, 1], intercept=False))
    >>> gaps = compare_optimisers(svm, ["coordinate"], steps=2000).runs["coordinate"].last_gaps
    >>> min(gaps, key=gaps.get)
    'l1'
    """
    Z, columns = used_columns(hard_margin_points(solution))
    chosen = _checked_optimisers(optimisers)
    steps = as_count(steps, "steps")
    sizes = _checked_sizes(step_sizes, chosen)
    svm = MarginPoints(exact_optimum(solution, progress))
    progress("Finding the largest margins", 0, None)
    best = {norm: best_margin(norm, Z, svm.solution.gamma) for norm in NORMS}

    runs = {}
    for name, optimiser in chosen.items():
        trajectory = gradient_descent(
            problem_of(solution), sizes.get(name), steps, optimiser=optimiser, progress=progress
        )
        W = trajectory.w[:, columns]
        gaps = {}
        for norm in NORMS:
            gap = 1 - margins_in(norm, Z, W) / best[norm]
            gaps[norm] = read_only(gap.clip(0))
        alpha = step_free_alpha(*shares_and_gradient(Z, trajectory.summed_loss, W[-1]))
        runs[name] = OptimiserRun(trajectory, gaps, relative_l1(alpha, svm.alpha))
    return OptimiserComparison(best, runs)


def _checked_optimisers(optimisers: Any) -> dict[str, Optimiser]:
    """The optimisers by name. One that is listed twice is run once."""
    if optimisers is None:
        return OPTIMISERS
    is_list = np.iterable(optimisers) and not isinstance(optimisers, str)
    listed = [as_optimiser(one) for one in optimisers] if is_list else []
    if not listed:
        raise InputError(f"optimisers must be a list such as ['adam', 'sign'], not {optimisers!r}.")
    chosen = {optimiser.name: optimiser for optimiser in listed}
    for optimiser in listed:
        if chosen[optimiser.name] != optimiser:
            raise InputError(
                f"Two optimisers are named {optimiser.name!r}. Give each its own name."
            )
    return chosen


def _checked_sizes(step_sizes: Any, chosen: dict[str, Optimiser]) -> dict[str, float]:
    step_sizes = {} if step_sizes is None else step_sizes
    if not (isinstance(step_sizes, Mapping) and set(step_sizes) <= set(chosen)):
        raise InputError(
            f"step_sizes must be a dict whose keys are among {listing(list(chosen), 10)}, "
            f"not {step_sizes!r}."
        )
    return {name: as_positive(size, f"The step of {name}") for name, size in step_sizes.items()}
